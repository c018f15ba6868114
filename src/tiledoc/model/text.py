"""Makes what a run printed safe to show on a page, in a report or in a log."""

from __future__ import annotations

import re

#: A terminal's escape sequences: colours and cursor movements, then titles and links.
_ESCAPE = re.compile(r"\x1b(\[[0-?]*[ -/]*[@-~]|\][^\x07\x1b\n]*(\x07|\x1b\\)|\([0-~])")
#: XML or LaTeX cannot hold these, and half of a surrogate pair cannot even be saved as UTF-8.
_UNPRINTABLE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff\ufffe\uffff]")

#: A script's process prints these after each cell, and in the place of each plot or table. Unicode
#: reserves them for a program's own use. Being in the text, they survive a crash as it does.
END_OF_CELL, PLACE = "\ufdd0", "\ufdd1"
#: The section of a record that says where those marks were.
CELLS = "cells"


def without_marks(text: str) -> tuple[str, list[list[int]]]:
    """Return the text alone, and for each cell the lengths of the pieces between its marks."""
    cells = [cell.split(PLACE) for cell in text.split(END_OF_CELL)]
    return "".join(map("".join, cells)), [list(map(len, pieces)) for pieces in cells]


def without_overwritten(text: str) -> str:
    """Drop what a carriage return has written over, such as the steps of a progress bar."""
    in_line = f"[^\n\r{END_OF_CELL}{PLACE}]"
    return re.sub(rf"(?<!{in_line}){in_line}*\r(?=\r?{in_line})", "", text)


def printable(text: str) -> str:
    """Remove escape sequences, use LF line endings, and spell out other control characters."""
    text = re.sub(r"\r\n?", "\n", _ESCAPE.sub("", text))
    return _UNPRINTABLE.sub(lambda match: match[0].encode("unicode_escape").decode(), text)


def for_log(text: str) -> str:
    """Make text printable, and keep a CI runner from seeing commands such as ``::error`` in it."""
    text = re.sub(r"(?m)^(?=[^\S\n]*::)", "| ", printable(text))
    return re.sub(r"##(?=\w*\[)", "## ", text)
