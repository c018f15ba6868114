"""
Softmax in one pass
===================

A fused attention kernel sees a row of scores one tile at a time, and cannot go back. This script
shows how it still gets the exact softmax, by rescaling what it has summed whenever the maximum
grows.

Each value gets the weight ``exp(score - maximum)``, and the weighted sum is divided by the sum of
the weights. Subtracting the maximum keeps every weight at or below 1.
"""

# %%
# The reference
# -------------
#
# The plain way reads the scores twice: once for the maximum, and once for the sums. The scores
# rise along the row, so that the maximum changes often.

import matplotlib.pyplot as plt
import numpy as np

rng = np.random.default_rng(0)
scores = (rng.normal(0, 2, 1000) + np.linspace(0, 8, 1000)).astype(np.float32)
values = rng.normal(size=(1000, 4)).astype(np.float32)

weights = np.exp(scores.astype(np.float64) - scores.max())
expected = weights @ values / weights.sum()
print(expected.round(4))

# %%
# One tile at a time
# ------------------
#
# Both sums were taken with the old maximum. When a tile brings a larger one, multiplying them by
# ``exp(old - new)`` gives what they would have been with the new one. The tile of 64 does not
# divide 1,000, so the last tile is short.

TILE = 64
maximum, total, output = np.float32(-np.inf), np.float32(0), np.zeros(4, np.float32)
maxima = []
for start in range(0, len(scores), TILE):
    tile = scores[start : start + TILE]
    larger = max(maximum, tile.max())
    rescale = np.exp(maximum - larger)
    tile_weights = np.exp(tile - larger)
    total = total * rescale + tile_weights.sum()
    output = output * rescale + tile_weights @ values[start : start + TILE]
    maximum = larger
    maxima.append(maximum)

np.testing.assert_allclose(output / total, expected, rtol=1e-5, atol=1e-6)
print(f"{len(maxima)} tiles, of which {len(set(maxima)) - 1} raised the maximum")

# %%
# Each step in the line is a tile that rescaled the sums. The :doc:`attention guide
# </guides/attention/index>` builds kernels on this.

plt.figure(figsize=(6.4, 3.6), layout="constrained")
plt.plot(scores, ".", markersize=3, color="0.6", label="score")
plt.stairs(maxima, [*range(0, 1000, TILE), 1000], baseline=None, lw=2, label="running maximum")
plt.xlabel("position in the row")
plt.ylabel("score")
plt.legend()
