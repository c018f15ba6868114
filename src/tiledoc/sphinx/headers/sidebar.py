"""Shows the current page of the reference in the site's navigation.

A library's pages are too many to list on every page, so each is listed only on itself.
"""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from sphinx import addnodes

from tiledoc.sphinx.headers.configuration import docname_of, reference_of

if TYPE_CHECKING:
    from sphinx.application import Sphinx

#: For each index, the folders of the pages that it leads to.
INDEXES = {"files": ("file", "source"), "namespaces": ("namespace",), "topics": ("topic",)}


def _list_current(app: Sphinx, name: str, template: str, context: Any, doctree: Any) -> None:
    env = app.env
    if not reference_of(env):
        return
    page = name.removeprefix(docname_of(env, ""))
    folder = page.partition("/")[0] if "/" in page and page != name else ""
    for index, folders in INDEXES.items():
        contents = env.tocs.get(docname_of(env, index))
        for toctree in contents.findall(addnodes.toctree) if contents else ():
            if toctree.get("of_headers"):
                title = page.rpartition("/")[2] if folder == "file" else None
                toctree["entries"] = [(title, name)] if folder in folders else []


def setup(app: Sphinx) -> None:
    app.connect("html-page-context", _list_current, priority=100)
