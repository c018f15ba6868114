"""CuTe DSL, the Python language of CUTLASS."""

from __future__ import annotations

import ast
import re

from tiledoc.languages.imports import parse_python
from tiledoc.languages.interface import PTX, SASS
from tiledoc.languages.python import Python
from tiledoc.model.binary import Binary, Entry
from tiledoc.model.kernel import Kernel
from tiledoc.ptx.reader import read

_STATIC = re.compile(r"\b(?:Constexpr|TiledCopy|TiledMma)\b")


class CuteDsl(Python):
    title = "CuTe DSL"
    listings = (PTX, SASS)
    runs_with = ("nvidia-cutlass-dsl",)
    extras = ("cutedsl",)

    def loader(self, kernel: Kernel) -> str:
        return "tiledoc.languages.cutedsl.loading:names"

    def parameter_names(self, kernel: Kernel, binary: Binary, entry: Entry) -> list[str]:
        """A static argument has no parameter in the PTX. If a count differs, names are unknown."""
        nodes = ast.walk(parse_python(kernel.source))
        own = [n for n in nodes if isinstance(n, ast.FunctionDef) and n.name == entry.name]
        written = [arg for node in own for arg in node.args.args if arg.arg != "self"]
        names = [a.arg for a in written if not _STATIC.search(ast.unparse(a.annotation or a))]
        count = len(read(binary.ptx).functions[entry.symbol].params)
        return names if len(own) == 1 and len(names) == count else []


LANGUAGE = CuteDsl()
