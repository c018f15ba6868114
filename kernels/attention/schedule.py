"""Which block computes which queries, and in what order."""

from __future__ import annotations

import heapq
from typing import Any

import numpy as np

#: The queries of a block, and the keys of a tile.
SIDE = 128
#: How many rows of K and of V may be in use at once: 8 MiB, which stays in the L2 cache.
CACHED_ROWS = 16384
#: A job's first load and last store take about as long as this many steps.
OVERHEAD = 0.5


def schedule(
    heads: int, length: int, causal: bool, blocks: int, cluster: int = 2, even: bool = True
) -> Any:
    """The kernel's jobs, as an array of shape (rounds, blocks, 4) that ends in a round of zeros.

    A cluster takes one strip of queries at a time: ``SIDE`` rows for each of its blocks. If
    ``even`` is false, the strips are dealt out in the order in which they lie in memory.
    """
    tiles = -(-length // SIDE)
    strips = [(head, first) for head in range(heads) for first in range(0, tiles, cluster)]
    if even:
        # Heads go in groups that fit the cache. Within a group, the longest strips go first.
        group = max(1, CACHED_ROWS // length)
        strips.sort(key=lambda strip: ((strip[0] - heads) // group, -strip[1]))
    clusters = min(blocks // cluster, len(strips))
    lists: list[list[tuple[int, int, int, int]]] = [[] for _ in range(clusters * cluster)]
    queue = [(0.0, number) for number in range(clusters)]
    for head, first in strips:
        work, number = heapq.heappop(queue)  # This cluster has the least work so far.
        fetched = min(first + cluster, tiles) if causal else tiles
        heapq.heappush(queue, (work + (fetched + OVERHEAD if even else 1), number))
        for rank in range(cluster):
            jobs = lists[number * cluster + rank]
            tile = first + (rank + len(jobs)) % cluster  # The blocks take the shorter half in turn.
            jobs.append((head, tile * SIDE, min(tile + 1, tiles) if causal else tiles, fetched))
    table = np.zeros((max(map(len, lists)) + 1, len(lists), 4), "int32")
    for block, jobs in enumerate(lists):
        table[: len(jobs), block] = jobs
    return table
