"""Makes the reference's pages documents of the site, although no source file holds them."""

from __future__ import annotations

import os
from pathlib import Path
from typing import TYPE_CHECKING, Any

from docutils import nodes
from sphinx import addnodes
from sphinx.parsers import Parser

from tiledoc.model.diagnostics import Diagnostic, Location
from tiledoc.project.files import write_atomically
from tiledoc.sphinx import private_api, store
from tiledoc.sphinx.headers.configuration import docname_of, load, reference_of

if TYPE_CHECKING:
    from sphinx.application import Sphinx
    from sphinx.config import Config
    from sphinx.environment import BuildEnvironment

    from tiledoc.headers.sections import Outline

_FORMAT = "tiledoc-header"


class header_section(nodes.General, nodes.Element):
    """Stands for a section's content until the page is written."""


def outlines(env: BuildEnvironment) -> dict[str, Outline]:
    """Each of our documents, as it was last read."""
    known: dict[str, Outline] = vars(env).setdefault("tiledoc_header_outlines", {})
    return known


class OutlineParser(Parser):
    """Builds a document from its outline. The file that it is given is empty."""

    supported = (_FORMAT,)

    def parse(self, inputstring: Any, document: nodes.document) -> None:
        env = document.settings.env
        outline = outlines(env)[env.docname]
        page = env.docname.removeprefix(docname_of(env, ""))
        sections = []
        for number, (anchor, title) in enumerate(outline.sections):
            # Titles are code, so quotes and dashes must stay as they are.
            heading = nodes.title(title, title, support_smartquotes=False)
            content = header_section(page=page, number=number)
            sections.append(nodes.section("", heading, content, ids=[anchor or "page-title"]))
        document += sections[0]
        sections[0] += sections[1:]
        children = [docname_of(env, page) for page in outline.children]
        appended = [docname_of(env, page) for page in outline.appended]
        if children or appended:
            sections[0] += addnodes.toctree(
                parent=env.docname,
                entries=[(None, docname) for docname in children],
                includefiles=children + appended,
                maxdepth=1,
                caption=None,
                glob=False,
                hidden=True,
                includehidden=False,
                numbered=0,
                titlesonly=True,
            )
        env.metadata[env.docname]["orphan"] = ""


def _register_format(app: Sphinx, config: Config) -> None:
    if config.tiledoc_headers:
        app.add_source_suffix(f".{_FORMAT}", _FORMAT)
        app.add_source_parser(OutlineParser)


def _add_documents(
    app: Sphinx, env: BuildEnvironment, added: set[str], changed: set[str], removed: set[str]
) -> list[str]:
    earlier, now = dict(outlines(env)), outlines(env)
    now.clear()
    if not app.config.tiledoc_headers:
        return []
    source = Path(app.doctreedir, "tiledoc", f"page.{_FORMAT}")
    if not source.exists():
        write_atomically(source, b"")
    for page, stored in load(app).pages.items():
        docname = docname_of(env, page)
        if docname in env.found_docs:
            problem = (
                f"this page hides the headers' {docname}; move it, or set tiledoc_headers_root"
            )
            store.warn([Diagnostic(Location(str(env.doc2path(docname)), 1), "header", problem)])
            changed.update([docname] if docname in earlier else [])
            continue
        now[docname] = stored.outline
        # Relative, because the search index publishes this path.
        private_api.add_document(env, docname, Path(os.path.relpath(source, app.srcdir)))
        removed.discard(docname)
        if docname not in env.all_docs:
            added.add(docname)
        elif (
            earlier.get(docname) != stored.outline
            or not Path(app.doctreedir, f"{docname}.doctree").exists()
        ):
            changed.add(docname)
    return []


def _detach(app: Sphinx, env: BuildEnvironment) -> None:
    """Sphinx rewrites whichever page lists a rewritten one. Ours are tracked by their content."""
    if reference_of(env):
        for docname in outlines(env):
            listing = env.files_to_rebuild.get(docname, set())
            listing -= outlines(env).keys()


def _hide_source(app: Sphinx, name: str, template: str, context: dict[str, Any], tree: Any) -> None:
    if name in outlines(app.env):
        context.update(sourcename="", page_source_suffix="")


def setup(app: Sphinx) -> None:
    app.connect("config-inited", _register_format, priority=600)
    app.connect("env-get-outdated", _add_documents, priority=100)
    app.connect("env-updated", _detach)
    app.connect("html-page-context", _hide_source, priority=100)
