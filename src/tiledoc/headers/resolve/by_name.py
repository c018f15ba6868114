"""Symbols by the names that people give them in a role or a directive."""

from __future__ import annotations

from tiledoc.headers.resolve.library import Library
from tiledoc.headers.resolve.mentions import is_const, overloads_taking, split_call, split_scopes
from tiledoc.headers.symbols import CLASSES, Symbol
from tiledoc.model.diagnostics import InputError, suggest

_SHOWN = 4


def signature(function: Symbol) -> str:
    return f"({function.argument_types}){'const' if is_const(function) else ''}"


def find_symbols(library: Library, written: str) -> list[Symbol]:
    """Find one entity's declarations, or a function's overloads. Outer scopes may be omitted."""
    path, arguments, const = split_call(written)
    named = library.by_name.get(name := split_scopes(path)[-1], [])
    found = (
        [s for s in named if s.qualified == path.removeprefix("::")]
        or [s for s in named if s.shortest == path.removeprefix("::")]
        or [s for s in named if any(full.endswith(f"::{path}") for full in s.names)]
    )
    if not found:
        near = suggest(path, (s.qualified for s in named)) or suggest(name, library.by_name)
        raise InputError(f'the documented headers declare no "{written}"{near}')
    # A class's name means the class, not its constructors.
    if arguments is None:
        others = [
            s
            for s in found
            if not (s.parent and s.parent.kind in CLASSES and s.parent.name == name)
        ]
        found = others or found
    if len(meanings := sorted({symbol.qualified for symbol in found})) > 1:
        raise InputError(f'"{written}" could be {_listed(meanings)}; write more of its name')
    if arguments is None:
        return sorted(found, key=lambda s: not s.body) if found[0].kind == "class" else found
    exact = [s for s in found if (s.argument_types, is_const(s)) == (arguments, const)]
    exact = exact or overloads_taking(library.index, found, arguments, const)
    if exact or not arguments:
        return exact or found
    overloads = [symbol.name + signature(symbol) for symbol in found]
    raise InputError(f"{path} has no overload that takes ({arguments}); write {_listed(overloads)}")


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
