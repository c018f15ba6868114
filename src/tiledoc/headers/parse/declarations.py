"""Turns one statement into the symbols that it declares."""

from __future__ import annotations

import re

from tiledoc.headers.comment import joined
from tiledoc.headers.parse import grammar
from tiledoc.headers.parse.comment_subjects import Comments
from tiledoc.headers.parse.lexing import (
    KEYWORDS,
    NAME,
    flatten,
    indirections,
    name_path,
    split_commas,
    squeeze,
    trim,
)
from tiledoc.headers.parse.macros import SPACES, Macros
from tiledoc.headers.parse.statements import Statement
from tiledoc.headers.symbols import Kind, Span, Symbol

_TYPE = re.compile(
    rf"""\s*(?:(?:typedef|static|const|constexpr|inline)\s+)*
    (?P<key>enum(?:\s+(?:class|struct))?|struct|class|union)\b\s*
    (?:_*[A-Z][A-Z0-9_]+\b\s*(?:\(\s*\))?\s+(?=(?!final\b)\w)(?=[^;]*;))?
    (?P<qualifier>(?:(?:{NAME})?\s*(?:<\s*>\s*)?::\s*)*)
    (?P<name>{NAME})?\s*(?P<arguments><\s*>)?\s*(?:final\b\s*)?(?::(?P<bases>[^;]*))?;?""",
    re.VERBOSE,
)
_ALIAS = re.compile(rf"\s*(using|namespace|concept)\s+({NAME})\s*=(\s*\S.*)", re.DOTALL)
_USING = re.compile(r"\s*using\s+(namespace\b|enum\b)?((?:\boperator\b[^,]*|[^=])*+)")
_USED_NAME = re.compile(rf"\boperator\b.*|\b{NAME}\Z", re.DOTALL)
_TRAILING_TYPE = re.compile(r"\)[^()]*->(.*?)(?:\b(?:override|final|requires)\b|=|\Z)", re.DOTALL)
_SKIPPED = re.compile(r"\s*(?:static_assert|asm|(?:extern\s+)?template|\Z)|\s*\w+\s*\(\s*\)\s*->")
_CATCH = re.compile(r"\s*catch\b")
_LAST_NAME = re.compile(rf"[\w>*&.)]\s*?(?<![\w:])({NAME})\s*(?:\[\s*\]\s*)*\Z")
_QUALIFIERS = re.compile(r"(?:\s|const\b|volatile\b|&)*")
_NOT_A_TYPE = re.compile(r"\s*(?:(?:const|volatile|struct|enum)\b\s*)*")


def _is_badge(meaning: str) -> bool:
    """Whether a macro, such as ``CUTLASS_DEVICE``, says only what an entry shows as badges."""
    words = meaning.split()
    return bool(words) and set(SPACES).issuperset(words)


class Malformed(Exception):
    """The statement is not a declaration that the grammar knows."""


class Declaration:
    """One statement's head. Spans within it are local until `_span` places them in the file."""

    def __init__(
        self, file: str, code: str, statement: Statement, macros: Macros, comments: Comments
    ) -> None:
        self.file = file
        self.statement = statement
        self.comments = comments
        self.macros = macros
        self.offset = statement.head.start
        self.source = code[self.offset : statement.head.end]
        self.masked, self.words = macros.mask(self.source)
        self.code, self.flat, self.templates, self.start = grammar.outline(self.masked)

    def usings(self) -> list[Symbol]:
        """Return what a ``using`` brings into its scope. A using-directive has no name."""
        if not (match := _USING.fullmatch(self.flat)):
            return []
        found = []
        for item in split_commas(self.code, *match.span(2)):
            written = self.source[slice(*item)].removesuffix("...").rstrip()
            last = _USED_NAME.search(written)
            if not last or not (match[1] or "::" in written or last[0] == written):
                raise Malformed
            start, end = (item.start + n for n in last.span())
            symbol = self._symbol("using", (end if match[1] else start, end))
            if outer := name_path(self.code[item.start : start] + "x"):
                symbol.type_name = (*outer[:-1], squeeze(last[0]))
            found.append(symbol)
        return found

    def symbols(self, commented: bool) -> list[Symbol]:
        """Return the symbols that the statement declares.

        A friend with no body is declared elsewhere, so it counts only if it is ``commented``.
        """
        flat, has_body = self.flat, self.statement.body is not None
        if self.statement.shape == "unfinished" and flat.strip():
            raise Malformed
        if (_CATCH if has_body else _SKIPPED).match(flat):
            return []
        is_friend = not has_body and ("friend" in self.words or re.search(r"\bfriend\b", flat))
        if is_friend and not (commented and "(" in flat):
            return []
        if alias := _ALIAS.fullmatch(flat):
            # With its semicolon missing, an alias would swallow the next declaration.
            if re.search(r"\b(?:using|static|struct|class)\s+\w+\s*=|\busing\b", alias[3]):
                raise Malformed
            symbol = self._symbol("concept" if alias[1] == "concept" else "alias", alias.span(2))
            symbol.type_name, symbol.indirections = name_path(alias[3]), indirections(alias[3])
            return [symbol]
        # "struct API Tile" could declare a variable of type "struct API". Only a body shows that it
        # declares a class.
        match = _TYPE.fullmatch(f"{flat};" if has_body else flat)
        if match and (has_body or match["name"]):
            return [self._type(match)]
        found = grammar.declarators(" " * self.start + self.code[self.start :])
        if not is_friend and (not found or self.statement.shape == "type"):
            raise Malformed
        return [self._declared(declarator, found[0].full_name.start) for declarator in found]

    def _span(self, start: int, end: int) -> Span:
        return Span(self.offset + start, self.offset + end)

    def _symbol(self, kind: Kind, name: tuple[int, int], end: int | None = None) -> Symbol:
        start = self.macros.skip(self.source, self.start, _is_badge)
        head = trim(self.source, start, len(self.source) if end is None else end)
        symbol = Symbol(
            kind,
            squeeze(self.source[name[0] : name[1]]),
            self.file,
            at=self.offset + name[0],
            head=self._span(*head),
            extent=Span(self.offset, self.statement.end),
            body=self.statement.body,
            spaces=tuple(space for space in SPACES if space in self.words),
        )
        if self.templates:
            symbol.template = self._span(0, self.start)
            for span in self.templates:
                symbol.parameters += self._parameters("template parameter", span)
        return symbol

    def _type(self, match: re.Match[str]) -> Symbol:
        is_enum = match["key"].startswith("enum")
        kind: Kind = "enum" if is_enum else "specialisation" if match["arguments"] else "class"
        symbol = self._symbol(
            kind, match.span("name") if match["name"] else (match.start("key"),) * 2
        )
        symbol.qualifier = name_path(match["qualifier"] + "x")[:-1]
        symbol.transparent = match["key"] == "enum" or not match["name"]
        if match["arguments"]:
            symbol.arguments = squeeze(self.source[slice(*match.span("arguments"))])
        if match["bases"] and not is_enum:
            symbol.bases = tuple(
                self._span(*s) for s in split_commas(self.code, *match.span("bases"))
            )
        return symbol

    def _declared(self, declarator: grammar.Declarator, type_end: int) -> Symbol:
        name, full_name, parameters = declarator
        words = {*re.findall(NAME, self.flat[:type_end]), *self.words}
        if "typedef" in words:
            symbol = self._symbol("alias", name)
        elif parameters:
            symbol = self._symbol("function", name, grammar.signature_end(self.flat))
            own = self._parameters("parameter", parameters)
            symbol.parameters += own
            symbol.argument_types = self._types(own)
            qualifiers = _QUALIFIERS.findall(self.flat, parameters.end + 1)[0]
            prefix = self.source[: self.start]
            symbol.overload = squeeze(f"{prefix}({symbol.argument_types}){qualifiers}")
        else:
            is_constant = "constexpr" in words or (
                "const" in words and "*" not in self.flat[: name.start]
            )
            symbol = self._symbol("constant" if is_constant else "variable", name)
        stated = self.flat[self.start : type_end].replace("typedef", "")
        if not parameters:
            # In "Tile *a, b[2];" each name has its own stars and brackets.
            own_part = self.flat[self.flat.rfind(",", 0, name.start) + 1 :].partition(",")[0]
            symbol.type_name, symbol.indirections = name_path(stated), indirections(own_part)
        elif symbol.kind == "function":
            trailing = _TRAILING_TYPE.match(self.flat, parameters.end)
            stated = trailing[1] if trailing else stated
            symbol.type_name, symbol.indirections = name_path(stated), indirections(stated)
        symbol.friend = "friend" in words
        symbol.qualifier = name_path(self.code[full_name.start : name.start] + "x")[:-1]
        symbol.arguments = squeeze(self.source[name.end : full_name.end])
        return symbol

    def _types(self, parameters: tuple[Symbol, ...]) -> str:
        """Return the parameters' types alone, so that renaming a parameter moves no anchor."""
        types = []
        for parameter in parameters:
            start, at, end = (
                n - self.offset for n in (parameter.head.start, parameter.at, parameter.head.end)
            )
            declared = start + len(flatten(self.code[start:end]).partition("=")[0])
            types.append(self.code[start:at] + self.code[at + len(parameter.name) : declared])
        return squeeze(",".join(types))

    def _parameters(self, kind: Kind, inside: Span) -> tuple[Symbol, ...]:
        items = list(split_commas(self.code, *inside))
        before = [inside.start, *(item.end for item in items)]
        # The last template parameter's comment may stand behind the ">".
        rest = self.source[inside.end + 1 :] if kind == "template parameter" else ""
        after = [*(item.start for item in items[1:]), inside.end + len(rest) - len(rest.lstrip())]
        found = []
        for item, previous, following in zip(items, before, after, strict=False):
            declared, equals, _ = flatten(self.code[item.start : item.end]).partition("=")
            if declared.strip() == "void":
                continue
            start, end = (item.start + n for n in self._parameter_name(declared, item))
            span = self._span(*item)
            parameter = Symbol(
                kind, self.source[start:end], self.file, self.offset + start, span, span
            )
            if kind == "parameter":
                parameter.type_name = name_path(self.code[item.start : start])
                parameter.indirections = indirections(declared)
            if equals:
                parameter.default = self._span(
                    *trim(self.code, item.start + len(declared) + 1, item.end)
                )
            above = self.comments.between(*self._span(previous, item.end), False, parameter=True)
            behind = self.comments.between(*self._span(item.start, following), True, parameter=True)
            parameter.comment = joined((above, behind))
            found.append(parameter)
        return tuple(found)

    def _parameter_name(self, declared: str, item: Span) -> tuple[int, int]:
        """Locate a parameter's name. If it has none, return an empty span at its end."""
        name = _LAST_NAME.search(declared)
        if (
            name
            and name[1] not in KEYWORDS
            and not _NOT_A_TYPE.fullmatch(declared, 0, name.start(1))
        ):
            return name.span(1)
        if "(" in declared and (found := grammar.declarators(self.code[item.start : item.end])):
            return found[0].name
        return len(declared.rstrip()), len(declared.rstrip())
