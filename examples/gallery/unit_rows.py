"""
Unit rows in Triton
===================

This script scales each row of a matrix to a length of 1. PyTorch does that with one kernel that
sums the squares and another that divides, so it reads the matrix twice. One Triton kernel can keep
a row in registers between the two steps.
"""

# %%
# The kernel
# ----------
#
# Each program takes one row. ``BLOCK`` is a power of two, so the mask turns off the lanes past the
# end of the row, and the zeros that they load add nothing to the sum.

import torch
import triton
import triton.language as tl


@triton.jit
def unit_row(x, y, width, BLOCK: tl.constexpr):
    column = tl.arange(0, BLOCK)
    at = tl.program_id(0) * width + column
    row = tl.load(x + at, mask=column < width, other=0.0)
    tl.store(y + at, row * tl.rsqrt(tl.sum(row * row)), mask=column < width)


def unit_rows(x):
    y = torch.empty_like(x)
    unit_row[(len(x),)](x, y, x.shape[1], BLOCK=triton.next_power_of_2(x.shape[1]))
    return y


# %%
# The check
# ---------
#
# A width of 1,000 is not a power of two, so this check needs the mask to be right.

x = torch.randn(300, 1000, device="cuda")
torch.testing.assert_close(unit_rows(x), x / x.norm(dim=1, keepdim=True))

# %%
# The speed
# ---------
#
# Both lines count one read and one write of the matrix, which is the least that the task needs.

WAYS = {"Triton": unit_rows, "PyTorch": lambda x: x / x.norm(dim=1, keepdim=True)}
ROWS = [1024, 4096, 16384, 65536]


@triton.testing.perf_report(
    triton.testing.Benchmark(
        ["rows"], ROWS, "way", [*WAYS], [*WAYS], "unit-rows", {}, ylabel="GB/s", x_log=True
    )
)
def bandwidth(rows, way):
    x = torch.randn(rows, 1000, device="cuda")
    return 2 * x.nbytes / triton.testing.do_bench(lambda: WAYS[way](x)) / 1e6


bandwidth.run(show_plots=True, print_data=True)
