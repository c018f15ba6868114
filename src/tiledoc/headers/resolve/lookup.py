"""Looks names up as C++ would, scope by scope. If only a compiler could tell, it gives up."""

from __future__ import annotations

import re
from collections.abc import Callable, Container, Hashable, Iterable, Iterator
from functools import lru_cache
from typing import Any, NamedTuple, TypeVar, cast

from tiledoc.headers.parse.lexing import (
    NAME,
    flatten,
    indirections,
    name_path,
    split_commas,
    strip_literals,
)
from tiledoc.headers.parse.local_names import locals_of
from tiledoc.headers.parse.macros import Macros
from tiledoc.headers.symbols import BOUND, CLASSES, Header, Span, Symbol

T = TypeVar("T")
Table = dict[str, list[Symbol]]
Usings = dict[tuple[str, ...], Symbol | None]
#: A namespace is known by its qualified name, as many blocks open it.
Key = str | Symbol
#: Aliases and base classes are followed for this many steps, which ends any cycle.
_MAX_STEPS = 6
#: Where ``#if`` branches define one of these, the tooltip of any one branch would mislead.
_MEANT_BY_VALUE = ("macro", "constant", "alias")
#: A name with more declarations than this is resolved once, wherever in its file it is used.
#: That keeps the time linear in the number of overloads.
_MANY = 100
#: A pack whose dots are within parentheses, as in ``int (&...rows)[4]``.
_PACK = re.compile(r"\([*&]+\.\.\.\)")


class Place(NamedTuple):
    """Where a name is used."""

    file: str
    at: int
    scope: Symbol | None

    @classmethod
    def of(cls, symbol: Symbol) -> Place:
        return cls(symbol.file, symbol.at, symbol)

    @classmethod
    def within(cls, scope: Symbol | None, file: str = "") -> Place:
        """The place of a comment, which may name what is declared further down."""
        return cls(scope.file if scope else file, 1 << 60, scope)


class Type(NamedTuple):
    """The type of an expression."""

    #: The class, enum or namespace that has the members.
    holder: Symbol
    #: How many ``[]`` it takes to reach an object of that class.
    indirections: int = 0
    #: The declaration that names the class, and so has its template arguments.
    named_by: Symbol | None = None

    def with_more(self, count: int) -> Type:
        return self._replace(indirections=self.indirections + count)


def _key(scope: Symbol | None) -> Key:
    if scope is None:
        return ""
    return scope.qualified if scope.kind == "namespace" else scope


def _declared(members: Iterable[Symbol]) -> Iterator[Symbol]:
    """Return what these add to their scope, leaving out constructors and out-of-class members."""
    for member in members:
        is_constructor = (
            member.parent
            and member.kind == "function"
            and (member.parent.kind in CLASSES and member.name == member.parent.name)
        )
        if not member.qualifier and not is_constructor and member.kind not in ("macro", "using"):
            yield member
        if member.transparent:
            yield from _declared(member.members)


class Index:
    def __init__(
        self, headers: Iterable[Header], macros: Macros, programs: Container[str] = ()
    ) -> None:
        #: The source files that nothing includes. No other file sees what they declare.
        self.programs = programs
        self.headers = {header.name: header for header in headers}
        self.macros = macros
        #: Every name that was looked up, so that a page knows what it depends on.
        self.asked: set[str] = set()
        self.defined: Table = {}
        self._keys: dict[Symbol | None, Key] = {}
        self._tables: dict[Key, Table] = {"": {}}
        #: By scope, name and program, each target and where it is written. Each is kept once,
        #: although hundreds of headers may repeat it in one namespace.
        self._usings: dict[tuple[Key, str, str], Usings] = {}
        self._derived: dict[tuple[object, ...], tuple[list[Symbol], Any]] = {}
        self._bound = lru_cache(maxsize=256)(self._bound_in)
        for header in self.headers.values():
            self._enter("", header.symbols)
            program = header.name if header.name in programs else ""
            for scope, name, target in header.usings:
                self._usings.setdefault((_key(scope), name, program), {})[target] = scope
            for macro in (symbol for symbol in header.symbols if symbol.kind == "macro"):
                self.defined.setdefault(macro.name, []).append(macro)

    def _enter(self, key: Key, members: Iterable[Symbol]) -> Table:
        table = self._tables.setdefault(key, {})
        for member in _declared(members):
            table.setdefault(member.name, []).append(member)
            if member.kind == "namespace" and member not in self._keys:
                self._keys[member] = _key(member)
                self._enter(self._keys[member], member.members)
        return table

    def _bound_in(self, scope: Symbol) -> Table:
        table: Table = {}
        is_function = scope.kind == "function"
        own = locals_of(scope, self.headers[scope.file], self.macros) if is_function else ()
        for symbol in (*scope.parameters, *own):
            table.setdefault(symbol.name, []).append(symbol)
        return table

    def lookup(self, name: str, place: Place, steps: int = 0) -> list[Symbol]:
        """Return an unqualified name's declarations in the innermost scope that has any."""
        self.asked.add(name)
        scope, in_body = place.scope, False
        while scope:
            if scope.kind != "namespace":
                for symbol in reversed(self._bound(scope).get(name, ())):
                    start, end = symbol.extent
                    if symbol.kind != "local" or symbol.at == place.at or start <= place.at < end:
                        return [symbol]
            in_body |= scope.kind == "function" and place.at > scope.head.end
            holder = self.owner(scope, steps) if scope.qualifier else None
            for inner in (scope, holder):
                if inner and (inner.kind in (*CLASSES, "namespace", "enum") or inner.members):
                    whole = inner is holder or (in_body and inner.kind in CLASSES)
                    if found := self._inside(inner, name, place, steps, whole, dependent=False):
                        return found
            scope = scope.parent
        return self._inside(None, name, place, steps, whole=False, dependent=False)

    def member(
        self, holder: Symbol | None, name: str, place: Place, steps: int = 0
    ) -> list[Symbol]:
        """Return what ``holder::name`` may mean."""
        self.asked.add(name)
        return self._inside(holder, name, place, steps, whole=True, dependent=True)

    def _inside(
        self,
        scope: Symbol | None,
        name: str,
        place: Place,
        steps: int,
        whole: bool,
        dependent: bool,
    ) -> list[Symbol]:
        """Look a name up in one scope.

        ``whole`` includes what is declared further down, and ``dependent`` searches every base.
        """
        key = self._keys.get(scope, scope or "")
        table = self._tables.get(key)
        if table is None:
            table = self._enter(key, scope.members if scope else ())
        found = table.get(name, [])
        if found and not whole and len(found) <= _MANY:
            found = [s for s in found if s.file != place.file or _is_declared(s, place.at)]
        if self.programs and place.file and isinstance(key, str) and len(found) <= _MANY:
            found = [s for s in found if s.file == place.file or s.file not in self.programs]
        if steps > _MAX_STEPS or (found and found[0].kind != "function"):
            return found
        # A using-declaration adds to a function's overloads. What it names hides the outer scopes,
        # even if it is not documented.
        for target, inside in self._usings_in(key, name, place.file).items():
            where = Place(place.file, place.at, inside)
            found = found + (self.path(target, where, steps + 1) or [UNKNOWN])
        if found:
            return found
        # A using-directive's own target is sought without the directives, which may form a cycle.
        last = _MAX_STEPS - 1
        directives = self._usings_in(key, "", place.file) if steps < (2 if whole else last) else {}
        for target, inside in directives.items():
            where = Place(place.file, place.at, inside)
            if opened := self.scope_of(self.path(target, where, last), last):
                found = found + self.member(opened, name, place, steps + 1)
        if scope and scope.bases and (dependent or (scope.body and place.at >= scope.body.start)):
            for base in self.bases(scope, steps + 1, dependent):
                found = found + self.member(base, name, place, steps + 1)
        return found

    def _usings_in(self, key: Key, name: str, file: str) -> Usings:
        return self._usings.get((key, name, ""), {}) | self._usings.get((key, name, file), {})

    def path(self, names: tuple[str, ...], place: Place, steps: int = 0) -> list[Symbol]:
        """Return what ``a::b::c`` may mean. An empty first name is the global scope."""
        if not names or steps > _MAX_STEPS:
            return []
        *outer, name = names
        if not outer:
            return self.lookup(name, place, steps)
        if outer == [""]:
            return self.member(None, name, place, steps)
        holder = self.scope_of(self.path(tuple(outer), place, steps), steps)
        return self.member(holder, name, place, steps) if holder else []

    def choose(
        self, found: list[Symbol], file: str = "", arguments: int | None = None
    ) -> Symbol | None:
        """Return the only entity among ``found``, if any. ``arguments`` is a call's count."""
        return self.derive(_choose, found, file, arguments)

    def derive(self, function: Callable[..., T], found: list[Symbol], *arguments: Hashable) -> T:
        """Apply a function to a name's declarations. The result for a long list is cached."""
        if len(found) <= _MANY:
            return function(found, *arguments)
        key = function, id(found), *arguments
        if key not in self._derived:
            # The list is kept alive, so that no other object gets its id.
            self._derived[key] = found, function(found, *arguments)
        return cast(T, self._derived[key][1])

    def scope_of(self, found: list[Symbol], steps: int = 0) -> Symbol | None:
        """Return the namespace, class or enum that a name is, stands for, or has as its type."""
        known = self.type_of(found, steps)
        return known.holder if known else None

    def type_of(
        self, found: list[Symbol], steps: int = 0, owner: Type | None = None
    ) -> Type | None:
        """Return the type that a name is, stands for, has or returns.

        For a member, ``owner`` is the type of the object that it belongs to.
        """
        symbol = self.choose(found)
        # Only a compiler could tell which specialisation is meant.
        if not symbol or any(s.kind == "specialisation" for s in found):
            return None
        if symbol.kind in ("namespace", "class", "enum") or (symbol.declarator and symbol.body):
            return Type(symbol, symbol.indirections)
        if len(found) > 1:
            return None
        if symbol.kind == "template parameter":
            return self._argument(symbol, owner, steps) if owner else None
        meant = self.path(symbol.type_name, _place_of_type(symbol), steps + 1)
        if not (named := self.type_of(meant, steps + 1, owner)):
            return None
        named = named._replace(named_by=symbol) if named.holder in meant else named
        return named.with_more(symbol.indirections)

    def written_type(self, text: str, place: Place, steps: int = 0) -> Type | None:
        """Resolve a type such as ``const Tile<T>*``."""
        path = name_path(flatten(text).partition("[")[0])
        found = self.type_of(self.path(path, place, steps), steps)
        return found and found.with_more(indirections(text))

    def _argument(self, parameter: Symbol, owner: Type, steps: int) -> Type | None:
        """Return what a template parameter is in ``owner``: ``Tile``, for ``Ring<Tile, 4>``."""
        template, source = owner.holder, owner.named_by
        if not source or parameter not in template.parameters:
            return None
        head = strip_literals(self.headers[source.file].text[slice(*source.head)])[0]
        stated = re.search(rf"\b{template.name}\s*<(\s*)>", flatten(head))
        arguments = list(split_commas(head, *stated.span(1))) if stated else []
        if (number := template.parameters.index(parameter)) >= len(arguments):
            return None
        return self.written_type(head[slice(*arguments[number])], _place_of_type(source), steps + 1)

    def used(self, using: Symbol) -> list[Symbol]:
        """Return what a using-declaration brings into its scope."""
        found = self.path(using.type_name, Place(using.file, using.at, using.parent))
        return [symbol for symbol in found if symbol is not UNKNOWN]

    def owner(self, symbol: Symbol, steps: int = 0) -> Symbol | None:
        """Return the class of an out-of-class member: ``Tile`` for ``Tile<T>::load``."""
        place = Place(symbol.file, symbol.at, symbol.parent)
        return self.scope_of(self.path(symbol.qualifier, place, steps + 1), steps + 1)

    def bases(self, symbol: Symbol, steps: int = 0, dependent: bool = True) -> Iterator[Symbol]:
        parameters = {parameter.name for parameter in symbol.parameters}
        for span in symbol.bases:
            text = self.headers[symbol.file].text[slice(*span)]
            if dependent or parameters.isdisjoint(re.findall(NAME, text)):
                place = Place(symbol.file, span.start, symbol)
                if base := self.scope_of(self.path(name_path(text), place, steps), steps):
                    yield base

    def family(self, symbol: Symbol) -> list[Symbol]:
        """All that is declared under the name of a class template or of its specialisation."""
        holder = self.owner(symbol) if symbol.qualifier else symbol.parent
        found = self.member(holder, symbol.name, Place.of(symbol))
        return found if holder or not symbol.qualifier else []


#: Stands for a declaration outside the documented headers.
UNKNOWN = Symbol("local", "", "", 0, Span(0, 0), Span(0, 0))


def _place_of_type(symbol: Symbol) -> Place:
    """Return where a declaration names its type."""
    # After "struct Tile {...}", the type is declared within the head itself.
    at = symbol.at if symbol.declarator else symbol.head.start
    return Place(symbol.file, at, symbol.parent if symbol.kind in BOUND else symbol)


def _is_declared(symbol: Symbol, at: int) -> bool:
    if symbol.kind == "alias" and symbol.extent.start <= at < symbol.extent.end:
        return at == symbol.at
    return symbol.at <= at


def _choose(found: list[Symbol], file: str, arguments: int | None) -> Symbol | None:
    if UNKNOWN in found:
        return None
    found = [s.definition or s for s in found if not s.arguments]
    if arguments is not None:
        found = [s for s in found if s.kind != "function" or _takes(s, arguments)]
    if len(found) < 2 or found[0].kind == "namespace":
        return found[0] if found else None
    if len({(s.qualified, s.overload) for s in found}) > 1:
        return None
    # Overloads may also differ only in a return type or a constraint. They then stand side by side.
    sites = {(s.file, s.condition) for s in found}
    if found[0].kind == "function" and len(sites) < len(set(found)):
        return None
    # One entity, declared in several files or under several conditions.
    if len({s.condition for s in found}) > 1 and found[0].kind in _MEANT_BY_VALUE:
        return None
    found = [s for s in found if not s.hidden] or found
    found = [s for s in found if s.body] or found
    found = [s for s in found if s.file == file] or found
    if len({s.file for s in found}) > 1 and (found[0].body or found[0].kind != "class"):
        return None
    return max(found, key=lambda s: bool(s.comment))


def overloads(found: list[Symbol], arguments: int | None) -> list[Symbol]:
    """Return the overloads that a call could mean, if they all belong to one function."""
    if any(s.kind != "function" or s.qualified != found[0].qualified for s in found):
        return []
    shown = dict.fromkeys(s.definition or s for s in found if not s.hidden)
    return [s for s in shown if arguments is None or _takes(s, arguments)]


def _takes(function: Symbol, count: int) -> bool:
    parameters = [p for p in function.parameters if p.kind == "parameter"]
    required = sum(not p.default for p in parameters)
    types = function.argument_types
    if "..." in types and (packs := flatten(types).count("...") + len(_PACK.findall(types))):
        return count >= required - packs
    return required <= count <= len(parameters)
