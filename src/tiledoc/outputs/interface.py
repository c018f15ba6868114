"""What an output provides."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, ClassVar

from tiledoc.model.part import Page, Part, Shown
from tiledoc.model.record import Record
from tiledoc.model.run import Run


@dataclass
class Item:
    """One thing that a run displayed, such as a plot."""

    #: The cell that displayed it, counted from 0, and how many items that cell displayed before.
    cell: int
    turn: int
    #: What stands for it where only text can.
    text: str


class Output(Part):
    #: The functions through which a run produces it, by name, each as ``module:function``.
    helpers: ClassVar[Mapping[str, str]] = {}
    #: A function to call in the run's process before the run's code, as ``module:function``.
    starter: ClassVar[str] = ""
    #: Whether a script's page shows it under the cells, and so not in the panel.
    in_cells: ClassVar[bool] = False

    def preparer(self, run: Run) -> str:
        """Name a function that loads, once for all such runs, what this run will need."""
        return ""

    def of(self, record: Record) -> Any:
        return record.sections.get(self.key) if self.stored else getattr(record, self.key)

    def is_intact(self, record: Record) -> bool:
        """Whether what a stored record holds is something that a run could have produced."""
        return True

    def repeats(self, old: Record, new: Record) -> bool:
        """Whether two executions produced the same, but for the noise of timings."""
        return bool(self.of(old) == self.of(new))

    def lines(self, record: Record) -> list[str]:
        """Describe it in plain text, for a downloaded script and for a site that is not HTML."""
        return []

    def show(self, page: Page, run: Run, record: Record) -> Shown:
        """Describe it in an HTML panel."""
        lines = self.lines(record)
        return Shown(body=page.render("text.html", {"text": "\n".join(lines)}) if lines else "")


class Displayed(Output):
    """An output that is stored as a list of items, each of which has a place among the cells."""

    in_cells = True

    def html(self, page: Page, item: Any) -> str:
        raise NotImplementedError

    def lines(self, record: Record) -> list[str]:
        return [item.text for item in self.of(record) or ()]

    def show(self, page: Page, run: Run, record: Record) -> Shown:
        parts = [self.html(page, item) for item in self.of(record) or () if page.is_html]
        return Shown(body=page.render("items.html", {"parts": parts}) if parts else "")
