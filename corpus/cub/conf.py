"""CUB's block-wide and warp-wide headers, unedited, from the pinned nvidia-cuda-cccl wheel."""

from importlib.metadata import files

INCLUDE = next(f for f in files("nvidia-cuda-cccl") if f.name == "cub.cuh").locate().parents[1]

project = "CUB"
html_title = "CUB's block and warp headers"
html_theme = "furo"
extensions = ["tiledoc", "sphinx_design"]
nitpicky = True

tiledoc_headers = [str(INCLUDE / "cub/block"), str(INCLUDE / "cub/warp")]
tiledoc_include_roots = [str(INCLUDE)]

# The comments name three pictures and three test files that the wheel does not ship. The pages
# say so where each belongs.
suppress_warnings = ["tiledoc.absent-file"]

# CUB defines these commands in its Doxyfile, which is not in the wheel. The wording here is ours.
REUSE = "Before the temporary storage is used again, call ``{}`` so that every thread has left it."
ARRANGED = "The items are in a :ref:`{} arrangement <flexible-data-arrangement>`: {}."
COLLECTIVE = (
    "All threads of the {} use ``\\1`` together. Each names the same specialisation, constructs "
    "an object from the shared temporary storage, and calls the same member functions."
)
tiledoc_header_aliases = {
    "smemreuse": REUSE.format("__syncthreads()"),
    "smemwarpreuse": REUSE.format("__syncwarp()"),
    "smemstorage{1}": (
        "The temporary storage through which the threads of ``\\1`` communicate. Declare it "
        "``__shared__``, alone or in a ``union`` with storage that is needed at other times."
    ),
    "blockcollective{1}": COLLECTIVE.format("block"),
    "warpcollective{1}": COLLECTIVE.format("warp"),
    "blocked": ARRANGED.format("blocked", "each thread holds consecutive items"),
    "striped": ARRANGED.format("striped", "consecutive items belong to consecutive threads"),
    "warpstriped": ARRANGED.format("warp-striped", "each warp stripes a range of its own"),
    "rowmajor": "The threads of a block with several dimensions are counted in row-major order.",
    "granularity": (
        "More items for each thread cost less per item, until registers or shared memory "
        "lower the occupancy."
    ),
    "blocksize": "The block holds a whole number of warps.",
    "identityzero": "A value-initialised ``T`` is taken as the zero of the sum.",
    "iterator": "(a pointer will do)",
}
