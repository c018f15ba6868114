"""CUDA C++: device code through NVRTC, or whole files with their host code through nvcc."""

from __future__ import annotations

import os
import re
from collections.abc import Callable, Collection, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, ClassVar

from tiledoc.languages.comments import bare_cpp
from tiledoc.languages.cuda import varying
from tiledoc.languages.cuda.includes import headers_of, include_options, libraries_reached
from tiledoc.languages.cuda.whole import pytorch, toolkit
from tiledoc.languages.interface import Language
from tiledoc.languages.syntax import Braces
from tiledoc.model.binary import Binary, last_name
from tiledoc.model.diagnostics import InputError, suggest
from tiledoc.model.source import Source
from tiledoc.support.cache import digest_of

if TYPE_CHECKING:
    from tiledoc.languages.scanner import Scanner
    from tiledoc.model.kernel import Kernel
    from tiledoc.model.variants import Values

_COMPILERS = ("nvrtc", "nvcc", "torch")


def _compiler(written: str) -> str:
    """Parse ``:compiler:``. The default becomes "", so stating it makes no record stale."""
    name = written.lower()
    if name not in _COMPILERS:
        raise InputError(
            f'expected nvrtc, nvcc or torch, not "{written}"{suggest(name, _COMPILERS)}'
        )
    return "" if name == "nvrtc" else name


def _link(written: str) -> str:
    names = [name.removeprefix("-l") for name in written.replace(",", " ").split()]
    for name in names or [""]:
        if not re.fullmatch(r"\w[\w+.-]*", name):
            raise InputError(f'expected names of libraries, such as "cublas cuda", not "{name}"')
    return " ".join(names)


def _prelude(written: str) -> str:
    if not written:
        raise InputError("needs code, such as #include <cuda_bf16.h>")
    return "\n".join(line.strip() for line in Source.clean(written, "").lines)


def _is_whole(kernel: Kernel) -> bool:
    return bool(kernel.setting("compiler"))


class Cuda(Language):
    title = "CUDA C++"
    lexer = "cuda"
    syntax = Braces
    suffixes = (".cu", ".cuh")
    uses_headers = True
    options: ClassVar[Mapping[str, Callable[[str], str]]] = {
        "compiler": _compiler,
        "link": _link,
        "prelude": _prelude,
    }
    requires = ("cuda-bindings", "nvidia-cuda-nvrtc", "nvidia-nvjitlink")
    extras = ("compile",)

    def reads(self, kernel: Kernel, scanner: Scanner) -> dict[str, Path]:
        return headers_of(kernel, scanner)

    def bare(self, text: str) -> dict[int, str]:
        return bare_cpp(text)

    def compiler(self, kernel: Kernel) -> str:
        if _is_whole(kernel):
            return "tiledoc.languages.cuda.whole.nvcc:compile_unit"
        return "tiledoc.languages.cuda.nvrtc:compile_unit"

    def loader(self, kernel: Kernel) -> str:
        if pytorch.is_extension(kernel):
            return "tiledoc.languages.cuda.whole.extension:functions"
        if _is_whole(kernel):
            return "tiledoc.languages.cuda.whole.loading:functions"
        return super().loader(kernel)

    def names(self, kernel: Kernel, binary: Binary | None) -> Collection[str] | None:
        if pytorch.is_extension(kernel):  # Its bindings are made as it loads.
            return None
        if binary and binary.host:
            functions = [*binary.entries, *binary.host.exports]
            return ["main", *(last_name(function.name) for function in functions)]
        return super().names(kernel, binary)

    def extras_for(self, kernel: Kernel) -> tuple[str, ...]:
        if pytorch.is_extension(kernel):
            return ("nvcc", "torch")
        return ("nvcc",) if _is_whole(kernel) else self.extras

    def missing(self, kernel: Kernel) -> str:
        if not _is_whole(kernel):
            return super().missing(kernel)
        return toolkit.missing() or (pytorch.missing() if pytorch.is_extension(kernel) else "")

    def toolchain(self, kernel: Kernel) -> list[str]:
        folders = (folder for library in kernel.libraries for folder in library.folders)
        tools = toolkit.identity() if _is_whole(kernel) else super().toolchain(kernel)
        tools += [pytorch.interface()] if pytorch.is_extension(kernel) else []
        return [*tools, *map(digest_of, folders)]

    def probes(self) -> Mapping[str, tuple[str, Mapping[str, str]]]:
        kernel = "#include <mma.h>\n#include <cuda/std/array>\n__global__ void probe() {}"
        whole = f"{kernel}\nint main() {{ probe<<<1, 1>>>(); }}"
        return {"CUDA kernels": (kernel, {}), "whole CUDA files": (whole, {"compiler": "nvcc"})}

    def depends_on(self, kernel: Kernel, name: str, scanner: Scanner) -> bool:
        return varying.depends_on(kernel, name, scanner)

    def with_values(self, kernel: Kernel, values: Values, scanner: Scanner) -> Kernel:
        return varying.with_values(kernel, values, scanner)

    def self_contained(self, kernel: Kernel, scanner: Scanner) -> Kernel:
        folders, forced, rest = include_options(kernel, scanner.root)
        headers = map(scanner.source, scanner.includes(kernel).values())
        return kernel._replace(
            folders=tuple(Path(os.path.normpath(folder)) for folder in folders),
            options=(*rest, *(f"--pre-include={name}" for name in forced)),
            libraries=libraries_reached(kernel, forced, headers),
        )


LANGUAGE = Cuda()
