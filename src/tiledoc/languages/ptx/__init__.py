"""PTX, written by hand."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING

from tiledoc.languages.interface import SASS, Language
from tiledoc.languages.syntax import Braces
from tiledoc.ptx.reader import read

if TYPE_CHECKING:
    from tiledoc.languages.scanner import Scanner
    from tiledoc.model.kernel import Kernel
    from tiledoc.model.source import Source


class _Syntax(Braces):
    def _continues(self, above: str, line: str) -> bool:
        """An instruction goes on until its semicolon, while a directive may end with its line."""
        if above[:1] in ("", ".", "#"):
            return super()._continues(above, line)
        return not above.endswith(tuple(";{}:)"))


class Ptx(Language):
    title = "PTX"
    lexer = "ptx"
    syntax = _Syntax
    suffixes = (".ptx",)
    listings = (SASS,)
    ignores = ("instantiate",)
    requires = ("cuda-bindings", "nvidia-nvjitlink")
    extras = ("compile",)

    def reads(self, kernel: Kernel, scanner: Scanner) -> dict[str, Path]:
        """PTX has no includes."""
        return {}

    def compiler(self, kernel: Kernel) -> str:
        return "tiledoc.languages.ptx.assembler:compile_unit"

    def stated_targets(self, source: Source) -> tuple[str, ...]:
        target = read(source.text).target
        return (target,) if target else ()


LANGUAGE = Ptx()
