"""Triton, and its lower-level dialect Gluon."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import ClassVar

from tiledoc.languages.interface import PTX, SASS, Listing, SharedTile
from tiledoc.languages.python import Python
from tiledoc.languages.python.varying import with_constants
from tiledoc.languages.scanner import Scanner
from tiledoc.languages.triton import signatures, ttgir
from tiledoc.languages.triton.module_slice import read_by_kernels
from tiledoc.model import packages
from tiledoc.model.binary import Binary, Entry
from tiledoc.model.kernel import Kernel
from tiledoc.model.variants import Values

_PROBE = """import triton
@triton.jit
def probe(y):
    triton.language.store(y, 7)"""


class Triton(Python):
    title = "Triton"
    listings = (Listing("ttgir", "TTGIR", "mlir"), PTX, SASS)
    options: ClassVar[Mapping[str, Callable[[str], str]]] = {"signature": signatures.canonical}
    runs_with = ("triton",)
    extras = ("torch", "triton")
    compile_seconds = 600
    environment: ClassVar[Mapping[str, str]] = {
        "CUDA_VISIBLE_DEVICES": "",
        "TRITON_DEBUG": "0",
        "TRITON_INTERPRET": "0",
    }

    def compiler(self, kernel: Kernel) -> str:
        """Without a usable Triton, a kernel with a signature is checked like any other."""
        if kernel.setting("signature") and not _fault():
            return "tiledoc.languages.triton.compiling:compile_unit"
        return super().compiler(kernel)

    def loader(self, kernel: Kernel) -> str:
        return "tiledoc.languages.triton.loading:names"

    def with_values(self, kernel: Kernel, values: Values, scanner: Scanner) -> Kernel:
        """Triton lets a ``jit`` function read a global only if that is a ``constexpr``."""
        read = read_by_kernels(kernel.source.text)
        return with_constants(kernel, values, [name for name, _ in values if name in read])

    def probes(self) -> Mapping[str, tuple[str, Mapping[str, str]]]:
        return {self.title: (_PROBE, {"signature": "probe(y: *i32)"})}

    def missing_to_run(self) -> str:
        return f"{_fault()}: {packages.how_to_install('triton')}" if _fault() else ""

    def left_out(self, kernel: Kernel) -> str:
        if kernel.setting("signature") and _fault():
            return f"The :signature: was not compiled, because {_fault()}."
        return super().left_out(kernel)

    def toolchain(self, kernel: Kernel) -> list[str]:
        return [_version()] if kernel.setting("signature") else []

    def parameter_names(self, kernel: Kernel, binary: Binary, entry: Entry) -> list[str]:
        return ttgir.parameter_names(binary)

    def shared_tiles(self, binary: Binary) -> list[SharedTile]:
        return ttgir.shared_tiles(binary)


def _version() -> str:
    """Return Triton's version, or "". PyTorch's nightly builds bring it under another name."""
    known = packages.installed()
    return known.get("triton") or known.get("pytorch-triton", "")


def _fault() -> str:
    return packages.too_old("triton", _version()) if _version() else "triton is not installed"


LANGUAGE = Triton()
