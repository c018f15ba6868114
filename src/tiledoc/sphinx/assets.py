"""Copies tiledoc's styles and scripts to ``_static/tiledoc/``."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from sphinx.application import Sphinx


def _copy(app: Sphinx) -> None:
    """Copy the files before any page is written, as Sphinx puts their checksums in its links."""
    if app.builder.format != "html":
        return
    folder = Path(app.outdir, "_static", "tiledoc")
    folder.mkdir(parents=True, exist_ok=True)
    for source in Path(__file__).with_name("static").glob("*.*"):
        data, copy = source.read_bytes(), folder / source.name
        if not copy.exists() or copy.read_bytes() != data:
            copy.write_bytes(data)


def setup(app: Sphinx) -> None:
    app.connect("builder-inited", _copy)
    app.add_css_file("tiledoc/tiledoc.css")
