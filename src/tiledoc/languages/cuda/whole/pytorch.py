"""What a PyTorch C++ extension needs in order to compile. PyTorch is found but never imported."""

from __future__ import annotations

import re
import sysconfig
from importlib.util import find_spec
from pathlib import Path

from tiledoc.model.kernel import Kernel
from tiledoc.model.packages import how_to_install, version_of

#: PyTorch compiles extensions with these, since its own half types have operators of their own.
MACROS = (
    "__CUDA_NO_HALF_OPERATORS__",
    "__CUDA_NO_HALF_CONVERSIONS__",
    "__CUDA_NO_HALF2_OPERATORS__",
    "__CUDA_NO_BFLOAT16_CONVERSIONS__",
)
_LIBRARIES = ("c10", "c10_cuda", "torch", "torch_cpu", "torch_cuda", "torch_python")


def is_extension(kernel: Kernel) -> bool:
    return kernel.setting("compiler") == "torch"


def _folder() -> Path | None:
    spec = find_spec("torch")
    return Path(spec.origin).parent if spec and spec.origin else None


def missing() -> str:
    if not (folder := _folder()) or not (folder / "lib/libtorch_cuda.so").exists():
        return f"a PyTorch that is built for CUDA: {how_to_install('torch')}"
    if not Path(sysconfig.get_path("include"), "Python.h").exists():
        return "Python's headers, from the system's packages (apt install python3-dev)"
    return ""


def interface() -> str:
    """Name the PyTorch and the Python of this machine. An extension loads only into the same."""
    return f"PyTorch {version_of('torch')} on Python {sysconfig.get_python_version()}"


def options(kernel: Kernel) -> list[str]:
    folder = _folder()
    assert folder
    headers = folder / "include"
    folders = (headers, headers / "torch/csrc/api/include", sysconfig.get_path("include"))
    name = kernel.variant.of if kernel.variant else kernel.name
    identifier = re.sub(r"\W|^(?=\d)", "_", name)
    return [
        *(f"-isystem={each}" for each in folders),
        *(f"-D{macro}" for macro in MACROS),
        f"-DTORCH_EXTENSION_NAME={identifier}",
        "-DTORCH_API_INCLUDE_EXTENSION_H",
        f"-L{folder / 'lib'}",
        *(f"-l{library}" for library in _LIBRARIES),
    ]
