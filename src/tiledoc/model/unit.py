"""What a compiling process is given."""

from __future__ import annotations

from typing import NamedTuple

from tiledoc.model.source import Source


class Unit(NamedTuple):
    """CUDA C++ or PTX text to compile for one target."""

    kernel: str
    language: str
    text: str
    target: str
    options: tuple[str, ...] = ()
    instantiate: tuple[str, ...] = ()
    #: The project's include folders. Errors in files outside them are blamed on the kernel.
    folders: tuple[str, ...] = ()
    typed: bool = False
    #: The project's headers that it can reach. The compiler sees these, and no other.
    headers: tuple[Source, ...] = ()
    #: TIRx wrote it, so an error within one of its helper functions is blamed on the call.
    generated: bool = False

    @property
    def file_name(self) -> str:
        return f"{self.kernel}.{'ptx' if self.language == 'ptx' else 'cu'}"
