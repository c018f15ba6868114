"""Resolves every identifier of a header, in one pass over its code."""

from __future__ import annotations

import re

from tiledoc.headers.parse.lexing import (
    KEYWORDS,
    NAME,
    NUMBER,
    closing,
    split_commas,
    strip_literals,
)
from tiledoc.headers.parse.preprocessor import directives
from tiledoc.headers.resolve.lookup import Index, Place, overloads
from tiledoc.headers.symbols import CLASSES, Header, Symbol

_TOKEN = re.compile(rf"({NAME})|{NUMBER}|::|->|\.\.\.|<<|<=|[^\s,]|,")
_CALL = re.compile(r"\s*(?:<[^;(){}]*>\s*)?(?:<<<[^;]*?>>>\s*)?\(")
_ARGUMENTS = re.compile(r"\s*<")
_VALUES = ("variable", "parameter", "enumerator")
#: These words may come between ``::`` or ``.`` and the name.
_FILLERS = ("template", "~")
#: The possible meanings of what is to the left, or None if that is not a name.
Left = list[Symbol] | None


class Linker:
    def __init__(self, header: Header, index: Index) -> None:
        self.header, self.index = header, index
        self.code = strip_literals(header.text)[0]
        #: What the identifier at each offset refers to, where that is certain.
        self.links: dict[int, Symbol] = {}
        self._unsure: dict[int, tuple[list[Symbol], int | None]] = {}
        symbols = list(header.walk())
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
            for name in re.compile(rf"\b{NAME}").finditer(self.code, start, end):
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
        joint = ""
        brackets: list[tuple[str, Left]] = []
        for token in _TOKEN.finditer(self.code, start, end):
            text = token[0]
            if text in _FILLERS:
                continue
            if token[1] and text not in KEYWORDS:
                left = self._read_name(token, joint, left)
            elif text == "this":
                left = self._own_class(self._place(token.start()))
            elif text in ("::", ".", "->"):
                joint = text
                continue
            elif text in ("(", "[") or (text == "<" and left is not None and not _is_value(left)):
                brackets.append((text, left))
                left = None
            elif text == ">":
                left = brackets.pop()[1] if brackets and brackets[-1][0] == "<" else None
            elif text in (")", "]"):
                while brackets and brackets.pop()[0] == "<":
                    pass
                left = []
            else:
                left = None
                if text == ";":
                    brackets.clear()
            joint = ""

    def _own_class(self, place: Place) -> list[Symbol]:
        scope = place.scope
        while scope and scope.kind not in CLASSES and not scope.qualifier:
            scope = scope.parent
        if scope and scope.kind not in CLASSES:
            scope = self.index.owner(scope)
        return [scope] if scope else []

    def _read_name(self, token: re.Match[str], joint: str, left: Left) -> list[Symbol]:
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
        else:
            is_own = len(left) == 1 and left[0].kind in CLASSES and left == self._own_class(place)
            holder = left[0] if is_own and joint != "::" else index.scope_of(left)
            found = index.member(holder, name, place) if holder else []
        count = self._count_arguments(token.end()) if len(found) > 1 else None
        if symbol := index.choose(found, self.header.name, count):
            self.links[at] = symbol
        elif found:
            self._unsure[at] = found, count
        return found

    def _count_arguments(self, at: int) -> int | None:
        call = _CALL.match(self.code, at)
        end = closing(self.code, call.end() - 1) if call else 0
        if not call or not end or "..." in self.code[at:end]:
            return None
        return len(list(split_commas(self.code, call.end(), end - 1)))


def _is_value(found: list[Symbol]) -> bool:
    """Whether a name is a value, in which case a ``<`` after it is a comparison."""
    return bool(found) and found[0].kind in (*_VALUES, "local") and not found[0].template
