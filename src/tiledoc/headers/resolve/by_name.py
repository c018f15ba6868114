"""Symbols by the names that people give them: in a role, a directive, search and inventories."""

from __future__ import annotations

import re
from collections.abc import Iterator

from tiledoc.headers.parse.lexing import flatten, squeeze
from tiledoc.headers.resolve.library import Library
from tiledoc.headers.sections import Listed, Target, file_page
from tiledoc.headers.symbols import Symbol
from tiledoc.model.diagnostics import InputError, suggest

_CALL = re.compile(r"(.*?(?:\boperator\(\)|(?<!\boperator)))\((.*)\)(const)?")
_OPERATOR = re.compile(r"\boperator\b.*")
_SHOWN = 4


def _signature(function: Symbol) -> str:
    return f"({function.argument_types})" + "const" * function.overload.endswith(")const")


def _last_name(path: str) -> str:
    if operator := _OPERATOR.search(path):
        return operator[0]
    return flatten(path).rpartition("::")[2].partition("<")[0]


def find_symbols(library: Library, written: str) -> list[Symbol]:
    """The declarations of one entity, or a function's overloads. Outer scopes may be left out."""
    path = squeeze(written)
    call = _CALL.fullmatch(path)
    path = call[1] if call else path
    named = library.by_name.get(name := _last_name(path), [])
    found = [symbol for symbol in named if symbol.qualified == path.removeprefix("::")]
    found = found or [symbol for symbol in named if symbol.qualified.endswith(f"::{path}")]
    if not found:
        near = suggest(path, (s.qualified for s in named)) or suggest(name, library.by_name)
        raise InputError(f'the documented headers declare no "{written}"{near}')
    # A class's name means the class, not its constructors.
    if not call:
        found = [s for s in found if not (s.parent in found and s.kind == "function")]
    if len(meanings := sorted({symbol.qualified for symbol in found})) > 1:
        raise InputError(f'"{written}" could be {_listed(meanings)}; write more of its name')
    if not call:
        return sorted(found, key=lambda s: not s.body) if found[0].kind == "class" else found
    wanted = f"({call[2]}){call[3] or ''}"
    exact = [s for s in found if _signature(s) == wanted]
    exact = exact or [s for s in found if s.argument_types == call[2]]
    if exact or not call[2]:
        return exact or found
    overloads = [symbol.name + _signature(symbol) for symbol in found]
    raise InputError(f"{path} has no overload that takes ({call[2]}); write {_listed(overloads)}")


def find_header(library: Library, written: str) -> str:
    name = written.strip().replace("\\", "/")
    found = [file for file in library.headers if file == name]
    found = found or [f for f in library.headers if f"/{f}".lower().endswith(f"/{name}".lower())]
    if not found:
        raise InputError(f'"{written}" is not a documented header{suggest(name, library.headers)}')
    if len(found) > 1:
        raise InputError(f'"{written}" could be {_listed(found)}; write more of its path')
    return found[0]


def _listed(names: list[str]) -> str:
    more = f" or {len(names) - _SHOWN} more" if len(names) > _SHOWN else ""
    return " or ".join(names[:_SHOWN]) + more


def _priority(symbol: Symbol) -> int:
    """Search leaves out private members and those of specialisations: they would crowd it."""
    parent = symbol.parent
    if not parent or parent.kind == "namespace":
        return 0 if symbol.kind in ("class", "function", "namespace") else 1
    hidden = symbol.access == "private" or parent.kind == "specialisation" or _priority(parent) < 0
    return -1 if hidden else 1 if symbol.kind == "function" else 2


def inventory(library: Library) -> Iterator[Listed]:
    """Each name once. A function's further overloads are named with their parameter types."""
    for name in library.headers:
        yield Listed(name, "file", Target(file_page(name)), 1)
    for topic in library.topics:
        yield Listed(topic, "topic", Target(f"topic/{topic}"), -1)
    taken = set()
    for name, symbols in library.by_name.items():
        for symbol in (
            sorted(symbols, key=lambda s: s.kind == "class" and not s.body) if name else ()
        ):
            full = symbol.qualified
            if (full, symbol.kind) in taken and symbol.kind == "function":
                full += _signature(symbol)
            if (full, symbol.kind) not in taken and (target := library.target(symbol)):
                taken.add((full, symbol.kind))
                yield Listed(full, symbol.kind, target, _priority(symbol))
