"""The host's side of step 7."""

from __future__ import annotations

from functools import partial
from math import ceil, prod
from typing import Any

import cupy as cp
from gemm.harness import Call, Prepare, sizes, tiles

from tiledoc.gpu import tensor_map

SMS = cp.cuda.Device().attributes["MultiProcessorCount"]


def launcher(
    kernels: Any,
    width: int = 256,
    cluster: int = 2,
    band: int = 8,
    blocks: int = SMS,
    overlap: bool = True,
) -> Prepare:
    def prepare(a: Any, b: Any, c: Any, stamps: Any = None) -> Call:
        traced = "" if stamps is None else ", true"
        kernel = kernels[f"persistent<{width}, {cluster}, {band}{traced}>"]
        shape = sizes(a, b, c)
        boxes = (a, (128, 64)), (b, (width // cluster, 64)), (c, (16, 64))
        maps = [tensor_map(matrix, box, swizzle=128) for matrix, box in boxes]
        # The fewest clusters that need no more waves than all of them would.
        count = prod(tiles(c, 128 * cluster, width))
        grid = cluster * ceil(count / ceil(count / (blocks // cluster)))
        launch = {"grid": grid, "block": 384, "shared": 225 * 1024, "overlap": overlap}
        return partial(kernel, *maps, *shape, stamps, **launch)

    return prepare
