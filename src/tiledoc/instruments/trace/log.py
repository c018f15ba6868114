"""Turns the log that a rewritten kernel wrote into the requests of a record. This needs no GPU."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from tiledoc.instruments.trace.probes import ELSEWHERE, SHARED_BIT, SLOT_WORDS
from tiledoc.instruments.trace.section import (
    OFFSET_BITS,
    Region,
    Request,
    Site,
    Space,
    pack_requests,
)
from tiledoc.model.arch import LANES

#: A launch keeps fewer repeats of each site until its requests pack into this many bytes.
MAX_BYTES = 48 << 10
#: A record keeps this much of an address's alignment.
_ALIGNMENT = 256
#: Global memory that belongs to no known array is divided into regions of this size.
_PAGE = 2 << 20


class Array(NamedTuple):
    name: str
    address: int
    item_bytes: int
    shape: Sequence[int]
    #: In bytes.
    strides: Sequence[int]

    @property
    def span(self) -> range:
        reaches = [(size - 1) * step for size, step in zip(self.shape, self.strides, strict=True)]
        low = self.address + sum(reach for reach in reaches if reach < 0)
        return (
            range(low, low + sum(map(abs, reaches)) + self.item_bytes)
            if all(self.shape)
            else range(0)
        )


def read_log(
    rows: Any, sites: Sequence[Site], arrays: Sequence[Array], reserved: int
) -> tuple[list[Region], int, str]:
    """Turn a log of warps × sites × words into the last three fields of `Traced`.

    The GPU keeps the first ``reserved`` bytes of a block's shared memory for itself.
    """
    # A site that reached another block is named as not traced, since a part of it would mislead.
    away = (rows == ELSEWHERE).any(axis=(0, 2))
    sites = [Site(s.mnemonic, s.lines) if far else s for s, far in zip(sites, away, strict=True)]
    counts = np.where(away, 0, rows[:, :, 0].astype("int64"))
    repeats = (rows.shape[2] - 1) // SLOT_WORDS
    slots = rows[:, :, 1:].reshape(*counts.shape, repeats, SLOT_WORDS)
    warps, places, turns = np.nonzero(np.arange(repeats) < counts[:, :, None])
    used = slots[warps, places, turns].astype("int64")
    order = np.lexsort((used[:, LANES], warps))
    words, keys = used[order, :LANES], np.stack([places, warps, turns], axis=1)[order].tolist()

    shared = words & SHARED_BIT != 0
    regions, addresses = _portable(words, (words != 0) & ~shared, arrays)
    addresses[shared] = words[shared] - SHARED_BIT - reserved
    spaces: dict[Space, Any] = {"global": (words != 0) & ~shared, "shared": shared}
    # A generic address may lead some lanes to global memory, and others to shared memory.
    nothing = np.array(None)
    lanes = {space: np.where(mask, addresses, nothing).tolist() for space, mask in spaces.items()}
    requests = [
        (turn, Request(site, warp, space, tuple(lanes[space][number])))
        for number, (site, warp, turn) in enumerate(keys)
        for space in spaces
        if lanes[space][number].count(None) < LANES
    ]
    while True:
        dropped = np.maximum(counts - repeats, 0).sum(axis=0).tolist()
        data = pack_requests(
            [site._replace(dropped=count) for site, count in zip(sites, dropped, strict=True)],
            (request for turn, request in requests if turn < repeats),
        )
        if len(data) <= MAX_BYTES or repeats == 1:
            return regions, repeats, data
        repeats //= 2


def _portable(words: Any, is_global: Any, arrays: Sequence[Array]) -> tuple[list[Region], Any]:
    """Turn global addresses into regions and offsets, which are the same in every execution."""
    regions: list[Region] = []
    addresses, left = np.zeros_like(words), is_global.copy()

    def take(region: Region, span: range, origin: int) -> None:
        inside = left & (words >= span.start) & (words < span.stop)
        if inside.any():
            addresses[inside] = words[inside] - origin + (len(regions) << OFFSET_BITS)
            left[inside] = False
            regions.append(region)

    # Where one argument is a view into another, the smaller one is named.
    for array in sorted(arrays, key=lambda array: len(array.span)):
        origin = array.span.start - array.span.start % _ALIGNMENT
        sizes = array.item_bytes, list(array.shape), list(array.strides)
        take(Region(array.name, array.address - origin, *sizes), array.span, origin)
    if left.any():
        pages = np.unique(words[left] // _PAGE, return_inverse=True)[1]
        addresses[left] = pages * _PAGE + words[left] % _PAGE
        addresses[left] += len(regions) << OFFSET_BITS
        regions.append(Region())
    return regions, addresses
