"""Reads the logs of NVRTC and nvcc into located problems, and says how to cure the common ones."""

from __future__ import annotations

import os
import re
import unicodedata
from pathlib import Path

from tiledoc.languages.cuda.includes import include_options
from tiledoc.languages.cuda.sandbox import PRELUDE, file_name
from tiledoc.languages.cuda.whole import pytorch
from tiledoc.model.binary import Problem
from tiledoc.model.diagnostics import suggest
from tiledoc.model.packages import installed
from tiledoc.model.source import mask_comments
from tiledoc.model.translation_unit import Unit
from tiledoc.ptx.entries import MAX_PROBLEMS
from tiledoc.ptx.reader import read

#: NVIDIA's front end writes ``file(line): error:``, and g++ writes ``file:line:column: error:``.
_ERROR = re.compile(
    r"^(?P<path>[^\n]+?)(?:\((?P<line>\d+)\)|:(?P<gcc>\d+)(?::\d+)?): "
    r"(?:catastrophic |fatal )?error(?: #[\w-]+)?: "
    # A message may go on over indented lines. The source line, with a caret under it, is not one.
    r"(?P<message>.*(?:\n {6,}(?!detected during|\d* ?\||.*\n\s*\^)\S.*)*)"
    r"(?P<context>(?:\n(?: .*)?)*)",
    re.MULTILINE,
)
_MAX_CHARACTERS = 1000
#: The files in which compilers see the templates of ``:instantiate:``.
INSTANCES = "tiledoc_instances.h"
_OPTIONS = {PRELUDE: ":prelude:", INSTANCES: ":instantiate:", "__nv_name_map": ":instantiate:"}


def lead_back(problems: list[Problem], ptx: str, unit: Unit, generated: bool) -> list[Problem]:
    """Move ptxas's errors from lines of PTX to the kernel's own.

    In ``generated`` source, an error within a helper function is blamed on the call.
    """
    parsed = read(ptx).instructions
    moved = []
    for message, line, _ in problems:
        before = [instruction for instruction in parsed if instruction.line <= line]
        own = before[-1].lines_in(file_name(unit)) if before else []
        advice = "; state a target that has it with :arch:" if ".target" in message else ""
        moved.append(Problem(message + advice, own[-1 if generated else 0] if own else 0))
    return list(dict.fromkeys(moved))


def front_end_errors(log: str, unit: Unit) -> list[Problem]:
    """Read each error, and place it in the kernel or a project header, or else at its cause."""
    own = re.escape(file_name(unit))
    headers = {source.path for _, source in unit.files}
    problems: list[Problem] = []
    for match in _ERROR.finditer(log):
        message = explain(" ".join(match["message"].split())[:_MAX_CHARACTERS], unit)
        path, line = match["path"], int(match["line"] or match["gcc"])
        if os.path.normpath(path) == file_name(unit):
            if stray := _stray(message, unit.kernel.source.text, line):
                # Any later errors are only consequences of this one.
                return [*problems, Problem(message + stray, line)]
            problems.append(Problem(message, line))
        elif path in headers:
            problems.append(Problem(message, line, path))
        else:
            used = re.findall(rf'line (\d+) of "?{own}', match["context"])
            used = used or re.findall(rf"from {own}:(\d+)", log[: match.start()])
            where = _OPTIONS.get(Path(path).name, f"{Path(path).name}:{line}")
            problems.append(Problem(f"{message} (in {where})", int(used[-1]) if used else 0))
    return list(dict.fromkeys(problems))[:MAX_PROBLEMS]


def _stray(message: str, text: str, line: int) -> str:
    """Name a no-break space or a curly quote, which looks like the real one in pasted code."""
    code = "".join(mask_comments(text).split("\n")[line - 1 : line])
    unreadable = message == "unrecognized token" or message.startswith("extended character")
    if unreadable and (odd := re.search(r"[^\t -~]", code)):
        name = unicodedata.name(odd[0], "a control character").lower()
        return f": this line holds U+{ord(odd[0]):04X} ({name}); type it again in ASCII"
    return ""


_NO_HEADER = re.compile(r'(?:cannot|could not) open source file "([^"]+)"|^(\S+): No such file')
_HOST_CODE = re.compile(
    r"\bint\s+main\s*\(|<<<|\bcublas[A-Z]\w+|\bcuTensorMapEncode\w+"
    r"|\bcuda(?:Malloc|Memcpy|DeviceSynchronize|LaunchKernel|FuncSetAttribute|GetErrorString)\w*\s*\("
)
_CURE = (
    'add ":compiler: nvcc" to compile it whole, or select the device code with :start-at:, '
    ":end-before: or :lines:"
)
_TORCH_HEADER = re.compile(r"(torch|ATen|c10|pybind11)/")
_TORCH_CURE = 'add ":compiler: torch" to compile the file as an extension'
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
    if pytorch.is_extension(unit.kernel) and re.search(r"\b(__)?(half|nv_bfloat16)2?\b", message):
        stated = " ".join(unit.kernel.options)
        if flags := [f"-U{macro}" for macro in pytorch.MACROS if f"-U{macro}" not in stated]:
            hint = "if the file uses CUDA's own operators for this type, which PyTorch turns off"
            return f"{message}; {hint}, add {' '.join(flags)} to :options:"
    if "requires separate compilation mode" in message:
        return f'{message}; add ":options: -rdc=true"'
    return message


def for_host_code(problems: list[Problem], unit: Unit) -> list[Problem]:
    """Replace the many errors that host code causes under NVRTC with a single one."""
    text = mask_comments(unit.kernel.source.text)
    if any(_TORCH_CURE in problem.message for problem in problems):
        return problems
    if host := _HOST_CODE.search(text):
        line = text.count("\n", 0, host.start()) + 1
        return [Problem(f"this source holds host code, which NVRTC cannot compile; {_CURE}", line)]
    for problem in problems:
        if "JIT mode" in problem.message:
            message = f"this is host code, which NVRTC cannot compile; mark it __device__, {_CURE}"
            return [problem._replace(message=message)]
    return problems


def _no_header(name: str, unit: Unit) -> str:
    compiler = unit.kernel.setting("compiler")
    if compiler != "torch" and _TORCH_HEADER.match(name):
        return f"<{name}> is a header of PyTorch; {_TORCH_CURE}"
    if not compiler and name in _HOST_HEADERS:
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
