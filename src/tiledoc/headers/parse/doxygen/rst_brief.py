"""The opening paragraph of embedded reST, as the Markdown that a brief is written in.

Sphinx parses the whole block for its entry. A brief also stands in indexes and tooltips, which
are made without Sphinx, so a reference in it keeps only its words.
"""

from __future__ import annotations

import re
from html import escape

_NOT_PROSE = re.compile(r"\s|\.\.(?:\s|$)|[-*+#|] |\d+[.)] |:[^:`\n]+:\s|>>>|[+=][-=]{2}")
_UNDERLINE = re.compile(r"^([^\w\s])\1{2,}$", re.MULTILINE)
_INLINE = re.compile(
    r"``(?P<literal>.+?)``(?!`)"
    r"|(?::(?P<role>[\w:.+-]+):)?`(?P<text>[^`]+)`(?P<link>__?)?"
    r"|\\(?P<escaped>.)"
    r"|\s\[[#*\w]+\]_"
    r"|(?<=[^\W_])_\b(?=[\s.,;:]|$)"
    r"|(?P<plain>[<&@%\[])"
)
_TITLED = re.compile(r"(.+?)\s+<([^<>]+)>")
_TAGS = {"sub": "sub", "subscript": "sub", "sup": "sup", "superscript": "sup"}
_WORDS = ("", "ref", "doc", "term", "abbr", "emphasis", "strong", "dfn", "download", "numref")


def _plain(text: str) -> str:
    return re.sub(r"[@\\*_%`\[]", lambda mark: f"&#{ord(mark[0])};", escape(text))


def _convert(match: re.Match[str]) -> str:
    if match["literal"]:
        return f"`` {match['literal']} ``"
    if not match["text"]:
        # An escaped space joins markup to a word. The empty tag keeps Markdown's emphasis apart.
        text = match["escaped"] or match["plain"] or ""
        return "<span></span>" if text == " " else _plain(text)
    role, text = match["role"] or "", match["text"]
    if role in _TAGS:
        return f"<{_TAGS[role]}>{_plain(text)}</{_TAGS[role]}>"
    if role == "math":
        return f"\\f${text}\\f$"
    if titled := _TITLED.fullmatch(text):
        if match["link"] and "://" in titled[2]:
            return f'<a href="{escape(titled[2].replace(" ", ""))}">{_plain(titled[1])}</a>'
        return _plain(titled[1])
    if role in _WORDS:
        return _plain(text)
    return f"`` {text.rpartition('::')[2] if text[0] == '~' else text.lstrip('!')} ``"


def to_markdown(inline_rst: str) -> str:
    return _INLINE.sub(_convert, " ".join(inline_rst.split()))


def opening_paragraph(rst: str) -> str:
    """Return the first paragraph, skipping any titles, directives and lists before it."""
    for paragraph in re.split(r"\n\s*\n", rst.strip("\n")):
        if underlines := list(_UNDERLINE.finditer(paragraph)):
            paragraph = paragraph[underlines[-1].end() + 1 :]
        if paragraph and not _NOT_PROSE.match(paragraph):
            return to_markdown(re.sub(r"\s::$|(?<=:):$", "", paragraph))
    return ""
