"""Scales and label places. Positions are in percent, so that a chart fits any width."""

from __future__ import annotations

import math
from collections.abc import Sequence
from itertools import pairwise, product
from typing import NamedTuple

from tiledoc.diagram.sizing import round_step

#: The plot's height in chart.css, and widths that it can have above and below its breakpoint.
HEIGHT = 280
WIDE, NARROW = (470, 560, 660, 780), (210, 290, 380, 470)
#: Each place for a label, as a class of chart.css: its centre's direction from the point.
_SIDES = {"e": (1, 0), "w": (-1, 0), "n": (0, 1), "s": (0, -1)}
_SIDES |= {"se": (1, -1), "nw": (-1, 1), "ne": (1, 1), "sw": (-1, -1)}

Box = tuple[float, float, float, float]


class Scale(NamedTuple):
    low: float
    high: float
    log: bool
    ticks: Sequence[float]

    def at(self, value: float) -> float:
        warp = math.log if self.log else float
        return round(100 * (warp(value) - warp(self.low)) / (warp(self.high) - warp(self.low)), 2)


def linear(values: Sequence[float], most: int = 5) -> Scale:
    """From zero, or below, to just past the largest value."""
    low, high = min(0, *values), max(0, *values) * 1.04
    high = high if high > low else 1
    step = round_step(high - low, most + 1)
    first, last = math.ceil(low / step), math.floor(high / step)
    return Scale(low, high, False, [step * count for count in range(first, last + 1)])


def logarithmic(values: Sequence[float], margin: float = 1.4, most: int = 6) -> Scale:
    low, high = min(values) / margin, max(values) * margin
    powers = range(math.floor(math.log10(low)), math.ceil(math.log10(high)) + 1)
    choices = [
        [tick for p in powers for m in multiples if low <= (tick := m * 10.0**p) <= high]
        for multiples in (range(1, 10), (1, 2, 5), (1, 3), (1,))
    ]
    ticks = next((ticks for ticks in choices if len(ticks) <= most), choices[-1])
    return Scale(low, high, True, ticks[:: math.ceil(len(ticks) / most) or 1])


def through(values: Sequence[float], log: bool) -> Scale:
    """The x axis of lines. Its ticks are the points' own, where a phone has room for those."""
    own = sorted(set(values))
    if log:
        scale = logarithmic(own, max(1.1, (own[-1] / own[0]) ** 0.05), 4)
    else:
        margin = (own[-1] - own[0]) * 0.05 or 1
        step = round_step(own[-1] - own[0] + 2 * margin, 4)
        counts = range(math.ceil(own[0] / step), math.floor(own[-1] / step) + 1)
        scale = Scale(own[0] - margin, own[-1] + margin, False, [step * count for count in counts])
    roomy = all(
        (scale.at(b) - scale.at(a)) * NARROW[0] / 100 >= 3.6 * len(tick_text(a) + tick_text(b)) + 4
        for a, b in pairwise(own)
    )
    return scale._replace(ticks=own) if roomy else scale


def tick_text(value: float) -> str:
    for base, suffixes in ((1024, ("Ki", "Mi", "Gi")), (1000, ("k", "M", "G"))):
        for power in (3, 2, 1):
            if abs(value) >= 10_000 and value % base**power == 0 and value / base**power < base:
                return f"{value / base**power:g}{suffixes[power - 1]}"
    return f"{value:.6g}"


class Label(NamedTuple):
    text: str
    side: str


def place(
    points: Sequence[tuple[float, float]], choices: Sequence[Sequence[str]], widths: Sequence[int]
) -> list[Label | None]:
    """For each point, the first of its texts that can clear all points and labels at each width."""
    forwards = _place(points, choices, widths)
    backwards = _place(points[::-1], choices[::-1], widths)[::-1]

    def merit(labels: list[Label | None]) -> tuple[int, int]:
        placed = [label for label in labels if label]
        return len(placed), sum(len(label.text) for label in placed)

    return max(forwards, backwards, key=merit)


def _place(
    points: Sequence[tuple[float, float]], choices: Sequence[Sequence[str]], widths: Sequence[int]
) -> list[Label | None]:
    centres = [[(x * w / 100, y * HEIGHT / 100) for x, y in points] for w in widths]
    taken: list[list[Box]] = [[(x, y, 5, 5) for x, y in row] for row in centres]

    def fit(index: int) -> Label | None:
        for text, (side, (dx, dy)) in product(choices[index], _SIDES.items()):
            half, gap = 3.1 * len(text) + 1, 5 if dx and dy else 9
            boxes = [
                (row[index][0] + dx * (half + gap), row[index][1] + dy * (7 + gap), half, 7)
                for row in centres
            ]
            if all(map(_free, boxes, taken, widths)):
                for box, others in zip(boxes, taken, strict=True):
                    others.append(box)
                return Label(text, side)
        return None

    return [fit(index) for index in range(len(points))]


def _free(box: Box, others: Sequence[Box], width: int) -> bool:
    """A box is its centre, and half of its width and height."""
    x, y, w, h = box
    inside = w <= x <= width - w and h <= y <= HEIGHT - h
    return inside and all(abs(x - a) >= w + c or abs(y - b) >= h + d for a, b, c, d in others)
