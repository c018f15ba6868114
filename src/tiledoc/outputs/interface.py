"""What an output provides."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any, ClassVar

from tiledoc.model.part import Page, Part, Shown
from tiledoc.model.record import Record
from tiledoc.model.run import Run


class Output(Part):
    #: The functions through which a run produces it, by name, each as ``module:function``.
    helpers: ClassVar[Mapping[str, str]] = {}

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
