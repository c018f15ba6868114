"""Two of CUTLASS's CuTe tutorials, unedited, from the nvidia-cutlass wheel (BSD-3-Clause)."""

from importlib.metadata import distribution

_source = distribution("nvidia-cutlass").locate_file("cutlass_library/source")

project = "CuTe tutorials"
extensions = ["tiledoc"]
html_theme = "furo"

tiledoc_kernel_path = [f"{_source}/examples/cute/tutorial"]
tiledoc_libraries = {"cutlass": [f"{_source}/include", f"{_source}/tools/util/include"]}

# A record keeps the code that ran, which is NVIDIA's here, so none is committed. With no GPU, the
# files are compiled and their panels say that they have not been run.
tiledoc_records = "../../_build/corpus/cutlass-records"
suppress_warnings = ["tiledoc.missing"]
