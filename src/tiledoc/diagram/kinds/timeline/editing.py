"""Cuts a trace down to what its spec asks to see, and finds its units of work."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import dropwhile, pairwise, takewhile

from tiledoc.diagram.kinds.timeline.spec import TimelineSpec, Trace
from tiledoc.diagram.kinds.timeline.stamps import Span, Track, from_zero
from tiledoc.model.diagnostics import InputError, suggest


def choose(
    spec: TimelineSpec, trace: Trace, tracks: Sequence[tuple[str, Track]]
) -> list[tuple[str, Track]]:
    """The named tracks that are not hidden, each from its ``start`` to its ``stop``."""
    names = [name for name, _ in tracks]
    for index, name in enumerate(trace.hide):
        if name.lower() not in map(str.lower, names):
            advice = suggest(name, names) or f"; the tracks are {', '.join(names[:8])}"
            raise InputError(f'hide: no track "{name}"{advice}', trace.at("hide", index))
    hidden = [name.lower() for name in trace.hide]
    shown = [(name, _cut(spec, track)) for name, track in tracks if name.lower() not in hidden]
    if not any(track.spans for _, track in shown):
        raise InputError('"hide", "start" and "stop" leave nothing of this trace', trace.at())
    moved = from_zero([track for _, track in shown])
    return [(name, track) for (name, _), track in zip(shown, moved, strict=True)]


def _cut(spec: TimelineSpec, track: Track) -> Track:
    spans = track.spans
    if spec.start:
        start = spec.phase(spec.start)
        spans = list(dropwhile(lambda span: span.phase != start, spans))
    if spec.stop:
        stop = spec.phase(spec.stop)
        spans = list(takewhile(lambda span: span.phase != stop, spans))
    return track._replace(spans=spans, cut=track.cut and spans[-1:] == track.spans[-1:])


def units(spec: TimelineSpec, tracks: Sequence[Track], cycles: int) -> list[Span]:
    """Divides a trace into units, by the first track that has the unit's phase."""
    if not spec.unit:
        return []
    phase = spec.phase(spec.unit.phase)
    for track in tracks:
        if starts := [span.start for span in track.spans if span.phase == phase]:
            edges = [0, *starts[spec.unit.every :: spec.unit.every], cycles]
            return [Span(phase, start, end - start) for start, end in pairwise(edges)]
    raise InputError(f'unit: a trace has no phase "{spec.unit.phase}" to count', spec.at("unit"))


def rename(spec: TimelineSpec, trace: Trace, track: Track) -> Track:
    """Neighbouring spans that come to share a name are joined."""
    drawn = spec.drawn_phases
    numbers = {spec.phase(old): drawn.index(new) for old, new in trace.rename.items()}
    spans: list[Span] = []
    for span in track.spans:
        phase = numbers.get(span.phase, span.phase)
        touches = spans and spans[-1].start + spans[-1].cycles == span.start
        if touches and spans[-1].phase == phase and phase in numbers.values():
            spans[-1] = spans[-1]._replace(cycles=spans[-1].cycles + span.cycles)
        else:
            spans.append(span._replace(phase=phase))
    return track._replace(spans=spans)
