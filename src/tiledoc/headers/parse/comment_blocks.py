"""Finds documentation comments in every style, and takes their slashes and stars off."""

from __future__ import annotations

import re
import textwrap
from typing import NamedTuple

from tiledoc.headers.comment import Comment
from tiledoc.headers.symbols import Header, Span
from tiledoc.model.diagnostics import Location

#: An ordinary comment counts too if it holds nothing but a group's brace or a ``\cond``.
_OPENER = re.compile(
    r"(?://(?:/(?!/)|!)|/\*(?:\*(?![*/])|!))(<?)"
    r"|/[/*](?=[ \t]*[\\@](?:[{}]|(?:end)?cond\b[ \t\w!]*)\s*(?:\*/|$))",
    re.MULTILINE,
)
_STAR = re.compile(r"[ \t]*(?:\*+(?=\s|$)|\*)")
_NEXT_LINE = re.compile(r"\n[ \t]*")


class Block(NamedTuple):
    """One ``/** */`` comment, or a run of ``///`` lines."""

    start: int
    end: int
    comment: Comment
    #: Whether it documents what comes before it.
    trailing: bool


def _content(raw: str, opener: int) -> str:
    if raw.startswith("//"):
        return re.sub(r"\s/{3,}$", "", raw[opener:].rstrip())
    body = raw[opener:].removesuffix("*/")
    first, *rest = re.sub(r"(?:(?<=\s)|\A)\*+\Z|(?<!\*)\*{3,}\Z", "", body).split("\n")
    stars = [_STAR.match(line) for line in rest]
    if 2 * sum(map(bool, stars)) > sum(bool(line.strip()) for line in rest):
        # A line that lacks its star keeps its place relative to the lines that have one.
        margin = min(star.end() for star in stars if star)
        rest = [
            line[star.end() :] if star else re.sub(rf"^ {{0,{margin}}}", "", line, count=1)
            for line, star in zip(rest, stars, strict=True)
        ]
    return "\n".join((first.strip(), *textwrap.dedent("\n".join(rest)).split("\n")[: len(rest)]))


def find_blocks(header: Header, path: str, code: str, spans: list[Span]) -> list[Block]:
    """Find the documentation comments.

    ``code`` is the header without its comments, and ``spans`` says where they were.
    """
    text = header.text
    runs: list[tuple[int, bool, list[str]]] = []
    ends: list[int] = []
    margin = 0
    for start, end in spans:
        if not (opener := _OPENER.match(text, start)):
            continue
        line_start = text.rfind("\n", 0, start) + 1
        before, is_line = code[line_start:start], text[start + 1] == "/"
        # A plain /// after code can only mean that code, although Doxygen wants ///< there.
        trailing = bool(opener[1]) or (is_line and before.strip()[-1:] not in "{(<")
        content = _content(text[start:end].expandtabs(4), len(opener[0]))
        if runs and is_line and _NEXT_LINE.fullmatch(text, ends[-1], start):
            first, was_trailing, lines = runs[-1]
            # Under a trailing comment, a line that is indented past the code continues it.
            continues = was_trailing and len(before.expandtabs(4)) > margin
            if text[first + 1] == "/" and (was_trailing == trailing or continues):
                lines.append(content)
                ends[-1] = end
                continue
        margin = len(before.expandtabs(4)) - len(before.expandtabs(4).lstrip())
        runs.append((start, trailing, [content]))
        ends.append(end)
    blocks = []
    for (start, trailing, lines), end in zip(runs, ends, strict=True):
        if trailing and len(lines) > 1:
            lines = [lines[0].strip(), textwrap.dedent("\n".join(lines[1:]))]
        content, line = textwrap.dedent("\n".join(lines)), header.line_of(start)
        origins = tuple(Location(path, line + n) for n in range(content.count("\n") + 1))
        blocks.append(Block(start, end, Comment(content, origins).stripped(), trailing))
    return blocks
