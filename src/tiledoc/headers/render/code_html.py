"""Code as HTML: highlighted with Pygments' class names, so that the theme colours it, and linked.

Pygments itself is too slow for a large library, and does not say where its tokens are.
"""

from __future__ import annotations

import json
import re
from collections.abc import Container, Iterator, Mapping
from functools import lru_cache
from html import escape

from markupsafe import Markup

from tiledoc.headers.parse.doxygen.markdown import plain_brief
from tiledoc.headers.parse.lexing import COMMENT, KEYWORDS, NAME, NUMBER, STRING, TYPE_WORDS
from tiledoc.headers.resolve.library import Library
from tiledoc.headers.sections import Target, file_page
from tiledoc.headers.symbols import BOUND, Header, Span, Symbol

_TOKEN = re.compile(
    rf"(?P<c>{COMMENT})|(?P<include>#[ \t]*include[ \t]*)(?P<file><[^>\n]*>|\"[^\"\n]*\")"
    rf"|(?P<s>{STRING})|(?P<name>{NAME})|(?P<m>{NUMBER})|(?P<cp>#[ \t]*[a-z]+)|(?P<mark>[<>&])"
)
_WORDS = {
    word: f'<span class="{"kt" if word in TYPE_WORDS else "k"}">{word}</span>' for word in KEYWORDS
}
#: A single space before more code is kept as it is, so it does not count as a gap.
_GAP = re.compile(rf"(?P<kept>{STRING})|(?! [^\s/\\])(?:\n[ \t]*#.*|\s|\\\n|{COMMENT})+")
_LONGEST_TIP = 400
_OVERLOADS_SHOWN = 4


def _pieces(header: Header, span: Span) -> Iterator[tuple[Span, str]]:
    """Code as it reads on one line: stretches of the text, each with what follows it.

    Comments, ``#`` lines and line breaks become a space, or nothing next to a bracket.
    """
    text = header.text
    span = Span(span.end - len(text[slice(*span)].lstrip(" ")), span.end)
    done = span.start
    for gap in _GAP.finditer(text, *span):
        start, end = gap.span()
        if not gap["kept"] and (gap[0] != " " or start == span.start or end == span.end):
            inner = span.start < start and end < span.end
            is_tight = text[start - 1] in "(<" or text[end : end + 1] in "),>"
            yield Span(done, start), " " if inner and not is_tight else ""
            done = end
    yield Span(done, span.end), ""


def one_line(header: Header, span: Span) -> str:
    return "".join(header.text[slice(*piece)] + gap for piece, gap in _pieces(header, span))


@lru_cache(maxsize=8192)
def declaration(symbol: Symbol, header: Header) -> str:
    if symbol.kind == "namespace":
        return f"namespace {symbol.qualified}"
    prefix = f"{one_line(header, symbol.template)}\n" if symbol.template else ""
    suffix = f" {{…}} {one_line(header, symbol.declarator)}" if symbol.declarator else ""
    return prefix + one_line(header, symbol.head) + suffix


def _shortened(code: str) -> str:
    if len(code) <= _LONGEST_TIP:
        return code
    lines = code.split("\n")
    most = _LONGEST_TIP // len(lines)
    return "\n".join(line if len(line) <= most else f"{line[:most]} …" for line in lines)


class Tips:
    """The tooltips of one piece of HTML. Each is stated once, however many links share it."""

    def __init__(self, library: Library, prefix: str = "") -> None:
        self.library, self._prefix = library, prefix
        self._keys: dict[tuple[str, str, str], str] = {}
        self._tags: dict[Symbol, str] = {}

    def _tag(self, target: Target | None, shown: list[Symbol], note: str = "") -> str:
        if not target:
            return ""
        symbol = shown[0]
        self.library.index.asked.add(symbol.name)
        code = "\n\n".join(_shortened(declaration(s, self.library.parsed[s.file])) for s in shown)
        where: str = symbol.kind
        if symbol.kind not in (*BOUND, "namespace"):
            where = " · ".join(filter(None, (note, symbol.scope, symbol.file)))
        tip = code, "" if note else plain_brief(self.library.doc(symbol)), where
        key = self._keys.setdefault(tip, f"{self._prefix}{len(self._keys)}")
        return f'<a{target.href} data-tip="{key}">'

    def opening(self, symbol: Symbol) -> str:
        """Return the ``<a>`` tag that leads to a symbol, if any page shows it."""
        if symbol not in self._tags:
            self._tags[symbol] = self._tag(self.library.target(symbol), [symbol])
        return self._tags[symbol]

    def opening_of_overloads(self, functions: list[Symbol]) -> str:
        """Return a tag that leads to where several overloads stand together, and lists them."""
        parent, note = functions[0].parent, f"one of {len(functions)} overloads"
        target: Target | None = Target(file_page(functions[0].file), "summary")
        if (parent and parent.kind != "namespace") or len({s.file for s in functions}) > 1:
            target = self.library.target(parent) if parent else Target("namespaces")
        return self._tag(target, functions[:_OVERLOADS_SHOWN], note)

    def holder(self) -> str:
        """Return the opening tag of the element that must hold the links."""
        tips = {key: tip for tip, key in self._keys.items()}
        table = escape(json.dumps(tips, ensure_ascii=False), quote=False)
        table = table.replace("'", "&#39;")
        return f"<div class=\"tdh\" data-tips='{table}'>"


class Code:
    """Renders parts of one header."""

    def __init__(self, header: Header, links: Mapping[int, Symbol], tips: Tips) -> None:
        self.header, self.links, self.tips = header, links, tips

    def html(self, span: Span, named: Symbol | None = None, unlinked: Container[str] = ()) -> str:
        """Render a span, stressing the name of ``named``. No element crosses a line break."""
        text, links = self.header.text, self.links
        parts: list[str] = []
        done = span.start
        for token in _TOKEN.finditer(text, *span):
            kind, word, start = token.lastgroup, token[0], token.start()
            if kind == "name":
                if named and start == named.at:
                    word = f'<b class="tdh-name">{word}</b>'
                elif (symbol := links.get(start)) and symbol.kind not in unlinked:
                    tag = self.tips.opening(symbol)
                    word = f"{tag}{word}</a>" if tag else word
                else:
                    word = _WORDS.get(word, word)
            elif kind == "mark":
                word = escape(word)
            elif kind == "file":
                word = f'<span class="cp">{token["include"]}</span>{self._included(token["file"])}'
            else:
                lines = escape(word, quote=False).split("\n")
                word = "\n".join([f'<span class="{kind}">{line}</span>' for line in lines])
            parts += (text[done:start], word)
            done = token.end()
        return "".join(parts) + text[done : span.end]

    def _included(self, written: str) -> str:
        library, shown = self.tips.library, f'<span class="cpf">{escape(written)}</span>'
        if self.header.name in library.headers:
            name = library.included(self.header, written[1:-1])
            if name in library.parsed:
                return f"<a{library.file_target(name).href}>{shown}</a>"
        return shown

    def inline(self, span: Span, named: Symbol | None = None) -> Markup:
        """Render a span on one line, without comments. Parameters are not linked."""
        pieces = _pieces(self.header, span)
        return Markup("".join(self.html(piece, named, BOUND) + gap for piece, gap in pieces))


def highlight(text: str, library: Library) -> str:
    """Highlight code that is in no header, such as an example in a comment."""
    return Code(Header("", text, [0]), {}, Tips(library)).html(Span(0, len(text)))
