"""Compares a trace with the machine code and with its profile.

A trace is taken from the PTX, so it can differ from what the machine code does.
"""

from __future__ import annotations

import math
import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from tiledoc.instruments.interface import machine_code
from tiledoc.instruments.profile import PROFILER
from tiledoc.instruments.profile.section import Profiled
from tiledoc.instruments.trace import traffic
from tiledoc.instruments.trace.section import Site, Trace, Traced
from tiledoc.model import units
from tiledoc.model.binary import Binary, Sass
from tiledoc.model.record import Record

#: The traced block counts as typical of its grid if their costs, each divided by its ideal, are
#: within this factor of one another.
TYPICAL = 1.5
_ACCESS = re.compile(
    r"(?:@\S+ )?(LDGSTS|LDSM|STSM|LD[GS]?|ST[GS]?|ATOM[GS]?|REDG?)\b(\S*)", re.ASCII
)
_BITS = re.compile(r"\.(?:ENL2\.)?[USF]?(8|16|64|128|256)\b")


class Disagreement(NamedTuple):
    kernel: str
    line: int
    message: str
    #: Whether ptxas merged, split or removed accesses of that line.
    changed: bool


def changed_lines(sites: Sequence[Site], sass: Sequence[Sass]) -> set[int]:
    """Find the lines whose accesses in the machine code are fewer or wider than in the PTX.

    Narrower accesses count too. More accesses of the same width do not, as ptxas unrolls loops.
    """
    before: dict[int, Counter[int]] = defaultdict(Counter)
    after: dict[int, Counter[int]] = defaultdict(Counter)
    for site in sites:
        if site.lines and site.operation not in (None, "copy in"):
            before[site.lines[0]][site.width] += 1
    for instruction in sass:
        if instruction.origins and (access := _ACCESS.match(instruction.text)):
            bits = _BITS.search(access[2])
            width = 16 if access[1] in ("LDSM", "STSM") else int(bits[1]) // 8 if bits else 4
            # ptxas puts loads that never execute around a cp.async.
            if not instruction.text.startswith("@!PT "):
                after[instruction.origins[0]][width] += 1
    return {
        line
        for line, widths in before.items()
        if widths.keys() != after[line].keys() or not widths <= after[line]
    }


def disagreements(
    traced: Traced, trace: Trace, record: Record, code: Sequence[Binary]
) -> Iterator[Disagreement]:
    """Find each line whose traced cost differs from Nsight Compute's count for the same launch."""
    profiled, sass = _counterpart(traced, trace, record), machine_code(traced, code)
    if not profiled or not sass:
        return
    sites, requests = traced.contents()
    ours: dict[tuple[int, str], list[traffic.Cost]] = defaultdict(list)
    for request in requests:
        if (site := sites[request.site]).lines:
            ours[site.lines[0], request.space].append(traffic.cost(site, request))
    lines = {instruction.address: instruction.origins[:1] for instruction in sass}
    actual: Counter[tuple[int, str]] = Counter()
    ideal: Counter[tuple[int, str]] = Counter()
    for counts in profiled.counts():
        for line in lines.get(counts.offset, ()):
            actual.update({(line, "shared"): counts.wavefronts, (line, "global"): counts.sectors})
            ideal[line, "shared"] += counts.ideal_wavefronts
            ideal[line, "global"] += counts.ideal_sectors

    changed = changed_lines(sites, sass)
    cut = {site.lines[0] for site in sites if site.lines and site.dropped}
    # Nsight Compute also counts for an instruction that has no lanes to trace, such as wgmma.
    opaque = {site.lines[0] for site in sites if site.lines and not site.operation}
    for (line, space), costs in sorted(ours.items()):
        if line in opaque or not all(cost.exact for cost in costs):
            continue
        spent, least = sum(cost.actual for cost in costs), sum(cost.ideal for cost in costs)
        counted, unit = actual[line, space], f"{traffic.UNITS[space]}s"
        if math.prod(traced.grid) == 1 and line not in cut:
            if spent == counted:
                continue
            found = f"{spent:,} {unit}, but Nsight Compute counted {counted:,}"
        else:
            ratio = counted / (ideal[line, space] or 1)
            if 1 / TYPICAL <= ratio / (spent / least) <= TYPICAL:
                continue
            found = (
                f"{units.times(spent / least)} the ideal number of {unit}, but Nsight Compute "
                f"counted {units.times(ratio)} over the whole grid"
            )
        why = "choose a typical block with :trace-block:" if math.prod(traced.grid) > 1 else ""
        why = "ptxas merged or removed some of its accesses" if line in changed else why
        message = f'the trace of "{traced.label}" gives line {line} of {traced.kernel} {found}'
        yield Disagreement(
            traced.kernel, line, "; ".join(filter(None, [message, why])), line in changed
        )


def _counterpart(traced: Traced, trace: Trace, record: Record) -> Profiled | None:
    """Find the profile of the same launch. A bench may launch one function several times."""

    def alike(launch: Traced | Profiled) -> bool:
        return (launch.label, launch.symbol) == (traced.label, traced.symbol)

    ours = filter(alike, trace.launches)
    theirs = filter(alike, profile.launches if (profile := PROFILER.of(record)) else [])
    pairs = zip(ours, theirs, strict=False)
    return next((other for own, other in pairs if own is traced and other.grid == own.grid), None)
