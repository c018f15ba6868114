"""Shared memory's banks: where a layout puts each element, and what an access then costs."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from tiledoc.diagram.kinds.banks.spec import Access, BanksSpec, Layout
from tiledoc.diagram.render.provenance import located
from tiledoc.diagram.spec import formula, strides
from tiledoc.instruments.trace import traffic
from tiledoc.instruments.trace.section import Operation, Site
from tiledoc.instruments.trace.traffic import BANKS, WORD
from tiledoc.model.arch import LANES
from tiledoc.model.diagnostics import InputError

MAX_BYTES = 32 << 10
AXES = ("row", "col")


class Reads(NamedTuple):
    """Each lane's first element, by row-major index, and how many bytes it reads from there."""

    starts: list[int]
    size: int
    operation: Operation


class Cost(NamedTuple):
    #: The wavefronts in all, and how many there would be with no conflict.
    passes: int = 0
    ideal: int = 0
    #: Of the lanes that are served together, the group that takes longest: its first and last lane,
    #: and the distinct words that it asks of each bank.
    lanes: tuple[int, int] = (0, LANES - 1)
    load: Sequence[int] = (0,) * BANKS
    #: Each word that is read: its address in words, the lanes that read it, and if it conflicts.
    words: Sequence[tuple[int, list[int], bool]] = ()
    #: Why the access cannot be made in this layout.
    obstacle: str = ""

    @property
    def verdict(self) -> str:
        ways = max(self.load)
        return self.obstacle or (f"{ways}-way conflict" if ways > 1 else "no conflict")


def offsets(spec: BanksSpec, layout: Layout) -> list[int] | None:
    """Each element's byte offset by the layout's own rule, if it has one."""
    rows, size = spec.shape[0], spec.element_bytes
    places = [(row, byte) for row in range(rows) for byte in range(0, spec.row_bytes, size)]
    if layout.formula:
        with located(layout.at("formula"), "formula"):
            return strides.values(layout.formula, AXES, spec.shape)
    if width := layout.swizzle:
        strips = ((byte // width * rows + row) * width + byte % width for row, byte in places)
        return [strides.swizzle(offset, width.bit_length() - 5, 4, 3) for offset in strips]
    if layout.pad is not None:
        return [row * (spec.row_bytes + layout.pad) + byte for row, byte in places]
    return None


def check_offsets(spec: BanksSpec, found: Sequence[int]) -> None:
    size, seen = spec.element_bytes, dict[int, int]()

    def name(index: int) -> str:
        return formula.describe_index(AXES, divmod(index, spec.shape[1]))

    for index, offset in enumerate(found):
        if not 0 <= offset < MAX_BYTES or offset % size:
            expected = f"a byte offset below {MAX_BYTES} that is a multiple of {size}"
            raise InputError(f"expected {expected}, but {name(index)} is at {offset}")
        if (other := seen.setdefault(offset, index)) != index:
            raise InputError(f"{name(other)} and {name(index)} are both at byte {offset}")


def reads(spec: BanksSpec, access: Access) -> Reads:
    (rows, columns), element, lanes = spec.shape, spec.element_bytes, range(LANES)
    matrix = access.name.lower() == "ldmatrix"
    size = access.bytes or (16 if matrix else max(WORD, element))
    step = max(1, size // element)
    across = max(1, columns // step)
    if access.row or access.col:
        places = list(zip(*(_lane_index(spec, access, axis) for axis in AXES), strict=True))
    elif matrix:
        tall = min(rows, 16)
        places = [(lane % tall, lane // tall % across * step) for lane in lanes]
    elif access.name.lower() == "row":
        places = [(lane // across % rows, lane % across * step) for lane in lanes]
    else:
        places = [(lane % rows, 0) for lane in lanes]
    starts = [row * columns + column for row, column in places]
    return Reads(starts, size, "matrix load" if matrix else "load")


def _lane_index(spec: BanksSpec, access: Access, axis: str) -> list[int]:
    limit = spec.shape[AXES.index(axis)]
    with located(access.at(axis), axis):
        found = formula.evaluate(getattr(access, axis) or "0", ["lane"], [LANES])
        for lane, index in enumerate(found):
            if not 0 <= index < limit:
                raise InputError(f"expected 0 to {limit - 1}, but lane {lane} gets {index}")
    return found


def cost(spec: BanksSpec, found: Sequence[int], access: Reads) -> Cost:
    element, columns = spec.element_bytes, spec.shape[1]
    count = max(1, access.size // element)
    for start in access.starts:
        if start % columns + count > columns:
            return Cost(obstacle="past the row’s end")
        if found[start] % access.size:
            return Cost(obstacle="misaligned")
        if any(found[start + i] != found[start] + i * element for i in range(count)):
            return Cost(obstacle="not contiguous")

    addresses = [found[start] for start in access.starts]
    phases = traffic.phases(Site("", (), access.operation, access.size), addresses)
    readers: dict[int, list[int]] = {}
    conflicting: set[int] = set()
    loads = {}
    for lanes, _ in phases:
        asked: list[set[int]] = [set() for _ in range(BANKS)]
        for lane in lanes:
            offset = addresses[lane]
            for word in range(offset // WORD, (offset + access.size - 1) // WORD + 1):
                asked[word % BANKS].add(word)
                readers.setdefault(word, []).append(lane)
        conflicting.update(word for words in asked if len(words) > 1 for word in words)
        loads[lanes] = [len(words) for words in asked]
    worst, _ = max(phases, key=lambda phase: phase[1])
    return Cost(
        passes=sum(ways for _, ways in phases),
        ideal=len(phases),
        lanes=(worst[0], worst[-1]),
        load=loads[worst],
        words=[(word, lanes, word in conflicting) for word, lanes in readers.items()],
    )
