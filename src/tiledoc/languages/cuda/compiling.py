"""The compiling process. Importing it loads the compilers, once for all its forks."""

from __future__ import annotations

from tiledoc.languages.cuda import nvrtc as cuda
from tiledoc.languages.ptx import assembler as ptx
from tiledoc.model.binary import Compiled
from tiledoc.model.unit import Unit
from tiledoc.processes import child


def compile_unit(unit: Unit) -> Compiled:
    compiled = ptx.assemble(unit) if unit.language == "ptx" else cuda.compile_cuda(unit)
    if compiled.binary:
        child.offer_reuse()
    return compiled


# NVRTC sets itself up during its first compilation.
cuda.compile_cuda(Unit("warm-up", "cuda", "__global__ void nothing() {}", "sm_80"))
