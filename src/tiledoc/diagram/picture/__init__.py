"""Makes a PNG or an SVG of a diagram, for sites that allow no iframe."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING

from tiledoc.diagram.figure import GENERATOR
from tiledoc.diagram.still import still
from tiledoc.model.diagnostics import InputError

if TYPE_CHECKING:
    from playwright.sync_api import Browser

#: A PNG has this many pixels for each CSS pixel, so that it stays sharp on dense screens.
DENSITY = 2


def picture(browser: Browser, html: str, ending: str, theme: str, width: int) -> bytes:
    """The diagram as it opens, without its controls. ``ending`` is ``.png`` or ``.svg``."""
    if GENERATOR not in html:
        raise InputError("this is not a diagram; take a file from a built site's _diagrams folder")
    with browser.new_context(
        viewport={"width": width, "height": 600},
        device_scale_factor=DENSITY,
        color_scheme="dark" if theme == "dark" else "light",
        reduced_motion="reduce",
        offline=True,
    ) as context:
        page = context.new_page()
        page.set_content(still(html, "picture"))
        # A page that a browser saved remembers the theme that it had.
        page.evaluate("Object.assign(document.documentElement, {className: ''}).dataset.theme = ''")
        main = page.locator("main")
        if ending == ".png":
            return main.screenshot(omit_background=True)
        if not page.locator("main.chart").count():
            raise InputError("only a chart can be written as SVG; write this diagram as PNG")
        return str(main.evaluate(Path(__file__).with_name("svg.js").read_text("utf-8"))).encode()
