"""The values that a script displays: a cell's last expression, and what ``display`` is given."""

from __future__ import annotations

from dataclasses import dataclass

from tiledoc.model.part import Page
from tiledoc.outputs.interface import Displayed, Item


@dataclass
class Value(Item):
    #: The value's own HTML, such as the table of a data frame. It is never trusted.
    html: str = ""


class Values(Displayed):
    key, stored, files = "values", list[Value], ("values.css",)
    starter = f"{__name__}.worker:start"

    def html(self, page: Page, item: Value) -> str:
        from tiledoc.outputs.values.inert_html import inert

        if html := inert(item.html):
            return page.render("value.html", {"html": html})
        return page.render("text.html", {"text": item.text})


OUTPUT = VALUES = Values()
