"""Timeline figures: what each warp or role did, from clock stamps taken in the kernel."""

from __future__ import annotations

from typing import NamedTuple

from tiledoc.diagram.kinds import Drawing
from tiledoc.diagram.kinds.timeline import stamps
from tiledoc.diagram.kinds.timeline.spec import TimelineSpec, Trace
from tiledoc.diagram.render.provenance import Provenance, located
from tiledoc.diagram.render.sizing import COLOURS, inner_width, lines, round_step
from tiledoc.model.diagnostics import InputError
from tiledoc.model.phrases import counted
from tiledoc.project.results import Results

MAX_SPANS, MAX_TRACKS = 5000, 64


class Traced(NamedTuple):
    name: str
    tracks: list[tuple[str, stamps.Track]]
    cycles: int
    summary: str
    units: list[stamps.Span]
    #: Every track as it was stamped, before any was cut or left out.
    stamped: list[stamps.Track]


SPEC = TimelineSpec


def draw(spec: TimelineSpec, results: Results) -> Drawing:
    provenance = Provenance(spec, results)
    traces = [found for trace in spec.traces if (found := _read(spec, trace, provenance))]
    if not traces:
        return provenance.nothing()
    tracks = [track for trace in traces for _, track in trace.tracks]
    if (count := sum(len(track.spans) for track in tracks)) > MAX_SPANS:
        message = f"traces: expected at most {MAX_SPANS:,} spans, not {count:,}; stamp fewer tiles"
        raise InputError(message, spec.at("traces"))

    pick = min if spec.axis == "shortest" else max
    extent = max(1, pick(trace.cycles for trace in traces))
    overhead = _overhead([track for trace in traces for track in trace.stamped])
    phases = [*spec.drawn_phases, "idle"]
    used = sorted({span.phase for track in tracks for span in track.spans})
    context = {
        "traces": traces,
        "extent": extent,
        "ticks": range(0, extent + 1, max(1, round(round_step(extent, 4)))),
        "paints": [*_paints(spec, used), "idle"],
        "phases": phases,
        "used": used,
        "overhead": overhead,
        "data": {"phases": [phase.replace("`", "") for phase in phases], "whole": extent},
    }
    text = [f"{trace.name or 'The trace'}: {trace.summary}." for trace in traces] + [overhead]
    table = [["Cycles in", *(phases[phase] for phase in used)]]
    for trace in traces:
        for name, track in trace.tracks:
            heading = ", ".join(filter(None, (trace.name, name)))
            table.append([heading, *(f"{track.cycles_in([phase]):,}" for phase in used)])

    def height(width: int) -> float:
        content = (130 if width >= 560 else 190) + (55 if spec.unit else 36) * len(traces)
        content += 25 * len(tracks)
        return content + 16 * lines(overhead, inner_width(width))

    return provenance.drawing(context, text, height, table)


def _read(spec: TimelineSpec, trace: Trace, provenance: Provenance) -> Traced | None:
    rows = provenance.array(trace.run or spec.run, trace.emitted, trace.at("emitted"))
    if rows is None:
        return None
    with located(trace.at("emitted"), trace.emitted):
        if len(rows) > MAX_TRACKS:
            raise InputError(f"expected at most {MAX_TRACKS} tracks, not {len(rows):,}")
        tracks = stamps.read(rows, len(spec.phases))
    if trace.tracks and len(trace.tracks) != len(tracks):
        message = f"tracks: expected a name for each of {len(tracks)} rows, not {len(trace.tracks)}"
        raise InputError(message, trace.at("tracks"))
    names = trace.tracks or [f"warp {number}" for number in range(len(tracks))]
    stamped, shown = tracks, stamps.choose(spec, trace, list(zip(names, tracks, strict=True)))
    tracks = [track for _, track in shown]
    cycles = max(span.start + span.cycles for track in tracks for span in track.spans)
    summary = f"{cycles:,} cycles"
    units = stamps.units(spec, tracks, cycles)
    if spec.unit:
        summary = f"{counted(len(units), spec.unit.name)} in {summary}"
        summary += f", {cycles / len(units):,.0f} each" if len(units) > 1 else ""
    shared = []
    if spec.resource:
        idle = len(spec.drawn_phases)
        usage = stamps.usage(tracks, spec.phase(spec.resource.phase), idle, cycles)
        shared = [(spec.resource.name, usage)]
        summary += f", {spec.resource.name} idle for {usage.cycles_in([idle]) / max(1, cycles):.0%}"
    shown = [(name, stamps.rename(spec, trace, track)) for name, track in shown]
    tracks = [track for _, track in shown]
    if spec.waits and not spec.resource:
        total = sum(span.cycles for track in tracks for span in track.spans)
        waited = sum(track.cycles_in(spec.waiting) for track in tracks)
        renamed = len(spec.waits) == 1 and spec.waiting[0] >= len(spec.phases)
        summary += f", {waited / max(1, total):.0%} "
        summary += f"“{spec.waits[0]}”" if renamed else "waiting"
    if any(track.cut for track in tracks):
        summary += ", until the stamps run out"
    return Traced(trace.name, shown + shared, cycles, summary, units, stamped)


def _paints(spec: TimelineSpec, used: list[int]) -> list[str]:
    """The CSS classes of each phase. Waits are hatched, and take colours from the far end."""
    waits = spec.waiting
    work = [phase for phase in range(len(spec.drawn_phases)) if phase not in waits]
    # A phase that was renamed away gives up its colour to those that are drawn.
    if any(trace.rename for trace in spec.traces):
        work.sort(key=lambda phase: phase not in used)
    paints = {phase: f"k{rank % COLOURS}" for rank, phase in enumerate(work)}
    paints |= {phase: f"k{(-1 - rank) % COLOURS} wait" for rank, phase in enumerate(waits)}
    return [paints[phase] for phase in range(len(spec.drawn_phases))]


def _overhead(tracks: list[stamps.Track]) -> str:
    costs = [
        (track.stamps * track.cost / track.extent, track.cost)
        for track in tracks
        if track.cost is not None and track.spans and track.extent
    ]
    if not costs:
        return "The overhead of stamping is unknown: these stamps have no calibration."
    share, cost = max(costs)
    return (
        f"Overhead: a stamp costs about {cost:.0f} cycles, as timed in this kernel, "
        f"so stamping takes up to {share:.1%} of a track."
    )
