"""A diagram before and after rendering, and as a still for a picture or a thumbnail."""

from __future__ import annotations

import re
from pathlib import Path
from typing import Literal, NamedTuple

from tiledoc.model.diagnostics import Diagnostic
from tiledoc.model.source import Source, read_text

MAX_SPEC_BYTES = 256 << 10
HOST_SCRIPT = Path(__file__).with_name("embed.js")
#: Marks a file as ours.
GENERATOR = '<meta name="generator" content="tiledoc">'
#: The frame widths for which a height is reserved. figures.css has a rule for each.
WIDTHS = (300, 330, 360, 420, 520, 640, 740, 860)


class Link(NamedTuple):
    """One value in a figure's controls."""

    value: str
    #: The variant that choosing it leads to, and the file that shows that variant.
    run: str
    file: str


class Diagram(NamedTuple):
    """A named spec, not yet parsed."""

    name: str
    source: Source
    #: The variant that it is drawn for, if it follows a run with ``:vary:``.
    variant: str = ""
    #: Each name that the run varies, with a link for each of its values.
    controls: tuple[tuple[str, tuple[Link, ...]], ...] = ()


class Figure(NamedTuple):
    """A rendered diagram. A spec that cannot be used gives one with no ``html``."""

    kind: str = ""
    title: str = ""
    html: str = ""
    #: The expected height in CSS pixels at each of `WIDTHS`.
    heights: tuple[int, ...] = ()
    #: The readable form: list items, then a table whose first row is its head.
    text: tuple[str, ...] = ()
    table: tuple[tuple[str, ...], ...] = ()
    evidence: str = ""
    diagnostics: tuple[Diagnostic, ...] = ()
    #: The names whose results it was drawn from.
    kernels: tuple[str, ...] = ()
    runs: tuple[str, ...] = ()
    #: The run with ``:vary:`` that it follows. All the rest then describes the first variant.
    follows: str = ""


def read_spec(path: Path) -> Source:
    return Source.clean(read_text(path, MAX_SPEC_BYTES), str(path))


_SCRIPT = re.compile(r"<script\b.*?</script>", re.DOTALL | re.IGNORECASE)


def still(html: str, use: Literal["picture", "thumbnail"]) -> str:
    """Make a diagram static. Each kind draws its opening state without scripts, so CSS will do."""
    style = Path(__file__).with_name("still.css").read_text("utf-8")
    marked = _SCRIPT.sub("", html).replace("<html", f'<html data-still="{use}"', 1)
    return marked.replace("</head>", f"<style>{style}</style></head>", 1)
