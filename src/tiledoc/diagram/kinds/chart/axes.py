"""The axes of each type of chart, with the lines and labels that are drawn on them."""

from __future__ import annotations

from typing import Any

from tiledoc.diagram.kinds.chart import plot
from tiledoc.diagram.kinds.chart.readings import Reading, Readings, Unit
from tiledoc.diagram.kinds.chart.spec import ChartSpec


def arrange(spec: ChartSpec, found: Readings, rules: list[Reading], unit: Unit) -> dict[str, Any]:
    """Compute the template's variables. ``rules`` are the baseline and the ceilings."""
    shown = [point for point in found.points if point.known]
    flat = [rule for rule in rules if rule.metric == spec.measure]
    values = [value for reading in (*shown, *flat) for value in (reading.low, reading.high)]
    if spec.type == "bars":
        values += [point.rival for point in shown]
    values = [value / unit.size for value in values]
    if "y" in spec.log:
        y = plot.logarithmic(values, 1.6)
    else:
        y = plot.linear(values, 4, 1.12 if spec.type == "roofline" else 1.04)
    if spec.type == "bars":
        return {"y": y}
    if spec.type == "roofline":
        return _roofline(spec, found, rules, y, unit)
    places = [point.x for point in shown]
    log = "x" in spec.log
    if spec.sweep and not {"x", "none"} & set(spec.log):
        log = plot.is_geometric(places)
    segments = [_level(rule.value, y, unit) for rule in rules]
    return {"x": plot.through(places, log), "y": y, "segments": segments}


def _roofline(
    spec: ChartSpec, found: Readings, rules: list[Reading], y: plot.Scale, unit: Unit
) -> dict[str, Any]:
    numbered = [(str(n), point) for n, point in enumerate(found.points, 1) if point.value]
    places = [point.x for _, point in numbered]
    peak = max((top.value for top in found.ceilings if top.metric == "flops"), default=0)
    bandwidth = max((top.value for top in found.ceilings if top.metric == "bytes"), default=0)
    if peak and bandwidth:
        places.append(peak / bandwidth)
    x = plot.logarithmic(places, 2, 5) if "x" in spec.log else plot.linear(places, 5, 1.3)

    segments: list[plot.Segment] = []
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
        plot.Wish([rule.label.replace("`", "")], _label_spots(segment))
        for rule, segment in zip(rules, segments, strict=True)
    ]
    wide, wide_roofs = plot.place(list(map(plot.Wish, names, spots)), roofs, segments, plot.WIDE)
    numbers = [plot.Wish(texts[1:], at) for texts, at in zip(names, spots, strict=True)]
    narrow, narrow_roofs = plot.place(numbers, roofs, segments, plot.NARROW)
    labels = {"wide": wide, "narrow": narrow, "wide roof": wide_roofs, "narrow roof": narrow_roofs}
    # The key says what each number stands for, and whether a wide chart needs to say it too.
    key = [
        (number, point.label.removeprefix(f"{number}. "), not label or label.text == number)
        for (number, point), label in zip(numbered, wide, strict=True)
    ]
    return {"x": x, "y": y, "segments": segments, "key": key, "labels": labels}


def _label_spots(segment: plot.Segment) -> list[plot.Spot]:
    """A roof is best named near its end, but clear of the corner where it meets another."""
    spots = plot.along(segment, 16)
    return spots[1:-1] if segment[2] >= 100 else [*spots[5:-1], *spots[1:5]]


def _level(value: float, y: plot.Scale, unit: Unit, start: float = 0) -> plot.Segment:
    return start, y.at(value / unit.size), 100, y.at(value / unit.size)
