"""Splits a comment at Doxygen's commands. Each part that comes out is Markdown."""

from __future__ import annotations

import re
import textwrap
from functools import lru_cache
from typing import NamedTuple

#: Commands that open a labelled paragraph.
_LABELS = {
    **dict.fromkeys(("return", "returns", "result", "retval"), "Returns"),
    **dict.fromkeys(("see", "sa"), "See also"),
    **dict.fromkeys(("throw", "throws", "exception"), "Throws"),
    **dict.fromkeys(("note", "remark", "remarks"), "Note"),
    **dict.fromkeys(("warning", "attention"), "Warning"),
    **{word: word.title() for word in ("deprecated", "since", "author", "bug", "invariant")},
    "pre": "Precondition",
    "post": "Postcondition",
    "todo": "To do",
}
#: Commands whose line says what is documented, or where. The comment's place says that here.
_STRUCTURAL = "ingroup class struct union enum fn var typedef def namespace anchor internal"
_WORDS = "|".join((*_LABELS, *_STRUCTURAL.split(), "brief|short|details|param|tparam|par"))
_CODE = re.compile(
    r"(?P<fenced>^[ \t]*(?P<fence>```|~~~).*?^[ \t]*(?P=fence)[`~]*)"
    r"|(?<![\w`\\@])[\\@](?P<kind>code|verbatim|rst)\b(?:\{\.?(?P<language>[\w+]+)\})?"
    r"(?P<code>.*?)(?:[\\@]end(?P=kind)\b|\Z)",
    re.DOTALL | re.MULTILINE,
)
_BREAK = re.compile(rf"`[^`\n]*`|(?<![^\s(])[\\@]({_WORDS})\b|(\n[ \t]*\n)")
_PARAMETER = re.compile(
    r"\s*(?:\[([\w, ]*)\])?\s*(\w+(?:,\w+)*|\.\.\.)?[.:,]*\s*(?:- )?(.*)", re.DOTALL
)
_SENTENCE = re.compile(r"(?<!\be\.g)(?<!\bi\.e)(?<!\bvs)\.\s+(?=[A-Z`])")
_STARTS_BLOCK = re.compile(r"\n\s*(?:[-*+|]|\d+[.)]|[\\@]li) ")


class Parameter(NamedTuple):
    text: str
    #: ``in``, ``out`` or both.
    direction: str = ""


class Doc(NamedTuple):
    brief: str
    #: The whole description, the brief included.
    text: str
    #: Those of ``\\param`` and of ``\\tparam``.
    parameters: dict[str, Parameter]
    #: Labelled paragraphs, such as ``Returns``.
    remarks: tuple[tuple[str, str], ...]
    groups: tuple[str, ...]


def _fence(match: re.Match[str]) -> str:
    if match["fenced"]:
        return textwrap.dedent(match["fenced"])
    first, _, rest = match["code"].partition("\n")
    code = f"{first.strip()}\n{textwrap.dedent(rest)}".strip("\n").rstrip()
    language = match["language"] or ("cuda" if match["kind"] == "code" else "text")
    return f"~~~~~~{language}\n{code}\n~~~~~~"


def _paragraphs(text: str) -> list[tuple[str, str]]:
    """Each paragraph, with the command that opens it."""
    found, command, start = [], "", 0
    for mark in _BREAK.finditer(text):
        if mark[1] or mark[2]:
            found.append((command, text[start : mark.start()]))
            command, start = mark[1] or "", mark.end()
    found.append((command, text[start:]))
    return [(command, part) for command, part in found if command or part.strip()]


def _pieces(comment: str) -> list[tuple[str, str]]:
    found, start = [], 0
    for code in _CODE.finditer(comment):
        found += [*_paragraphs(comment[start : code.start()]), ("code", _fence(code))]
        start = code.end()
    return found + _paragraphs(comment[start:])


def _unindent(text: str) -> str:
    first, _, rest = text.strip().partition("\n")
    return f"{first}\n{textwrap.dedent(rest)}".strip()


@lru_cache(maxsize=8192)
def read_doc(comment: str) -> Doc:
    brief = lead = ""
    body: list[str] = []
    parameters, remarks, groups = {}, [], []
    for command, text in _pieces(comment):
        if command in _STRUCTURAL.split():
            line, _, text = text.partition("\n")
            groups += line.split() if command == "ingroup" else []
            command = ""
        if command in ("param", "tparam") and (match := _PARAMETER.match(text)):
            for name in (match[2] or "").split(","):
                parameters[name] = Parameter(_unindent(match[3]), match[1] or "")
        elif command in _LABELS:
            remarks.append((_LABELS[command], _unindent(text)))
        elif command in ("brief", "short") and not brief:
            brief = _STARTS_BLOCK.split(_unindent(text))[0]
            body.insert(0, _unindent(text))
        elif command == "par":
            title, _, text = text.partition("\n")
            body += [f"# {title.strip()}"] * bool(title.strip()) + [_unindent(text)]
        elif command == "code":
            body.append(text)
        elif text.strip():
            # Blank lines aside, indentation is Markdown's: it nests lists and marks code.
            body.append(_unindent(text) if command or not body else text.strip("\n"))
            if not lead and not re.match(r"[#|]|[-*] ", text.strip()):
                lead = _STARTS_BLOCK.split(text.strip())[0]
    if not brief and lead:
        end = _SENTENCE.search(lead)
        brief = lead[: end.start() + 1] if end else lead
    brief = " ".join(brief.split())
    return Doc(brief, "\n\n".join(body), parameters, tuple(remarks), tuple(groups))
