"""Arithmetic that the measured figures share: compact grids, axis ticks, and heights."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from tiledoc.diagram.spec.models import Spec

#: The number of classes ``k0``, ``k1``, ... in measured.css.
COLOURS = 8


def rows_of(values: Sequence[int], columns: int) -> list[Sequence[int]]:
    return [values[start : start + columns] for start in range(0, len(values), columns)]


def pack(values: Sequence[int], columns: int) -> dict[str, object]:
    """A grid for ``unpack`` in measured.js: each row is a start, plus one of a few patterns."""
    patterns: dict[tuple[int, ...], int] = {}
    rows = []
    for row in rows_of(values, columns):
        pattern = tuple(value - row[0] for value in row)
        rows.append((row[0], patterns.setdefault(pattern, len(patterns))))
    return {"patterns": list(patterns), "rows": rows}


def round_step(extent: float, most: int) -> float:
    """The smallest round step, such as 20 or 500, that covers ``extent`` in ``most`` steps."""
    power: float = 10.0 ** math.floor(math.log10(extent / most))
    return next(m * power for m in (1, 2, 5, 10) if m * power * most >= extent * (1 - 1e-9))


def inner_width(width: int) -> int:
    """The width that is left inside a frame's border and padding."""
    return width - (22 if width <= 480 else 34)


def lines(text: str, width: float, size: int = 12) -> int:
    """About how many lines ``text`` wraps to."""
    return math.ceil(len(text) * size * 0.53 / width)


def frame_height(spec: Spec, evidence: str, width: int) -> float:
    """The height of all that base.html sets around a kind's content."""
    inner = inner_width(width)
    note = 12 + 16 * lines(spec.note, inner) if spec.note else 0
    title = 22 * lines(spec.title, inner, 18) + 12
    return (26 if width <= 480 else 34) + title + note + 25 + 16 * lines(evidence, inner - 22)
