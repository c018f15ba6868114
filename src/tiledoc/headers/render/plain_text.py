"""A brief without its markup, for tooltips and search results."""

from __future__ import annotations

import re
from collections.abc import Iterable

from markdown_it.token import Token

from tiledoc.headers.parse.doxygen.doc import Doc
from tiledoc.headers.parse.doxygen.verbatim import PLACEHOLDER
from tiledoc.headers.render.dialect import tokens_of

_MARKUP = re.compile(r"[\\@`*_<&\[%~\x02]")


def _words(tokens: Iterable[Token]) -> str:
    parts = []
    for token in tokens:
        if token.children:
            parts.append(_words(token.children))
        elif token.type == "reference" and token.meta["title"]:
            parts.append(_words(tokens_of(token.meta["title"])))
        elif token.type.endswith("break") or (token.type, token.content) == ("tag", "br"):
            parts.append(" ")
        elif token.type != "tag":
            is_register = token.type == "unlinked" and token.content.islower()
            parts.append(f"%{token.content}" if is_register else token.content)
    return "".join(parts)


def plain_brief(doc: Doc) -> str:
    if not _MARKUP.search(doc.brief):
        return doc.brief
    text = _words(tokens_of(doc.brief))
    return PLACEHOLDER.sub(lambda m: doc.pieces[m[0]].text if m[0] in doc.pieces else "", text)
