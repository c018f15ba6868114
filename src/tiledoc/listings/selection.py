"""Picks lines of a source, by number or by the text that they hold."""

from __future__ import annotations

import re

from tiledoc.model.diagnostics import InputError


def by_number(spec: str, count: int) -> list[int]:
    """Turn a list such as ``1, 4-6, 9-`` into line numbers, counted from 1."""
    chosen: set[int] = set()
    for part in re.sub(r"\s*-\s*", "-", spec).replace(",", " ").split():
        match = re.fullmatch(r"(\d{1,9})?(-)?(\d{1,9})?", part)
        if not match or part == "-":
            raise InputError(f'expected line numbers such as 1, 4-6, not "{part}"')
        first = int(match[1] or 1)
        last = int(match[3] or (count if match[2] else first))
        if not 1 <= first <= last <= count:
            raise InputError(f"lines {part} are not within the code's {count} lines")
        chosen.update(range(first, last + 1))
    if not chosen:
        raise InputError("expected line numbers such as 1, 4-6")
    return sorted(chosen)


def by_text(lines: list[str], text: str, start: int = 1) -> int:
    """Return the first line from ``start`` on that contains ``text``, ignoring spaces."""
    wanted = " ".join(text.split())
    for number in range(start, len(lines) + 1):
        if wanted in " ".join(lines[number - 1].split()):
            return number
    after = f" after line {start - 1}" if start > 1 else ""
    raise InputError(f'no line{after} holds "{text}"')
