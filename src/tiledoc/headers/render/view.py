"""What templates may ask about a symbol, answered in HTML."""

from __future__ import annotations

import re
from collections.abc import Iterable
from functools import cache
from html import escape
from typing import Any, NamedTuple

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from tiledoc.headers.parse.doc import read_doc
from tiledoc.headers.parse.lexing import NAME
from tiledoc.headers.render.markup import (
    Code,
    Tips,
    brief_of,
    declaration,
    highlight,
    one_line,
    plain,
)
from tiledoc.headers.render.prose import Prose
from tiledoc.headers.resolve.library import Library
from tiledoc.headers.resolve.linker import link
from tiledoc.headers.resolve.lookup import Place
from tiledoc.headers.sections import Target, source_page
from tiledoc.headers.symbols import CLASSES, Header, Span, Symbol

#: The sections of a file's page, in order.
TITLES = {
    "class": "Classes",
    "specialisation": "Specialisations",
    "function": "Functions",
    "alias": "Aliases",
    "concept": "Concepts",
    "enum": "Enums",
    "constant": "Constants",
    "variable": "Variables",
    "macro": "Macros",
}
_MEMBERS = {"function": "functions", "constant": "constants", "variable": "data members"}
#: A signature longer than this has a line for each parameter, unless there are very many.
_WIDTH, _MANY = 78, 16
_LINE = '<span id="L{0}"><a class="linenos" href="#L{0}" tabindex="-1">{0:{1}}</a>{2}\n</span>'
_DIRECTED = re.compile(r"\A(?:\[(in|out|in, ?out)\]\s*)?(.*)", re.DOTALL)


class Row(NamedTuple):
    """One line of a table of parameters."""

    name: str
    direction: str
    default: Markup
    text: Markup


@cache
def _templates() -> Environment:
    return Environment(
        loader=PackageLoader(__package__),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
    )


def by_kind(symbols: Iterable[Symbol]) -> dict[str, list[Symbol]]:
    found: dict[str, list[Symbol]] = {title: [] for title in TITLES.values()}
    for symbol in symbols:
        found[TITLES[symbol.kind]].append(symbol)
    return {title: symbols for title, symbols in found.items() if symbols}


def top_level(symbols: Iterable[Symbol]) -> list[Symbol]:
    """What stands directly in these namespaces, or in none."""
    found = []
    for symbol in symbols:
        if symbol.kind == "namespace":
            found += top_level(symbol.members)
        elif not symbol.definition:
            found.append(symbol)
    return found


class View:
    """Renders one section after another. Each has its own table of tooltips."""

    def __init__(self, library: Library) -> None:
        self.library = library
        self._links: dict[str, dict[int, Symbol]] = {}
        self._begin()

    def _begin(self) -> None:
        self.tips = Tips(self.library)
        self.prose = Prose(self.tips)

    def render(self, template: str, macro: str, *arguments: Any) -> str:
        self._begin()
        module = _templates().get_template(f"{template}.html").module
        html = getattr(module, macro)(self, *arguments)
        return f"{self.tips.holder()}{html}</div>"

    def code(self, file: str) -> Code:
        header = self.library.headers[file]
        if file not in self._links:
            self._links[file] = link(header, self.library.index)
        return Code(header, self._links[file], self.tips)

    def listing(self, header: Header) -> Markup:
        lines = self.code(header.name).html(Span(0, len(header.text.rstrip()))).split("\n")
        width = len(str(len(lines)))
        return Markup("".join(_LINE.format(n, width, line) for n, line in enumerate(lines, 1)))

    def href(self, page: str, anchor: str = "") -> Markup:
        return Markup(Target(page, anchor).href)

    def file_href(self, name: str) -> Markup:
        return Markup(self.library.file_target(name).href)

    def source_href(self, name: str, line: int = 0) -> Markup:
        return self.href(source_page(name), f"L{line}" if line else "")

    def entry_href(self, symbol: Symbol) -> Markup:
        target = self.library.target(symbol)
        return Markup(target.href if target else "")

    def quote(self, symbol: Symbol) -> tuple[Markup, str]:
        """The declaration and brief of an outside symbol. They link to nothing further."""
        code = declaration(symbol, self.library.parsed[symbol.file])
        return Markup(highlight(code, self.library)), plain(brief_of(symbol, self.library))

    def link(self, symbol: Symbol, text: str) -> Markup:
        return Markup(f"{self.tips.opening(symbol)}{breakable(text)}</a>")

    def brief(self, symbol: Symbol) -> Markup:
        return self.prose.inline(brief_of(symbol, self.library), _place(symbol))

    def about(self, comment: str) -> Markup:
        """The brief of a file or a topic."""
        return self.prose.inline(read_doc(comment).brief, _place(None))

    def description(self, comment: str, symbol: Symbol | None = None) -> Markup:
        return self.prose.block(read_doc(comment).text, _place(symbol)) if comment else Markup()

    def remarks(self, comment: str, symbol: Symbol | None = None) -> list[tuple[str, Markup]]:
        found = []
        for label, text in read_doc(comment).remarks:
            render = self.prose.see if label == "See also" else self.prose.inline
            found.append((label, render(text, _place(symbol))))
        return found

    def label(self, symbol: Symbol) -> str:
        """Its name in a list, with what tells it from its overloads."""
        if symbol.kind != "function":
            return symbol.title
        types = symbol.argument_types
        return f"{symbol.title}({types if len(types) <= 90 else '…'})"

    def signature(self, symbol: Symbol) -> Markup:
        code, head = self.code(symbol.file), symbol.head
        text = code.header.text
        own = [p.head for p in symbol.parameters if p.kind == "parameter"]
        if symbol.kind == "macro" and "\n" in text[slice(*head)]:
            html = Markup(code.html(head, symbol))
        elif 1 < len(own) <= _MANY and len(one_line(code.header, head)) > _WIDTH:
            lines = Markup(",\n    ").join(code.inline(span) for span in own)
            opening = code.inline(Span(head.start, own[0].start), symbol)
            closing = code.inline(Span(own[-1].end, head.end))
            html = opening + Markup("\n    ") + lines + closing
        else:
            html = code.inline(head, symbol)
        if not symbol.template:
            return html
        prefix = code.inline(symbol.template)
        return Markup('<span class="tdh-template">{}</span>\n{}').format(prefix, html)

    def parameters(self, symbol: Symbol, kind: str) -> list[Row]:
        """Nothing, unless the table would say more than the signature does."""
        own = [parameter for parameter in symbol.parameters if parameter.kind == kind]
        stated = read_doc(symbol.comment).parameters
        place = _place(symbol)
        if symbol.kind == "macro" and kind == "parameter":
            return [
                Row(name, said.direction, Markup(), self.prose.inline(said.text, place))
                for name, said in stated.items()
            ]
        has_default = symbol.kind in CLASSES and any(parameter.default for parameter in own)
        if not has_default and not any(p.comment or p.name in stated for p in own):
            return []
        code, rows = self.code(symbol.file), []
        for parameter in own:
            said = stated.get(parameter.name)
            direction, text = re.findall(_DIRECTED, read_doc(parameter.comment).text)[0]
            if said:
                direction, text = said.direction, f"{said.text}\n\n{text}".strip()
            name = parameter.name or one_line(code.header, parameter.head).partition(" =")[0]
            default = code.inline(parameter.default) if parameter.default else Markup()
            rows.append(Row(name, direction, default, self.prose.inline(text, place)))
        return rows

    def bases(self, symbol: Symbol) -> list[Markup]:
        return [self.code(symbol.file).inline(span) for span in symbol.bases]

    def relatives(self, symbol: Symbol) -> list[Symbol]:
        """The specialisations of a primary template, or the primary of a specialisation."""
        if symbol.kind not in CLASSES:
            return []
        family = self.library.index.family(symbol)
        if symbol.kind == "class":
            return [other for other in family if other.kind == "specialisation"]
        primaries = [other for other in family if other.kind == "class"]
        return sorted(primaries, key=lambda other: (not other.body, not other.comment))[:1]

    def members(self, symbol: Symbol) -> list[tuple[str, list[Symbol]]]:
        """By access, and within that by kind."""
        order = ("types", "constants", "functions", "data members")
        found: dict[tuple[str, str], list[Symbol]] = {
            (access, kind): [] for access in ("public", "protected", "private") for kind in order
        }
        for member in symbol.members:
            if not member.definition and member.kind != "namespace":
                group = member.access or "public", _MEMBERS.get(member.kind, "types")
                found[group].append(member)
        return [(f"{a.title()} {kind}", members) for (a, kind), members in found.items() if members]

    def condition(self, symbol: Symbol, nested: bool) -> str:
        """A member need not repeat what its class stands under."""
        outer = symbol.parent.condition if nested and symbol.parent else ""
        return "" if symbol.condition == outer else symbol.condition


def _place(symbol: Symbol | None) -> Place:
    """A comment may name what is declared further down."""
    return Place(symbol.file if symbol else "", 1 << 60, symbol)


def breakable(name: str) -> str:
    """A long name as HTML that may wrap at its joints."""
    return re.sub(rf"(::|/|\(|&lt;)(?={NAME})", r"\1<wbr/>", escape(name))
