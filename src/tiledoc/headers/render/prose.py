"""A comment's text as HTML, with the names in it linked."""

from __future__ import annotations

import re
from collections.abc import Sequence
from html import escape
from urllib.parse import unquote

from markdown_it.token import Token
from markupsafe import Markup

from tiledoc.headers.parse.doxygen.doc import Doc
from tiledoc.headers.parse.doxygen.markdown import tokens_of
from tiledoc.headers.parse.doxygen.verbatim import PLACEHOLDER, REFERENCE, Verbatim
from tiledoc.headers.parse.lexing import NAME
from tiledoc.headers.render.balanced_html import Tags
from tiledoc.headers.render.code_html import Tips, highlight
from tiledoc.headers.resolve.lookup import Place
from tiledoc.headers.sections import Embedded, Target
from tiledoc.headers.symbols import CLASSES

#: What plain text links by itself: addresses, qualified names, calls and ``#member``.
_MENTION = re.compile(
    r"(?P<address>\bhttps?://(?:[^\s<>()\"]|\([^\s()]*\))+(?<![.,;:!?']))"
    rf"|(?<![\w&])(?:#{NAME}(?:\(\))?|{NAME}(?:(?:(?:::|#){NAME})+(?:\(\))?|\(\)))"
)
_SEE = re.compile(rf"(?:^|(?<=,)|(?<=, ))(?!\w+://){REFERENCE}(?=,|\.?$)", re.MULTILINE)
_NAME_LIKE = re.compile(rf"{REFERENCE}|[\w:]+<[\w\s,:<>]*>")
_CPP = ("", "c", "cc", "cpp", "c++", "cu", "cuh", "cuda", "h", "hpp")
_CODE = ' class="docutils literal notranslate"'
_CLASSES = {"h": ' class="tdh-label"', "table": ' class="docutils"', "code": _CODE}


class Prose:
    """Renders the comments of one section, and collects what Sphinx must add to them."""

    def __init__(self, tips: Tips) -> None:
        self.tips, self.library = tips, tips.library
        self.embedded: dict[str, Embedded] = {}

    def block(self, text: str, doc: Doc, place: Place) -> Markup:
        return Markup(_Passage(self, doc, place).write(text) if text else "")

    def inline(self, text: str, doc: Doc, place: Place) -> Markup:
        """Render text, leaving out the ``<p>`` if it is a single paragraph."""
        html = self.block(text, doc, place)
        is_paragraph = html.startswith("<p>") and html.find("</p>") == len(html) - 4
        return html[3:-4] if is_paragraph else html

    def see(self, text: str, doc: Doc, place: Place) -> Markup:
        r"""Render the text after ``\see``, in which a bare name is a reference."""
        return self.inline(_SEE.sub(r"\\ref \g<0>", text), doc, place)


class _Passage:
    def __init__(self, prose: Prose, doc: Doc, place: Place) -> None:
        self.prose, self.library, self.doc, self.place = prose, prose.library, doc, place
        self.out = Tags()

    def write(self, text: str) -> str:
        self._tokens(tokens_of(text))
        return self.out.finish()

    def _tokens(self, tokens: Sequence[Token]) -> None:
        out = self.out
        for token in tokens:
            kind, content = token.type, token.content
            if kind == "inline":
                self._tokens(token.children or ())
            elif kind in ("text", "unknown"):
                self._text(content)
            elif kind == "code_inline":
                code = f"<code{_CODE}>{escape(content)}</code>"
                out.text(self._linked(content, code) if _NAME_LIKE.fullmatch(content) else code)
            elif kind.startswith("paragraph"):
                out.close("p")
            elif kind in ("fence", "code_block"):
                self._code(content, token.info if kind == "fence" else "text")
            elif kind in ("softbreak", "hardbreak"):
                out.text("\n" if kind == "softbreak" else "<br/>")
            elif kind == "reference":
                self._reference(content, token.meta["title"])
            elif kind == "unlinked":
                self._unlinked(content)
            elif kind == "tag":
                self._tag(content, token.meta["closes"], token.meta.get("attributes", ""))
            else:
                self._markdown_tag(token)

    def _markdown_tag(self, token: Token) -> None:
        attributes = "".join(f' {k}="{escape(str(v))}"' for k, v in token.attrs.items())
        if (address := str(token.attrs.get("href", ""))).startswith("#"):
            attributes = self._opening(unquote(address[1:]), True)[2:-1] or attributes
        self._tag("h" if "heading" in token.type else token.tag, token.nesting < 0, attributes)

    def _tag(self, tag: str, closes: bool, attributes: str) -> None:
        if tag in ("br", "hr"):
            (self.out.text if tag == "br" else self.out.block)(f"<{tag}/>")
        elif closes:
            self.out.close("p" if tag == "h" else tag)
        else:
            self.out.open("p" if tag == "h" else tag, _CLASSES.get(tag, attributes))

    def _text(self, text: str) -> None:
        done = 0
        for mark in PLACEHOLDER.finditer(text):
            if piece := self.doc.pieces.get(mark[0]):
                self._words(text[done : mark.start()])
                self._piece(mark[0], piece)
                done = mark.end()
        self._words(text[done:])

    def _words(self, text: str) -> None:
        done = 0
        for mention in () if "a" in self.out.open_tags else _MENTION.finditer(text):
            shown = escape(mention[0], quote=False)
            if mention["address"]:
                html = f'<a href="{escape(mention[0])}">{shown}</a>'
            elif tag := self._opening(mention[0], False):
                html = f"{tag}{shown.lstrip('#').replace('#', '::')}</a>"
            else:
                continue
            self.out.text(escape(text[done : mention.start()], quote=False) + html)
            done = mention.end()
        self.out.text(escape(text[done:], quote=False))

    def _piece(self, mark: str, piece: Verbatim) -> None:
        if piece.kind == "code":
            self._code(piece.text, piece.detail)
        elif piece.kind == "aside":
            html = self.prose.inline(piece.text, self.doc, self.place)
            style = re.sub(r"\W", "", piece.detail).lower()
            label = f"<b>{escape(piece.detail)}</b>"
            self.out.block(f'<div class="tdh-remark tdh-aside tdh-is-{style}">{label} {html}</div>')
        else:
            scope = self.place.scope.qualified if self.place.scope else ""
            self.prose.embedded[mark] = Embedded(*piece, scope)
            (self.out.block if piece.is_block else self.out.text)(mark)

    def _code(self, text: str, language: str) -> None:
        parts = (self.doc.pieces.get(mark) for mark in PLACEHOLDER.findall(text))
        text = PLACEHOLDER.sub(lambda _: (next(parts) or Verbatim("code", "")).text, text)
        code = highlight(text, self.library) if language.lower() in _CPP else escape(text)
        self.out.block(f'<div class="highlight notranslate"><pre>{code}</pre></div>')

    def _reference(self, name: str, title: str) -> None:
        title = title or self.library.title_of(name)
        opening = self._opening(name, True)
        if opening:
            self.out.open("a", opening[2:-1])
        if title:
            self._tokens(tokens_of(title))
        else:
            self.out.text(f"<code{_CODE}>{escape(name.lstrip('#'))}</code>")
        if opening:
            self.out.close("a")

    def _unlinked(self, word: str) -> None:
        """Doxygen's ``%`` stops a link, while in ``%laneid`` it is part of a register's name."""
        self.library.index.asked.add(word)
        known = any(s.kind in (*CLASSES, "namespace") for s in self.library.by_name.get(word, ()))
        is_name = known or "::" in word or (word[0].isupper() and len(word) > 1)
        self.out.text(word if is_name else f"%{word}")

    def _linked(self, name: str, html: str) -> str:
        tag = self._opening(name, False)
        return f"{tag}{html}</a>" if tag else html

    def _opening(self, name: str, explicit: bool) -> str:
        """Return the tag that leads to a name, or nothing. Links do not nest."""
        found = (
            None if "a" in self.out.open_tags else self.library.referred(name, self.place, explicit)
        )
        if isinstance(found, Target):
            return f"<a{found.href}>"
        return self.prose.tips.opening(found) if found else ""
