"""
Why accumulate in float32
=========================

Tensor cores multiply 16-bit numbers, but usually add the products up in 32 bits. This script
measures what a 16-bit accumulator would lose as a dot product gets longer.
"""

# %%
# A sum that stops growing
# ------------------------
#
# A ``float16`` has 11 significant bits. From 2,048 on, its neighbours are 2 apart, so adding 1
# changes nothing.

import matplotlib.pyplot as plt
import numpy as np

stuck = np.ones(4096, np.float16).cumsum(dtype=np.float16)[-1]
assert stuck == 2048
print(f"4,096 ones add up to {stuck:.0f}")

# %%
# The error of a dot product
# --------------------------
#
# The inputs are the same ``float16`` numbers between 0 and 1 in both cases. Only the accumulator
# differs. The error is relative to a ``float64`` sum, and is the mean over 64 dot products.

rng = np.random.default_rng(0)
a, b = rng.random((2, 64, 8192)).astype(np.float16)
products = a.astype(np.float32) * b
exact = products.cumsum(axis=1, dtype=np.float64)
lengths = 2 ** np.arange(4, 14)

errors = {}
for accumulator in ("float16", "float32"):
    sums = products.astype(accumulator).cumsum(axis=1, dtype=accumulator)
    errors[accumulator] = (abs(sums - exact) / exact).mean(axis=0)[lengths - 1]
    print(f"{accumulator}: {errors[accumulator][-1]:.1e} at K = {lengths[-1]}")

assert errors["float32"].max() < 1e-5 < errors["float16"].min()

# %%
# With a short accumulator, the small products are lost once the sum is large. This is why the
# tolerance of a check has to depend on the accumulator and on the length of the sum.

plt.figure(figsize=(6.4, 3.6), layout="constrained")
for (accumulator, error), marker in zip(errors.items(), "os", strict=True):
    plt.loglog(lengths, error, marker=marker, label=f"{accumulator} accumulator")
plt.xlabel("length K of the dot product")
plt.ylabel("relative error")
plt.legend()
