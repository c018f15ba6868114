"""Turns a chart's sweeps into points, by fitting their patterns to the labels of benches."""

from __future__ import annotations

from tiledoc.diagram.kinds.chart.spec import MAX_POINTS, ChartSpec, Point
from tiledoc.diagram.provenance import Provenance
from tiledoc.model.diagnostics import InputError, Location, suggest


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
