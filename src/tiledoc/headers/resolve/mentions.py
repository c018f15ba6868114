"""Finds the declarations that people name: in a comment's ``\\ref``, in a role, in a directive."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING

from tiledoc.headers.parse.lexing import KEYWORDS, NAME, flatten, split_commas, squeeze
from tiledoc.headers.resolve.lookup import Index, Place
from tiledoc.headers.symbols import BOUND, CLASSES, Symbol
from tiledoc.model.diagnostics import InputError, suggest

if TYPE_CHECKING:
    from tiledoc.headers.resolve.library import Library

_CALL = re.compile(r"(.*?(?:\boperator\(\)|(?<!\boperator)))\((.*)\)(const)?")
_DECLARED = re.compile(
    r"(?:(?<![\w>])::)?(?:\w+\s*(?:<\s*>)?::)*(?:operator\b\s*(?:\(\)(?=\s*(?:\(|\Z))|[^(;]*+)"
    r"|(?<!\w)(?!decltype\b)~?\w+(?:<\s*>)?)(?=\s*(?:\(|[\[=](?!.*\()|;|\Z))"
)
_LAST_WORD = re.compile(rf"(?<=[\w>*&.])\s*?(?<![\w:])({NAME})(?=(?:\[.*\])?\Z)")
_SHOWN = 4


def split_call(written: str) -> tuple[str, str | None, bool]:
    """Split a mention into its name, its arguments if any, and whether ``const`` follows."""
    path = squeeze(written)
    call = _CALL.fullmatch(path)
    return (call[1], call[2], bool(call[3])) if call else (path, None, False)


def split_scopes(path: str) -> tuple[str, ...]:
    """Return the names in ``a::B<T>::operator<``, without template arguments."""
    scopes, *operator = re.split(r"\b(?=operator\b)", path, maxsplit=1)
    return tuple((re.sub(r"<\s*>", "", flatten(scopes)) + "".join(operator)).split("::"))


def _spelling(argument: str, qualified: bool) -> list[str]:
    """Normalise a parameter's type, ignoring its name and the position of its ``const``."""
    argument = argument[: len(flatten(argument).partition("=")[0])].strip()
    name = _LAST_WORD.search(argument)
    if name and name[1] not in KEYWORDS and argument[: name.start()].strip() != "const":
        argument = argument[: name.start()] + argument[name.end() :]
    argument = argument if qualified else re.sub(r"(?:\w*::)+", "", argument)
    tokens = re.findall(r"\w+|\S", argument)
    return [token for token in tokens if token != "const"] + ["const"] * tokens.count("const")


def _types(arguments: str, qualified: bool) -> tuple[str, ...]:
    items = (arguments[a:b] for a, b in split_commas(arguments, 0, len(arguments)))
    return tuple(" ".join(_spelling(item, qualified)) for item in items if item != "void")


def _by_types(found: list[Symbol], qualified: bool) -> dict[tuple[str, ...], list[Symbol]]:
    table: dict[tuple[str, ...], list[Symbol]] = {}
    for symbol in (symbol for symbol in found if symbol.kind == "function"):
        table.setdefault(_types(symbol.argument_types, qualified), []).append(symbol)
    return table


def is_const(function: Symbol) -> bool:
    return function.overload.rpartition(")")[2].startswith("const")


def identity(symbol: Symbol) -> tuple[object, ...]:
    """Return what a declaration in a class has in common with its definition outside the class."""
    name = symbol.qualified
    if symbol.friend:  # It belongs to the namespace around the class.
        holder = symbol.parent
        while holder and holder.kind != "namespace":
            holder = holder.parent
        name = f"{holder.qualified}::{symbol.title}" if holder else symbol.title
    return split_scopes(name), symbol.argument_types, is_const(symbol)


def declared_name(declaration: str) -> str:
    """Reduce ``template <class T> int Tile<T>::at(int i) const = 0`` to a mention of it."""
    if not (name := _DECLARED.search(flatten(declaration))):
        return declaration
    rest = declaration[name.end() :].lstrip()
    call = re.match(r"\(\s*\)(?:\s*const\b)?", flatten(f"f{rest}")[1:])
    return declaration[slice(*name.span())] + rest[: call.end() if call else 0]


def overloads_taking(
    index: Index, found: list[Symbol], arguments: str, const: bool
) -> list[Symbol]:
    """Find the overloads with these parameter types. Namespaces count only to break a tie."""
    for qualified in (True, False):
        if same := index.derive(_by_types, found, qualified).get(_types(arguments, qualified)):
            return [s for s in same if is_const(s) == const] or same
    return []


def _ending_with(found: list[Symbol], path: tuple[str, ...]) -> list[Symbol]:
    return _originals(
        [s for s in found if any(split_scopes(name)[-len(path) :] == path for name in s.names)]
    )


def _originals(found: list[Symbol]) -> list[Symbol]:
    """A short name means a declaration itself, and not a ``using`` that repeats it elsewhere."""
    return [symbol for symbol in found if symbol.kind != "using"] or found


def mentioned(library: Library, written: str, place: Place, explicit: bool) -> list[Symbol]:
    """Resolve a name from a place. An ``explicit`` reference is sought in every scope."""
    name, arguments, const = split_call(written.replace("#", "::").removeprefix("::"))
    path, index = split_scopes(name), library.index
    found = index.path(path, place) or index.defined.get(name, [])
    if explicit and (not found or found[0].kind in BOUND):
        index.asked.add(path[-1])
        named = library.by_name.get(path[-1], [])
        found = index.derive(_ending_with, named, tuple(filter(None, path)))
    if arguments is None or (not arguments and not explicit):
        return found
    if found and all(symbol.kind in CLASSES for symbol in found):
        made = [m for s in found for m in s.members if m.name == s.name and m.kind == "function"]
        found = made or found
    if found and found[0].kind == "macro":
        return found
    return overloads_taking(index, found, arguments, const) or ([] if arguments else found)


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
    found = _originals(found)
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
