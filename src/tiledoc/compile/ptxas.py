"""Reads the errors of ptxas, the assembler behind every compiler."""

from __future__ import annotations

import re

from tiledoc.model.binary import Problem

MAX_PROBLEMS = 20
_ASSEMBLER = re.compile(r"ptxas (?:[^\n]*?, line (\d+); )?\s*(?:error|fatal)\s*: ([^\n]*)")


def assembler_errors(log: str) -> list[Problem]:
    """Read ptxas's errors from a log. Their lines are lines of the PTX."""
    found = [Problem(message.strip(), int(line or 0)) for line, message in _ASSEMBLER.findall(log)]
    return [p for p in dict.fromkeys(found) if "aborted due to" not in p.message][:MAX_PROBLEMS]
