"""Keeps the layout of fenced code and of typed tables in a script's prose, which is reST.

Tutorials that are mostly read as source often have both, and reST would run their lines together.
"""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from itertools import groupby

from tiledoc.examples.document import Line

_FENCE = re.compile(r"```([\w+-]*) *")
#: A line of headings, and then Markdown's rule with its rows, or at least two rows of numbers.
TABLE = re.compile(r"\|.*\n\|[-:| ]+\|(\n\|.*)+|.*  .*(\n *-?\d[\d.]*( +-?\d[\d.]*)+){2,}")


def as_code_blocks(lines: Sequence[Line]) -> list[Line]:
    return list(_tables(_fences(lines)))


def _fences(lines: Sequence[Line]) -> list[Line]:
    fences = [(at, found[1]) for at, x in enumerate(lines) if (found := _FENCE.fullmatch(x.text))]
    made = list(lines)
    for (start, language), (end, _) in reversed(list(zip(fences[::2], fences[1::2], strict=False))):
        made[start : end + 1] = _block(lines[start], lines[start + 1 : end], language or "text")
    return made


def _tables(lines: Sequence[Line]) -> Iterator[Line]:
    before = ""
    for filled, group in groupby(lines, key=lambda line: bool(line.text)):
        own = list(group)
        text = "\n".join(line.text for line in own)
        # One that is indented, or comes after "::", is already a part of some markup.
        is_free = not before.endswith("::") and not all(x.text.startswith(" ") for x in own)
        is_table = is_free and not text.startswith("..") and TABLE.fullmatch(text)
        yield from _block(own[0], own, "text") if is_table else own
        before = text if filled else before


def _block(start: Line, content: Sequence[Line], language: str) -> list[Line]:
    head = "", f".. code-block:: {language}", "   :force:", ""
    code = [Line(number, f"   {text}".rstrip()) for number, text in content]
    return [*(Line(start.number, text) for text in head), *code, Line(start.number, "")]
