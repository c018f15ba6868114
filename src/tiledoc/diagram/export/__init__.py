"""Opens a diagram in a browser, to make a picture of it or to check that it embeds well."""

from __future__ import annotations

import os
import re
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from tiledoc.diagram.figure import GENERATOR, HOST_SCRIPT, still
from tiledoc.model.diagnostics import InputError
from tiledoc.model.packages import how_to_install

if TYPE_CHECKING:
    from playwright.sync_api import Browser, Frame, Page

#: Narrower and then wider again, so that the frame must both grow and shrink.
WIDTHS = (760, 320, 480, 1000)
MAX_MESSAGES = 6
_HERE = Path(__file__).parent


@contextmanager
def chromium() -> Iterator[Browser]:
    """Open the Chromium that ``TILEDOC_CHROMIUM`` names, or one on the path, or Playwright's."""
    try:
        from playwright.sync_api import Error, sync_playwright
    except ModuleNotFoundError:
        raise InputError(f"this needs Playwright: {how_to_install('browser')}") from None
    found = filter(None, map(shutil.which, ("chromium", "chromium-browser")))
    path = os.environ.get("TILEDOC_CHROMIUM") or next(found, None)
    with sync_playwright() as playwright:
        try:
            browser = playwright.chromium.launch(executable_path=path)
        except Error as error:
            raise InputError(
                f"Chromium did not start ({error.message.splitlines()[0]}); "
                'run "playwright install chromium", or set TILEDOC_CHROMIUM'
            ) from None
        yield browser
        browser.close()


def overflow(frame: Frame | Page) -> list[str]:
    """Find sideways scrolling, and text that lies over other text or outside the frame."""
    return list(frame.evaluate((_HERE / "overflow.js").read_text("utf-8")))


def check_file(browser: Browser, path: Path) -> list[str]:
    """List a file's problems. Each starts with height, theme, overflow, script or request."""
    problems: list[str] = []
    with browser.new_context(viewport={"width": 1100, "height": 800}) as context:
        context.route(re.compile("^(?!file:)"), lambda route: route.abort())
        page = context.new_page()
        address = path.resolve().as_uri()
        page.goto((_HERE / "host.html").as_uri())
        page.add_script_tag(path=HOST_SCRIPT)
        page.on("pageerror", lambda error: problems.append(f"script: {error.message}"))
        page.on(
            "request",
            lambda request: (
                None
                if request.url.startswith(("file:", "blob:"))
                else problems.append(f"request: it asks the network for {request.url}")
            ),
        )
        page.evaluate("address => load(address)", address)
        frame, gauge = page.main_frame.child_frames
        for width in WIDTHS:
            problems += (f"height at {width} px: {p}" for p in _height(page, gauge, width))
            problems += (f"overflow at {width} px: {p}" for p in overflow(frame))
        problems += (f"theme: {problem}" for problem in _theme(page, frame))
    return list(dict.fromkeys(problems))


def _height(page: Page, gauge: Frame, width: int) -> Iterator[str]:
    """Check the height. ``gauge`` shows the same file in a frame too short to stretch it."""
    seen = page.evaluate("width => resize(width)", width)
    natural = gauge.evaluate("document.documentElement.scrollHeight")
    if not seen["ever"]:
        yield 'it posts no "tirx-matrix-dataflow:height" message to its parent'
    elif seen["messages"] > MAX_MESSAGES:
        yield f"it does not settle within {MAX_MESSAGES} messages"
    elif abs(seen["height"] - natural) > 1:
        yield f"it asks for {seen['height']} px, but its content is {natural} px tall"


def _theme(page: Page, frame: Frame) -> Iterator[str]:
    looks = []
    for theme in ("dark", "light"):
        if not page.evaluate("theme => announce(theme)", theme):
            yield "it does not answer a theme message with its height"
        found, look = frame.evaluate((_HERE / "look.js").read_text("utf-8"))
        if found != theme:
            yield f'told "{theme}", its root element has data-theme="{found}"'
        looks.append(look)
    if looks[0] == looks[1]:
        yield "its colours are the same in light and dark"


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
        return str(main.evaluate((_HERE / "svg.js").read_text("utf-8"))).encode()
