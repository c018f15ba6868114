"""Where each lane of a request is drawn, and what it touched. access.js follows the same rules."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from tiledoc.instruments.trace import traffic
from tiledoc.instruments.trace.section import OFFSET_BITS, Region, Request, Site
from tiledoc.instruments.trace.traffic import BANKS, SECTOR, WORD
from tiledoc.model.arch import LANES


class Shape(NamedTuple):
    """A request without its base address. Most requests of an access have the same one."""

    #: For each lane: its distance from the lowest address, and its sector or wavefront from 0.
    offsets: tuple[int | None, ...]
    rows: tuple[int | None, ...]
    actual: int
    ideal: int


class Cell(NamedTuple):
    #: In bytes from the start of its row.
    start: int
    lanes: list[int]


class Row(NamedTuple):
    """A sector or a wavefront."""

    name: str
    cells: list[Cell]


def shape_of(site: Site, request: Request) -> tuple[Shape, int]:
    """Split a request into its shape and its lowest address."""
    taken = {lane: a for lane, a in enumerate(request.addresses) if a is not None}
    if request.space == "global":
        sectors = sorted({address // SECTOR for address in taken.values()})
        rows = {lane: sectors.index(address // SECTOR) for lane, address in taken.items()}
    else:
        rows = _wavefronts(site, request)
    base = min(taken.values())
    offsets = tuple(taken[lane] - base if lane in taken else None for lane in range(LANES))
    actual, ideal, _ = traffic.cost(site, request)
    return Shape(offsets, tuple(map(rows.get, range(LANES))), actual, ideal), base


def _wavefronts(site: Site, request: Request) -> dict[int, int]:
    """The wavefront that serves each lane, if each bank takes its words in the lanes' order."""
    rows, first = {}, 0
    for lanes, ways in traffic.phases(site, request.addresses):
        queues: dict[int, dict[int, int]] = defaultdict(dict)
        for lane in lanes:
            if (address := request.addresses[lane]) is not None:
                queue = queues[address // WORD % BANKS]
                turn = address // WORD if traffic.shares_words(site) else lane
                rows[lane] = first + queue.setdefault(turn, len(queue))
        first += ways
    return rows


def axes(region: Region) -> list[tuple[int, int]] | None:
    """Return each axis with its stride, largest first, or None if the strides cannot index it."""
    moving = [(n, step) for n, step in enumerate(region.strides) if step and region.shape[n] > 1]
    if not region.name or any(step < 0 for _, step in moving):
        return None
    return sorted(moving, key=lambda pair: -pair[1])


def element(address: int, regions: Sequence[Region]) -> str:
    """Name the element at an address, as in ``X[5, 6]``."""
    region = regions[address >> OFFSET_BITS]
    offset = address % (1 << OFFSET_BITS) - region.start
    if (moving := axes(region)) is None:
        return f"byte {offset} of {region.name or 'unnamed memory'}"
    index = [0] * len(region.shape)
    for axis, step in moving:
        index[axis], offset = divmod(offset, step)
    return f"{region.name}[{', '.join(map(str, index))}]"


def rows_of(request: Request, shape: Shape, regions: Sequence[Region]) -> list[Row]:
    """The sectors or the wavefronts of a request, in order."""
    size = SECTOR if request.space == "global" else traffic.WAVEFRONT
    found: dict[int, dict[int, list[int]]] = defaultdict(lambda: defaultdict(list))
    for lane, (address, row) in enumerate(zip(request.addresses, shape.rows, strict=True)):
        if address is not None and row is not None:
            found[row][address].append(lane)
    made = []
    for row, cells in sorted(found.items()):
        name = element(min(cells), regions) if request.space == "global" else str(row + 1)
        made.append(Row(name, [Cell(a % size, lanes) for a, lanes in sorted(cells.items())]))
    return made


def table(
    request: Request, shape: Shape, regions: Sequence[Region], tile: Region | None
) -> list[list[str]]:
    """A row for each lane that takes part, under a head. ``tile`` is a shared request's array."""
    is_global = request.space == "global"
    in_shared = ["Lane", "Element" if tile else "Word", "Bank", "Wavefront"]
    rows = [["Lane", "Element", "Sector"] if is_global else in_shared]
    for lane, (address, row) in enumerate(zip(request.addresses, shape.rows, strict=True)):
        if address is not None and row is not None:
            word = address // WORD
            named = element(address, [tile]) if tile else word
            place = [element(address, regions)] if is_global else [named, word % BANKS]
            rows.append([str(cell) for cell in (lane, *place, row + 1)])
    return rows
