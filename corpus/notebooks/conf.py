"""The CuTe DSL notebooks, unedited, from the nvidia-cutlass wheel (BSD-3-Clause)."""

from importlib.metadata import distribution

_examples = distribution("nvidia-cutlass").locate_file("cutlass_library/source/examples")

project = "CuTe DSL notebooks"
extensions = ["tiledoc", "myst_parser"]
html_theme = "furo"

tiledoc_examples = {"notebooks": f"{_examples}/python/CuTeDSL/notebooks"}
# These two call cute.make_fragment, which the pinned CuTe DSL no longer has.
tiledoc_example_options = {name: {"execute": False} for name in ("print.ipynb", "tensorssa.ipynb")}

# A record keeps the code that ran, which is NVIDIA's here, so none is committed. With no GPU, the
# pages say that they have not been run.
tiledoc_records = "../../_build/corpus/notebook-records"
suppress_warnings = ["tiledoc.missing", "myst.header"]
