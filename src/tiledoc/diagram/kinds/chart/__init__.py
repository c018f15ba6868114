"""Charts: bars, lines and rooflines of ``bench`` results, or of emitted arrays."""

from __future__ import annotations

from typing import NamedTuple

from tiledoc.diagram.kinds import Drawing
from tiledoc.diagram.kinds.chart import axes
from tiledoc.diagram.kinds.chart.axes import arrange
from tiledoc.diagram.kinds.chart.readings import Reading, Readings, Unit, read
from tiledoc.diagram.kinds.chart.spec import ChartSpec
from tiledoc.diagram.render.provenance import Provenance
from tiledoc.diagram.render.sizing import COLOURS
from tiledoc.instruments.profile.counters import QUOTABLE
from tiledoc.model.phrases import joined
from tiledoc.model.units import METHODS, three_digits, times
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
    #: The division that gives the ratio, such as ``396 ÷ 705``.
    quotient: str
    detail: str


def draw(spec: ChartSpec, results: Results) -> Drawing:
    provenance = Provenance(spec, results)
    found = read(spec, provenance)
    shown = [point for point in found.points if point.known]
    if not shown:
        return provenance.nothing()

    marks = [mark for mark in (found.baseline, *found.ceilings) if mark]
    unit = Unit.of(spec.measure, max(point.value for point in shown))
    mixed = len(set(provenance.devices.values())) > 1
    paces = {reading.pace for reading in (*shown, *marks) if reading.samples}
    caches = {reading.cache for reading in (*shown, *marks) if reading.samples}

    def row(reading: Reading) -> Row:
        pace = reading.pace if len(paces) > 1 else ""
        cache = f"{reading.cache} L2" if len(caches) > 1 and reading.cache else ""
        method = ", ".join(filter(None, (pace, cache)))
        return _row(spec, reading, unit, method, devices_differ=mixed)

    points, rules = list(map(row, found.points)), list(map(row, marks))
    series = list(dict.fromkeys(point.series for point in found.points))
    against = list(dict.fromkeys(point.against for point in shown if point.against))
    versus = against[0] if len(against) == 1 else "its baseline" if against else ""
    line = found.baseline.value if found.baseline else 0
    meanings = [
        f"In a {word} timing, {METHODS[word]}." for word in METHODS if word in paces | caches
    ]
    title = QUOTABLE[spec.counted].title if spec.counted else _QUANTITIES[spec.metric]
    if spec.arrays:
        title = spec.y_label or "Value"
    if spec.counter:
        what = "Each value" if spec.counted else "Each point’s number of bytes"
        meanings.append(f"{what} is Nsight Compute’s {QUOTABLE[spec.counter].metric}.")
    context = {
        "meanings": meanings,
        "points": points,
        "rules": rules,
        "dashes": _dashes(found),
        "series": {name: rank % COLOURS for rank, name in enumerate(series)},
        "unit": unit,
        "quantity": ", ".join(filter(None, [title, unit.name])),
        "pace": next(iter(paces)) if len(paces) == 1 else "",
        "cache": next(iter(caches)) if len(caches) == 1 else "",
        "versus": versus,
        # A ratio to anything but the baseline's line needs its own divisor on the chart.
        "paired": any(point.rival not in (0, line) for point in shown),
        **arrange(spec, found, marks, unit),
    }
    evidence = _evidence(spec, found, provenance)
    if mixed:
        evidence = f"This chart mixes devices. {evidence}"
    pick = min if spec.metric == "seconds" else max
    best = pick((row for row in points if row.reading.known), key=lambda row: row.reading.value)
    first = f"{best.name} {'is highest' if spec.counted else 'leads'} at {best.median}"
    text = [f"{context['quantity']} of {len(shown)} benches; {first}."]
    if spec.arrays:
        low, high = (unit.text(f(point.value for point in shown)) for f in (min, max))
        text = [f"{title} of {joined(series)}: {len(shown)} values, from {low} to {high}."]
    text += meanings

    def height(width: int) -> float:
        wide = width >= 560
        content = len(points) * (30 if wide else 43) if spec.type == "bars" else axes.HEIGHT + 30
        keys = len(rules) + len(series) - 1
        if spec.type == "roofline" and not wide:
            keys += len(points)
        return content + 120 + 16 * len(meanings) + keys * (8 if wide else 14)

    return provenance.drawing(
        context, text, height, _table(spec, [*points, *rules], versus), evidence
    )


def _table(spec: ChartSpec, rows: list[Row], versus: str) -> list[list[str]]:
    if spec.arrays:
        return [["Point", spec.y_label or "Value"], *([row.name, row.median] for row in rows)]
    table = [["Bench", "Value" if spec.counted else "Median", "Quartiles", f"vs {versus}"]]
    for row in rows:
        table.append(
            [row.name, row.median, row.spread, row.ratio and f"{row.quotient} = {row.ratio}"]
        )
    table = [[*cells[:2], *cells[3:]] for cells in table] if spec.counted else table
    return table if versus else [cells[:-1] for cells in table]


def _evidence(spec: ChartSpec, found: Readings, provenance: Provenance) -> str:
    typed = [point for point in spec.points if point.x is not None and spec.type != "bars"]
    if typed and len(typed) == len(found.points):
        provenance.stated.append("every point’s x value")
    elif typed:
        provenance.stated.append(f"the x value of {joined(p.label or p.bench for p in typed)}")
    provenance.stated += [ceiling.label for ceiling in found.ceilings if not ceiling.device]
    what = "values" if spec.arrays else "counters" if spec.counted else "times"
    return provenance.statement(f": the {what}" if provenance.stated else "")


def _dashes(found: Readings) -> list[str]:
    """The baseline is dashed. The first flat and the first sloping ceiling, one roof, are solid."""
    metrics = [ceiling.metric for ceiling in found.ceilings]
    ranks = [metrics[:index].count(metric) for index, metric in enumerate(metrics)]
    dashes = ["r0"] if found.baseline else []
    return dashes + [f"r{1 + rank % 3}" for rank in ranks]


def _row(
    spec: ChartSpec, reading: Reading, unit: Unit, method: str, *, devices_differ: bool
) -> Row:
    """``method`` is what sets this reading's timing apart from the others, if anything does."""
    name = reading.label
    if reading.series and reading.series.lower() not in name.lower():
        name = f"{reading.series}, {name}"
    if not reading.known:
        return Row(reading, name, "no current record", "", "", "", "no current record")
    if devices_differ and reading.device:
        name += f" on {reading.device}"
    if method:
        name += f" ({method})"
    unit = unit if reading.metric == spec.measure else Unit.of(reading.metric, reading.value)
    median, spread, ratio, quotient = unit.text(reading.value), "stated", "", ""
    details = [median]
    if reading.samples:
        spread = f"{unit.number(reading.low)}–{unit.number(reading.high)}"
        details.append(f"Quartiles {spread}, of {reading.samples} samples")
    if reading.ratio:
        ratio = times(reading.ratio)
        terms = [unit.number(reading.value), unit.number(reading.rival)]
        quotient = " ÷ ".join(reversed(terms) if spec.metric == "seconds" else terms)
        what = "that" if spec.counted else "the speed"
        details.append(f"{ratio} {what} of {reading.against} ({unit.text(reading.rival)})")
    if spec.type == "roofline" and reading.x:
        details.append(f"{three_digits(reading.x)} FLOP/byte")
    elif spec.type == "lines" and reading.x:
        details.append(f"{spec.x_label or 'x'}: {reading.x:.10g}")
    return Row(reading, name, median, spread, ratio, quotient, " · ".join(details))
