"""Compiling kernels: in parallel, cached, in supervised processes, with no GPU."""

from __future__ import annotations

import os
import pickle
import sys
from collections.abc import Callable, Sequence
from functools import cache
from pathlib import Path
from typing import NamedTuple

from tiledoc.model.binary import Binary, Compiled, Problem
from tiledoc.model.diagnostics import InputError
from tiledoc.model.kernel import Kernel
from tiledoc.model.source import digest
from tiledoc.project.files import write_atomically
from tiledoc.project.inputs import Scanner

_TOOLS = ("nvidia_cuda_", "nvidia_nvjitlink", "cuda_bindings", "apache_tvm_")


@cache
def installed_tools() -> tuple[str, ...]:
    """Such as ``nvidia_cuda_nvrtc-13.0.88``. `importlib.metadata` would slow every build."""
    folders = [folder for folder in map(Path, sys.path) if folder.is_dir()]
    names = (name for folder in folders for name in os.listdir(folder))  # noqa: PTH208
    found = {name for name in names if name.endswith(".dist-info") and name.startswith(_TOOLS)}
    return tuple(sorted(name.removesuffix(".dist-info") for name in found))


def _installed(prefix: str) -> bool:
    return any(name.startswith(prefix) for name in installed_tools())


@cache
def _toolchain_digest() -> str:
    """Changes with the compilers, and with tiledoc's own part in compiling."""
    here = Path(__file__).parent
    own = [*here.glob("*.py"), *here.glob("include/*"), here.parent / "model/binary.py"]
    return digest(*installed_tools(), *(path.read_text("utf-8") for path in sorted(own)))


class Order(NamedTuple):
    kernel: Kernel
    target: str
    #: Also find the C++ type of every parameter, which only a launch needs.
    typed: bool = False


class Compiler:
    def __init__(
        self,
        cache: Path,
        scanner: Scanner | None = None,
        progress: Callable[[str], object] = lambda message: None,
    ) -> None:
        self.cache, self.progress = cache, progress
        self.scanner = scanner or Scanner(Path.cwd())

    @property
    def available(self) -> bool:
        needed = ("cuda_bindings", "nvidia_cuda_nvrtc", "nvidia_nvjitlink")
        return sys.platform == "linux" and all(map(_installed, needed))

    def supports(self, kernel: Kernel) -> bool:
        return self.available and (kernel.language != "tirx" or _installed("apache_tvm_tirx"))

    def compile(self, requests: Sequence[tuple[Kernel, str] | Order]) -> list[Compiled | None]:
        """Each kernel for its target; None where this machine lacks its compiler."""
        orders = [Order(*request) for request in requests]
        supported = {order.kernel.language: order.kernel for order in orders}
        languages = {language for language, kernel in supported.items() if self.supports(kernel)}
        answers: dict[Order, Compiled] = {}
        due: dict[Order, Path] = {}
        folder = self.cache / "binaries"
        stored = set(os.listdir(folder)) if orders and folder.is_dir() else ()  # noqa: PTH208
        # A typed binary serves for an untyped one, so those come first.
        for order in sorted(dict.fromkeys(orders), key=lambda order: not order.typed):
            if order.kernel.language in languages and order._replace(typed=True) not in due:
                try:
                    key = self.key(order.kernel, order.target)
                except InputError as error:
                    where, line = error.location or order.kernel.location
                    answers[order] = Compiled(None, (Problem(str(error), line, where),))
                    continue
                usable = [key] * (not order.typed) + [f"{key}.typed"]
                if name := next((name for name in usable if name in stored), None):
                    answers[order] = pickle.loads((folder / name).read_bytes())
                else:
                    due[order] = folder / usable[0]
        if due:
            from tiledoc.compile.batch import compile_all

            work = dict(enumerate(due))
            for index, compiled, lasting in compile_all(self, work):
                answers[work[index]] = compiled
                if lasting:
                    write_atomically(due[work[index]], pickle.dumps(compiled))
        return [answers.get(order) or answers.get(order._replace(typed=True)) for order in orders]

    def sass(self, binary: Binary) -> str:
        """The disassembly, with source lines. Empty where nvdisasm is not installed."""
        path = self.cache / "sass" / digest(_toolchain_digest(), binary.cubin.hex())
        if not path.exists():
            from tiledoc.compile.sass import disassemble

            write_atomically(path, disassemble(binary.cubin).encode())
        return path.read_text("utf-8")

    def key(self, kernel: Kernel, target: str) -> str:
        """Covers all that compiling reads, and not where on its page the kernel stands."""
        parts = [_toolchain_digest(), kernel.name, kernel.digest, target]
        for path in self.scanner.includes(kernel).values():
            header = self.scanner.source(path)
            parts += [header.path, str(header.first_line), header.text]
        return digest(*parts)
