"""Publishes the index with which ``search.js`` ranks sections, and not whole pages.

Like Sphinx's own index, it is made from the pages as they are written, so it has no text that they
leave out. A build updates the index that the last one left in the output folder.
"""

from __future__ import annotations

import json
from pathlib import Path
from typing import Any
from weakref import WeakKeyDictionary

from docutils import nodes
from sphinx.application import Sphinx
from sphinx.environment import BuildEnvironment

from tiledoc.sphinx import pages
from tiledoc.sphinx.headers.generated_pages import outlines
from tiledoc.sphinx.instructions.domain import Entry, entries_of
from tiledoc.sphinx.instructions.usage import best_use, compiled_in
from tiledoc.sphinx.site import outline

_INDEX = "tiledoc/sections.js"
_START = "var TILEDOC_SECTIONS = "
#: The sections of each page that has been written.
_written: WeakKeyDictionary[Sphinx, dict[str, list[outline.Section]]] = WeakKeyDictionary()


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
    env, written = app.env, _written[app]
    entries = entries_of(env).values()
    listed = [page for page in outline.reading_order(env) if page in written]
    return {
        "pages": listed,
        "entries": {entry.name: _entry(app, entry) for entry in entries},
        "sections": [
            {
                "page": page,
                **section._asdict(),
                "compiled": compiled_in(env, page, section),
                "defines": [
                    e.name for e in entries if e.docname == page and e.anchor in section.ids
                ],
            }
            for page in listed
            for section in written[page]
        ],
    }


def _resume(app: Sphinx, env: BuildEnvironment) -> set[str]:
    """Read the last build's index, and return the pages that it lacks, to have them written."""
    path = Path(app.outdir, "_static", _INDEX)
    if not _is_wanted(app):
        if path.exists():
            path.unlink()
        return set()
    try:
        index = json.loads(path.read_text("ascii").removeprefix(_START).removesuffix(";"))
        written = _written[app] = {page: [] for page in index["pages"]}
        for each in index["sections"]:
            written[each["page"]].append(outline.Section(*map(each.get, outline.Section._fields)))
    except (OSError, ValueError, KeyError):
        written = _written[app] = {}
    return env.found_docs - written.keys()


def _note_page(app: Sphinx, doctree: nodes.document, docname: str) -> None:
    if _is_wanted(app):
        unlisted = {"no-search", "nosearch"} & app.env.metadata[docname].keys()
        left_out = unlisted or docname in outlines(app.env)
        _written[app][docname] = [] if left_out else list(outline.summarise(doctree))


def _publish(app: Sphinx, page: str, template: str, context: dict[str, Any], tree: Any) -> None:
    if page == "search" and _is_wanted(app):
        data = json.dumps(_index(app), separators=(",", ":"))
        pages.write(app, f"_static/{_INDEX}", f"{_START}{data};".encode())
        for name in (_INDEX, "tiledoc/search.js"):
            app.add_js_file(name, loading_method="defer")


def setup(app: Sphinx) -> None:
    # Every build writes the search page. "html" would change the .buildinfo of every site.
    app.add_config_value("tiledoc_search", False, "", bool)
    app.connect("env-updated", _resume)
    app.connect("doctree-resolved", _note_page, priority=999)
    app.connect("html-page-context", _publish)
