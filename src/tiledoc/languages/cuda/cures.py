"""Says what to do about the compile errors that are common, and that compilers explain badly."""

from __future__ import annotations

import re
from pathlib import Path

from tiledoc.languages.cuda.includes import include_options
from tiledoc.model.binary import Problem
from tiledoc.model.diagnostics import suggest
from tiledoc.model.packages import installed
from tiledoc.model.source import mask_comments
from tiledoc.model.translation_unit import Unit

_NO_HEADER = re.compile(r'(?:cannot|could not) open source file "([^"]+)"|^(\S+): No such file')
_HOST_CODE = re.compile(
    r"\bint\s+main\s*\(|<<<|\bcublas[A-Z]\w+|\bcuTensorMapEncode\w+"
    r"|\bcuda(?:Malloc|Memcpy|DeviceSynchronize|LaunchKernel|FuncSetAttribute|GetErrorString)\w*\s*\("
)
_CURE = (
    'add ":compiler: nvcc" to compile it whole, or select the device code with :start-at:, '
    ":end-before: or :lines:"
)
_HOST_HEADERS = frozenset(
    "iostream fstream sstream iomanip ostream istream string string_view vector map set "
    "unordered_map unordered_set list deque queue stack memory random thread mutex stdexcept "
    "exception filesystem chrono ctime regex future time.h unistd.h getopt.h sys/time.h "
    "cublasLt.h cudnn.h cufft.h cusparse.h curand.h omp.h".split()
)
#: The package that holds each of NVIDIA's headers, by the start of the header's name.
_PACKAGES = {
    "crt/": "nvidia-cuda-crt",
    "cublas": "nvidia-cublas",
    "cudnn": "nvidia-cudnn-cu13",
    "cufft": "nvidia-cufft",
    "curand": "nvidia-curand",
    "cusolver": "nvidia-cusolver",
    "cusparse": "nvidia-cusparse",
    "cuda_profiler_api.h": "nvidia-cuda-profiler-api",
    "nvtx3/": "nvidia-nvtx",
    **dict.fromkeys(("cub/", "cuda/", "nv/", "thrust/"), "nvidia-cuda-cccl"),
    **dict.fromkeys(("mma.h", "cuda_fp", "cuda_bf16", "cuda_runtime"), "nvidia-cuda-runtime"),
    **dict.fromkeys(("cooperative_groups", "cuda_pipeline", "vector_types"), "nvidia-cuda-runtime"),
}


def explain(message: str, unit: Unit) -> str:
    if missing := _NO_HEADER.search(message):
        return _no_header(missing[1] or missing[2], unit)
    if "requires separate compilation mode" in message:
        return f'{message}; add ":options: -rdc=true"'
    return message


def for_host_code(problems: list[Problem], unit: Unit) -> list[Problem]:
    """Replace the many errors that host code causes under NVRTC with a single one."""
    text = mask_comments(unit.kernel.source.text)
    if host := _HOST_CODE.search(text):
        line = text.count("\n", 0, host.start()) + 1
        return [Problem(f"this source holds host code, which NVRTC cannot compile; {_CURE}", line)]
    for problem in problems:
        if "JIT mode" in problem.message:
            message = f"this is host code, which NVRTC cannot compile; mark it __device__, {_CURE}"
            return [problem._replace(message=message)]
    return problems


def _no_header(name: str, unit: Unit) -> str:
    is_whole = unit.kernel.setting("compiler") == "nvcc"
    if not is_whole and (name in _HOST_HEADERS or name.startswith("torch/")):
        return (
            f"<{name}> is a host-only header, which NVRTC cannot compile; remove it "
            f"(printf works without it), {_CURE}"
        )
    package = next((found for start, found in _PACKAGES.items() if name.startswith(start)), "")
    if package and not {package, f"{package}-cu12"} & installed().keys():
        return f'the header "{name}" is in a package that is not installed: pip install {package}'
    libraries = [(n, folder) for n, folders in unit.kernel.libraries for folder in folders]
    if absent := [f"{folder} of {n}" for n, folder in libraries if not folder.is_dir()]:
        return f'no header "{name}"; the library folder {absent[0]} does not exist'
    folders = [*include_options(unit.kernel, unit.root)[0], *(folder for _, folder in libraries)]
    parent = Path(name).parent
    near = [str(parent / p.name) for folder in folders for p in (folder / parent).glob("*")]
    advice = suggest(name, near) or "; if it is a library's, add its folder to tiledoc_libraries"
    return f'no header "{name}" beside the page or in tiledoc_kernel_path{advice}'
