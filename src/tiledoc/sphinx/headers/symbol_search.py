"""Gives the search page the briefs and instructions of the headers' symbols."""

from __future__ import annotations

import json
from typing import TYPE_CHECKING, Any

from tiledoc.sphinx.headers.configuration import docname_of, reference_of
from tiledoc.sphinx.pages import write

if TYPE_CHECKING:
    from sphinx.application import Sphinx

_DATA = "tiledoc/header-briefs.js"


def _add_scripts(app: Sphinx, page: str, template: str, context: Any, doctree: Any) -> None:
    if page != "search" or not (reference := reference_of(app.env)):
        return
    pages: dict[str, dict[str, tuple[str, str]]] = {}
    for listed in reference.manifest.inventory:
        if listed.brief or listed.instructions:
            briefs = pages.setdefault(docname_of(app.env, listed.target.page), {})
            briefs[listed.target.anchor] = listed.brief, listed.instructions
    data = f"window.tiledocHeaderBriefs = {json.dumps(pages, separators=(',', ':'))};\n"
    write(app, f"_static/{_DATA}", data.encode())
    app.add_js_file(_DATA, loading_method="defer")
    app.add_js_file("tiledoc/header-symbols.js", loading_method="defer")


def setup(app: Sphinx) -> None:
    app.connect("html-page-context", _add_scripts)
