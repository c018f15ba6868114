"""TIRx, the tile language of Apache TVM. It is lowered to CUDA C++, which NVRTC compiles."""

from __future__ import annotations

from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, ClassVar

from tiledoc.languages.comments import bare_python
from tiledoc.languages.cuda import Cuda
from tiledoc.languages.interface import PTX, SASS, Language, Listing
from tiledoc.languages.python import top_level_names
from tiledoc.languages.python.varying import with_constants
from tiledoc.languages.syntax import Indents

if TYPE_CHECKING:
    from tiledoc.languages.scanner import Scanner
    from tiledoc.model.binary import Binary
    from tiledoc.model.kernel import Kernel
    from tiledoc.model.record import Launch
    from tiledoc.model.variants import Values


class Tirx(Language):
    title = "TIRx"
    lexer = "python"
    syntax = Indents
    suffixes = (".py",)
    listings = (Listing("cuda", "CUDA", "cuda"), PTX, SASS)
    ignores = ("instantiate",)
    requires = (*Cuda.requires, "apache-tvm-tirx", "apache-tvm-ffi")
    extras = ("compile", "tirx")
    compile_seconds = 120
    # Lowering is the same on every machine: TIRx must find no GPU, and must not compile the
    # CUDA itself, as it would wherever there is a driver.
    environment: ClassVar[Mapping[str, str]] = {
        "CUDA_VISIBLE_DEVICES": "",
        "TVM_TIRX_COMPILE_FORCE_FALLBACK": "1",
    }

    def reads(self, kernel: Kernel, scanner: Scanner) -> dict[str, Path]:
        return scanner.modules(kernel.source, kernel.folders)

    def bare(self, text: str) -> dict[int, str]:
        return bare_python(text)

    def compiler(self, kernel: Kernel) -> str:
        return "tiledoc.languages.tirx.compiling:compile_unit"

    def names(self, kernel: Kernel, binary: Binary | None) -> list[str] | None:
        """A run that uses TVM's own API sees all of the module's names."""
        own = top_level_names(kernel)
        if own is None or not binary or not binary.host:
            return None
        return [*(plan.name for plan in binary.host.plans), *own, "T", "tvm_tirx"]

    def loader(self, kernel: Kernel) -> str:
        return "tiledoc.languages.tirx.loading:functions"

    def depends_on(self, kernel: Kernel, name: str, scanner: Scanner) -> bool:
        return name in kernel.source.text

    def with_values(self, kernel: Kernel, values: Values, scanner: Scanner) -> Kernel:
        return with_constants(kernel, values)

    def declared_launches(self, binary: Binary) -> list[Launch]:
        from tiledoc.languages.tirx.plan import declared_launches

        plans = binary.host.plans if binary.host else ()
        return [one for plan in plans for one in declared_launches(binary.kernel, plan)]


LANGUAGE = Tirx()
