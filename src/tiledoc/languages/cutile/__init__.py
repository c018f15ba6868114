"""cuTile, NVIDIA's tile language for Python. Its compiler gives machine code, and no PTX."""

from __future__ import annotations

import shutil

from tiledoc.languages.interface import SASS
from tiledoc.languages.python import Python
from tiledoc.model.kernel import Kernel
from tiledoc.model.packages import installed, release


class CuTile(Python):
    title = "cuTile"
    listings = (SASS,)
    runs_with = ("cuda-tile",)
    extras = ("cutile",)

    def loader(self, kernel: Kernel) -> str:
        return "tiledoc.languages.cutile.loading:names"

    def missing_to_run(self) -> str:
        """cuTile uses the wheel of its compiler only beside an nvcc of the same CUDA release."""
        tools = ("nvidia-cuda-tileiras", "nvidia-cuda-nvcc", "nvidia-nvvm")
        own, *others = (release(installed().get(name, ""))[:2] for name in tools)
        if (fault := super().missing_to_run()) or shutil.which("tileiras"):
            return fault
        if own and all(other == own for other in others):
            return ""
        return (
            "its compiler, tileiras, needs an nvcc of its own CUDA release: pip install --target "
            'DIR "cuda-toolkit[nvcc,nvvm,tileiras]", and add DIR/nvidia/cu13/bin to the end of PATH'
        )


LANGUAGE = CuTile()
