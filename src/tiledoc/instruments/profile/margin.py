"""The margin of a profiled listing: what was counted on each source line and each instruction."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from tiledoc.instruments.profile import counters
from tiledoc.instruments.profile.section import Counts
from tiledoc.model.binary import Sass

#: A line with at least this share of the stall samples is shown even in a long listing.
NOTABLE_PERCENT = 1
#: An access is marked as wasteful if it costs at least this many times the ideal.
WASTEFUL = 1.1


class Traffic(NamedTuple):
    actual: int
    ideal: int

    @property
    def ratio(self) -> float:
        return self.actual / self.ideal if self.ideal else 0

    @property
    def wasteful(self) -> bool:
        return self.ratio >= WASTEFUL


class Margin(NamedTuple):
    #: Its share of all of the launch's stall samples.
    percent: float
    stalls: Counter[str]
    wavefronts: Traffic
    sectors: Traffic

    @property
    def notable(self) -> bool:
        return self.percent >= NOTABLE_PERCENT or bool(self.wavefronts.ideal or self.sectors.ideal)


class Margins(NamedTuple):
    #: The counts for each line of the kernel. Line 0 has the instructions that belong to no line.
    lines: dict[int, Margin]
    #: Every instruction of the function, in order.
    instructions: list[tuple[Sass, Margin]]


def margins(counts: Sequence[Counts], sass: Sequence[Sass]) -> Margins:
    """Add up the counts by line.

    An inlined instruction counts for its innermost line in the kernel.
    """
    total = sum(sum(each.stalls.values()) for each in counts)
    line_at = {each.address: next(iter(each.origins), 0) for each in sass}
    by_line: dict[int, list[Counts]] = defaultdict(list, {line: [] for line in line_at.values()})
    for each in counts:
        by_line[line_at.get(each.offset, 0)].append(each)
    at = {each.offset: [each] for each in counts}
    return Margins(
        {line: _summed(found, total) for line, found in sorted(by_line.items())},
        [(each, _summed(at.get(each.address, []), total)) for each in sass],
    )


def waited_for(launches: Sequence[Margins], reason: str, line: int | None = None) -> str:
    """Put a stall reason into words, as it applies to some launches or to one of their lines."""
    known = all(launch.instructions for launch in launches)
    pairs = [pair for launch in launches for pair in launch.instructions if known]
    sampled = [
        sass.text
        for sass, margin in pairs
        if margin.stalls[reason] and (line is None or sass.origins[:1] == (line,))
    ]
    return counters.meaning(reason, sampled, "\n".join(sass.text for sass, _ in pairs))


def _summed(counts: Iterable[Counts], total: int) -> Margin:
    stalls: Counter[str] = Counter()
    traffic = [0, 0, 0, 0]
    for each in counts:
        stalls.update(each.stalls)
        traffic = [before + more for before, more in zip(traffic, each[2:], strict=True)]
    percent = 100 * stalls.total() / total if total else 0
    return Margin(percent, stalls, Traffic(*traffic[:2]), Traffic(*traffic[2:]))
