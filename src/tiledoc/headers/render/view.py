"""What templates may ask about a symbol, answered in HTML."""

from __future__ import annotations

import re
from collections.abc import Iterable
from dataclasses import replace
from functools import cache
from typing import Any, NamedTuple

from jinja2 import Environment, FileSystemBytecodeCache, PackageLoader, StrictUndefined
from markupsafe import Markup

from tiledoc.headers.comment import Comment
from tiledoc.headers.parse.doxygen.doc import Doc
from tiledoc.headers.parse.doxygen.markdown import plain_brief
from tiledoc.headers.render.code_html import (
    Code,
    Tips,
    declaration,
    highlight,
    one_line,
)
from tiledoc.headers.render.labels import Label, labels
from tiledoc.headers.render.prose import Prose
from tiledoc.headers.resolve.library import Library
from tiledoc.headers.resolve.linker import Linker
from tiledoc.headers.resolve.lookup import Place
from tiledoc.headers.sections import Section, Target, breakable, source_page
from tiledoc.headers.symbols import CLASSES, Group, Header, MemberGroup, Span, Symbol

#: The sections of a file's page, in order.
TITLES = {
    "class": "Classes",
    "specialisation": "Specialisations",
    "function": "Functions",
    "alias": "Aliases",
    "using": "Using-declarations",
    "concept": "Concepts",
    "enum": "Enums",
    "constant": "Constants",
    "variable": "Variables",
    "macro": "Macros",
}
_MEMBERS = {
    "using": "using-declarations",
    "constant": "constants",
    "function": "functions",
    "variable": "data members",
}
#: A signature longer than this has a line for each parameter, unless there are very many.
_WIDTH, _MANY = 78, 16
#: A class whose functions have this many lines of comments starts with links to them.
_LONG_CLASS = 80
_LINE = '<span id="L{0}"><a class="linenos" href="#L{0}" tabindex="-1">{0:{1}}</a>{2}\n</span>'
_DIRECTED = re.compile(r"\A(?:\[(in|out|in, ?out)\]\s*)?(.*)", re.DOTALL)


class Row(NamedTuple):
    """One line of a table of parameters."""

    name: str
    direction: str
    default: Markup
    text: Markup
    #: Whether a comment describes it although the declaration has no such parameter.
    stray: bool = False


@cache
def _templates() -> Environment:
    templates = Environment(
        loader=PackageLoader(__package__),
        bytecode_cache=FileSystemBytecodeCache(),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
    )
    templates.filters["breakable"] = lambda name: Markup(breakable(name))
    return templates


def by_kind(symbols: Iterable[Symbol]) -> dict[str, list[Symbol]]:
    found: dict[str, list[Symbol]] = {title: [] for title in TITLES.values()}
    for symbol in symbols:
        found[TITLES[symbol.kind]].append(symbol)
    return {title: symbols for title, symbols in found.items() if symbols}


def named_groups(symbols: Iterable[Symbol]) -> dict[MemberGroup, list[Symbol]]:
    found: dict[MemberGroup, list[Symbol]] = {}
    for symbol in symbols:
        if symbol.member_group:
            found.setdefault(symbol.member_group, []).append(symbol)
    return found


def top_level(symbols: Iterable[Symbol]) -> list[Symbol]:
    """Return what stands directly in these namespaces, or in none."""
    found = []
    for symbol in symbols:
        if symbol.kind == "namespace":
            found += top_level(symbol.members)
        elif symbol.listed:
            found.append(symbol)
    return found


class View:
    """Renders sections one after another. Each section has its own table of tooltips."""

    def __init__(self, library: Library) -> None:
        self.library = library
        self._links: dict[str, dict[int, Symbol]] = {}
        self._begin()

    def _begin(self) -> None:
        self.tips = Tips(self.library)
        self.prose = Prose(self.tips)

    def section(self, anchor: str, title: str, macro: str, *arguments: Any) -> Section:
        """Render a section. ``macro`` names a template and a macro in it, as ``file.listing``."""
        self._begin()
        template, _, name = macro.partition(".")
        html = getattr(_templates().get_template(f"{template}.html").module, name)(self, *arguments)
        return Section(anchor, title, f"{self.tips.holder()}{html}</div>", self.prose.embedded)

    def code(self, file: str) -> Code:
        header = self.library.headers[file]
        if file not in self._links:
            self._links[file] = Linker(header, self.library.index).links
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

    def uses(self, item: Symbol | str) -> Markup:
        """Mark the place for the list of kernels that use a symbol or include a file."""
        library = self.library
        target = library.file_target(item) if isinstance(item, str) else library.target(item)
        return Markup(target.uses if target else "")

    def quote(self, symbol: Symbol) -> tuple[Markup, str]:
        """Render an undocumented symbol's declaration and brief, without any links."""
        code = declaration(symbol, self.library.parsed[symbol.file])
        return Markup(highlight(code, self.library)), plain_brief(self.library.doc(symbol))

    def link(self, symbol: Symbol, text: str) -> Markup:
        return Markup(f"{self.tips.opening(symbol)}{breakable(text)}</a>")

    def brief(self, item: Symbol | Header | Group) -> Markup:
        doc = self.library.doc(item)
        return self.prose.inline(doc.brief, doc, _place(item))

    def description(self, item: Symbol | Header | Group) -> Markup:
        doc = self.library.doc(item)
        return self.prose.block(doc.text, doc, _place(item))

    def passage(self, comment: Comment, symbol: Symbol) -> Markup:
        """Render a whole comment that has no entry, such as that of a group of members."""
        place = Place.within(symbol)
        doc = self.library.read(comment, place)
        stated = [f"`{name}`: {said.text}" for name, said in doc.parameters.items()]
        stated += (f"**{label}** {text}" for label, text in doc.remarks)
        return self.prose.block("\n\n".join((doc.text, *stated)).strip(), doc, place)

    def remarks(self, item: Symbol | Header | Group) -> list[tuple[str, Markup]]:
        doc, found = self.library.doc(item), []
        for label, text in doc.remarks:
            render = self.prose.see if label == "See also" else self.prose.inline
            found.append((label, render(text, doc, _place(item))))
        return found

    def labels(self, symbols: Iterable[Symbol]) -> list[Label]:
        return labels(list(symbols), self.library)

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
            # The name in a using-declaration leads to what it brings in.
            html = code.inline(head, None if symbol.kind == "using" else symbol)
        if symbol.declarator:
            html += Markup(" {…} ") + code.inline(symbol.declarator, symbol)
        if not symbol.template:
            return html
        prefix = code.inline(symbol.template)
        return Markup('<span class="tdh-template">{}</span>\n{}').format(prefix, html)

    def parameters(self, symbol: Symbol, kind: str) -> list[Row]:
        """Return a table of parameters, unless it would say no more than the signature."""
        own = [parameter for parameter in symbol.parameters if parameter.kind == kind]
        doc, place = self.library.doc(symbol), Place.within(symbol)
        has_default = symbol.kind in CLASSES and any(parameter.default for parameter in own)
        name_of, rows = self.library.name_of, []
        if has_default or any(p.comment or name_of(p) in doc.parameters for p in own):
            rows = [self._row(parameter, doc, place) for parameter in own]
        declared = set(filter(None, map(name_of, symbol.parameters)))
        for name, said in doc.parameters.items():
            if name not in declared and said.of_template == (kind != "parameter"):
                stray = name in self.library.stray_parameters(symbol, doc)
                text = self.prose.inline(said.text, doc, place)
                rows.append(Row(name, said.direction, Markup(), text, stray))
        return _with_lists_joined(rows, doc)

    def _row(self, parameter: Symbol, doc: Doc, place: Place) -> Row:
        code, texts, direction = self.code(parameter.file), [], ""
        if parameter.comment:
            beside = self.library.read(parameter.comment, place)
            direction, text = re.findall(_DIRECTED, beside.text)[0]
            texts = [text, *(said.text for said in beside.parameters.values())]
            texts += (f"**{label}** {remark}" for label, remark in beside.remarks)
            doc = replace(doc, pieces=doc.pieces | beside.pieces)
        name = self.library.name_of(parameter)
        if said := name and doc.parameters.get(name):
            direction, texts = said.direction or direction, [said.text, *texts]
        name = name or one_line(code.header, parameter.head).partition(" =")[0]
        default = code.inline(parameter.default) if parameter.default else Markup()
        return Row(
            name, direction, default, self.prose.inline("\n\n".join(texts).strip(), doc, place)
        )

    def bases(self, symbol: Symbol) -> list[Markup]:
        return [self.code(symbol.file).inline(span) for span in symbol.bases]

    def relatives(self, symbol: Symbol) -> list[Symbol]:
        """Return a primary template's specialisations, or a specialisation's primary."""
        if symbol.kind not in CLASSES:
            return []
        family = self.library.index.family(symbol)
        if symbol.kind == "class":
            return [other for other in family if other.kind == "specialisation" and other.listed]
        return self.library.index.derive(_primary, family)

    def members(self, symbol: Symbol) -> list[tuple[MemberGroup, list[Symbol]]]:
        """Group members by access, then by the author's own groups, and the rest by kind."""
        listed = [m for m in symbol.members if m.listed and m.kind != "namespace"]
        found = []
        for access in ("public", "protected", "private"):
            members = [member for member in listed if (member.access or "public") == access]
            kinds: dict[str, list[Symbol]] = {kind: [] for kind in ("types", *_MEMBERS.values())}
            for member in (member for member in members if not member.member_group):
                kinds[_MEMBERS.get(member.kind, "types")].append(member)
            for group, inside in named_groups(members).items():
                title = group.title if access == "public" else f"{group.title} ({access})"
                found.append((group._replace(title=title), inside))
            found += ((MemberGroup(f"{access.title()} {k}"), m) for k, m in kinds.items() if m)
        return found

    def jumps(self, symbol: Symbol) -> list[Symbol]:
        """For a long class, list the first overload of each documented public function."""
        public = (m for m in symbol.members if m.listed and m.access == "public" and m.comment)
        functions = [member for member in public if member.kind == "function"]
        if sum(len(function.comment.origins) for function in functions) < _LONG_CLASS:
            return []
        return [*{function.name: function for function in reversed(functions)}.values()][::-1]

    def overview(self, symbols: list[Symbol]) -> list[tuple[MemberGroup, list[Symbol]]]:
        """List such links for what a file declares outside its classes."""
        rest = by_kind(symbol for symbol in symbols if not symbol.member_group)
        return [*((MemberGroup(t), s) for t, s in rest.items()), *named_groups(symbols).items()]

    def condition(self, symbol: Symbol, nested: bool) -> str:
        """Return a symbol's ``#if`` condition. A member does not repeat that of its class."""
        outer = symbol.parent.condition if nested and symbol.parent else ""
        return "" if symbol.condition == outer else symbol.condition


def _with_lists_joined(rows: list[Row], doc: Doc) -> list[Row]:
    r"""Give one row to the names that one ``\param`` describes together."""
    joined: dict[object, Row] = {}
    for number, row in enumerate(rows):
        listed = row.name in doc.parameters and doc.parameters[row.name].listed
        key = (listed, row.text, row.stray) if listed else number
        if first := joined.get(key):
            # The signature has the defaults, if they differ.
            default = row.default if row.default == first.default else Markup()
            row = first._replace(name=f"{first.name}, {row.name}", default=default)
        joined[key] = row
    return list(joined.values())


def _primary(family: list[Symbol]) -> list[Symbol]:
    primaries = [symbol for symbol in family if symbol.kind == "class" and symbol.listed]
    return sorted(primaries, key=lambda symbol: (not symbol.body, not symbol.comment))[:1]


def _place(item: Symbol | Header | Group) -> Place:
    return Place.within(item if isinstance(item, Symbol) else None)
