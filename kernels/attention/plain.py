"""Step 1: attention as its formula is written."""

import torch


def plain(q, k, v, causal):
    scores = q @ k.mT
    scores *= q.shape[-1] ** -0.5
    if causal:
        future = torch.ones(scores.shape[-2:], dtype=torch.bool, device=q.device).triu(1)
        scores.masked_fill_(future, -torch.inf)
    weights = scores.softmax(-1)
    return weights @ v
