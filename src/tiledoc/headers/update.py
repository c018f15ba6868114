"""Renders again only those headers whose pages an edit can have changed.

A header's pages depend on its text, on what the names that it looked up are declared as, and on
the library's shape: files, includes, topics and using-directives.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import replace

from tiledoc.headers.entries import View
from tiledoc.headers.indexes import index_pages
from tiledoc.headers.library import Library
from tiledoc.headers.manifest import Manifest, Rendered, Stored
from tiledoc.headers.model import Symbol
from tiledoc.headers.names import inventory
from tiledoc.headers.page import Page
from tiledoc.headers.pages import header_pages
from tiledoc.source import digest


def _shape(library: Library) -> str:
    parts: list[object] = [library.graph.includes, library.topics, library.macros.table]
    for header in library.headers.values():
        usings = [(scope and scope.qualified, *rest) for scope, *rest in header.usings]
        parts += (header.name, header.comment, usings)
    return digest(repr(parts))


def _describe(symbol: Symbol, library: Library) -> str:
    """All that another header's page can show of it, or find through it."""
    text = library.headers[symbol.file].text
    code = text[symbol.extent.start : symbol.head.end]
    return f"{symbol.file} {symbol.anchor} {bool(symbol.body)} {code} {symbol.comment}"


def update(
    old: Manifest,
    library: Library,
    keep: Callable[[Page], Stored],
    progress: Callable[[list[str]], Iterable[str]],
) -> Manifest:
    shape = _shape(library)
    meanings = {
        name: digest(*(_describe(symbol, library) for symbol in symbols))[:16]
        for name, symbols in library.by_name.items()
    }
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
    return replace(
        old,
        stamps=dict(library.graph.stamps),
        meanings=meanings,
        rendered=rendered,
        indexes=indexes,
        inventory=list(inventory(library)),
        diagnostics=[d for header in library.headers.values() for d in header.diagnostics],
        answers={},
    )
