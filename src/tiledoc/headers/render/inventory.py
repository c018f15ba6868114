"""What the site's search and ``objects.inv`` learn of the headers."""

from __future__ import annotations

import re
from collections.abc import Iterator

from tiledoc.headers.parse.doxygen.markdown import plain_brief
from tiledoc.headers.resolve.library import Library
from tiledoc.headers.resolve.mentions import signature
from tiledoc.headers.sections import Listed, Target, file_page
from tiledoc.headers.symbols import Symbol

#: Sphinx has no namespaces among its objects, and Breathe also lists them as types.
_CPP_TYPES = {
    "specialisation": "class",
    **dict.fromkeys(("namespace", "alias", "using"), "type"),
    **dict.fromkeys(("constant", "variable"), "member"),
}
_IN_C = ("class", "enum", "enumerator", "function", "alias", "constant", "variable")
_UNION = re.compile(r"(?:typedef\s+)?union\b")


def _priority(symbol: Symbol) -> int:
    """Rank a symbol for search, leaving out private members and those of specialisations."""
    parent = symbol.parent
    if not parent or parent.kind == "namespace":
        return 0 if symbol.kind in ("class", "function", "namespace") else 1
    hidden = symbol.access == "private" or parent.kind == "specialisation" or _priority(parent) < 0
    return -1 if hidden else 1 if symbol.kind == "function" else 2


def _sphinx_types(symbol: Symbol, library: Library) -> tuple[str, str]:
    """Return what Sphinx would call it in C++, and in C if a C header could declare it."""
    if symbol.kind == "macro":
        return "", "macro"
    meant = next(iter(library.index.used(symbol)), symbol) if symbol.kind == "using" else symbol
    cpp_type = _CPP_TYPES.get(meant.kind, meant.kind)
    if cpp_type == "class" and _UNION.match(library.parsed[meant.file].text, meant.head.start):
        cpp_type = "union"
    outer: Symbol | None = symbol
    while outer and outer.kind in _IN_C and not outer.template:
        outer = outer.parent
    is_method = symbol.kind == "function" and symbol.parent
    if outer or is_method or not symbol.file.endswith(".h"):
        return cpp_type, ""
    return cpp_type, "struct" if cpp_type == "class" else cpp_type


def inventory(library: Library) -> Iterator[Listed]:
    """List each name once. Each overload of a function is also named with its parameter types."""
    for name, header in library.headers.items():
        brief = plain_brief(library.doc(header))
        yield Listed(name, "file", Target(file_page(name)), 1, brief=brief)
    for topic in library.topics:
        yield Listed(topic, "topic", Target(f"topic/{topic}"), -1)
    taken = set()
    for name, symbols in library.by_name.items():
        defined_first = sorted(symbols, key=lambda s: s.kind == "class" and not s.body)
        for symbol in defined_first if name else ():
            if not (target := library.target(symbol)):
                continue
            names = list(symbol.names)
            if symbol.kind == "function":
                names += [full + signature(symbol) for full in names]
            priority, types = _priority(symbol), _sphinx_types(symbol, library)
            for full in (full for full in names if (full, symbol.kind) not in taken):
                taken.add((full, symbol.kind))
                if priority < 0:
                    yield Listed(full, symbol.kind, target, priority, *types)
                else:
                    brief, ptx = plain_brief(library.doc(symbol)), " ".join(symbol.issued)
                    yield Listed(full, symbol.kind, target, priority, *types, brief, ptx)
                # Only the first name is searched for, and the others serve other sites' links.
                priority = -1
