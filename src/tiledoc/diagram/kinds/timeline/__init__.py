"""Timeline figures: what each warp or role did, from clock stamps taken in the kernel."""

from __future__ import annotations

from typing import TYPE_CHECKING, Annotated, NamedTuple, Self

from pydantic import Field, model_validator

from tiledoc.diagram.kinds import Drawing
from tiledoc.diagram.kinds.timeline import stamps
from tiledoc.diagram.provenance import MeasuredSpec, Provenance, located
from tiledoc.diagram.sizing import COLOURS, inner_width, lines, round_step
from tiledoc.diagram.spec import Model, Name, Some, invalid
from tiledoc.model.diagnostics import InputError, Location, suggest

if TYPE_CHECKING:
    from tiledoc.project.results import Results

MAX_SPANS, MAX_TRACKS = 5000, 64


class Trace(Model):
    name: str = ""
    run: Name | None = None
    emitted: str
    tracks: Some[str] = Field(default=[])


class TimelineSpec(MeasuredSpec):
    phases: Annotated[Some[str], Field(min_length=1, max_length=250)]
    waits: Some[str] = Field(default=[])
    traces: Annotated[Some[Trace], Field(min_length=1, max_length=8)]

    @model_validator(mode="after")
    def _check(self) -> Self:
        for index, wait in enumerate(self.waits):
            if wait.lower() not in map(str.lower, self.phases):
                advice = suggest(wait, self.phases)
                raise invalid(f'waits: "{wait}" is not among the phases{advice}', "waits", index)
        for index, trace in enumerate(self.traces):
            if not (trace.run or self.run):
                raise invalid('a trace needs a "run", its own or the figure\'s', "traces", index)
        return self

    def runs_named(self) -> list[tuple[str, Location]]:
        own = [(trace.run, trace.at("run")) for trace in self.traces if trace.run]
        return [*super().runs_named(), *own]

    @property
    def waiting(self) -> list[int]:
        waits = [wait.lower() for wait in self.waits]
        return [index for index, phase in enumerate(self.phases) if phase.lower() in waits]


class Traced(NamedTuple):
    name: str
    tracks: list[tuple[str, stamps.Track]]
    cycles: int
    summary: str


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

    extent = max(1, *(trace.cycles for trace in traces))
    overhead = _overhead(tracks)
    used = sorted({span.phase for track in tracks for span in track.spans})
    context = {
        "traces": traces,
        "extent": extent,
        "ticks": range(0, extent + 1, max(1, round(round_step(extent, 4)))),
        "paints": _paints(spec),
        "used": used,
        "overhead": overhead,
        "data": {"phases": [phase.replace("`", "") for phase in spec.phases]},
    }
    text = [f"{trace.name or 'The trace'}: {trace.summary}." for trace in traces] + [overhead]
    table = [["Cycles in", *(spec.phases[phase] for phase in used)]]
    for trace in traces:
        for name, track in trace.tracks:
            heading = ", ".join(filter(None, (trace.name, name)))
            table.append([heading, *(f"{track.cycles_in([phase]):,}" for phase in used)])

    def height(width: int) -> float:
        content = 150 + 36 * len(traces) + 25 * len(tracks) + 40 * (width < 560)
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
    cycles = max(span.start + span.cycles for track in tracks for span in track.spans)
    summary = f"{cycles:,} cycles"
    if spec.waits:
        stamped = sum(span.cycles for track in tracks for span in track.spans)
        waited = sum(track.cycles_in(spec.waiting) for track in tracks)
        summary += f", {waited / max(1, stamped):.0%} waiting"
    if any(track.cut for track in tracks):
        summary += ", until the stamps run out"
    return Traced(trace.name, list(zip(names, tracks, strict=True)), cycles, summary)


def _paints(spec: TimelineSpec) -> list[str]:
    """Work takes the first colours. Waits are hatched: the first in grey, others in the last."""
    waits = spec.waiting
    work = [phase for phase in range(len(spec.phases)) if phase not in waits]
    paints = {phase: f"k{rank % COLOURS}" for rank, phase in enumerate(work)}
    paints |= {phase: f"k{(-1 - rank) % COLOURS} wait" for rank, phase in enumerate(waits)}
    return [paints[phase] for phase in range(len(spec.phases))]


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
