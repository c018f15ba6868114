"""A language in which each line is a formula, such as ``cube = x * x * x``."""

from pathlib import Path

from tiledoc.languages.cuda import Cuda
from tiledoc.languages.interface import PTX, SASS, Language, Listing
from tiledoc.languages.syntax import Indents
from tiledoc.model.kernel import Kernel
from tiledoc.project.inputs import Scanner


class Formula(Language):
    title = "Formula"
    lexer = "python"
    syntax = Indents
    listings = (Listing("cuda", "CUDA", "cuda"), PTX, SASS)
    requires, extras = Cuda.requires, Cuda.extras

    def reads(self, kernel: Kernel, scanner: Scanner) -> dict[str, Path]:
        return {}  # A formula can include no other file.

    def compiler(self, kernel: Kernel) -> str:
        return "tiledoc_formula.compiling:compile_unit"


LANGUAGE = Formula()
