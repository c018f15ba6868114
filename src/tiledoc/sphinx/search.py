"""Publishes the index with which ``search.js`` ranks sections, and not whole pages."""

from __future__ import annotations

import json
from pathlib import Path
from typing import TYPE_CHECKING, Any

from tiledoc.project.files import write_atomically
from tiledoc.sphinx import outline, pages
from tiledoc.sphinx.instructions.domain import Entry, entries_of
from tiledoc.sphinx.instructions.usage import best_use, compiled_in

if TYPE_CHECKING:
    from sphinx.application import Sphinx

    from tiledoc.project.results import Results

_INDEX = "tiledoc/sections.js"


def _is_wanted(app: Sphinx) -> bool:
    """Whether to rank sections. A site that has a scorer of its own keeps its ranking."""
    searchable = pages.is_website(app) and getattr(app.builder, "search", False)
    return bool(searchable and app.config.tiledoc_search and not app.config.html_search_scorer)


def _entry(app: Sphinx, entry: Entry) -> dict[str, object]:
    use = best_use(app.env, entry)
    example = use and {"page": use.page, "anchor": use.section, "discussed": use.discussed}
    return {
        "page": entry.docname,
        "anchor": entry.anchor,
        "summary": entry.summary,
        "example": example,
    }


def _index(app: Sphinx) -> dict[str, object]:
    """Build the search index. ``search.js`` describes its format."""
    env = app.env
    entries = entries_of(env).values()
    listed = [
        (page, section)
        for page, section in outline.sections(env)
        if not {"no-search", "nosearch"} & env.metadata[page].keys()
    ]
    return {
        "entries": {entry.name: _entry(app, entry) for entry in entries},
        "sections": [
            {
                "page": page,
                "anchor": section.anchor,
                "title": section.title,
                "prose": section.prose,
                "code": section.code,
                "literals": section.literals,
                "keywords": section.keywords,
                "compiled": compiled_in(env, page, section),
                "defines": [
                    e.name for e in entries if e.docname == page and e.anchor in section.ids
                ],
            }
            for page, section in listed
        ],
    }


def _publish(app: Sphinx, results: Results) -> None:
    if _is_wanted(app):
        data = json.dumps(_index(app), separators=(",", ":"))
        script, path = (
            f"var TILEDOC_SECTIONS = {data};".encode(),
            Path(app.outdir, "_static", _INDEX),
        )
        if not path.exists() or path.read_bytes() != script:
            write_atomically(path, script)


def _add_scripts(app: Sphinx, page: str, template: str, context: dict[str, Any], tree: Any) -> None:
    if page == "search" and _is_wanted(app):
        for name in (_INDEX, "tiledoc/search.js"):
            app.add_js_file(name, loading_method="defer")


def setup(app: Sphinx) -> None:
    app.add_config_value("tiledoc_search", True, "html", bool)
    app.connect("tiledoc-results", _publish, priority=700)
    app.connect("html-page-context", _add_scripts)
