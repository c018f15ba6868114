"""Which TIRx line each line of generated CUDA came from.

TIRx's code generator drops source positions. So a copy of the kernel is lowered with a marker call
before each statement, and the two outputs are lined up. The markers never reach the real kernel.
"""

from __future__ import annotations

import ast
import re
from difflib import SequenceMatcher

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
