"""Times copies with ``bench`` and with ``triton.testing.do_bench``, side by side.

It needs a GPU, PyTorch and Triton. It exits with status 1 if, for the copy of 8 MB, a cold timing
differs from Triton's by more than 10%.
"""

from __future__ import annotations

import sys
from functools import partial

import torch
from triton.testing import do_bench

from tiledoc.gpu import bench

TARGET_MEGABYTES, TOLERANCE = 8, 0.1


def compare(megabytes: int) -> float:
    """Print one row, and return by what share the cold timing differs from Triton's."""
    source = torch.randn(megabytes * 250_000, device="cuda")
    copy = partial(torch.empty_like(source).copy_, source)
    theirs = do_bench(copy, return_mode="median") / 1e3
    cold = bench(f"cold {megabytes}", copy).seconds
    warm = bench(f"warm {megabytes}", copy, cache="warm").seconds
    times = "".join(f"{1e6 * seconds:10.2f}" for seconds in (theirs, cold, warm))
    print(f"{megabytes:6}{times}{cold / theirs - 1:+12.1%}")
    return cold / theirs - 1


if __name__ == "__main__":
    print(f"Microseconds for a copy on {torch.cuda.get_device_name()}")
    print("    MB  do_bench      cold      warm  difference")
    differences = {size: compare(size) for size in (1, TARGET_MEGABYTES, 32, 256)}
    sys.exit(abs(differences[TARGET_MEGABYTES]) > TOLERANCE)
