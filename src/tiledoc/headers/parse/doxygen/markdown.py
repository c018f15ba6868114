"""Doxygen's Markdown: CommonMark with inline commands and a fixed set of HTML tags.

It adds the tokens ``tag``, ``reference``, ``unlinked`` and ``unknown``. Other text in angle
brackets, such as ``Array<T>``, stays text.
"""

from __future__ import annotations

import re
from collections.abc import Iterable
from functools import cache, lru_cache
from html import escape, unescape

from markdown_it import MarkdownIt
from markdown_it.rules_inline import StateInline
from markdown_it.token import Token

from tiledoc.headers.parse.doxygen.doc import Doc
from tiledoc.headers.parse.doxygen.verbatim import COMMAND, PLACEHOLDER, REFERENCE
from tiledoc.headers.parse.doxygen.vocabulary import COMMANDS, STYLES

_SAME = """a blockquote br caption cite code dd del details div dl dt em hr ins kbd li ol p small
span strong sub summary sup table tbody td tfoot th thead tr u ul var"""
#: Each tag that is markup, with the one that is written for it.
_TAGS = {
    **{tag: tag for tag in _SAME.split()},
    **{f"h{level}": "h" for level in range(1, 7)},
    "b": "strong",
    "i": "em",
    "dfn": "code",
    "tt": "code",
    "c": "code",
    "center": "div",
    "s": "del",
    "strike": "del",
}
_NEED_NO_END = ("br", "hr", "p", "li", "dt", "dd", "tr", "td", "th", "ul", "ol")
_ATTRIBUTE = r"""([\w-]+)\s*=\s*("[^"]*"|'[^']*'|[^\s<>"']+)"""
_WORD = (
    r"(?![\\@]\w)(?:(?!</|\\n\b)[^\s`\x02])*"
    r"(?:\(\)|(?<![(\w])\)|\([^\s()]*\)|(?!</)[^\s`.,;:!?)\\\x02])"
)
#: A path such as ``C:\\temp`` and a character such as ``'\\t'`` hold no command.
UNKNOWN_COMMAND = rf"(?<![:'/]){COMMAND}(?!(?:{'|'.join(COMMANDS)})\b)(?P<unknown>[a-zA-Z]\w*)"
_RULE = re.compile(
    rf"""{COMMAND}(?:(?P<style>{"|".join(STYLES)})\s+(?P<word>{_WORD})
      | (?:ref|subpage|refitem)\s+(?P<name>{REFERENCE})(?:\s+"(?P<title>[^"]*)")?
      | link\s+(?P<linked>{REFERENCE})(?P<words>[\s\S]*?)\s*[\\@]endlink\b
      | cite\s+(?P<cited>[\w:-]+) | emoji\s+:?(?P<emoji>[\w+-]+):?)
    | {UNKNOWN_COMMAND}(?:\{{(?P<arguments>[^{{}}]*)\}})?
    | (?P<newline>\\n(?![\w'"]))
    | [\\@](?P<escaped>::|---?|[@\\&$\#<>%"=|~]|(?<=\\)\.)
    | (?<![\w%])%(?![A-F][\dA-F]\b)(?P<unlinked>[^\W\d][\w:]*)
    | <(?P<mono>tt|code|c)>(?P<code>[^<\\@`\x02]+)</(?P=mono)>
    | <(?P<slash>/?)(?P<tag>[a-zA-Z]+\d?)(?P<attributes>(?:\s+{_ATTRIBUTE})*)\s*(?P<empty>/?)>
    | (?<![\w/])(?P<dunder>__[^\W_]\w*(?:\(\))?)
    | (?<=[\w)])(?P<times>\*)(?=[\w(])""",
    re.VERBOSE,
)
#: Doxygen's ways to start an item, to end a list, to name a heading and to link to a name.
_BLOCK_FORMS = [
    (re.compile(pattern, re.MULTILINE), replacement)
    for pattern, replacement in (
        (r"^([ ]*)[\\@](?:li|arg)\b", r"\1-"),
        (r"(?<=\S)[ ]+[\\@](?:li|arg)\b", r"\n-"),
        (r"^(\w.*)\n\+{3,}$", r"# \1"),
        (r"^([ ]*)-#(?= )", lambda item: item[1] * 2 + "1."),
        (r"^[ ]*\.$|^\[TOC\]$|[ ]\{#[\w-]+\}$", ""),
        (r"\]\([\\@]ref\s+([^\s()]+)(?:\(\))?\)", r"](#\1)"),
    )
]
_MARKUP = re.compile(r"[\\@`*_<&\[%~\x02]")


def _is_markup(match: re.Match[str], whole: str) -> bool:
    written, name = match["tag"], match["tag"].lower()
    if name not in _TAGS:
        return False
    if name in _NEED_NO_END:
        return written != "P" or not match.string[: match.start()][-1:].isalnum()
    # In "Matrix<B>" the B is a template argument, so a tag counts only if it is both opened and
    # closed.
    other = rf"<{written}[\s>]" if match["slash"] else rf"</{written}\s*>"
    return bool(match["empty"] or re.search(other, whole, re.I if len(name) > 1 else re.NOFLAG))


def _attributes(tag: str, written: str) -> str:
    """Keep only the attributes that are content: a safe address, or the span of a cell."""
    kept = {}
    for name, value in re.findall(_ATTRIBUTE, written):
        name, value = name.lower(), unescape(value.strip("\"'"))
        if (tag, name) == ("a", "href"):
            address = _markdown().normalizeLink(value.strip())
            if _markdown().validateLink(address):
                kept[name] = address
        elif name in ("colspan", "rowspan", "start") and value.isdecimal():
            kept[name] = value
    return "".join(f' {name}="{escape(value)}"' for name, value in kept.items())


def _push(state: StateInline, kind: str, content: str = "", **meta: object) -> None:
    token = state.push(kind, "", 0)
    token.content, token.meta = content, meta


def _push_unknown(state: StateInline, match: re.Match[str]) -> None:
    """Leave out a command that opens a line. Within a sentence, its word may be needed."""
    before = state.src[: match.start()].rpartition("\n")[2]
    if before.count('"') % 2 and '"' in state.src[match.end() :]:  # It is in a string.
        state.pending += match[0]
        return
    if not before.strip() and state.src[: match.start()].strip():
        _push(state, "hardbreak")
    words = match["unknown"] if before.strip() else "", match["arguments"]
    _push(state, "unknown", " ".join(filter(None, words)), command=match["unknown"])


def _push_match(state: StateInline, match: re.Match[str]) -> None:
    if match["style"] and STYLES[match["style"]] != "code":
        _push(state, "tag", STYLES[match["style"]], closes=False, attributes="")
        _push(state, "text", match["word"])
        _push(state, "tag", STYLES[match["style"]], closes=True)
    elif code := match["word"] or match["dunder"]:
        _push(state, "code_inline", re.sub(r"\\(?=[<>&#%@$\\])|^%(?=[A-Z])", "", code))
    elif match["code"]:
        _push(state, "code_inline", unescape(match["code"]))
    elif name := match["name"] or match["linked"]:
        _push(state, "reference", name, title=(match["title"] or match["words"] or "").strip())
    elif match["tag"]:
        tag = _TAGS[match["tag"].lower()]
        attributes = _attributes(tag, match["attributes"])
        _push(state, "tag", tag, closes=bool(match["slash"]), attributes=attributes)
        if match["empty"] and tag not in _NEED_NO_END:
            _push(state, "tag", tag, closes=True)
    elif match["unknown"]:
        _push_unknown(state, match)
    elif match["newline"]:
        _push(state, "hardbreak")
    elif match["unlinked"]:
        _push(state, "unlinked", match["unlinked"])
    elif match["cited"] or match["emoji"]:
        state.pending += f"[{match['cited']}]" if match["cited"] else f":{match['emoji']}:"
    else:
        state.pending += match["escaped"] or match["times"]


def _rule(state: StateInline, silent: bool) -> bool:
    match = _RULE.match(state.src, state.pos, state.posMax)
    if not match or (match["tag"] and not _is_markup(match, state.env["whole"])):
        return False
    if not silent:
        _push_match(state, match)
    state.pos = match.end()
    return True


class _Markdown(MarkdownIt):
    def validateLink(self, url: str) -> bool:
        """Refuse the ``<std::size_t>`` of a template, which CommonMark takes for an address."""
        return super().validateLink(url) and not re.match(r"(?!mailto:)[\w+.-]+:(?!//)", url)


@cache
def _markdown() -> MarkdownIt:
    markdown = _Markdown("commonmark", {"html": False}).disable("image")
    markdown.inline.ruler.before("escape", "doxygen", _rule)
    return markdown.enable(["table", "strikethrough"])


@lru_cache(maxsize=4096)
def tokens_of(text: str) -> list[Token]:
    for pattern, replacement in _BLOCK_FORMS:
        text = pattern.sub(replacement, text)
    return _markdown().parse(text, {"whole": text})


def unknown_in(text: str) -> list[str]:
    """List the unknown commands in the prose of some Markdown."""
    inline = (child for token in tokens_of(text) for child in token.children or ())
    return [token.meta["command"] for token in inline if token.type == "unknown"]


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
    text = _words(tokens_of(doc.brief)).strip()
    return PLACEHOLDER.sub(lambda m: doc.pieces[m[0]].text if m[0] in doc.pieces else "", text)
