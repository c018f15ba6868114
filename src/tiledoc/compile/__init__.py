"""Compiling kernels: in parallel, cached, in supervised processes, with no GPU."""

from __future__ import annotations

import os
import pickle
import sys
from collections.abc import Callable, Sequence
from functools import cache
from pathlib import Path

from tiledoc.binary import Binary, Compiled, Problem
from tiledoc.diagnostics import InputError
from tiledoc.files import write_atomically
from tiledoc.inputs import Scanner
from tiledoc.kernel import Kernel
from tiledoc.source import digest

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
    own = [*here.glob("*.py"), *here.glob("include/*"), here.parent / "binary.py"]
    return digest(*installed_tools(), *(path.read_text("utf-8") for path in sorted(own)))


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

    def compile(
        self, requests: Sequence[tuple[Kernel, str]], *, typed: bool = False
    ) -> list[Compiled | None]:
        """Each kernel for its target; None where this machine lacks its compiler.

        ``typed`` also finds the C++ type of every parameter, which only a launch needs.
        """
        answers: list[Compiled | None] = [None] * len(requests)
        supported = {kernel.language: kernel for kernel, _ in requests}
        languages = {language for language, kernel in supported.items() if self.supports(kernel)}
        due: dict[int, Path] = {}
        for index, (kernel, target) in enumerate(requests):
            if kernel.language in languages:
                try:
                    path = self._path(kernel, target, typed and kernel.language != "ptx")
                    answers[index] = pickle.loads(path.read_bytes())
                except FileNotFoundError:
                    due[index] = path
                except InputError as error:
                    where, line = error.location or kernel.location
                    answers[index] = Compiled(None, (Problem(str(error), line, where),))
        if due:
            from tiledoc.compile.batch import compile_all

            work = {index: requests[index] for index in due}
            for index, compiled, lasting in compile_all(self, work, typed):
                answers[index] = compiled
                if lasting:
                    write_atomically(due[index], pickle.dumps(compiled))
        return answers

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

    def _path(self, kernel: Kernel, target: str, typed: bool) -> Path:
        return self.cache / f"binaries/{self.key(kernel, target)}{'-typed' * typed}"
