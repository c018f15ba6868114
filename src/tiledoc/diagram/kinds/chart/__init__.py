"""Charts: bars, lines and rooflines of ``bench`` results."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, NamedTuple

from tiledoc.diagram.kinds import Drawing
from tiledoc.diagram.kinds.chart import plot
from tiledoc.diagram.kinds.chart.readings import Reading, Readings, Unit, read
from tiledoc.diagram.kinds.chart.spec import ChartSpec
from tiledoc.diagram.phrases import joined
from tiledoc.diagram.provenance import Provenance
from tiledoc.diagram.sizing import COLOURS
from tiledoc.model.units import three_digits

if TYPE_CHECKING:
    from tiledoc.project.results import Results

SPEC = ChartSpec
_QUANTITIES = {"flops": "Throughput", "bytes": "Bandwidth", "seconds": "Time"}


class Row(NamedTuple):
    """A reading in words: a line of the table, and what the chart says when it is chosen."""

    reading: Reading
    name: str
    median: str
    spread: str
    ratio: str
    detail: str


def draw(spec: ChartSpec, results: Results) -> Drawing:
    provenance = Provenance(spec, results)
    found = read(spec, provenance)
    shown = [point for point in found.points if point.value]
    if not shown:
        return provenance.nothing()

    unit = Unit.of(spec.metric, max(point.value for point in shown))
    mixed = len(set(provenance.devices.values())) > 1
    points = [_row(spec, point, unit, mixed) for point in found.points]
    marks = [found.baseline] * bool(found.baseline) + list(found.ceilings)
    rules = [_row(spec, mark, unit, mixed) for mark in marks if mark]
    series = list(dict.fromkeys(point.series for point in found.points))
    against = list(dict.fromkeys(point.against for point in shown if point.against))
    versus = f"vs {against[0]}" if len(against) == 1 else "vs baseline"
    cells = [(row.name, row.median, row.spread, row.ratio) for row in (*points, *rules)]
    table = [row[: 3 + bool(against)] for row in (("Bench", "Median", "Quartiles", versus), *cells)]
    context = {
        "points": points,
        "rules": rules,
        "dashes": _dashes(found),
        "series": {name: rank % COLOURS for rank, name in enumerate(series)},
        "unit": unit,
        "quantity": f"{_QUANTITIES[spec.metric]}, {unit.name}",
        "versus": versus if against else "",
        "tick_text": plot.tick_text,
        **_geometry(spec, found, [row.reading for row in rules], unit),
    }
    evidence = provenance.statement()
    if stated := [ceiling.label for ceiling in found.ceilings if not ceiling.samples]:
        evidence += f" Stated, not measured: {joined(stated)}."
    if mixed:
        evidence = f"This chart mixes devices. {evidence}"
    pick = min if spec.metric == "seconds" else max
    best = pick((row for row in points if row.reading.value), key=lambda row: row.reading.value)
    text = [f"{context['quantity']} of {len(shown)} benches; {best.name} leads at {best.median}."]

    def height(width: int) -> float:
        wide = width >= 560
        content = len(points) * (30 if wide else 45) if spec.type == "bars" else plot.HEIGHT + 30
        keys = len(rules) + len(series) - 1 + (spec.type == "roofline" and not wide) * len(points)
        return content + 150 + keys * (8 if wide else 14)

    return provenance.drawing(context, text, height, table, evidence)


def _dashes(found: Readings) -> list[str]:
    """The baseline is dashed. The first flat and the first sloping ceiling, one roof, are solid."""
    metrics = [ceiling.metric for ceiling in found.ceilings]
    ranks = [metrics[:index].count(metric) for index, metric in enumerate(metrics)]
    return ["r0"] * bool(found.baseline) + [f"r{1 + rank % 3}" for rank in ranks]


def _row(spec: ChartSpec, reading: Reading, unit: Unit, mixed: bool) -> Row:
    name = reading.label
    if reading.series and reading.series.lower() not in name.lower():
        name = f"{reading.series}, {name}"
    if not reading.value:
        return Row(reading, name, "no current record", "", "", "no current record")
    if mixed and reading.device:
        name += f" on {reading.device}"
    unit = unit if reading.metric == spec.metric else Unit.of(reading.metric, reading.value)
    median, spread, ratio = unit.text(reading.value), "stated", ""
    details = [median]
    if reading.samples:
        spread = f"{unit.number(reading.low)}–{unit.number(reading.high)}"
        details.append(f"quartiles {spread} of {reading.samples} samples")
    if reading.ratio:
        ratio = f"{reading.ratio:.{2 if reading.ratio >= 0.1 else 3}f}×"
        details.append(f"{ratio} the speed of {reading.against}")
    if spec.type == "roofline" and reading.x:
        details.append(f"{three_digits(reading.x)} FLOP/byte")
    elif spec.type == "lines" and reading.x:
        details.append(f"{spec.x_label or 'x'}: {reading.x:.10g}")
    return Row(reading, name, median, spread, ratio, " · ".join(details))


def _geometry(spec: ChartSpec, found: Readings, rules: list[Reading], unit: Unit) -> dict[str, Any]:
    shown = [point for point in found.points if point.value]
    flat = [rule for rule in rules if rule.metric == spec.metric]
    values = [v / unit.size for reading in (*shown, *flat) for v in (reading.low, reading.high)]
    y = plot.logarithmic(values, 1.6) if "y" in spec.log else plot.linear(values, 4)
    if spec.type == "bars":
        return {"y": y}
    if spec.type == "lines":
        x = plot.through([point.x for point in shown], "x" in spec.log)
        return {"x": x, "y": y, "segments": [_level(rule.value, y, unit) for rule in rules]}

    peak = max((top.value for top in found.ceilings if top.metric == "flops"), default=0)
    bandwidth = max((top.value for top in found.ceilings if top.metric == "bytes"), default=0)
    ridge = [peak / bandwidth] if peak and bandwidth else []
    x = plot.logarithmic([*(point.x for point in shown), *ridge], 2.5, 5)
    segments: list[tuple[float, ...]] = []
    for rule in rules:
        if rule.metric == "bytes":
            end = (peak or y.high * unit.size) / rule.value
            ends = [(x.at(at), y.at(at * rule.value / unit.size)) for at in (x.low, end)]
            segments.append((*ends[0], *ends[1]))
        else:
            start = x.at(rule.value / bandwidth) if bandwidth and rule is not found.baseline else 0
            segments.append(_level(rule.value, y, unit, max(0, start)))
    places = [(x.at(point.x), y.at(point.value / unit.size)) for point in shown]
    numbered = [(str(n), point) for n, point in enumerate(found.points, 1) if point.value]
    wide = plot.place(places, [(p.label.replace("`", ""), n) for n, p in numbered], plot.WIDE)
    narrow = plot.place(places, [(n,) for n, _ in numbered], plot.NARROW)
    # The key says what each number stands for, and if a wide chart needs to say it too.
    key = [
        (n, point.label.removeprefix(f"{n}. "), not label or label.text == n)
        for (n, point), label in zip(numbered, wide, strict=True)
    ]
    return {"x": x, "y": y, "segments": segments, "wide": wide, "narrow": narrow, "key": key}


def _level(value: float, y: plot.Scale, unit: Unit, start: float = 0) -> tuple[float, ...]:
    return start, y.at(value / unit.size), 100, y.at(value / unit.size)
