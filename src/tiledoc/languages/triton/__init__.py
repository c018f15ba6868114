"""Triton, and its lower-level dialect Gluon."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, ClassVar

from tiledoc.languages.interface import PTX, SASS, Listing
from tiledoc.languages.python import Python
from tiledoc.languages.triton import signatures
from tiledoc.model import packages

if TYPE_CHECKING:
    from tiledoc.model.kernel import Kernel


class Triton(Python):
    title = "Triton"
    listings = (Listing("ttgir", "TTGIR", "mlir"), PTX, SASS)
    options: ClassVar[Mapping[str, Callable[[str], str]]] = {"signature": signatures.canonical}
    runs_with = ("triton",)
    extras = ("torch", "triton")
    compile_seconds = 600
    environment: ClassVar[Mapping[str, str]] = {"CUDA_VISIBLE_DEVICES": "", "TRITON_INTERPRET": "0"}

    def compiler(self, kernel: Kernel) -> str:
        """Where Triton is not installed, a kernel with a signature is checked like any other."""
        if kernel.setting("signature") and _installed():
            return "tiledoc.languages.triton.compiling:compile_unit"
        return super().compiler(kernel)

    def loader(self, kernel: Kernel) -> str:
        return "tiledoc.languages.triton.loading:names"

    def toolchain(self, kernel: Kernel) -> list[str]:
        return _installed() if kernel.setting("signature") else []


def _installed() -> list[str]:
    """Whether Triton is installed. PyTorch's nightly builds bring it under another name."""
    known = packages.installed()
    return [f"{name} {known[name]}" for name in ("triton", "pytorch-triton") if name in known]


LANGUAGE = Triton()
