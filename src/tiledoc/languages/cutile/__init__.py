"""cuTile, NVIDIA's tile language for Python. Its compiler gives machine code, and no PTX."""

from __future__ import annotations

from typing import TYPE_CHECKING

from tiledoc.languages.interface import SASS
from tiledoc.languages.python import Python

if TYPE_CHECKING:
    from tiledoc.model.kernel import Kernel


class CuTile(Python):
    title = "cuTile"
    listings = (SASS,)
    runs_with = ("cuda-tile",)
    extras = ("cutile",)

    def loader(self, kernel: Kernel) -> str:
        return "tiledoc.languages.cutile.loading:names"


LANGUAGE = CuTile()
