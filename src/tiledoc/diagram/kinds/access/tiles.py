"""Finds the shared array that traced addresses lie in, so that a figure can name its elements."""

from __future__ import annotations

import math
from collections.abc import Sequence

from tiledoc.diagram.kinds.dataflow.declarations import declared
from tiledoc.diagram.kinds.dataflow.subject import Subject
from tiledoc.instruments.trace.section import Region, Site, Traced
from tiledoc.model.binary import Binary
from tiledoc.model.kernel import Kernel
from tiledoc.ptx.dataflow import Array, TooLargeError


def shared_tiles(launch: Traced, kernel: Kernel, code: Sequence[Binary]) -> dict[Site, Region]:
    """Return the array of each site whose array has a known shape and a known place."""
    own = (b for b in code if (b.kernel, b.variant) == (launch.kernel, launch.variant) and b.ptx)
    entries = ((b, e) for b in own for e in b.entries if e.symbol == launch.symbol)
    sites, requests = launch.contents()
    requests = [request for request in requests if request.space == "shared"]
    try:
        subject = next((Subject(kernel, *pair, ()) for pair in entries if requests), None)
    except TooLargeError:
        return {}
    if not subject:
        return {}
    flow = subject.flow
    touched: dict[tuple[str, tuple[int, ...]], set[Array]] = {}
    for op in flow.work:
        shared = (array for array in flow.reads(op) | flow.writes(op) if array.space == "shared")
        touched.setdefault((op.mnemonic, subject.lines(op)), set()).update(shared)
    found: dict[Array, list[int]] = {}
    for number, site in enumerate(sites):
        if len(arrays := touched.get((site.mnemonic, site.lines), set())) == 1:
            found.setdefault(min(arrays), []).append(number)
    sizes = {v.name: v.size for v in flow.variables.values() if v.space == "shared" and v.size}
    tiles: dict[Site, Region] = {}
    for array, numbers in found.items():
        used = [r for r in requests if r.site in numbers]
        spans = [(a, a + sites[r.site].width) for r in used for a in r.addresses if a is not None]
        if array.symbol in sizes and spans and (shape := declared(subject, array)[0]):
            starts = _starts(array.symbol, sizes, subject.entry.shared_bytes, spans)
            item = sizes[array.symbol] // math.prod(shape)
            strides = [item * math.prod(shape[axis + 1 :]) for axis in range(len(shape))]
            if len(starts) == 1:
                region = Region(subject.name(array), starts[0], item, shape, strides)
                tiles |= {sites[number]: region for number in numbers}
    return tiles


def _starts(
    name: str, sizes: dict[str, int], total: int, spans: list[tuple[int, int]]
) -> list[int]:
    """Return where an array may start. The assembler chooses that, and the PTX does not show it."""
    possible = range(max(0, max(end for _, end in spans) - sizes[name]), min(spans)[0] + 1)
    if sum(sizes.values()) != total:
        return list(possible[:2])
    # With no padding between the arrays, each starts where some of the others end.
    sums = {0}
    for size in (size for other, size in sizes.items() if other != name):
        sums |= {start + size for start in sums}
    return [start for start in sums if start in possible]
