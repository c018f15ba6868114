"""A unit: a kernel to compile for one target."""

from __future__ import annotations

from pathlib import Path
from typing import NamedTuple

from tiledoc.model.kernel import Kernel
from tiledoc.model.source import Source


class Unit(NamedTuple):
    """What a language's compiler is given. `Compiler` fills in ``root`` and ``files``."""

    kernel: Kernel
    target: str
    #: Whether to find the C++ type of every parameter too, which only a launch needs.
    typed: bool = False
    #: The folder of ``conf.py``, against which paths in the kernel's options are read.
    root: Path = Path()
    #: The project's files that the kernel reads, with the names by which it reads them. These are
    #: the texts that were hashed, so a compiler must see them and no others.
    files: tuple[tuple[str, Source], ...] = ()
