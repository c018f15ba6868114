"""Parts of a long kernel, and the difference between two."""

from __future__ import annotations

import re
from collections.abc import Sequence
from difflib import SequenceMatcher
from itertools import groupby
from typing import Literal, NamedTuple

from tiledoc import languages
from tiledoc.listings.finder import Finder
from tiledoc.listings.selection import by_text
from tiledoc.model.diagnostics import InputError
from tiledoc.model.kernel import Kernel

#: Comparing takes time that grows with the square of the length.
MAX_COMPARED_LINES = 5000


class Row(NamedTuple):
    """One line of a diff. If its mark is ``fold``, it stands for several unchanged lines."""

    mark: Literal[" ", "+", "-", "fold"]
    #: The line's number: in the old kernel for ``-``, and otherwise in the new one. For a fold,
    #: this is the number of lines that it hides.
    line: int


def pick(kernel: Kernel, parts: Sequence[str]) -> list[int]:
    """Return the lines that ``parts`` select, or every line if there are no parts.

    A part is ``TEXT`` or ``FIRST ... LAST``.
    """
    lines = kernel.source.lines
    if not parts:
        return list(range(1, len(lines) + 1))
    finder = Finder(kernel)
    chosen: set[int] = set()
    for part in parts:
        first, *last = re.split(r"\s+\.\.\.\s+", part, maxsplit=1)
        extent = finder.select(first)
        start, stop = extent.start, extent.stop
        if last:
            stop = by_text(lines, last[0], start + 1) + 1
        while start > 1 and (above := _introduction(finder, start - 1)):
            start = above
        chosen.update(range(start, stop))
    # A blank line between two parts is shorter than the mark of a gap.
    chosen |= {n + 1 for n in chosen if n + 2 in chosen and not lines[n]}
    return sorted(chosen)


def _introduction(finder: Finder, line: int) -> int | None:
    """If this line ends something that belongs to the statement below it, return its start."""
    code = finder.code[line]
    if not code:  # This is a comment or a blank line.
        return line if finder.lines[line] else None
    if code.startswith("template<"):
        return None if code.endswith((";", "}", "{")) else line
    if code.startswith("#pragmaunroll"):
        return line
    # A decorator may take several lines. In PTX, "@" starts a predicated instruction instead.
    start, unopened = line, code.count(")") - code.count("(")
    while unopened > 0 and start > 1:
        start -= 1
        unopened += finder.code[start].count(")") - finder.code[start].count("(")
    return start if finder.code[start].startswith("@") and not code.endswith(";") else None


def compare(old: Kernel, new: Kernel, parts: Sequence[str], context: int) -> list[Row]:
    """Return the rows of a diff, with ``context`` unchanged lines on each side of a change."""
    before, after = pick(old, parts), pick(new, parts)
    if max(len(before), len(after)) > MAX_COMPARED_LINES:
        raise InputError(f"at most {MAX_COMPARED_LINES} lines are compared; select some by :parts:")
    matcher = SequenceMatcher(None, _keys(old, before), _keys(new, after), len(after) > 500)
    rows: list[Row] = []
    for kind, old_start, old_stop, start, stop in matcher.get_opcodes():
        if kind != "equal":
            rows += [Row("-", line) for line in before[old_start:old_stop]]
        rows += [Row(" " if kind == "equal" else "+", line) for line in after[start:stop]]
    if all(row.mark == " " for row in rows):
        where = " in these parts" if parts else ""
        raise InputError(f"{old.name} and {new.name} do not differ{where}")
    return _folded(rows, context)


def _keys(kernel: Kernel, numbers: list[int]) -> list[str]:
    """Return the text by which lines are compared.

    It has no indent, unless indents have meaning.
    """
    lines = kernel.source.canonical.split("\n")
    as_written = languages.get(kernel.language).syntax.indents_matter
    return [lines[n - 1] if as_written else lines[n - 1].strip() for n in numbers]


def _folded(rows: list[Row], context: int) -> list[Row]:
    runs = [list(run) for _, run in groupby(rows, lambda row: row.mark == " ")]
    shown: list[Row] = []
    for run in runs:
        head = 0 if run is runs[0] else context
        tail = 0 if run is runs[-1] else context
        hidden = len(run) - head - tail
        if run[0].mark == " " and hidden > 1:
            run[head : head + hidden] = [Row("fold", hidden)]
        shown += run
    return shown
