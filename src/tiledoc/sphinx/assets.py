"""Copies tiledoc's styles and scripts to ``_static/tiledoc/``, once a page needs any of them."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, Any
from weakref import WeakSet

from tiledoc.sphinx import pages

if TYPE_CHECKING:
    from sphinx.application import Sphinx

_FOLDER = "_static/tiledoc/"
_copied: WeakSet[Sphinx] = WeakSet()


def _copy(app: Sphinx) -> None:
    for source in Path(__file__).with_name("static").glob("*.*"):
        pages.write(app, _FOLDER + source.name, source.read_bytes())
    _copied.add(app)


def _refresh(app: Sphinx) -> None:
    """Bring an earlier build's copies up to date, as this one may write no page."""
    if Path(app.outdir, _FOLDER, "tiledoc.css").exists():
        _copy(app)


def _copy_if_linked(
    app: Sphinx, page: str, template: str, context: dict[str, Any], doctree: object
) -> None:
    """Copy the files before the page is rendered, as Sphinx puts their checksums in its links."""
    linked = [*app.registry.css_files, *app.registry.js_files]
    if app not in _copied and any(str(name).startswith("tiledoc/") for name, _ in linked):
        _copy(app)


def setup(app: Sphinx) -> None:
    app.connect("builder-inited", _refresh)
    pages.add_files_where_used(app, "tiledoc|tdh", "tiledoc.css")
    app.connect("html-page-context", _copy_if_linked, priority=900)
