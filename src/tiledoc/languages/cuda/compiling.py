"""The process that compiles with NVRTC. Importing it loads the compiler, once for all its forks."""

from __future__ import annotations

from tiledoc.languages.cuda.nvrtc import compile_cuda, warm_up
from tiledoc.model.binary import Compiled
from tiledoc.model.translation_unit import Unit
from tiledoc.processes import child


def compile_unit(unit: Unit) -> Compiled:
    compiled = compile_cuda(unit)
    if compiled.binary:
        child.offer_reuse()
    return compiled


warm_up()
