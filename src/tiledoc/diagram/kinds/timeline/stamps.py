"""Reads the clock stamps that ``kernels/timeline.cuh`` takes, and cuts them as a spec asks."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import dropwhile, pairwise, takewhile
from statistics import median
from typing import NamedTuple

from tiledoc.diagram.kinds.timeline.spec import TimelineSpec, Trace
from tiledoc.model.diagnostics import InputError, suggest

TAG_BITS, CALIBRATION, END = 8, 254, 255


class Span(NamedTuple):
    phase: int
    start: int
    cycles: int


class Track(NamedTuple):
    spans: list[Span]
    #: How many stamps lie among the spans, and the cycles that each costs, if that was measured.
    stamps: int
    cost: float | None
    #: Its last phase has no end: the row was full, or ``end()`` was not called.
    cut: bool

    @property
    def extent(self) -> int:
        return self.spans[-1].start + self.spans[-1].cycles - self.spans[0].start

    def cycles_in(self, phases: Sequence[int]) -> int:
        return sum(span.cycles for span in self.spans if span.phase in phases)


def read(rows: Sequence[Sequence[float]], phases: int) -> list[Track]:
    """A track for each row. Time starts at the first stamp of any of them."""
    tracks = [_track(number, row, phases) for number, row in enumerate(rows)]
    if not any(track.spans for track in tracks):
        raise InputError("holds no finished phase; call begin() and end() in a writing thread")
    return from_zero(tracks)


def from_zero(tracks: Sequence[Track]) -> list[Track]:
    """Moves the tracks together in time, so that the first span of any starts at 0."""
    zero = min(track.spans[0].start for track in tracks if track.spans)
    return [
        track._replace(spans=[span._replace(start=span.start - zero) for span in track.spans])
        for track in tracks
    ]


def _track(number: int, row: Sequence[float], phases: int) -> Track:
    if not all(isinstance(stamp, int) and stamp >= 0 for stamp in row):
        raise InputError('does not hold stamps; pass cp.zeros((tracks, capacity), "uint64")')
    stamps = [divmod(int(stamp), 1 << TAG_BITS) for stamp in row if stamp]
    if any(later < earlier for (earlier, _), (later, _) in pairwise(stamps)):
        raise InputError(f"runs backwards in row {number}; zero it, and give each row one writer")
    calibration = [time for time, tag in stamps if tag == CALIBRATION]
    marks = [(time, tag) for time, tag in stamps if tag != CALIBRATION]
    for _, tag in marks:
        if tag != END and not 1 <= tag <= phases:
            found = f"begins phase {tag - 1} in row {number}"
            raise InputError(f"{found}, but phases names 0 to {phases - 1}; add a name")
    spans = [
        Span(tag - 1, start, end - start)
        for (start, tag), (end, _) in pairwise(marks)
        if tag != END
    ]
    gaps = [later - earlier for earlier, later in pairwise(calibration)]
    cut = bool(marks) and marks[-1][1] != END
    return Track(spans, len(marks) - 1, median(gaps) if gaps else None, cut)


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


def usage(tracks: Sequence[Track], phase: int, idle: int, cycles: int) -> Track:
    """A track that is in ``phase`` while any of the tracks is, and in ``idle`` otherwise."""
    busy = sorted(span for track in tracks for span in track.spans if span.phase == phase)
    spans: list[Span] = []
    since = until = 0
    for _, start, length in busy:
        if start > until:
            spans += [Span(phase, since, until - since), Span(idle, until, start - until)]
            since = start
        until = max(until, start + length)
    spans += [Span(phase, since, until - since), Span(idle, until, cycles - until)]
    return Track([span for span in spans if span.cycles], 0, None, cut=False)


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
