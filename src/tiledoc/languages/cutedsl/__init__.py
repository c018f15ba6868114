"""CuTe DSL, the Python language of CUTLASS."""

from __future__ import annotations

from tiledoc.languages.interface import PTX, SASS
from tiledoc.languages.python import Python
from tiledoc.model.kernel import Kernel


class CuteDsl(Python):
    title = "CuTe DSL"
    listings = (PTX, SASS)
    runs_with = ("nvidia-cutlass-dsl",)
    extras = ("cutedsl",)

    def loader(self, kernel: Kernel) -> str:
        return "tiledoc.languages.cutedsl.loading:names"


LANGUAGE = CuteDsl()
