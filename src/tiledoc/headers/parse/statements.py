"""Cuts a scope into its declarations by their brackets alone.

Each is then given to the grammar by itself, so one that cannot be read costs no other.
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import Literal, NamedTuple

from tiledoc.headers.parse.grammar import outline
from tiledoc.headers.parse.lexing import closing, flatten, trim
from tiledoc.headers.parse.macros import Macros
from tiledoc.headers.symbols import Span

_START = re.compile(r"[^\s;]")
_STOP = re.compile(r"[;{]")
_LABEL = re.compile(r"(public|protected|private)\s*:(?!:)")
_BLOCK = re.compile(r'(?:inline\s+)?namespace\b[^=(]*|extern\s*"\s*"\s*|')
_MACRO_CALL = re.compile(r"\s*(_*[A-Z][A-Z0-9_]{2,})\s*\(")
_LINE_END = re.compile(r"\s*\{|[ \t]*[;\n]")
_GOES_ON = re.compile(r"\s*(?:[-,<>().=+*/|&?{%^]|:(?!:))")
_PLAIN_NAME = r"\s*[*&]*\w+\s*(?:\[[^\]]*\]\s*)*"
_DECLARATORS = re.compile(
    rf"\s*;|[ \t]*[\w*&][^;{{}}\n]*(?:\{{[^;]*\}})?\s*;|{_PLAIN_NAME}(?:,{_PLAIN_NAME})*;"
)
_TYPE_HEAD = re.compile(
    r"\s*(?:(?:typedef|static|const|constexpr|inline)\s+)*(?:struct|class|union|enum)\b"
    r"(?:[^(=]|decltype\s*\()*"
)
#: The braces that follow this belong to a requires-expression, and are not a body.
_REQUIREMENTS = re.compile(
    r"\brequires\s+(?:.*(?:&&|\|\|)\s*)?requires\s*(?:\(\s*\))?\s*\Z", re.DOTALL
)
_INDENT = re.compile(r"\n([ \t]*)(?!(?:public|protected|private)\b)[^\s{]")


class Statement(NamedTuple):
    shape: Literal["label", "block", "type", "function", "plain", "unfinished"]
    #: The span up to the body or the semicolon.
    head: Span
    #: The span inside the braces.
    body: Span | None
    end: int


def _pair_braces(code: str) -> tuple[dict[int, int], list[int]]:
    pairs, stack, stray = {}, [], []
    for match in re.finditer(r"[{}]", code):
        if match[0] == "{":
            stack.append(match.start())
        elif stack:
            pairs[stack.pop()] = match.start()
        else:
            stray.append(match.start())
    return pairs | dict.fromkeys(stack, len(code)), stray + stack


class Splitter:
    def __init__(self, code: str, macros: Macros) -> None:
        self.code = code
        self.macros = macros
        self.problems: list[tuple[int, str]] = []
        self._pairs, odd = _pair_braces(code)
        if odd and code[odd[-1]] == "{":
            self._close_by_indentation(odd[-1])
        stray = [at for at in odd if code[at] == "}"]
        self.problems += [(at, 'this "}" closes nothing; remove it or add its "{"') for at in stray]

    def _close_by_indentation(self, unclosed: int) -> None:
        """Use indentation to place a missing brace, which is noticed only at the outer level."""
        code = self.code
        for opener in sorted(self._pairs, reverse=True):
            before = max(code.rfind(mark, max(opener - 5000, 0), opener) for mark in ";{}")
            first = _INDENT.search(f"\n{code[before + 1 : opener]}"[before >= 0 :])
            if not first or _BLOCK.fullmatch(code[before + 1 : opener].strip()):
                continue
            lines = _INDENT.finditer(code, opener, self._pairs[opener])
            if dedent := next((m for m in lines if len(m[1]) <= len(first[1])), None):
                unclosed = opener
                self.code = f"{code[: dedent.start()]}}}{code[dedent.start() + 1 :]}"
                self._pairs = _pair_braces(self.code)[0]
                break
        self.problems.append((unclosed, 'this "{" is never closed; add its "}"'))

    def split(self, scope: Span, class_name: str = "") -> Iterator[Statement]:
        code, at = self.code, scope.start
        while first := _START.search(code, at, scope.end):
            start = first.start()
            if first[0] == "}":
                at = start + 1
            elif label := _LABEL.match(code, start):
                at = label.end()
                yield Statement("label", Span(*label.span(1)), None, at)
            elif not (at := self._skip_macro_call(start, class_name)):
                statement = self._statement(start, scope.end)
                at = statement.end
                if not self._is_templated_macro_call(statement, class_name):
                    yield statement

    def _is_templated_macro_call(self, statement: Statement, class_name: str) -> bool:
        """Whether it is like ``template <class T> DEFINE_TRAIT(T);``."""
        head = self.code[slice(*statement.head)]
        if statement.shape != "plain" or not head.endswith(")"):
            return False
        _, flat, templates, _ = outline(self.macros.mask(head)[0])
        call = _MACRO_CALL.match(flat)
        return bool(
            templates and call and call[1] != class_name and flat[call.end() :].strip() == ")"
        )

    def _skip_macro_call(self, start: int, class_name: str) -> int:
        """Return the end of a line such as ``DEFINE_OP(+)``, whose expansion is unknown, or 0."""
        start = self.macros.skip(self.code, start, lambda meaning: not meaning)
        call = _MACRO_CALL.match(self.code, start)
        if not call or call[1] == class_name or call[1] in self.macros:
            return 0
        end = closing(self.code, call.end() - 1)
        if not end or not (after := _LINE_END.match(self.code, end)):
            return 0
        return self._pairs[after.end() - 1] + 1 if after[0].endswith("{") else end

    def _statement(self, start: int, limit: int) -> Statement:
        code, at = self.code, start
        while stop := _STOP.search(code, at, limit):
            head = trim(code, start, stop.start())
            if stop[0] == ";":
                return Statement("plain", head, None, stop.end())
            body = Span(stop.end(), self._pairs[stop.start()])
            at = body.end + 1
            if _GOES_ON.match(code, at, limit) and code[start] != "{":
                continue
            text = self.macros.mask(code[head.start : head.end])[0]
            if _BLOCK.fullmatch(text.strip()):
                return Statement("block", head, body, at)
            if "requires" in text and _REQUIREMENTS.search(flatten(text)):
                continue
            flat = outline(text).flat
            if _TYPE_HEAD.fullmatch(flat):
                tail = _DECLARATORS.match(code, at, limit)
                return Statement("type", head, body, tail.end() if tail else at)
            if "(" in re.sub(r"decltype\s*\(", "", flat).partition("=")[0]:
                return Statement("function", head, body, at)
        return Statement("unfinished", trim(code, start, limit), None, limit)
