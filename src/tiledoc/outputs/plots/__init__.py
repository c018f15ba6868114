"""The Matplotlib figures that a run draws, and the pictures that it displays."""

from __future__ import annotations

import base64
from dataclasses import dataclass

from tiledoc.model.part import Page
from tiledoc.model.record import Record
from tiledoc.model.run import Run
from tiledoc.outputs.interface import Displayed, Item

SIGNATURE = b"\x89PNG\r\n\x1a\n"


@dataclass
class Plot(Item):
    #: A PNG file, in base64.
    data: str
    #: Its size on a page, in CSS pixels.
    width: int
    height: int

    @property
    def png(self) -> bytes:
        return base64.b64decode(self.data)


class Plots(Displayed):
    key, stored, files = "plots", list[Plot], ("plots.css",)
    starter = f"{__name__}.worker:start"

    def preparer(self, run: Run) -> str:
        return f"{__name__}.worker:prepare" if "matplotlib" in run.source.text else ""

    def is_intact(self, record: Record) -> bool:
        try:
            return all(plot.png.startswith(SIGNATURE) for plot in self.of(record) or ())
        except ValueError:
            return False

    def html(self, page: Page, item: Plot) -> str:
        return page.render("plot.html", {"plot": item, "address": page.publish_picture(item.png)})


OUTPUT = PLOTS = Plots()
