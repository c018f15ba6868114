"""What every step of the series shares: its inputs, its check, and its race against cuBLAS."""

from __future__ import annotations

import time
from collections.abc import Callable
from functools import cache, partial
from typing import Any

import cupy as cp
from gemm import cublas

from tiledoc.gpu import alone, bench, check, emit, output, randn, sanitizing

Call = Callable[[], object]
#: Takes A, B and C, does all the host's work, and returns the launch.
Prepare = Callable[[Any, Any, Any], Call]

#: M, N and K that no tile divides: one row; less than one slice of K; several tiles each way.
RAGGED = ((1, 8, 8), (130, 264, 40), (1100, 776, 456))
#: The most that rounding to each type changes a number, as a share of it.
ROUNDING = {"bfloat16": 2.0**-8, "float32": 2.0**-24}
#: A sample lasts long enough to reach the GPU's power limit. It then rests for as long.
SUSTAINED = {"seconds": 0.1, "rest": 0.1, "samples": 5}
#: A sample ends before the GPU lowers its clock.
BURST = {"calls": 10, "rest": 0.05, "samples": 7}
#: Keeps the GPU waiting for about 2 ms.
_HOLD = cp.RawKernel(
    'extern "C" __global__ void hold() { for (auto t = clock64(); clock64() - t < 4000000;); }',
    "hold",
)


def sizes(a: Any, b: Any, c: Any) -> tuple[int, int, int]:
    """M, N and K. Rows are moved 16 bytes at a time, so others are refused."""
    (m, n), k = c.shape, a.shape[1]
    if a.shape != (m, k) or b.shape != (n, k):
        raise ValueError(f"C = A @ B.T needs MxK, NxK and MxN, not {a.shape}, {b.shape}, {c.shape}")
    if n % 8 or k % 8:
        raise ValueError(f"N and K must be multiples of 8, not {n} and {k}; pad them with zeros")
    return m, n, k


def tiles(c: Any, height: int, width: int) -> tuple[int, int]:
    """The tiles that cover C, across and down."""
    return -(-c.shape[1] // width), -(-c.shape[0] // height)


@cache
def _problem(m: int, n: int, k: int, dtype: str) -> tuple[Any, Any, Any]:
    """Random A and B, and their product in float64."""
    a, b = randn((m, k), dtype), randn((n, k), dtype)
    return a, b, a.astype("float64") @ b.astype("float64").T


def checked(
    prepare: Prepare, m: int, n: int, k: int, dtype: str = "bfloat16", label: str = ""
) -> tuple[Call, tuple[Any, Any, Any]]:
    """Launch once and check every element. Returns the launch and its A, B and C."""
    a, b, expected = _problem(m, n, k, dtype)
    c = output((m, n), dtype)
    launch = prepare(a, b, c)
    launch()
    # The result is rounded once. Before that, K additions round sums of about sqrt(K).
    atol = max(k, 64) ** 1.5 * ROUNDING["float32"]
    check(c, expected, ROUNDING[dtype], atol, label=f"{label} {m}×{n}×{k}".strip())
    return launch, (a, b, c)


def verify(prepare: Prepare, dtype: str = "bfloat16", label: str = "") -> None:
    """Check the shapes that have ragged edges."""
    for shape in RAGGED:
        checked(prepare, *shape, dtype, label)


def _milliseconds(launch: Call) -> float:
    """For ranking cuBLAS's algorithms. As in the race, the calls queue up first and L2 is cold."""
    time.sleep(BURST["rest"])
    pairs = [(cp.cuda.Event(), cp.cuda.Event()) for _ in range(10)]
    flush = cp.empty(2 * cp.cuda.Device().attributes["L2CacheSize"], "uint8")
    launch()
    _HOLD((1,), (1,), ())
    for start, stop in pairs:
        flush.fill(0)
        start.record()
        launch()
        stop.record()
    cp.cuda.Device().synchronize()
    return sum(float(cp.cuda.get_elapsed_time(*pair)) for pair in pairs)


def _fastest_cublas(a: Any, b: Any, c: Any) -> Call:
    """The algorithms are ranked on a spare C, so that only the winner ever writes the real one."""
    alone()  # Another run on the GPU would decide the ranking by chance.
    spare = cp.empty_like(c)
    times = [_milliseconds(launch) for launch in cublas.algorithms(a, b, spare)]
    return cublas.algorithms(a, b, c)[times.index(min(times))]


@cache
def _cublas(m: int, n: int, k: int) -> Call:
    """The baseline for one shape. It must pass the same check as our kernels."""
    return checked(_fastest_cublas, m, n, k, label="cuBLAS")[0]


def race(
    prepare: Prepare,
    shape: int | tuple[int, int, int],
    dtype: str = "bfloat16",
    label: str = "",
    rival: tuple[str, Prepare] | None = None,
    pace: dict[str, Any] | None = None,
) -> None:
    """Check a kernel at one shape, then time it in alternation with cuBLAS, or with a rival."""
    m, n, k = (shape,) * 3 if isinstance(shape, int) else shape
    name = str(shape) if isinstance(shape, int) else f"{m}×{n}×{k}"
    if sanitizing():
        # Times would mean nothing, and racecheck cannot follow cuBLAS's own kernels.
        checked(prepare, *(min(size, 512) for size in (m, n, k)), dtype, label)
        return
    launch, operands = checked(prepare, m, n, k, dtype, label)
    if rival:
        baseline = rival[0], rival[1](*operands)
    else:
        baseline = f"cuBLAS, beside {label}" if label else f"cuBLAS {name}", _cublas(m, n, k)
    pace = pace or (BURST if rival else SUSTAINED)
    bench(label or f"ours {name}", launch, 2 * m * n * k, baseline=baseline, **pace)


def trace(prepare: Callable[..., Call], tracks: int) -> None:
    """Emit one block's clock stamps, from a product that fills the GPU but has only 12 slices."""
    stamps = cp.zeros((tracks, 160), "uint64")
    side = 512 if sanitizing() else 4096
    launch, _ = checked(partial(prepare, stamps=stamps), side, side, 768, label="traced")
    launch()  # Again, with the instruction cache warm.
    emit("stamps", stamps)
