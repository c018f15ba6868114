"""What every step of the series shares: its inputs, its checks, and its race against cuDNN."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from itertools import product

import cupy as cp
import torch
from attention.reference import BFLOAT16, reference
from torch import Tensor
from torch.nn.attention import SDPBackend, sdpa_kernel

from tiledoc.gpu import alone, bench, check, emit, output, record_version, sanitizing

#: Launches the kernels, and returns the array that they write.
Call = Callable[[], Tensor]
#: Takes Q, K, V and whether to mask, and does all the host's work ahead of the launch.
Prepare = Callable[[Tensor, Tensor, Tensor, bool], Call]

#: One key; less than one tile; several tiles, of which the last is not full.
RAGGED = (1, 127, 1000)
#: A timed problem has 16 heads, and this many tokens in all the sequences of its batch.
TOKENS = 16384
#: A sample lasts long enough to reach the GPU's power limit. It then rests for as long.
SUSTAINED = {"seconds": 0.1, "rest": 0.1}


def inputs(batch: int, heads: int, length: int, scores: str = "normal") -> list[Tensor]:
    """Q, K and V, whose scores are ``normal``, ``large`` or ``rising``."""
    q, k, v = torch.randn(3, batch, heads, length, 128, device="cuda", dtype=torch.bfloat16)
    if scores == "large":  # Many are then above 89, where exp overflows float32.
        q *= 40
    if scores == "rising":  # Each tile of 128 keys then scores about 45 more than the last.
        q[..., 0], k[..., 0] = 32, torch.arange(length, device="cuda") / 8
    return [q, k, v]


def result_for(q: Tensor, k: Tensor, v: Tensor) -> Tensor:
    """An array for the result, between guard bytes. Inputs that no step supports are refused."""
    if not q.shape == k.shape == v.shape or q.dim() != 4 or q.shape[3] != 128 or not q.numel():
        shapes = ", ".join(str(tuple(x.shape)) for x in (q, k, v))
        raise ValueError(f"Q, K and V must share a shape (batch, heads, length, 128), not {shapes}")
    if not all(x.is_cuda and x.dtype == torch.bfloat16 and x.is_contiguous() for x in (q, k, v)):
        raise ValueError("Q, K and V must be contiguous bfloat16 arrays on the GPU")
    if q.shape[0] * q.shape[1] > 65535 or q.shape[2] > 2**23:
        raise ValueError("a launch takes at most 65,535 heads in all, of at most 2**23 tokens")
    return output(tuple(q.shape), torch.bfloat16)


def checked(
    prepare: Prepare, qkv: Sequence[Tensor], causal: bool, label: str, **options: bool
) -> Call:
    """Launch once, check the result against float64, and return the launch."""
    q, k, v = qkv
    launch, length = prepare(q, k, v, causal), q.shape[2]
    # A warpgroup computes 64 rows, so every 61st row leaves none of them unchecked.
    rows = torch.arange(length - 1, -1, -1 if length <= max(RAGGED) else -61, device="cuda")
    expected, atol = reference(q, k, v, causal, rows, **options)
    check(launch()[:, :, rows], expected, rtol=BFLOAT16, atol=atol, label=label)
    return launch


def _name(*words: object, causal: bool) -> str:
    return " ".join(str(word) for word in (*words, "causal" if causal else "") if word)


def verify(prepare: Prepare, label: str = "", lengths: Sequence[int] = RAGGED) -> None:
    """Check every element at the ragged lengths, and with scores that overflow a naive softmax."""
    cases = [(length, "normal") for length in lengths] + [(1000, "large"), (1000, "rising")]
    for (length, scores), causal in product(cases, (False, True)):
        name = _name(label, length, scores, causal=causal)
        checked(prepare, inputs(2, 2, length, scores), causal, name)


def _library(backend: SDPBackend, q: Tensor, k: Tensor, v: Tensor, causal: bool) -> Call:
    def launch() -> Tensor:
        with sdpa_kernel(backend):  # PyTorch raises an error if this back end cannot be used.
            return torch.nn.functional.scaled_dot_product_attention(q, k, v, is_causal=causal)

    return launch


def cudnn(q: Tensor, k: Tensor, v: Tensor, causal: bool) -> Call:
    number = torch.backends.cudnn.version()
    record_version("cuDNN", f"{number // 10000}.{number // 100 % 100}.{number % 100}")
    return _library(SDPBackend.CUDNN_ATTENTION, q, k, v, causal)


def flash_attention_2(q: Tensor, k: Tensor, v: Tensor, causal: bool) -> Call:
    """The copy of FlashAttention-2 that is built into PyTorch."""
    return _library(SDPBackend.FLASH_ATTENTION, q, k, v, causal)


def race(
    prepare: Prepare,
    length: int,
    causal: bool = False,
    *,
    label: str = "ours",
    rival: tuple[str, Prepare] | None = ("cuDNN", cudnn),
    scores: str = "normal",
    samples: int = 5,
    **options: bool,
) -> None:
    """Check a kernel and its rival on the same inputs, and then time the two in alternation."""
    name, baseline = _name(label, length, causal=causal), None
    if sanitizing():  # Times would mean nothing, and a library's kernels are not ours to check.
        checked(prepare, inputs(1, 1, 384, scores), causal, name, **options)
        return
    qkv = inputs(TOKENS // length, 16, length, scores)
    launch = checked(prepare, qkv, causal, name, **options)
    if rival:
        other = _name(rival[0], length, causal=causal)
        baseline = other, checked(rival[1], qkv, causal, other)
    flops = 4 * 16 * TOKENS * length * 128 / (2 if causal else 1)
    bench(name, launch, flops, baseline=baseline, samples=samples, **SUSTAINED)


def trace(prepare: Callable[..., Call]) -> None:
    """Emit one block's clock stamps, from a problem in which each block has 8 tiles of keys."""
    stamps = cp.zeros((2, 80), "uint64")
    qkv = inputs(1, 1 if sanitizing() else 16, 1024)
    launch = checked(lambda *arguments: prepare(*arguments, stamps), qkv, False, "traced")
    alone()
    launch()  # Again, with the instruction cache warm.
    emit("stamps", stamps)
