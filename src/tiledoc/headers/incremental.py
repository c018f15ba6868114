"""Renders again only those headers whose pages an edit can have changed.

A header's pages depend on its text, on what the names that it looked up are declared as, and on
the library's shape: files, includes, namespaces, topics and using-directives.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import replace

from tiledoc.headers.manifest import Manifest, Rendered, Stored
from tiledoc.headers.render.include_picture import why_unavailable
from tiledoc.headers.render.inventory import inventory
from tiledoc.headers.render.pages import header_pages, index_pages, outside_page
from tiledoc.headers.render.view import View
from tiledoc.headers.resolve.comment_problems import comment_problems, unknown_commands
from tiledoc.headers.resolve.library import Library
from tiledoc.headers.sections import OUTSIDE, Page, file_page
from tiledoc.headers.symbols import Symbol
from tiledoc.model.source import digest


def _shape(library: Library) -> str:
    parts: list[object] = [library.graph.includes, library.macros.table, library.anchors]
    parts += ((*group[:2], group.comment.fingerprint) for group in library.topics.values())
    for header in library.parsed.values():
        usings = [(scope and scope.qualified, *rest) for scope, *rest in header.usings]
        namespaces = sorted({(*s.names, s.hidden) for s in header.walk() if s.kind == "namespace"})
        documented = header.name in library.headers
        parts += (header.name, documented, header.comment.fingerprint, usings, namespaces)
    return digest(repr(parts))


def _describe(symbol: Symbol, library: Library) -> str:
    """Describe all that another header's page can show of a symbol, or find through it."""
    if symbol.kind == "namespace":  # Nearly every page names it, and few blocks say anything.
        return repr(symbol.comment.fingerprint) if symbol.comment else ""
    text = library.parsed[symbol.file].text
    code = text[symbol.extent.start : (symbol.declarator or symbol.head).end]
    # A hidden declaration is linked by its line in the listing.
    is_shared = symbol.file not in library.index.programs
    place = symbol.file, is_shared, symbol.anchor, symbol.hidden and symbol.line
    facts = not symbol.body, symbol.condition, symbol.instructions
    return repr((*place, *facts, code, symbol.comment.fingerprint))


def _homes(pages: dict[str, Stored], library: Library) -> dict[str, str]:
    """Assign each piece of reST to the page of its own header, if that page shows it."""
    own = {str(library.graph.paths[name]): file_page(name) for name in library.headers}
    homes: dict[str, str] = {}
    for page, stored in sorted(pages.items()):
        for mark, embedded in stored.rst.items():
            if mark not in homes or own.get(embedded.origins[0].path) == page:
                homes[mark] = page
    return homes


def update(
    old: Manifest,
    library: Library,
    keep: Callable[[Page], Stored],
    progress: Callable[[list[str]], Iterable[str]],
) -> Manifest:
    shape = _shape(library)
    meanings: dict[str, str] = {}
    for symbol in (s for header in library.parsed.values() for s in header.walk()):
        if description := _describe(symbol, library):
            meanings[symbol.name] = digest(meanings.get(symbol.name, ""), description)[:16]
    changed = {name for name, _ in meanings.items() ^ old.meanings.items()}
    texts = {name: digest(shape, header.text) for name, header in library.headers.items()}
    rendered = {
        name: earlier
        for name, earlier in old.rendered.items()
        if earlier.inputs == texts.get(name) and changed.isdisjoint(earlier.asked)
    }
    for name in progress([name for name in library.headers if name not in rendered]):
        library.index.asked.clear()
        pages = header_pages(View(library), library.headers[name])
        stored = {page.name: keep(page) for page in pages}
        rendered[name] = Rendered(texts[name], frozenset(library.index.asked), stored)
    indexes = {page.name: keep(page) for page in index_pages(View(library))}
    headers = library.headers.values()
    problems = [d for header in headers for d in header.diagnostics if d.kind != "comment"]
    problems += unknown_commands(library)
    if library.settings.check_comments:
        problems += comment_problems(library)
    manifest = replace(
        old,
        contents=dict(library.graph.contents),
        meanings=meanings,
        rendered=rendered,
        indexes=indexes,
        inventory=list(inventory(library)),
        diagnostics=problems,
        no_graphs=why_unavailable(),
        answers={},
    )
    if library.outside:
        borrowed = {anchor for page in manifest.pages.values() for anchor in page.borrowed}
        indexes[OUTSIDE] = keep(outside_page(View(library), borrowed))
    manifest.homes = _homes(manifest.pages, library)
    return manifest
