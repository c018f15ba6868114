"""Reads the clock stamps that ``kernels/timeline.cuh`` takes."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import pairwise
from statistics import median
from typing import NamedTuple

from tiledoc.model.diagnostics import InputError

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
