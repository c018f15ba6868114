"""A Python module that launches kernels through any library.

The module executes in the run's own process, where its library compiles as it always does. The
languages that are written in Python build on this one, and add what their compilers can tell.
"""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, ClassVar

from tiledoc.languages.comments import bare_python
from tiledoc.languages.imports import imported, names_of
from tiledoc.languages.interface import SASS, Language, Listing
from tiledoc.languages.python.varying import with_constants
from tiledoc.languages.syntax import Indents
from tiledoc.model.packages import extras_for

if TYPE_CHECKING:
    from tiledoc.languages.scanner import Scanner
    from tiledoc.model.binary import Binary
    from tiledoc.model.kernel import Kernel
    from tiledoc.model.variants import Values


class Python(Language):
    title = "Python"
    lexer = "python"
    syntax = Indents
    listings: ClassVar[tuple[Listing, ...]] = (SASS,)
    ignores = ("options", "instantiate")
    compile_seconds = 120

    def reads(self, kernel: Kernel, scanner: Scanner) -> dict[str, Path]:
        """Of a package, a record notes the files that were really loaded."""
        return {} if kernel.package else scanner.modules(kernel.source, _searched(kernel))

    def bare(self, text: str) -> dict[int, str]:
        return bare_python(text)

    def compiler(self, kernel: Kernel) -> str:
        return "tiledoc.languages.python.compiling:compile_unit"

    def loader(self, kernel: Kernel) -> str:
        return "tiledoc.languages.python.loading:names"

    def needs_gpu(self) -> bool:
        """A plain module needs none, but the languages that build on this class do."""
        return type(self) is not Python

    def extras_for(self, kernel: Kernel) -> tuple[str, ...]:
        return (*self.extras, *extras_for(imported(kernel.source, "")))

    def names(self, kernel: Kernel, binary: Binary | None) -> set[str] | None:
        return top_level_names(kernel)

    def depends_on(self, kernel: Kernel, name: str, scanner: Scanner) -> bool:
        """Its library compiles it as the run executes, with whatever the run passes."""
        return True

    def with_values(self, kernel: Kernel, values: Values, scanner: Scanner) -> Kernel:
        return with_constants(kernel, values)

    def self_contained(self, kernel: Kernel, scanner: Scanner) -> Kernel:
        return kernel._replace(folders=_searched(kernel))


def top_level_names(kernel: Kernel) -> set[str] | None:
    """Return the names of the kernel and of the blocks it continues, or None if unknown."""
    groups = [names_of(block.source).bound for block in (*kernel.earlier, kernel)]
    return None if None in groups else set().union(*filter(None, groups))


def _searched(kernel: Kernel) -> tuple[Path, ...]:
    """Return the folders to import from. The module's own comes first, as it does for a script."""
    return tuple(dict.fromkeys([Path(kernel.source.path).parent, *kernel.folders]))


LANGUAGE = Python()
