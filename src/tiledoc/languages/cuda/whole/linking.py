"""Links a whole file to the libraries that it names, with no GPU and no driver at hand."""

from __future__ import annotations

import re
from collections.abc import Sequence

from tiledoc.languages.cuda.whole import toolkit
from tiledoc.model.binary import Problem
from tiledoc.model.kernel import Kernel
from tiledoc.model.source import mask_comments
from tiledoc.ptx.entries import MAX_PROBLEMS

#: Every file gets these: the runtime is linked in, and the driver is loaded before the file is.
_ALWAYS = ("cuda", "cudart", "cudart_static", "cudadevrt")
#: See tiledoc_host.cpp.
_WRAPPED = ("exit", "__assert_fail", "cudaDeviceReset", "__cudaRegisterFunction")
#: See tiledoc_watching.h.
_WATCHED = (
    "__cudaRegisterFatBinary",
    *(
        f"{name}{stream}"
        for name in (
            "__cudaLaunchKernel",
            "cudaLaunchKernel",
            "cudaLaunchCooperativeKernel",
            "cudaLaunchKernelExC",
        )
        for stream in ("", "_ptsz")
    ),
)
_GENERAL_CURE = "include the file that defines it in :prelude:, or name its library in :link:"
_LIBRARIES = ("cublasLt", "cublas", "cudnn", "cufft", "curand", "cusolver", "cusparse", "nvrtc")


def links_of(kernel: Kernel) -> tuple[str, ...]:
    return tuple(name for name in kernel.setting("link").split() if name.lower() not in _ALWAYS)


def options(links: Sequence[str]) -> list[str]:
    linker = [f"--wrap={name}" for name in (*_WRAPPED, *_WATCHED)]
    # The driver's functions stay undefined, so the linker only lists what it does not find.
    linker += ["-Bsymbolic", "--no-undefined", "--warn-unresolved-symbols"]
    found = [f"-L{folder}" for folder in toolkit.wheel_folders("lib")]
    for name in links:
        path = toolkit.find_library(name)
        found += [f"-L{path.parent}", f"-l:{path.name}"] if path else [f"-l{name}"]
    return [*found, f"-Xlinker={','.join(linker)}"]


def no_library(name: str) -> str:
    known = name.lower().removesuffix("lt") in map(str.lower, _LIBRARIES)
    advice = f": pip install nvidia-{name.lower().removesuffix('lt')}" if known else ""
    return f'the library "{name}" is not installed{advice}'


def undefined(log: str, kernel: Kernel) -> tuple[Problem, ...]:
    """Make a problem for each undefined function, at the first line that names it."""
    problems: dict[str, Problem] = {}
    for symbol in dict.fromkeys(re.findall(r"undefined reference to `(.*)'", log)):
        # These are the driver's and Python's, which a run's process has already.
        if re.match(r"cu[A-Z]|_?Py[A-Z_]", symbol):
            continue
        library = next((each for each in _LIBRARIES if symbol.startswith(each)), "")
        cure = f'add ":link: {library}"' if library else _GENERAL_CURE
        problem = Problem(f"{symbol} is used but not defined; {cure}", first_use(symbol, kernel))
        problems.setdefault(library or symbol, problem)
    return tuple(problems.values())[:MAX_PROBLEMS]


def first_use(symbol: str, kernel: Kernel) -> int:
    """Return the first line that names a function such as ``int ns::f<int>(int)``, or 0."""
    text = mask_comments(kernel.source.text)
    name = re.split(r"[(<]", symbol)[0].rpartition("::")[2].rpartition(" ")[2]
    use = re.search(rf"\b{re.escape(name.removesuffix('_v2'))}(_v2)?\b", text)
    return text.count("\n", 0, use.start()) + 1 if use else 0
