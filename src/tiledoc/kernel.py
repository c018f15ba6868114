"""A kernel: device source, with the page line that it came from."""

from __future__ import annotations

from pathlib import Path
from typing import Literal, NamedTuple

from tiledoc.diagnostics import Location
from tiledoc.source import Source, digest

Language = Literal["cuda", "ptx", "tirx"]
LANGUAGES: dict[Language, str] = {"cuda": "CUDA C++", "ptx": "PTX", "tirx": "TIRx"}


class Kernel(NamedTuple):
    name: str
    language: Language
    source: Source
    targets: tuple[str, ...]
    #: The directive.
    location: Location
    #: Searched for includes and imports: the page's folder, then ``tiledoc_kernel_path``.
    folders: tuple[Path, ...] = ()
    options: tuple[str, ...] = ()
    instantiate: tuple[str, ...] = ()
    #: The listings asked for with ``:show:``, from ``cuda``, ``ptx`` and ``sass``.
    show: tuple[str, ...] = ()
    #: Set by ``:expect: compile-error``, to text that the error must contain.
    expected_error: str | None = None

    @property
    def digest(self) -> str:
        """Covers what the compiler sees, and nothing of the kernel's position or display."""
        return digest(
            self.language,
            self.source.text,
            " ".join(sorted(self.targets)),
            "\n".join(self.options),
            "\n".join(self.instantiate),
        )
