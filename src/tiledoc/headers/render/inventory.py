"""What the site's search and ``objects.inv`` learn of the headers."""

from __future__ import annotations

from collections.abc import Iterator

from tiledoc.headers.render.doxygen_markdown import plain_brief
from tiledoc.headers.resolve.library import Library
from tiledoc.headers.resolve.mentions import signature
from tiledoc.headers.sections import Listed, Target, file_page
from tiledoc.headers.symbols import Symbol


def _priority(symbol: Symbol) -> int:
    """Rank a symbol for search, leaving out private members and those of specialisations."""
    parent = symbol.parent
    if not parent or parent.kind == "namespace":
        return 0 if symbol.kind in ("class", "function", "namespace") else 1
    hidden = symbol.access == "private" or parent.kind == "specialisation" or _priority(parent) < 0
    return -1 if hidden else 1 if symbol.kind == "function" else 2


def inventory(library: Library) -> Iterator[Listed]:
    """List each name once. A function's further overloads are named with their parameter types."""
    for name, header in library.headers.items():
        yield Listed(name, "file", Target(file_page(name)), 1, plain_brief(library.doc(header)))
    for topic in library.topics:
        yield Listed(topic, "topic", Target(f"topic/{topic}"), -1)
    taken = set()
    for name, symbols in library.by_name.items():
        defined_first = sorted(symbols, key=lambda s: s.kind == "class" and not s.body)
        for symbol in defined_first if name else ():
            # Only the full name is searched for, and the short one serves other sites' links.
            for full, priority in zip(symbol.names, (_priority(symbol), -1), strict=False):
                if (full, symbol.kind) in taken and symbol.kind == "function":
                    full += signature(symbol)
                if (full, symbol.kind) in taken or not (target := library.target(symbol)):
                    continue
                taken.add((full, symbol.kind))
                if priority < 0:
                    yield Listed(full, symbol.kind, target, priority)
                else:
                    brief, ptx = plain_brief(library.doc(symbol)), " ".join(symbol.issued)
                    yield Listed(full, symbol.kind, target, priority, brief, ptx)
