"""The parts of a comment that are not prose: code, formulas, embedded reST, images and copies.

Each is lifted out and leaves a placeholder, so that nothing in it is read as a command.
"""

from __future__ import annotations

import re
import textwrap
from html import unescape
from typing import Literal, NamedTuple

from tiledoc.headers.comment import Comment
from tiledoc.headers.parse.lexing import spaces
from tiledoc.model.diagnostics import Location
from tiledoc.model.source import digest

Kind = Literal["code", "math", "display math", "rst", "inline rst", "copy", "aside"]
PLACEHOLDER = re.compile("\x02[0-9a-f]+\x03")
#: This matches the start of a command, but not the @ of an address such as ``me@example.org``.
COMMAND = r"(?<![\w\\@])[\\@]"
_ONLY_ELSEWHERE = ("latexonly", "manonly", "rtfonly", "xmlonly", "docbookonly")
_ARGUMENTS = r"\((?:[^()]|\((?:[^()]|\([^()]*\))*\))*\)"
#: A declaration's name as a command's argument, such as ``Tile<T>::at(int) const``.
REFERENCE = (
    r"(?:[\w:#~/.-]|<[^<>\n]*>(?=::))*?"
    r"(?:operator\b[ ]?(?:\(\)|\[\]|[-+*/%^&|~!=<>,]+|\w+)|\w(?![\w:#~/.-]*\w|<[^<>\n]*>::))"
    rf"(?:{_ARGUMENTS}(?:[ \t]*const\b)?)?"
)
CODE_SPAN = r"(?<!`)(?P<ticks>`+)(?!`)(?:[^\n]|\n(?![ \t]*[\n\\@])){1,500}?(?<!`)(?P=ticks)(?!`)"
_LITERAL = rf"""
    ^[ \t]*(?P<fence>```+|~~~+)(?P<info>[^`\n]*)\n(?P<fenced>(?s:.*?))^[ \t]*(?P=fence)[`~]*[ \t]*$
  | {CODE_SPAN}
  | {COMMAND}(?P<block>code|verbatim|rst|rststar|inlinerst|dot|msc|startuml
      |{"|".join(_ONLY_ELSEWHERE)})\b
    (?:\{{(?P<language>[^}}\n]*)\}})?(?P<body>(?s:.*?))
    (?:[\\@]end(?:(?P=block)|verbatim|rst|uml)\b|\Z)
  | (?<![\\@])[\\@]f(?P<opener>[$(\[]|\{{(?P<environment>[\w*]+)\}}\{{?)
    (?P<formula>(?s:.*?))[\\@]f[$)\]}}]
"""
LITERAL = re.compile(_LITERAL, re.VERBOSE | re.MULTILINE)
_LIFTED = re.compile(
    rf"""{_LITERAL}
  | {COMMAND}(?P<copy>copy(?:doc|brief|details))[ \t]*\n?[ \t]*(?P<target>{REFERENCE})
  | {COMMAND}image(?:\{{[^}}\n]*\}})?[ \t]+(?P<output>\w+)[ \t]+(?P<image>"[^"\n]+"|\S+)
    (?:[ \t]+"(?P<caption>[^"\n]*)")?(?:[ \t]+(?:width|height)=\S+)*
  | !\[(?P<alt>[^\]\n]*)\]\((?P<picture>[^\s)]+)(?:[ ]"[^"\n]*")?\)
  | (?i:<img\s[^<>]*?\bsrc=["'](?P<src>[^"'\n]+)["'][^<>]*>)
  | {COMMAND}(?:verbinclude|include(?:lineno)?)(?:\{{[\w, ]*\}})?[ \t]+(?P<included>[\w./-]+\w)
  | {COMMAND}snippet(?:lineno)?(?:\{{[\w, ]*\}})?[ \t]+(?P<snippet>\S+)[ \t]+(?P<marker>.*\S)
  | (?P<role>(?:\\[ ]|(?<![\w:])):(?:ref|doc|sub|sup|math|cpp:\w+):`[^`]+`)
  | (?i:<pre>)(?P<pre>(?s:.*?))(?i:</pre>)
  | <!--(?s:.*?)-->
    """,
    re.VERBOSE | re.MULTILINE,
)
_EMBED = re.compile(r"\s*embed:rst(?::([\w-]+))?")


class Verbatim(NamedTuple):
    kind: Kind
    text: str
    #: The language of code, the label of an aside, or the command that asks for a copy.
    detail: str = ""
    #: Where each line was written, if a warning may have to name one.
    origins: tuple[Location, ...] = ()

    @property
    def placeholder(self) -> str:
        return f"\x02{digest(repr(self))[:16]}\x03"

    @property
    def is_block(self) -> bool:
        return self.kind in ("code", "display math", "rst", "aside")


def is_rst(match: re.Match[str]) -> bool:
    """Whether a match of `LITERAL` is embedded reST."""
    return "rst" in (match["block"] or "") or bool(_EMBED.match(match["body"] or ""))


def masked(text: str) -> str:
    """Overwrite the parts of a text in which commands have no meaning."""
    return LITERAL.sub(lambda match: spaces(match[0]).replace(" ", "\x02"), text)


def unindent(text: str) -> str:
    """Remove the common indent. The first line follows a command, so its indent is ignored."""
    first, newline, rest = text.partition("\n")
    return f"{first.strip()}{newline}{textwrap.dedent(rest)}"


def _rst(match: re.Match[str], comment: Comment) -> Verbatim:
    embed = _EMBED.match(match["body"])
    form = embed[1] if embed else ""
    body = comment.part(match.start("body") + (embed.end() if embed else 0), match.end("body"))
    text = body.text
    # The marks are still there if the rest of the comment has none.
    if re.search(r"\n[ \t]*(?:\*|///)[ \t]*\Z", text):
        text = re.sub(r"\n[ \t]*(?:\*|///)", "\n", text)
    if form == "inline" or match["block"] == "inlinerst":
        return Verbatim("inline rst", " ".join(text.split()), "", body.origins[:1])
    text = unindent(text).rstrip()
    return Verbatim("rst", text, "", body.origins[: text.count("\n") + 1])


def _directive(match: re.Match[str], comment: Comment) -> Verbatim | None:
    """Turn a command that names a file into reST, so that Sphinx finds, copies and watches it."""
    if image := match["image"] or match["picture"] or match["src"]:
        if match["output"] and match["output"].lower() != "html":
            return None
        path, caption = image.strip('"'), re.sub(r"([^\w\s])", r"\\\1", match["caption"] or "")
        described = re.search(r"""\balt=["']([^"'\n]*)""", match[0])
        alt = match["caption"] or match["alt"] or (described[1] if described else path)
        text = f".. figure:: {path}\n   :alt: {alt}\n\n   {caption}".rstrip()
    elif match["included"]:
        text = f".. literalinclude:: {match['included']}\n   :language: cuda"
    elif match["snippet"]:
        limits = (f"   :{end}: [{match['marker']}]" for end in ("start-after", "end-before"))
        text = "\n".join((f".. literalinclude:: {match['snippet']}", "   :language: cuda", *limits))
    else:
        return None
    return Verbatim("rst", text, "", (comment.at(match.start()),) * (text.count("\n") + 1))


def _piece(match: re.Match[str], comment: Comment) -> Verbatim | None:
    if match["fence"]:
        return Verbatim("code", textwrap.dedent(match["fenced"]), match["info"].strip(" \t{.}"))
    if match["block"] in _ONLY_ELSEWHERE:
        return None
    if match["block"] and is_rst(match):
        return _rst(match, comment)
    if match["block"]:
        language = (match["language"] or "").strip(" .") if match["block"] == "code" else "text"
        return Verbatim("code", unindent(match["body"]).strip("\n").rstrip(), language)
    if match["opener"]:
        formula, environment = unindent(match["formula"]).strip(), match["environment"]
        if environment:
            formula = f"\\begin{{{environment}}}\n{formula}\n\\end{{{environment}}}"
        elif match["opener"] == "(":
            formula = f"\\text{{{formula}}}"
        kind: Kind = "math" if match["opener"] in "$(" else "display math"
        return Verbatim(kind, formula, environment or "")
    if match["role"]:
        return Verbatim("inline rst", " ".join(match[0].split()), "", (comment.at(match.start()),))
    if match["pre"]:
        code = re.sub(r"(?i)</?(?:b|i|em|strong|tt|code)>", "", unindent(match["pre"]))
        return Verbatim("code", unescape(code).strip("\n").rstrip(), "text")
    if match["copy"]:
        target = " ".join(match["target"].split())
        return Verbatim("copy", target, match["copy"], (comment.at(match.start()),))
    return _directive(match, comment)


def lift(comment: Comment) -> tuple[str, dict[str, Verbatim]]:
    """Return the comment's prose, and what each placeholder in it stands for."""
    pieces: dict[str, Verbatim] = {}

    def replace(match: re.Match[str]) -> str:
        if match["ticks"]:
            return match[0]
        if not (piece := _piece(match, comment)):
            return ""
        pieces[piece.placeholder] = piece
        indent = len(match[0]) - len(match[0].lstrip())
        return match[0][:indent] + piece.placeholder

    return _LIFTED.sub(replace, comment.text), pieces
