"""Makes the reference's pages documents of the site, although no source file holds them."""

from __future__ import annotations

import os
from pathlib import Path
from typing import TYPE_CHECKING, Any

from docutils import nodes
from sphinx import addnodes
from sphinx.parsers import RSTParser

from tiledoc import patches
from tiledoc.model.diagnostics import Diagnostic
from tiledoc.model.packages import how_to_install
from tiledoc.model.source import digest
from tiledoc.sphinx.build import store
from tiledoc.sphinx.headers.comment_rst import as_document, comment_rst
from tiledoc.sphinx.headers.configuration import docname_of, load, moved, page_of, reference_of
from tiledoc.sphinx.headers.navigation import hidden_toctree
from tiledoc.support.files import write_atomically

if TYPE_CHECKING:
    from sphinx.application import Sphinx
    from sphinx.config import Config
    from sphinx.environment import BuildEnvironment

    from tiledoc.headers.reference import Reference
    from tiledoc.headers.sections import Embedded

_FORMAT = "tiledoc-header"
_NO_EXTRA = "tiledoc_headers is set, but its pages cannot be built without {}; run {}"


class header_section(nodes.General, nodes.Element):
    """Stands for a section's content until the page is written."""


def outlines(env: BuildEnvironment) -> dict[str, str]:
    """Return, for each of our documents, a digest of what it was last read from."""
    known: dict[str, str] = vars(env).setdefault("tiledoc_header_outlines", {})
    return known


def _own_rst(reference: Reference, page: str) -> dict[str, Embedded]:
    shown = reference.pages[page].rst.items()
    return {mark: piece for mark, piece in shown if reference.manifest.homes[mark] == page}


class OutlineParser(RSTParser):
    """Builds a document from its outline and its comments' reST. The file it is given is empty."""

    supported = (_FORMAT,)

    def parse(self, inputstring: Any, document: nodes.document) -> None:
        env = document.settings.env
        reference, page = reference_of(env), page_of(env, env.docname)
        assert reference
        if reference.missing:
            problem = _NO_EXTRA.format(", ".join(reference.missing), how_to_install("headers"))
            store.collect(env, Diagnostic(reference.settings.location, "header", problem))
        outline = reference.pages[page].outline
        sections = []
        for number, (anchor, title) in enumerate(outline.sections):
            # Titles are code, so quotes and dashes must stay as they are.
            heading = nodes.title(title, title, support_smartquotes=False)
            heading.source = document["source"]  # Sphinx is slow to fill in a missing one.
            content = header_section(page=page, number=number, docname=env.docname)
            sections.append(nodes.section("", heading, content, ids=[anchor or "page-title"]))
            document.ids[anchor or "page-title"] = sections[-1]
        if pieces := _own_rst(reference, page):
            super().parse(as_document(env, pieces), document)
            # Of rst_prolog and rst_epilog, only the definitions are wanted here.
            wanted = comment_rst | nodes.substitution_definition | nodes.target
            sections[0] += [node for node in document.children if isinstance(node, wanted)]
            document.children.clear()
        document += sections[0]
        if indexed := reference.indexed.get(page):
            lines = [("single", text, anchor, "", None) for text, anchor in indexed]
            sections[0] += addnodes.index(entries=lines, inline=False)
        sections[0] += sections[1:]
        children = [docname_of(env, page) for page in outline.children]
        appended = [docname_of(env, page) for page in outline.appended]
        if children or appended:
            entries: list[tuple[str | None, str]] = [(None, docname) for docname in children]
            sections[0] += hidden_toctree(env.docname, entries, children + appended)
        env.metadata[env.docname]["orphan"] = ""


def _register_format(app: Sphinx, config: Config) -> None:
    if config.tiledoc_headers:
        app.add_source_suffix(f".{_FORMAT}", _FORMAT)
        app.add_source_parser(OutlineParser)
        # The build folder may lie within the source folder, where Sphinx would find our file.
        config.exclude_patterns = [*config.exclude_patterns, f"**.{_FORMAT}"]


def _add_documents(
    app: Sphinx, env: BuildEnvironment, added: set[str], changed: set[str], removed: set[str]
) -> list[str]:
    earlier, now = dict(outlines(env)), outlines(env)
    now.clear()
    if not app.config.tiledoc_headers:
        return []
    source = Path(app.doctreedir, f"page.{_FORMAT}")
    if not source.exists():
        write_atomically(source, b"")
    reference = load(app)
    moved(env).clear()
    moved(env).extend([page for page in reference.pages if docname_of(env, page) in env.found_docs])
    # A page of the site's own may have taken the name of one of ours since the last build.
    changed.update(earlier.keys() & env.found_docs)
    for page, stored in reference.pages.items():
        docname = docname_of(env, page)
        if page in moved(env):
            store.logger.info(f"tiledoc: the headers' {page} is {docname}, as its name is taken")
        rst = _own_rst(reference, page)
        roots = reference.settings.roots if rst else ()
        inputs = stored.outline, list(rst), roots, reference.indexed.get(page)
        now[docname] = digest(repr((inputs, reference.missing, moved(env))))
        # Relative, because the search index publishes this path.
        patches.add_document(env, docname, Path(os.path.relpath(source, app.srcdir)))
        removed.discard(docname)
        if docname not in env.all_docs:
            added.add(docname)
        elif (
            earlier.get(docname) != now[docname]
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
