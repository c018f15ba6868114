"""The reference in the site's sidebar and search.

A library's pages are too many to list on every page, so each is listed only on itself.
"""

from __future__ import annotations

import json
from typing import TYPE_CHECKING, Any

from docutils import nodes
from sphinx import addnodes

from tiledoc.sphinx.headers.configuration import docname_of, reference_of
from tiledoc.sphinx.pages import write

if TYPE_CHECKING:
    from sphinx.application import Sphinx

_DATA = "tiledoc/header-briefs.js"
#: For each index, the folders of the pages that it leads to.
_INDEXES = {"files": ("file", "source"), "namespaces": ("namespace",), "topics": ("topic",)}


def _add_scripts(app: Sphinx, page: str, template: str, context: Any, doctree: Any) -> None:
    """Give the search page the briefs and instructions of the headers' symbols."""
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


def hidden_toctree(
    parent: str, entries: list[tuple[str | None, str]], included: list[str]
) -> addnodes.toctree:
    """Make a toctree that shows only ``entries`` in the sidebar, but ``included`` in a book."""
    return addnodes.toctree(
        parent=parent,
        entries=entries,
        includefiles=included,
        maxdepth=1,
        caption=None,
        glob=False,
        hidden=True,
        includehidden=False,
        numbered=0,
        titlesonly=True,
    )


def _list_current(app: Sphinx, name: str, template: str, context: Any, doctree: Any) -> None:
    env = app.env
    if not reference_of(env):
        return
    page = name.removeprefix(docname_of(env, ""))
    folder = page.partition("/")[0] if "/" in page and page != name else ""
    for index, folders in _INDEXES.items():
        docname = docname_of(env, index)
        contents = env.tocs.get(docname)
        if not contents or not (item := contents.next_node(nodes.list_item)):
            continue
        # An index's contents are its title, and then a list of its sections and its toctree.
        below = [entry for inner in item.children[1:] for entry in inner.children]
        below = [entry for entry in below if not isinstance(entry, addnodes.toctree)]
        if folder in folders:
            title = page.rpartition("/")[2] if folder == "file" else None
            below.append(hidden_toctree(docname, [(title, name)], []))
        item[1:] = [nodes.bullet_list("", *below)] if below else []


def setup(app: Sphinx) -> None:
    app.connect("html-page-context", _list_current, priority=100)
    app.connect("html-page-context", _add_scripts)
