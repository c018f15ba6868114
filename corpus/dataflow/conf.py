"""Other people's kernels, unedited, each with the dataflow diagram that tiledoc derives for it.

They come from the wheels nvidia-cutlass (BSD-3-Clause) and liger-kernel (BSD-2-Clause).
"""

from importlib.metadata import distribution

_cutlass = distribution("nvidia-cutlass").locate_file("cutlass_library/source")
_liger = distribution("liger-kernel").locate_file("liger_kernel/ops")

project = "Dataflow of public kernels"
extensions = ["tiledoc"]
html_theme = "furo"

tiledoc_kernel_path = [f"{_cutlass}/examples/cute/tutorial", str(_liger)]
tiledoc_libraries = {"cutlass": [f"{_cutlass}/include", f"{_cutlass}/tools/util/include"]}
