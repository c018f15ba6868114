"""``tiledoc_examples``: scripts and notebooks as pages."""

from __future__ import annotations

from sphinx.application import Sphinx

from tiledoc.sphinx.examples import cells, documents, downloads, index, parsers


def setup(app: Sphinx) -> None:
    for part in (documents, parsers, cells, index, downloads):
        part.setup(app)
