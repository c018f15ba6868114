"""Turns a chart's entries and sweeps into numbers, from the benches of current records."""

from __future__ import annotations

import math
from collections.abc import Iterator
from itertools import combinations
from typing import NamedTuple

from tiledoc.diagram.kinds.chart.spec import (
    LARGEST,
    MAX_POINTS,
    Array,
    Ceiling,
    ChartSpec,
    Entry,
    Point,
)
from tiledoc.diagram.render.provenance import Provenance
from tiledoc.model.diagnostics import InputError, Location, suggest
from tiledoc.model.phrases import joined
from tiledoc.model.record import Bench
from tiledoc.model.units import three_digits, timed_alike

#: The units of each metric. Each has the value from which a chart uses it, its size, and its name.
_UNITS: dict[str, tuple[tuple[float, float, str], ...]] = {
    "flops": ((1e11, 1e12, "TFLOP/s"), (0, 1e9, "GFLOP/s")),
    "bytes": ((1e8, 1e9, "GB/s"), (0, 1e6, "MB/s")),
    "seconds": ((1, 1, "s"), (1e-3, 1e-3, "ms"), (0, 1e-6, "µs")),
    "counted bytes": ((1e9, 1e9, "GB"), (1e6, 1e6, "MB"), (0, 1e3, "kB")),
    "counted percent": ((0, 1, "%"),),
    "counted count": ((1e6, 1e6, "million"), (0, 1, "")),
    "emitted": ((-math.inf, 1, ""),),
    "counted times": ((0, 1, "×"),),
}
_UNITS["counted seconds"] = _UNITS["seconds"]


class Unit(NamedTuple):
    size: float
    name: str

    @classmethod
    def of(cls, metric: str, largest: float) -> Unit:
        return next(cls(size, name) for least, size, name in _UNITS[metric] if largest >= least)

    def number(self, value: float) -> str:
        return ("−" if value < 0 else "") + three_digits(abs(value) / self.size)

    def text(self, value: float) -> str:
        return f"{self.number(value)}{' ' if self.name[:1].isalpha() else ''}{self.name}"


class Reading(NamedTuple):
    """A median and its quartiles, in the metric's base unit. They are 0 if there is no record."""

    label: str
    metric: str
    value: float = 0
    low: float = 0
    high: float = 0
    #: Zero for a value that the spec states.
    samples: int = 0
    device: str = ""
    #: Burst or sustained, if the record says which.
    pace: str = ""
    #: Cold or warm, for a timing.
    cache: str = ""
    series: str = ""
    x: float = 0
    #: How many times as fast as ``against`` it is.
    ratio: float = 0
    against: str = ""
    #: The value of ``against``, from which the ratio follows.
    rival: float = 0
    #: Whether it is a counter or an emitted value, which has no quartiles and may well be 0.
    counted: bool = False

    @property
    def known(self) -> bool:
        return self.counted or bool(self.value)


class Readings(NamedTuple):
    points: list[Reading]
    baseline: Reading | None
    ceilings: list[Reading]


def read(spec: ChartSpec, provenance: Provenance) -> Readings:
    reader = _Reader(spec, provenance)
    baseline = reader.entry(spec.baseline, spec.at("baseline")) if spec.baseline else None
    baseline = baseline if baseline and baseline.value else None
    listed = [(point, spec.at("points", index)) for index, point in enumerate(spec.points)]
    points = [reader.point(p, at, baseline) for p, at in (*listed, *expand(spec, provenance))]
    for index, array in enumerate(spec.arrays):
        points += reader.array(array, spec.at("arrays", index))
    if len(points) > MAX_POINTS and spec.arrays:
        raise InputError(f"arrays: expected at most {MAX_POINTS} values in all", spec.at("arrays"))
    ceilings = [reader.entry(ceiling, ceiling.at()) for ceiling in spec.ceilings]
    _check_devices(spec, provenance)
    if not spec.mixed:
        _check_methods(reader.timings, provenance)
    return Readings(points, baseline, [ceiling for ceiling in ceilings if ceiling.value])


def _check_devices(spec: ChartSpec, provenance: Provenance) -> None:
    first_runs = {device: run for run, device in reversed(provenance.devices.items())}
    if len(first_runs) > 1:
        used = [(run, at) for run, at in spec.runs_named() if run in provenance.devices]
        at = next(
            at for run, at in used if provenance.devices[run] != provenance.devices[used[0][0]]
        )
        devices = joined(f"{device} in run {run}" for device, run in sorted(first_runs.items()))
        provenance.warn(at, f"this chart mixes devices: {devices}; record its runs on one GPU")


def _check_methods(timings: list[tuple[Bench, Location]], provenance: Provenance) -> None:
    for (one, _), (other, at) in combinations(timings, 2):
        if not timed_alike(one, other):
            provenance.warn(
                at,
                f'this chart mixes methods of timing: "{one.label}" ({one.method}) and '
                f'"{other.label}" ({other.method}); time them in one way, or add "mixed: true" if '
                "that difference is what you mean to show",
            )
            return


class _Reader:
    def __init__(self, spec: ChartSpec, provenance: Provenance) -> None:
        self.spec, self.provenance = spec, provenance
        #: Every bench that the chart draws or divides by, with the place that asks for it.
        self.timings: list[tuple[Bench, Location]] = []

    def run(self, entry: Entry) -> str:
        return entry.run or self.spec.run or ""

    def entry(self, entry: Entry, at: Location) -> Reading:
        metric = (isinstance(entry, Ceiling) and entry.metric) or self.spec.measure
        reading = Reading(entry.label or entry.bench, metric)
        if isinstance(entry, Ceiling) and entry.value:
            return reading._replace(value=entry.value, low=entry.value, high=entry.value)
        if self.spec.counted:
            return self._counted(reading, entry, at)
        if (bench := self.provenance.bench(self.run(entry), entry.bench, at)) is None:
            return reading
        low, value, high = sorted(
            _rate(bench, metric, s, at) for s in (bench.seconds, *bench.spread)
        )
        device = self.provenance.devices[self.run(entry)]
        self.timings.append((bench, at))
        method = bench.pace, bench.cache
        return Reading(reading.label, metric, value, low, high, bench.samples, device, *method)

    def _counted(self, reading: Reading, entry: Entry, at: Location) -> Reading:
        value = self.provenance.counter(self.run(entry), entry.bench, self.spec.counted, at)
        if value is None:
            return reading
        if not value and "y" in self.spec.log:
            raise InputError(f'{self.spec.counted} is 0 for "{entry.bench}"; use log: none', at)
        device = self.provenance.devices[self.run(entry)]
        return reading._replace(value=value, low=value, high=value, device=device, counted=True)

    def array(self, array: Array, at: Location) -> Iterator[Reading]:
        spec, run = self.spec, array.run or self.spec.run or ""

        def numbers(name: str, is_logarithmic: bool) -> list[float] | None:
            if (rows := self.provenance.array(run, name, at)) is None:
                return None
            found = [value for row in rows for value in row]
            if len(rows) > 1 and len(found) > len(rows):
                raise InputError(f'"{name}" has several axes; emit one array for each series', at)
            for value in found:
                if not abs(value) < LARGEST or (is_logarithmic and value < 1 / LARGEST):
                    axis = (
                        "a logarithmic axis" if math.isfinite(value) and value <= 0 else "a chart"
                    )
                    raise InputError(f'"{name}" holds {value:g}, which {axis} cannot show', at)
            return found

        if (values := numbers(array.emitted, "y" in spec.log)) is None:
            return
        if spec.type == "bars" and min(values, default=0) < 0:
            raise InputError(f'"{array.emitted}" has negative values; use type: lines', at)
        if not (name := array.x or spec.x) and "x" in spec.log:
            raise InputError('an index starts at 0, so a logarithmic axis needs an "x"', at)
        places = numbers(name, "x" in spec.log) if name else list(map(float, range(len(values))))
        if places is not None and len(places) != len(values):
            sizes = f'"{array.emitted}" has {len(values)} values, but "{name}" has {len(places)}'
            raise InputError(sizes, at)
        series, device = array.label or array.emitted, self.provenance.devices[run]
        for x, value in zip(places or (), values, strict=False):
            reading = Reading(f"{series} at {x:.10g}", spec.measure, value, value, value)
            yield reading._replace(device=device, series=series, x=x, counted=True)

    def point(self, point: Point, at: Location, baseline: Reading | None) -> Reading:
        reading = self.entry(point, at)._replace(series=point.series, x=point.x or 0)
        if self.spec.counted:
            if not baseline:
                return reading
            ratio = reading.value / baseline.value
            return reading._replace(ratio=ratio, against=baseline.label, rival=baseline.value)
        if not reading.value or not (
            bench := self.provenance.bench(self.run(point), point.bench, at)
        ):
            return reading
        if self.spec.type == "roofline" and point.x is None:
            size = bench.bytes
            if counter := self.spec.counter:
                size = self.provenance.counter(self.run(point), point.bench, counter, at)
                if not size:
                    return Reading(reading.label, reading.metric, series=point.series)
            if not bench.flops or not size:
                message = (
                    f'bench "{bench.label}" states no bytes; pass bytes= to it, or give an "x"'
                )
                raise InputError(message, at)
            reading = reading._replace(x=bench.flops / size)
        rival = bench.baseline and self.provenance.bench(self.run(point), bench.baseline, at)
        if rival:
            self.timings.append((rival, at))
            stated = self.spec.baseline
            name = stated.label if stated and stated.bench == rival.label else ""
            # The baseline did the same work, so its rate follows from its time alone.
            value = _rate(bench, reading.metric, rival.seconds, at)
            against = self.spec.versus or name or rival.label
            return reading._replace(
                ratio=rival.seconds / bench.seconds, against=against, rival=value
            )
        if baseline:
            timed = reading.metric == "seconds"
            ratio = baseline.value / reading.value if timed else reading.value / baseline.value
            return reading._replace(ratio=ratio, against=baseline.label, rival=baseline.value)
        return reading


def _rate(bench: Bench, metric: str, seconds: float, at: Location) -> float:
    if metric == "seconds":
        return seconds
    if not (work := bench.flops if metric == "flops" else bench.bytes):
        other = "bytes" if bench.bytes else "flops" if bench.flops else "seconds"
        advice = f"pass {metric}= to it, or set metric: {other}"
        raise InputError(f'bench "{bench.label}" states no {metric}; {advice}', at)
    return work / seconds


def expand(spec: ChartSpec, provenance: Provenance) -> list[tuple[Point, Location]]:
    """The points of each series in turn, each with the place of the sweep that found it."""
    wanted = [name.lower() for name in spec.series]
    # The points by series and then by x. Of two that would lie in one place, the first is kept.
    lines: dict[str, dict[float | None, tuple[Point, Location]]] = {}
    ranks: dict[str, int] = {}
    seen: dict[str, str] = {}
    complete = True
    for index, sweep in enumerate(spec.sweep):
        run, at = sweep.run or spec.run or "", spec.at("sweep", index)
        if (labels := provenance.labels(run, profiled=bool(spec.counter))) is None:
            complete = False
            continue
        fits = {label: found for label in labels if (found := sweep.match(label))}
        if not fits:
            known = ", ".join(f'"{label}"' for label in labels[:8]) or "none"
            provenance.unusable(run, at, f'has no bench like "{sweep.bench}"; it has {known}')
        for label, (series, x) in fits.items():
            seen[series.lower()] = series
            if series and wanted and series.lower() not in wanted:
                continue
            if x == 0 and "x" in spec.log:
                raise InputError(f'sweep: "{label}" has x = 0, but the axis is logarithmic', at)
            name = sweep.name(series)
            ranks.setdefault(name, wanted.index(series.lower()) if series and wanted else -1)
            point = Point(bench=label, run=run, series=name, x=x)
            lines.setdefault(name, {}).setdefault(x, (point, at))
    for index, name in enumerate(spec.series):
        if complete and seen and name.lower() not in seen:
            advice = suggest(name, seen.values()) or f"; it has {', '.join(seen.values())}"
            provenance.warn(spec.at("series", index), f'the sweep has no series "{name}"{advice}')

    points = [
        lines[name][x]
        for name in sorted(lines, key=ranks.__getitem__)
        for x in sorted(lines[name], key=lambda x: x or 0)
    ]
    if len(points) > MAX_POINTS:
        message = f"sweep: expected at most {MAX_POINTS} points, not {len(points):,}"
        raise InputError(message, spec.at("sweep"))
    return points
