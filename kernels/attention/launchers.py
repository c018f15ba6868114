"""The host's side of steps 2 to 4."""

from __future__ import annotations

from typing import Any

import torch
from attention.harness import Call, result_for
from attention.schedule import SIDE, schedule
from torch import Tensor

from tiledoc.gpu import tensor_map

SMS = torch.cuda.get_device_properties().multi_processor_count


def prepare_fused(kernel: Any, q: Tensor, k: Tensor, v: Tensor, causal: bool) -> Call:
    out = result_for(q, k, v)
    batch, heads, length, _ = q.shape
    grid = -(-length // 128), batch * heads

    def launch() -> Tensor:
        kernel[grid](q, k, v, out, length, causal, ROWS=128, KEYS=128, num_warps=8, num_stages=3)
        return out

    return launch


def _call(kernel: Any, grid: Any, arrays: list[Tensor], *rest: Any) -> Call:
    # With the heads on an axis of their own, a box cannot reach from one into the next.
    heads = [array.flatten(0, 1) for array in arrays]
    heights = SIDE, SIDE, SIDE, 16
    maps = [tensor_map(x, (1, h, 64), swizzle=128) for x, h in zip(heads, heights, strict=True)]

    def launch() -> Tensor:
        kernel(*maps, *rest, grid=grid, block=384, shared=225 * 1024)
        return arrays[-1]

    return launch


def prepare_specialised(
    kernel: Any, q: Tensor, k: Tensor, v: Tensor, causal: bool, stamps: Any = None
) -> Call:
    """Launch one block for each 128 queries."""
    out = result_for(q, k, v)
    batch, heads, length, _ = q.shape
    grid = -(-length // SIDE), batch * heads
    return _call(kernel, grid, [q, k, v, out], length, causal, stamps)


def prepare_overlapped(
    kernel: Any,
    q: Tensor,
    k: Tensor,
    v: Tensor,
    causal: bool,
    stamps: Any = None,
    blocks: int = SMS,
    **choices: Any,
) -> Call:
    """Launch one block for each SM. The jobs depend only on the shape, so they are listed once."""
    out = result_for(q, k, v)
    batch, heads, length, _ = q.shape
    jobs = torch.tensor(schedule(batch * heads, length, causal, blocks, **choices), device="cuda")
    return _call(kernel, jobs.shape[1], [q, k, v, out], length, causal, stamps, jobs)
