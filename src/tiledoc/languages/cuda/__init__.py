"""CUDA C++."""

from __future__ import annotations

import os
from pathlib import Path
from typing import TYPE_CHECKING

from tiledoc.languages.cuda.includes import headers_of, include_options
from tiledoc.languages.interface import Language
from tiledoc.languages.syntax import Braces

if TYPE_CHECKING:
    from tiledoc.model.kernel import Kernel
    from tiledoc.project.inputs import Scanner


class Cuda(Language):
    title = "CUDA C++"
    lexer = "cuda"
    syntax = Braces
    suffixes = (".cu", ".cuh")
    uses_headers = True
    requires = ("cuda-bindings", "nvidia-cuda-nvrtc", "nvidia-nvjitlink")
    extras = ("compile",)

    def reads(self, kernel: Kernel, scanner: Scanner) -> dict[str, Path]:
        return headers_of(kernel, scanner)

    def compiler(self, kernel: Kernel) -> str:
        return "tiledoc.languages.cuda.compiling:compile_unit"

    def self_contained(self, kernel: Kernel, root: Path) -> Kernel:
        folders, forced, rest = include_options(kernel, root)
        return kernel._replace(
            folders=tuple(Path(os.path.normpath(folder)) for folder in folders),
            options=(*rest, *(f"--pre-include={name}" for name in forced)),
        )


LANGUAGE = Cuda()
