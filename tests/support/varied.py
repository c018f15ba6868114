"""A varied run that executes on any machine."""

from support import pages

#: It counts the wavefronts of reading one column of a tile.
MODULE = """
def banks(column):
    return [(row * (TILE + PAD) + column) % 32 for row in range(TILE)]
"""
CODE = """
assert TILE <= 32, "a warp has 32 lanes"
found = np.bincount(banks(0)).max()
emit("wavefronts", np.int32(found))
emit("bank", np.int32(banks(0)[:16]))
print(f"tile {TILE}, pad {PAD}")
check(np.bincount(banks(5)).max(), found)
"""
VARY = "\n   TILE = 16, 32, 64\n   PAD = 0, 1"
INVALID = "TILE = 64: failed-check: a warp has 32"
LISTED = pages.kernel(
    "fill",
    """
    extern "C" __global__ void fill(float* y) {
      __shared__ float tile[SIZE];
      tile[threadIdx.x] = threadIdx.x;
      __syncthreads();
      y[threadIdx.x] = tile[SIZE - 1 - threadIdx.x];
    }
    """,
    show="ptx",
)
TOO_LARGE = "SIZE = 65536: compile-error: too much shared"
FIGURE = """
.. diagram::
   :name: banks

   kind: layout
   title: The bank of each word
   run: tile
   tiles: {shape: [2, 8], emitted: {lane: bank}}

"""


def page(*more, code=CODE, vary=VARY, **options):
    run = pages.run("tile", code, "banks", device="cpu", vary=vary, **options)
    return pages.page(pages.kernel("banks", MODULE, "python"), run, *more)
