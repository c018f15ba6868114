"""Attention in float64, and how far from it a right bfloat16 kernel may be."""

from __future__ import annotations

import torch
from torch import Tensor

#: The most that rounding to bfloat16 changes a number, as a share of it.
BFLOAT16 = 2.0**-8
#: The same for one float32 addition in the tensor cores, which truncate.
FLOAT32 = 2.0**-23


def reference(
    q: Tensor, k: Tensor, v: Tensor, causal: bool, rows: Tensor, rounded_scores: bool = False
) -> tuple[Tensor, Tensor]:
    """The given rows of every head's result, and an absolute tolerance for each element."""
    q, k, v = q[:, :, rows].double(), k.double(), v.double()
    length = k.shape[2]
    scores = q @ k.mT / 128**0.5
    # Step 1 also rounds each score twice, which changes its weight by up to 2 |score| roundings.
    roundings = 1 + 2 * scores.abs().amax(-1, keepdim=True) if rounded_scores else 1
    if causal:
        scores.masked_fill_(torch.arange(length, device=k.device) > rows[:, None], -torch.inf)
    weights = scores.softmax(-1)

    spread = (weights**2 @ v**2).sqrt()
    size = weights @ v.abs()
    bound = q.norm(dim=-1, keepdim=True) * k.norm(dim=-1).max() / 128**0.5
    atol = 4 * roundings * BFLOAT16 * spread + (length / 16 + 32 * bound) * FLOAT32 * size
    return weights @ v, atol
