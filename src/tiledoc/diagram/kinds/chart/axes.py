"""The axes of each type of chart, with the lines and labels that are drawn on them.

Positions are in percent, so that a chart fits any width.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from itertools import pairwise, product
from typing import Any, NamedTuple

from tiledoc.diagram.kinds.chart.readings import Reading, Readings, Unit
from tiledoc.diagram.kinds.chart.spec import ChartSpec
from tiledoc.diagram.render.sizing import round_step

#: The plot's height in chart.css, and widths that it can have above and below its breakpoint.
HEIGHT = 300
WIDE, NARROW = (470, 560, 660, 780), (210, 290, 380, 470)
#: Each place for a label, as a class of chart.css: its centre's direction from the point.
_SIDES = {"e": (1, 0), "w": (-1, 0), "n": (0, 1), "s": (0, -1)}
_SIDES |= {"se": (1, -1), "nw": (-1, 1), "ne": (1, 1), "sw": (-1, -1)}

Spot = tuple[float, float]
#: The x and y of a line's start, and then of its end.
Segment = tuple[float, float, float, float]
Box = tuple[float, float, float, float]


class Scale(NamedTuple):
    low: float
    high: float
    log: bool
    ticks: Sequence[float]

    def at(self, value: float) -> float:
        warp = math.log if self.log else float
        return round(100 * (warp(value) - warp(self.low)) / (warp(self.high) - warp(self.low)), 2)

    def text(self, tick: float) -> str:
        """A tick's label. If any tick needs a suffix, as in ``16Ki``, all of them use that kind."""
        if max(map(abs, self.ticks)) >= 10_000:
            binary = all(each % 1024 == 0 for each in self.ticks if abs(each) >= 1000)
            base, suffixes = (1024, ("Ki", "Mi", "Gi")) if binary else (1000, ("k", "M", "G"))
            for power in (3, 2, 1):
                if tick % base**power == 0 and 1 <= abs(tick) / base**power < base:
                    return f"{tick / base**power:g}{suffixes[power - 1]}"
        return f"{tick:.6g}"


def linear(values: Sequence[float], most: int = 5, margin: float = 1.04) -> Scale:
    """A scale from zero, or below, to just past the largest value."""
    low, high = min(0, *values), max(0, *values) * margin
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

    def apart(axis: Scale, a: float, b: float) -> bool:
        pixels = (axis.at(b) - axis.at(a)) * NARROW[0] / 100
        return pixels >= 3.6 * len(axis.text(a) + axis.text(b)) + 4

    # If there are many sizes that double, every second or third one is enough.
    for stride in range(1, len(own) // 3 + 1 if log and len(own) > 5 else 2):
        axis = scale._replace(ticks=own[::-stride][::-1])
        if all(apart(axis, a, b) for a, b in pairwise(axis.ticks)):
            return axis
    return scale


def is_geometric(values: Sequence[float]) -> bool:
    """Whether sizes such as 1024, 2048 and 4096 lie more evenly on a logarithmic axis."""
    own = sorted(set(values))
    if len(own) < 3 or own[0] <= 0:
        return False

    def unevenness(places: Sequence[float]) -> float:
        return max(b - a for a, b in pairwise(places)) / (places[-1] - places[0])

    return unevenness([math.log(value) for value in own]) < unevenness(own)


class Label(NamedTuple):
    text: str
    x: float
    y: float
    side: str
    #: Whether it lies clear of every line.
    clear: bool


class Wish(NamedTuple):
    """Something to label: the texts that would do, and the spots that it may stand beside."""

    texts: Sequence[str]
    spots: Sequence[Spot]


def along(segment: Segment, count: int) -> list[Spot]:
    """Evenly spaced spots of a line, from its end back to its start."""
    x, y, end_x, end_y = segment
    shares = (1 - step / count for step in range(count + 1))
    return [(round(x + (end_x - x) * t, 2), round(y + (end_y - y) * t, 2)) for t in shares]


def place(
    points: Sequence[Wish], rules: Sequence[Wish], lines: Sequence[Segment], widths: Sequence[int]
) -> tuple[list[Label | None], list[Label | None]]:
    """Labels the points and then the rules, each with the first text that fits at every width."""

    def attempt(step: int) -> tuple[list[Label | None], list[Label | None]]:
        plan = _Plan([wish.spots[0] for wish in points], lines, widths)
        labels = [plan.fit(wish, crossing=True) for wish in points[::step]][::step]
        return labels, [plan.fit(wish, crossing=False) for wish in rules]

    def merit(labels: tuple[list[Label | None], list[Label | None]]) -> tuple[int, ...]:
        placed = [label for group in labels for label in group if label]
        letters = sum(len(label.text) for label in placed)
        return len(placed), letters, sum(label.clear for label in placed)

    return max(attempt(1), attempt(-1), key=merit)


class _Plan:
    """The boxes that are taken, in pixels, at each of the widths that a plot can have."""

    def __init__(self, points: Sequence[Spot], lines: Sequence[Segment], widths: Sequence[int]):
        self.widths = widths
        self.taken = [[_box(spot, width, 5) for spot in points] for width in widths]
        dots = [spot for line in lines for spot in along(line, 120)]
        self.lines = [[_box(spot, width, 0) for spot in dots] for width in widths]

    def fit(self, wish: Wish, *, crossing: bool) -> Label | None:
        """Place one label. With ``crossing``, it may lie across lines that it cannot avoid."""
        tries = product(wish.texts, (True, False) if crossing else (True,), wish.spots, _SIDES)
        for text, careful, spot, side in tries:
            (dx, dy), half = _SIDES[side], 3.1 * len(text) + 1
            gap = 5 if dx and dy else 9
            centres = (_box(spot, width, 0) for width in self.widths)
            boxes = [(x + dx * (half + gap), y + dy * (7 + gap), half, 7.0) for x, y, *_ in centres]
            if all(map(_free, boxes, self.taken, self.widths)) and (
                not careful or all(map(_free, boxes, self.lines, self.widths))
            ):
                for box, others in zip(boxes, self.taken, strict=True):
                    others.append(box)
                return Label(text, *spot, side, careful)
        return None


def _box(spot: Spot, width: int, radius: float) -> Box:
    return spot[0] * width / 100, spot[1] * HEIGHT / 100, radius, radius


def _free(box: Box, others: Sequence[Box], width: int) -> bool:
    """Whether a box is clear. A box is given as its centre, and half its width and height."""
    x, y, w, h = box
    inside = w <= x <= width - w and h <= y <= HEIGHT - h
    return inside and all(abs(x - a) >= w + c or abs(y - b) >= h + d for a, b, c, d in others)


def arrange(spec: ChartSpec, found: Readings, rules: list[Reading], unit: Unit) -> dict[str, Any]:
    """Compute the template's variables. ``rules`` are the baseline and the ceilings."""
    shown = [point for point in found.points if point.known]
    flat = [rule for rule in rules if rule.metric == spec.measure]
    values = [value for reading in (*shown, *flat) for value in (reading.low, reading.high)]
    if spec.type == "bars":
        values += [point.rival for point in shown]
    values = [value / unit.size for value in values]
    if "y" in spec.log:
        y = logarithmic(values, 1.6)
    else:
        y = linear(values, 4, 1.12 if spec.type == "roofline" else 1.04)
    if spec.type == "bars":
        return {"y": y}
    if spec.type == "roofline":
        return _roofline(spec, found, rules, y, unit)
    places = [point.x for point in shown]
    log = "x" in spec.log
    if (spec.sweep or spec.arrays) and not {"x", "none"} & set(spec.log):
        log = is_geometric(places)
    segments = [_level(rule.value, y, unit) for rule in rules]
    return {"x": through(places, log), "y": y, "segments": segments}


def _roofline(
    spec: ChartSpec, found: Readings, rules: list[Reading], y: Scale, unit: Unit
) -> dict[str, Any]:
    if not y.log:  # Room below zero, for the label of a slow point.
        y = y._replace(low=-0.04 * y.high)
    numbered = [(str(n), point) for n, point in enumerate(found.points, 1) if point.value]
    places = [point.x for _, point in numbered]
    peak = max((top.value for top in found.ceilings if top.metric == "flops"), default=0)
    bandwidth = max((top.value for top in found.ceilings if top.metric == "bytes"), default=0)
    if peak and bandwidth:
        places.append(peak / bandwidth)
    x = logarithmic(places, 2, 5) if "x" in spec.log else linear(places, 5, 1.3)

    segments: list[Segment] = []
    for rule in rules:
        if rule.metric == "bytes":
            start = max(x.low, y.low * unit.size / rule.value)
            end = min(x.high, (peak or y.high * unit.size) / rule.value)
            low, high = ((x.at(at), y.at(at * rule.value / unit.size)) for at in (start, end))
            segments.append((*low, *high))
        else:
            ridge = x.at(rule.value / bandwidth) if bandwidth and rule is not found.baseline else 0
            segments.append(_level(rule.value, y, unit, max(0, ridge)))

    spots = [[(x.at(point.x), y.at(point.value / unit.size))] for _, point in numbered]
    names = [(point.label.replace("`", ""), number) for number, point in numbered]
    roofs = [
        Wish([rule.label.replace("`", "")], _label_spots(segment))
        for rule, segment in zip(rules, segments, strict=True)
    ]
    wide, wide_roofs = place(list(map(Wish, names, spots)), roofs, segments, WIDE)
    numbers = [Wish(texts[1:], at) for texts, at in zip(names, spots, strict=True)]
    narrow, narrow_roofs = place(numbers, roofs, segments, NARROW)
    labels = {"wide": wide, "narrow": narrow, "wide roof": wide_roofs, "narrow roof": narrow_roofs}
    # The key says what each number stands for, and whether a wide chart needs to say it too.
    key = [
        (number, point.label.removeprefix(f"{number}. "), not label or label.text == number)
        for (number, point), label in zip(numbered, wide, strict=True)
    ]
    return {"x": x, "y": y, "segments": segments, "key": key, "labels": labels}


def _label_spots(segment: Segment) -> list[Spot]:
    """A roof is best named near its end, but clear of the corner where it meets another."""
    spots = along(segment, 16)
    return spots[1:-1] if segment[2] >= 100 else [*spots[5:-1], *spots[1:5]]


def _level(value: float, y: Scale, unit: Unit, start: float = 0) -> Segment:
    return start, y.at(value / unit.size), 100, y.at(value / unit.size)
