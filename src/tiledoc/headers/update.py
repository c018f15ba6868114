"""Renders again only those headers whose pages an edit can have changed.

A header's pages depend on its text, on what the names that it looked up are declared as, and on
the library's shape: files, includes, namespaces, topics and using-directives.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import replace

from tiledoc.headers.manifest import Manifest, Rendered, Stored
from tiledoc.headers.render.file_pages import header_pages
from tiledoc.headers.render.include_picture import why_unavailable
from tiledoc.headers.render.index_pages import index_pages, outside_page
from tiledoc.headers.render.view import View
from tiledoc.headers.resolve.by_name import inventory
from tiledoc.headers.resolve.library import Library
from tiledoc.headers.sections import OUTSIDE, Page
from tiledoc.headers.symbols import Symbol
from tiledoc.model.source import digest


def _shape(library: Library) -> str:
    parts: list[object] = [library.graph.includes, library.topics, library.macros.table]
    for header in library.parsed.values():
        usings = [(scope and scope.qualified, *rest) for scope, *rest in header.usings]
        namespaces = sorted({s.qualified for s in header.walk() if s.kind == "namespace"})
        parts += (header.name, header.name in library.headers, header.comment, usings, namespaces)
    return digest(repr(parts))


def _describe(symbol: Symbol, library: Library) -> str:
    """All that another header's page can show of it, or find through it."""
    if symbol.kind == "namespace":  # Nearly every page names it, and few blocks say anything.
        return symbol.comment
    text = library.parsed[symbol.file].text
    code = text[symbol.extent.start : symbol.head.end]
    return repr(
        (symbol.file, symbol.anchor, not symbol.body, symbol.condition, code, symbol.comment)
    )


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
    manifest = replace(
        old,
        stamps=dict(library.graph.stamps),
        meanings=meanings,
        rendered=rendered,
        indexes=indexes,
        inventory=list(inventory(library)),
        diagnostics=[d for header in library.headers.values() for d in header.diagnostics],
        no_graphs=why_unavailable(),
        answers={},
    )
    if library.outside:
        borrowed = {anchor for page in manifest.pages.values() for anchor in page.borrowed}
        indexes[OUTSIDE] = keep(outside_page(View(library), borrowed))
    return manifest
