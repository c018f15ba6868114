"""Parses one header into a tree of symbols with their comments, conditions and anchors."""

from __future__ import annotations

import re
from bisect import bisect_left, bisect_right

from tiledoc.headers.comment import Comment, joined
from tiledoc.headers.parse import assembly
from tiledoc.headers.parse.anchors import assign_anchors
from tiledoc.headers.parse.comment_blocks import find_blocks
from tiledoc.headers.parse.comment_subjects import Comments
from tiledoc.headers.parse.declarations import Declaration, Malformed
from tiledoc.headers.parse.doxygen.aliases import Aliases
from tiledoc.headers.parse.lexing import (
    KEYWORDS,
    NAME,
    indirections,
    split_commas,
    strip_literals,
    trim,
)
from tiledoc.headers.parse.macros import Macros
from tiledoc.headers.parse.preprocessor import Preprocessed
from tiledoc.headers.parse.statements import Splitter, Statement
from tiledoc.headers.symbols import Header, Kind, Span, Symbol, Using
from tiledoc.model.diagnostics import Diagnostic, Location

MAX_DEPTH = 40
_NAME = re.compile(NAME)
_NEXT_CODE = re.compile(r"[^\s;,]|\Z")
_DEFINE = re.compile(rf"#\s*define[\s\\]+({NAME})(\([^)]*\))?")
_SHORT_MACRO = 160


def parse(
    name: str, text: str, path: str, macros: Macros, aliases: Aliases | None = None
) -> Header:
    """Parse a header. Pages call it ``name``, and warnings call it ``path``."""
    return _Parser(name, text, path, macros, aliases or Aliases({})).header


class _Parser:
    def __init__(self, name: str, text: str, path: str, macros: Macros, aliases: Aliases) -> None:
        self.header = Header(name, text, [0, *(m.end() for m in re.finditer("\n", text))])
        self.macros = macros
        self.bare, comment_spans = strip_literals(text)
        self.source = Preprocessed(self.bare)
        disabled = self.source.disabled
        live = [s for s in comment_spans if not any(a <= s.start < b for a, b in disabled)]
        self.comments = Comments(
            find_blocks(self.header, path, self.bare, live), self.bare, aliases
        )
        self.members: dict[Symbol, list[Symbol]] = {}
        self.problems = list(self.source.problems)
        self.seen: dict[tuple[int, str], Symbol] = {}
        #: A comment above one of these lines is not about the declaration below it.
        lines = (d.span for d in self.source.directives if d.word in ("define", "include"))
        self.fences = [0, *sorted(span.end for span in (*lines, *disabled))]

        self._read_variant(0)
        # Rival ``#if`` branches in a function's body declare nothing. Each of the others needs a
        # pass of its own.
        functions = (s for s in self.seen.values() if s.kind == "function")
        edges = sorted(edge for s in functions for edge in (s.head.end, s.extent.end))
        rivals = [c for c in self.source.rivals if bisect_right(edges, c[0].start) % 2 == 0]
        for index in range(1, max(map(len, rivals), default=0)):
            self._read_variant(index)
        self._read_macros()
        for parent, members in self.members.items():
            parent.members = tuple(sorted(members, key=lambda member: member.at))

        header = self.header
        header.detached = self.comments.detached
        header.comment, header.groups = self.comments.file, self.comments.groups
        header.includes = self.source.includes(text)
        header.symbols.sort(key=lambda symbol: symbol.at)
        assign_anchors(header)
        by_line = {header.line_of(offset): message for offset, message in reversed(self.problems)}
        header.diagnostics = [
            Diagnostic(Location(path, n), "header", m) for n, m in sorted(by_line.items())
        ] + self.comments.problems()

    def _read_variant(self, index: int) -> None:
        code, self.opened = self.macros.expand_structure(self.source.variant(index))
        self.splitter = Splitter(code, self.macros)
        self.code = self.splitter.code
        self.problems += self.splitter.problems
        self._read_scope(Span(0, len(code)), None, "", 0)

    def _read_scope(self, scope: Span, parent: Symbol | None, access: str, depth: int) -> None:
        if depth > MAX_DEPTH:
            self.problems.append(
                (scope.start, f"scopes are nested deeper than the limit of {MAX_DEPTH}")
            )
            return
        previous = scope.start
        for statement in self.splitter.split(scope, parent.name if parent else ""):
            if statement.shape == "label":
                access = self.code[slice(*statement.head)]
                continue
            if statement.shape == "block" and statement.body:
                inner = self._open_namespace(statement, parent, previous)
                self._read_scope(statement.body, inner, access, depth + 1)
            else:
                try:
                    self._read_declaration(statement, parent, access, previous, depth)
                except Malformed:
                    self._report(statement)
            previous = statement.end

    def _report(self, statement: Statement) -> None:
        text = " ".join(self.code[slice(*statement.head)].split())
        shown = text if len(text) <= 70 else f"{text[:67]}..."
        advice = "correct it, or name any macro in it in tiledoc_header_macros"
        message = f'expected a declaration, found "{shown}"; {advice}'
        self.problems.append((statement.head.start, message))

    def _add(self, symbol: Symbol, parent: Symbol | None) -> Symbol:
        """Place a symbol in the tree, unless an earlier pass did."""
        known = self.seen.setdefault((symbol.at, symbol.name), symbol)
        if known is symbol:
            symbol.parent = parent
            symbol.line = self.header.line_of(symbol.at)
            symbol.condition = self.source.condition(symbol.at)
            for parameter in symbol.parameters:
                parameter.parent, parameter.line = symbol, self.header.line_of(parameter.at)
            in_namespace = not parent or parent.kind == "namespace"
            if in_namespace:
                symbol.groups = self.comments.topics_at(symbol.at)
            symbol.hidden = self.comments.hiding.hides(symbol.at)
            opened = parent.extent.start if parent else 0
            symbol.member_group = self.comments.member_group(symbol.at, opened)
            if parent:
                symbol.hidden |= parent.hidden and not in_namespace
                parent.hidden &= symbol.hidden
                self.members.setdefault(parent, []).append(symbol)
            else:
                self.header.symbols.append(symbol)
        return known

    def _above(self, previous: int, start: int) -> Comment:
        fence = self.fences[max(bisect_left(self.fences, start) - 1, 0)]
        return self.comments.between(max(previous, fence), start, trailing=False)

    def _behind(self, end: int) -> Comment:
        following = _NEXT_CODE.search(self.bare, end)
        return self.comments.between(end, following.start() if following else end, trailing=True)

    def _comment(self, previous: int, start: int, end: int) -> Comment:
        """Collect the comments above a stretch of code, within it and after it."""
        within = self.comments.between(start, end)
        return joined((self._above(previous, start), within, self._behind(end)))

    def _open_namespace(
        self, statement: Statement, parent: Symbol | None, previous: int
    ) -> Symbol | None:
        head, inside = statement.head, statement.body or statement.head
        text = self.macros.mask(self.code[slice(*head)])[0]
        names = [(m[0], head.start + m.start()) for m in _NAME.finditer(text)]
        inline = any(name == "inline" for name, _ in names)
        if by_macro := self.opened.get(inside.start - 1):
            names = [(name, head.start) for name in by_macro.split("::")]
        extent = Span(head.start, statement.end)
        outer = parent
        for name, at in names:
            if name not in ("inline", "namespace", "extern"):
                parent = self._add(
                    Symbol("namespace", name, self.header.name, at, head, extent), parent
                )
        if parent and parent is not outer:
            parent.transparent = inline
            parent.comment = self._comment(previous, head.start, inside.start)
        return parent

    def _read_declaration(
        self, statement: Statement, parent: Symbol | None, access: str, previous: int, depth: int
    ) -> None:
        declaration = Declaration(
            self.header.name, self.code, statement, self.macros, self.comments
        )
        head, body = statement.head, statement.body
        commented = self.comments.any_between(previous, head.start)
        if usings := declaration.usings():
            symbols = [s for s in usings if self._read_using(s, parent, commented)]
        else:
            symbols = declaration.symbols(commented)
        if not symbols:
            return
        above = self._above(previous, head.start)
        # In "int a, b;" each name has the comments up to the next one.
        starts = [head.start, *(symbol.at for symbol in symbols[1:])]
        for symbol, start, end in zip(symbols, starts, [*starts[1:], 0], strict=False):
            self._adopt_last_comment(symbol)
            own = [self.comments.between(start, end or (body.start if body else statement.end))]
            if body and statement.shape == "type":
                own = [above, *own, self._behind(body.start)]
                symbol.comment, symbol.access = joined(own), access
                self._read_type(symbol, statement, parent, depth)
                return
            if body:
                symbol.body_comment = self.comments.between(*body)
                symbol.instructions = assembly.instructions(self.header.text, self.bare, body)
            if not end:
                own.append(self._behind(statement.end))
            shares = symbol is symbols[0] or not any(own)
            symbol.comment = joined([above, *own] if shares else own)
            # A friend is no member, so the labels of its class do not apply to it.
            symbol.access = "public" if symbol.friend else access
            self._add(symbol, parent)

    def _read_using(self, symbol: Symbol, parent: Symbol | None, commented: bool) -> bool:
        """Note what a ``using`` makes visible, and return whether it gets an entry.

        In a namespace it often serves only the header's own code, so there it needs a comment.
        """
        in_class = bool(parent and parent.kind != "namespace")
        if in_class and symbol.type_name[-2:] == (symbol.name, symbol.name):
            return True  # It inherits constructors, and the name still means the base class.
        self.header.usings.append(Using(parent, symbol.name, symbol.type_name))
        return bool(symbol.name) and (
            in_class or commented or bool(self._behind(symbol.extent.end))
        )

    def _adopt_last_comment(self, symbol: Symbol) -> None:
        """Give the last parameter its comment, which may follow the closing parenthesis."""
        own = [parameter for parameter in symbol.parameters if parameter.kind == "parameter"]
        if not own or own[-1].comment:
            return
        last = own[-1]
        if self.header.line_of(last.at) > self.header.line_of(symbol.at) or (
            symbol.body and self.header.line_of(last.at) < self.header.line_of(symbol.body.start)
        ):
            line_end = self.header.text.find("\n", last.head.end)
            last.comment = self.comments.between(last.head.end, line_end, True, parameter=True)

    def _read_type(
        self, symbol: Symbol, statement: Statement, parent: Symbol | None, depth: int
    ) -> None:
        """Read a class or an enum with its members, and any names after its closing brace."""
        assert statement.body
        head = self.code[slice(*symbol.head)]
        tail = Span(statement.body.end + 1, statement.end - 1)
        if tail.end < tail.start and not self.splitter.problems:
            self.problems.append((statement.body.end, f'expected ";" after {symbol.title}; add it'))
        declared = self._after_body(
            symbol, tail, "alias" if "typedef" in head.split() else "variable"
        )
        symbol.transparent &= not declared or symbol.kind == "enum"
        if not declared:
            after = self.comments.between(statement.body.end, statement.end)
            symbol.comment = joined((symbol.comment, after, self._behind(statement.end)))
        elif not symbol.name and (symbol.kind != "enum" or declared[0].kind == "alias"):
            # The type is known only by this name, so the two share one entry and its members.
            first = declared.pop(0)
            symbol.kind = symbol.kind if first.kind == "alias" else first.kind
            symbol.name, symbol.at, symbol.declarator = first.name, first.at, first.declarator
            symbol.indirections = first.indirections
            symbol.comment = joined((symbol.comment, first.comment))
        elif declared[0].kind == "alias":
            symbol.comment = symbol.comment or declared[0].comment
        symbol = self._add(symbol, parent)
        for other in declared:
            # The name of a variable that is an array does not stand for the plain type.
            is_plain = symbol.name and not symbol.indirections
            other.type_name = (symbol.name,) if is_plain else ()
            self._add(other, parent)
        if symbol.kind == "enum":
            self._read_enumerators(symbol, statement.body)
        else:
            access = "private" if re.match(r"(?:\w+\s+)*?class\b", head) else "public"
            self._read_scope(statement.body, symbol, access, depth + 1)

    def _after_body(self, holder: Symbol, tail: Span, kind: Kind) -> list[Symbol]:
        """Read the ``a`` and ``*b`` of ``struct {...} a, *b;``."""
        found = []
        for item in split_commas(self.code, *tail):
            text = self.macros.mask(self.code[slice(*item)])[0]
            if name := next((m for m in _NAME.finditer(text) if m[0] not in KEYWORDS), None):
                at = item.start + name.start()
                symbol = Symbol(kind, name[0], holder.file, at, holder.head, item, declarator=item)
                symbol.access, symbol.indirections = holder.access, indirections(text)
                symbol.comment = joined((self.comments.between(*item), self._behind(item.end)))
                found.append(symbol)
        return found

    def _read_enumerators(self, enum: Symbol, body: Span) -> None:
        previous = body.start
        for item in split_commas(self.code, *body):
            if name := _NAME.match(self.code, item.start):
                symbol = Symbol("enumerator", name[0], enum.file, item.start, item, item)
                symbol.comment = self._comment(previous, *item)
                self._add(symbol, enum)
            previous = item.end

    def _read_macros(self) -> None:
        for directive in self.source.live("define"):
            start, end = trim(self.bare, *directive.span)
            match = _DEFINE.match(self.bare, start, end)
            if not match or match[1] == self.source.guard:
                continue
            head = Span(start, end if end - start <= _SHORT_MACRO else match.end())
            symbol = Symbol(
                "macro", match[1], self.header.name, match.start(1), head, Span(start, end)
            )
            above = max(start - 5000, 0)
            symbol.comment = self._comment(
                above + len(self.source.code[above:start].rstrip()), start, end
            )
            symbol.overload = "()" if match[2] else ""
            symbol.instructions = assembly.instructions(self.header.text, self.bare, symbol.extent)
            self._add(symbol, None)
