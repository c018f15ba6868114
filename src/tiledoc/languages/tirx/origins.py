"""Leads errors, and each line of generated CUDA, back to a line of the TIRx kernel.

TIRx's code generator drops source positions. So a copy of the kernel is lowered with a marker call
before each statement, and the two outputs are lined up. The markers never reach the real kernel.
"""

from __future__ import annotations

import ast
import re
import traceback
from difflib import SequenceMatcher
from pathlib import Path

from tiledoc.model.binary import Problem

#: The file name under which Python and TIRx see the kernel's text.
FILE = "<tirx kernel>"
_MAX_CHARACTERS = 1000
_INTERNALS = re.compile(
    r"^Check failed: .*?(is false:|\) :) (?=\S)|: cannot prove T\.bool\(False\)"
)


def definition_line(text: str, name: str) -> int:
    """Find where the kernel defines ``name``, as in ``def name`` or ``other, name = ...``."""
    found = re.search(rf"^(def |class |(\w+, *)*){re.escape(name)}\b", text, re.MULTILINE)
    return text.count("\n", 0, found.start()) + 1 if found else 1


def summary(error: BaseException) -> str:
    """Return a message's first paragraph, without the internal conditions that TIRx adds."""
    # A KeyError prints its message as a quoted key.
    text = str(error.args[0] if isinstance(error, KeyError) and error.args else error)
    return _INTERNALS.sub("", text.strip().split("\n\n")[0])[:_MAX_CHARACTERS]


def locate(error: BaseException, line: int) -> Problem:
    """Make a problem at the kernel's last line in the traceback, or else at ``line``."""
    kind = type(error).__name__
    if isinstance(error, SyntaxError) and error.filename == FILE:
        return Problem(f"{kind}: {error.msg}", error.lineno or line)
    module = ""
    for frame, number in traceback.walk_tb(error.__traceback__):
        path = Path(frame.f_code.co_filename)
        if str(path) == FILE:
            line, module = number, ""
        elif path.is_relative_to(Path.cwd()):  # The project's modules are laid out there.
            module = f" (in {path.relative_to(Path.cwd()).as_posix()}:{number})"
    return Problem(f"{kind}: {summary(error)}{module}", line)


MARKER = "tiledoc_line"


def origins(source: str, cuda: str, marked: str) -> tuple[int, ...]:
    """Find the kernel's line for each line of ``cuda``.

    That is the number in the last marker before the matching line of ``marked``.
    """
    twins: list[str] = []
    numbers: list[int] = []
    current = 0
    for line in marked.split("\n"):
        if marker := re.fullmatch(rf"\s*{MARKER}\((\d+)\);", line):
            current = int(marker[1])
            continue
        if line == "}":
            current = 0
        twins.append(line)
        numbers.append(current if line.strip(" {}") else 0)

    lines = cuda.split("\n")
    found = [0] * len(lines)
    for _, start, end, twin_start, twin_end in SequenceMatcher(None, lines, twins).get_opcodes():
        # If two stretches differ but have the same length, they are the same statements with their
        # temporaries renamed.
        if end - start == twin_end - twin_start:
            found[start:end] = numbers[twin_start:twin_end]

    # A generated loop has no position, so it gets the line of the kernel's loop around its first
    # statement.
    loops = [node for node in ast.walk(ast.parse(source)) if isinstance(node, ast.For)]
    for index in reversed(range(len(lines) - 1)):
        if not found[index] and lines[index].lstrip().startswith("for ("):
            inner = found[index + 1]
            around = (
                loop.lineno for loop in loops if loop.lineno < inner <= (loop.end_lineno or 0)
            )
            found[index] = max(around, default=0)
    return tuple(found)
