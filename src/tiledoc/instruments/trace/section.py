"""A trace: the address that each lane of one block gave to each global and shared access."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from tiledoc.model.packed import pack, unpack

#: A trace keeps at most this many requests of each instruction in each warp.
MAX_REPEATS = 64
#: A global address is stored as one integer. Its lowest bits, of which there are this many, are an
#: offset within a region. The higher bits are the region's number.
OFFSET_BITS = 40

Space = Literal["global", "shared"]
Operation = Literal["load", "store", "atomic", "matrix load", "matrix store", "copy in", "copy out"]


class Site(NamedTuple):
    """One address of one PTX instruction. A ``cp.async`` has two."""

    mnemonic: str
    #: The kernel's lines that it came from: the statement, and then each call that inlined it.
    lines: tuple[int, ...]
    #: This is None for an instruction that has no address for each lane.
    operation: Operation | None = None
    #: The bytes that each lane moves.
    width: int = 0
    #: The requests that were made, but are not in the trace.
    dropped: int = 0


class Request(NamedTuple):
    """One warp executing one site once."""

    site: int
    warp: int
    space: Space
    #: Each lane's address, or None if the lane took no part. A shared address counts from the first
    #: byte of the block's shared memory.
    addresses: tuple[int | None, ...]


@dataclass
class Region:
    """An argument's array, a ``__device__`` variable, or other global memory, which has no name."""

    name: str = ""
    #: The offset of its first element. Offsets keep the real addresses' alignment, up to 256.
    start: int = 0
    item_bytes: int = 1
    shape: list[int] = field(default_factory=list)
    #: In bytes.
    strides: list[int] = field(default_factory=list)


class _Stored(NamedTuple):
    sites: list[Site]
    #: Each lane's distance from the request's lowest address. Most requests share a few.
    patterns: list[tuple[int | None, ...]]
    #: Each row has the site, the warp, the space, the pattern, and how far the lowest address has
    #: moved since that site's previous request.
    requests: list[tuple[int, int, Space, int, int]]


def pack_requests(sites: Sequence[Site], requests: Iterable[Request]) -> str:
    patterns: dict[tuple[int | None, ...], int] = {}
    last: dict[int, int] = {}
    rows = []
    for site, warp, space, addresses in requests:
        base = min(address for address in addresses if address is not None)
        pattern = tuple(None if address is None else address - base for address in addresses)
        number = patterns.setdefault(pattern, len(patterns))
        rows.append((site, warp, space, number, base - last.get(site, 0)))
        last[site] = base
    return pack(_Stored(list(sites), list(patterns), rows))


@dataclass
class Traced:
    """One launch that was traced."""

    #: The bench or the entry function that ``:trace:`` chose.
    label: str
    kernel: str
    variant: str
    entry: str
    symbol: str
    grid: list[int]
    block: list[int]
    regions: list[Region]
    #: The most requests that were kept of one instruction in one warp.
    repeats: int
    #: The result of `pack_requests`.
    data: str

    def contents(self) -> tuple[list[Site], list[Request]]:
        """Unpack the trace.

        The requests are grouped by warp, in the order in which each made them.
        """
        sites, patterns, rows = unpack(self.data, _Stored)
        last: dict[int, int] = {}
        requests = []
        for site, warp, space, number, step in rows:
            base = last[site] = last.get(site, 0) + step
            addresses = tuple(None if away is None else base + away for away in patterns[number])
            requests.append(Request(site, warp, space, addresses))
        return sites, requests


@dataclass
class Trace:
    #: What ``:trace:`` said when this was made.
    asked: list[str]
    #: The index of the block that was traced.
    block: list[int]
    launches: list[Traced] = field(default_factory=list)
    #: If tracing failed, this says why.
    problem: str = ""

    @property
    def question(self) -> object:
        return self.asked, self.block
