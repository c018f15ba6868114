"""Resolves every identifier of a header, in one pass over its code."""

from __future__ import annotations

import re
from dataclasses import dataclass

from tiledoc.headers.parse.lexing import KEYWORDS, NAME, NUMBER, flatten, strip_literals
from tiledoc.headers.parse.preprocessor import directives
from tiledoc.headers.resolve.lookup import Index, Place, Type, overloads
from tiledoc.headers.symbols import CLASSES, Header, Symbol

_TOKEN = re.compile(rf"({NAME})|{NUMBER}|::|->|\.\.\.|<<<|<<|<=|\S")
_ARGUMENTS = re.compile(r"\s*<")
_CAST = re.compile(r"(?:static|reinterpret|const|dynamic)_cast\b")
_NAME = re.compile(rf"\b{NAME}")
_GOES_ON = re.compile(r"\s*(?:[.\[]|->)")
_NEXT = re.compile(r"\s*(?:(?P<template>::|[,){>])|(?P<comparison>[\w!~=])|)")
#: The declaration of an ``auto`` variable or of a structured binding, up to its value.
_AUTO = re.compile(
    r"auto\b(?:[\s&*]|const\b)*(?P<names>\w+|\[[\w\s,]*\])\s*(?:=\s*(?P<sign>[&*]?)|:(?!:))"
)
#: A value with no operators but calls, subscripts and member accesses, once it is flattened.
_POSTFIX = re.compile(
    r"\s*(?:::)?\w+\s*(?:(?:(?:::|\.|->)\s*(?:template\s+)?\w+|[<(\[{]\s*[>)\]}])\s*)*"
)
_VALUES = ("variable", "constant", "parameter", "enumerator", "local")
_OPENERS = {")": "(", "]": "[", "}": "{"}
#: These words may come between ``::`` or ``.`` and the name.
_FILLERS = ("template", "~")
#: The overloads of a call are asked for their return type only if there are no more than this.
_FEW = 8
#: What is to the left: a name's possible meanings, an expression's type, or None for an operator.
#: The list is empty for a name or an expression of which nothing is known.
Left = list[Symbol] | Type | None


@dataclass(slots=True)
class _Bracket:
    mark: str
    at: int
    #: What was to its left, and where that name is if the bracket may make it a call.
    left: Left
    callee: int | None
    commas: int = 0
    #: Whether the commas tell how many arguments there are.
    countable: bool = True


class Linker:
    def __init__(self, header: Header, index: Index) -> None:
        self.header, self.index = header, index
        self.code = strip_literals(header.text)[0]
        #: What the identifier at each offset refers to, where that is certain.
        self.links: dict[int, Symbol] = {}
        self._unsure: dict[int, tuple[list[Symbol], int | None]] = {}
        #: By its offset, the type of each ``auto`` variable whose value tells it.
        self._deduced: dict[int, Type] = {}
        #: The ``auto`` declaration whose value is being read.
        self._auto: re.Match[str] | None = None
        #: By its offset, the type of the object in which each member's name was found.
        self._owners: dict[int | None, Type] = {}
        symbols = [symbol for symbol in header.walk() if symbol.kind != "using"]
        self.declared = {s.at: s for symbol in symbols for s in (*symbol.parameters, symbol)}
        scopes = [s for s in symbols if s.kind not in ("macro", "enumerator")]
        self.scopes = sorted(scopes, key=lambda symbol: symbol.extent.start)[::-1]
        self.open: list[Symbol] = []
        position = 0
        for start, end in (directive.span for directive in directives(self.code)):
            self._read_code(position, start)
            self._read_directive(start, end)
            position = end
        self._read_code(position, len(self.code))

    @property
    def overloaded(self) -> dict[int, list[Symbol]]:
        """The names of overloaded functions for which only types could pick one."""
        found = {at: overloads(*unsure) for at, unsure in self._unsure.items()}
        return {at: functions for at, functions in found.items() if functions}

    def _read_directive(self, start: int, end: int) -> None:
        """Link only the macros in a ``#`` line. Other names depend on where it is expanded."""
        if not re.match(r"#\s*(?:include|pragma|error|warning)", self.code[start:end]):
            for name in _NAME.finditer(self.code, start, end):
                if symbol := self.declared.get(name.start()) or self._macro(name[0]):
                    self.links[name.start()] = symbol

    def _macro(self, name: str) -> Symbol | None:
        self.index.asked.add(name)
        return self.index.choose(self.index.defined.get(name, []), self.header.name)

    def _place(self, at: int) -> Place:
        while self.scopes and self.scopes[-1].extent.start <= at:
            self.open.append(self.scopes.pop())
        while self.open and self.open[-1].extent.end <= at:
            self.open.pop()
        return Place(self.header.name, at, self.open[-1] if self.open else None)

    def _read_code(self, start: int, end: int) -> None:
        left: Left = None
        callee: int | None = None
        joint = ""
        brackets = [_Bracket("", start, None, None)]
        for token in _TOKEN.finditer(self.code, start, end):
            text, at = token[0], token.start()
            if text in _FILLERS:
                continue
            if text in ("::", ".", "->"):
                joint = text
                continue
            before, called, left, callee = left, callee, None, None
            if token[1] and text not in KEYWORDS:
                left = self._read_name(token, joint, before, called)
                callee = None if at in self.declared else at
                if text in self.index.defined and self._may_be_a_list(text):
                    brackets[-1].countable = False
            elif text == "auto":
                self._auto = _AUTO.match(self.code, at)
            elif text.endswith("_cast"):
                left, callee = [], at
            elif text == "this":
                own = self._own_class(self._place(at))
                left = Type(own[0], 1) if own else []
            elif text in ("(", "[", "{") or (text == "<" and _may_be_template(before)):
                brackets.append(_Bracket(text, at, before, called))
            elif text == "<<<":  # Three ">" close it.
                brackets += (_Bracket("<", at, before, called) for _ in text)
            elif text == ">" and brackets[-1].mark == "<":
                left, callee = self._close_angle(brackets, at)
            elif text in _OPENERS:
                left = self._close(brackets, at, before, called)
            elif text == ",":
                brackets[-1].commas += 1
            elif text == "...":
                brackets[-1].countable = False
            elif text == ";":
                _drop_comparisons(brackets)
                self._deduce(at, before, called)
            joint = ""

    def _may_be_a_list(self, name: str) -> bool:
        """Whether a macro may expand to several arguments."""
        headers = self.index.headers
        return any("," in headers[m.file].text[slice(*m.extent)] for m in self.index.defined[name])

    def _close_angle(self, brackets: list[_Bracket], at: int) -> tuple[Left, int | None]:
        """Read a ``>``. After an unknown name, only what follows can tell it from a comparison."""
        angle = brackets.pop()
        if angle.callee is not None and _CAST.match(self.code, angle.callee):
            cast = self.index.written_type(self.code[angle.at + 1 : at], self._place(at))
            return cast or [], angle.callee
        follows = _NEXT.match(self.code, at + 1)
        if not angle.left and follows and not follows["template"]:
            brackets[-1].commas += angle.commas
            brackets[-1].countable &= bool(follows["comparison"]) or not angle.commas
        return angle.left, angle.callee

    def _close(self, brackets: list[_Bracket], at: int, last: Left, last_at: int | None) -> Left:
        """Read a closing bracket, and return the value that ends with it."""
        _drop_comparisons(brackets)
        if brackets[-1].mark != _OPENERS[self.code[at]]:
            return []
        bracket = brackets.pop()
        left, callee = bracket.left, bracket.callee
        if self._auto and bracket.at < self._auto.start():  # The end of "for (auto x : xs)".
            self._deduce(at, last, last_at)
        if not left:
            return []
        if bracket.mark == "[":
            return self._element(self._type(left, callee), at) or []
        if callee is None:
            return []
        if isinstance(left, Type) or left[0].kind in ("class", "alias"):  # A cast or a constructor.
            return self._type(left, callee) or []
        if left[0].kind != "function" or bracket.mark != "(":
            return []
        given = bracket.commas + bool(self.code[bracket.at + 1 : at].strip())
        count = given if bracket.countable else None
        self.links.pop(callee, None)
        self._unsure.pop(callee, None)
        self._link(callee, left, count)
        # The type of a call matters only if the expression goes on, or if it is a variable's value.
        if not self._auto and not _GOES_ON.match(self.code, at + 1):
            return []
        return self._returned(left, count, self._owners.get(callee)) or []

    def _returned(self, found: list[Symbol], count: int | None, owner: Type | None) -> Type | None:
        """Return the type of a call, if all the overloads that it could mean agree on it."""
        candidates = overloads(found, count) if len(found) <= _FEW else []
        types = [self.index.type_of([function], owner=owner) for function in candidates]
        if len({found and found[:2] for found in types}) != 1 or not types[0]:
            return None
        return types[0] if len(types) == 1 else types[0]._replace(named_by=None)

    def _type(self, left: list[Symbol] | Type, at: int | None) -> Type | None:
        if isinstance(left, Type):
            return left
        deduced = self._deduced.get(left[0].at) if left and left[0].kind == "local" else None
        return deduced or self.index.type_of(left, owner=self._owners.get(at))

    def _element(self, whole: Type | None, at: int) -> Type | None:
        """Return the type of ``x[i]``, in which ``x`` is an array, a pointer or an object."""
        if not whole or whole.indirections:
            return whole and whole.with_more(-1)
        operators = self.index.member(whole.holder, "operator[]", self._place(at))
        return self._returned(operators, None, whole)

    def _deduce(self, end: int, value: Left, value_at: int | None) -> None:
        """Give an ``auto`` variable the type of its value, which ends here."""
        auto, self._auto = self._auto, None
        if not auto or not value or not _POSTFIX.fullmatch(flatten(self.code[auto.end() : end])):
            return
        # A loop's variable is an element. Only a compiler could tell the elements of a class.
        change = {"": 0, "&": 1}.get(auto["sign"], -1)
        found = self._type(value, value_at)
        if not found or found.indirections + change < 0:
            return
        found = found.with_more(change)
        names = [name.start() for name in _NAME.finditer(self.code, *auto.span("names"))]
        types: list[Type | None] = (
            self._parts(found, len(names)) if auto["names"][0] == "[" else [found]
        )
        if len(types) == len(names):
            self._deduced |= {at: each for at, each in zip(names, types, strict=True) if each}

    def _parts(self, whole: Type, count: int) -> list[Type | None]:
        """Return the types into which a structured binding takes an array or a struct apart."""
        if whole.indirections:
            return [whole.with_more(-1)] * count
        holder = whole.holder
        text = self.index.headers[holder.file].text
        data = (member for member in holder.members if member.kind in ("variable", "constant"))
        fields = [m for m in data if not re.search(r"\bstatic\b", text[m.head.start : m.at])]
        return [self.index.type_of([field], owner=whole) for field in fields]

    def _own_class(self, place: Place) -> list[Symbol]:
        scope = place.scope
        while scope and scope.kind not in CLASSES and not scope.qualifier:
            scope = scope.parent
        if scope and scope.kind not in CLASSES:
            scope = self.index.owner(scope)
        return [scope] if scope else []

    def _read_name(
        self, token: re.Match[str], joint: str, left: Left, left_at: int | None
    ) -> list[Symbol]:
        name, at, index = token[0], token.start(), self.index
        place = self._place(at)
        if (symbol := self.declared.get(at)) and symbol.name.removeprefix("~") == name:
            self.links[at] = symbol.definition or symbol
            return [symbol]
        if name in index.defined and (macro := self._macro(name)):
            self.links[at] = macro
            return []
        if joint == "->" and place.scope and at < place.scope.head.end and not left:
            joint = ""  # A trailing return type.
        if not joint:
            found = index.lookup(name, place)
            own = self._own_class(place) if len(found) > 1 else []
            if own and own[0] in found and not _ARGUMENTS.match(self.code, token.end()):
                self.links[at] = own[0]
                return own
        elif left is None:
            found = index.member(None, name, place) if joint == "::" else []
        elif owner := self._owner(self._type(left, left_at), joint, place):
            found, self._owners[at] = index.member(owner.holder, name, place), owner
        else:
            found = []
        self._link(at, found, None)
        return found

    def _owner(self, left: Type | None, joint: str, place: Place) -> Type | None:
        """Return the type in which the name after ``::``, ``.`` or ``->`` is sought."""
        if left and joint == "->" and not left.indirections:
            return self._returned(self.index.member(left.holder, "operator->", place), 0, left)
        return left

    def _link(self, at: int, found: list[Symbol], count: int | None) -> None:
        if symbol := self.index.choose(found, self.header.name, count):
            self.links[at] = symbol
        elif found:
            self._unsure[at] = found, count


def _may_be_template(left: Left) -> bool:
    """Whether a ``<`` after this may open template arguments. After a value it is a comparison."""
    if not isinstance(left, list):
        return False
    return not left or left[0].kind not in _VALUES or bool(left[0].template)


def _drop_comparisons(brackets: list[_Bracket]) -> None:
    """A ``<`` that is still open was a comparison, so its commas belong to the outer list."""
    while brackets[-1].mark == "<":
        angle = brackets.pop()
        brackets[-1].commas += angle.commas
        brackets[-1].countable &= angle.countable
