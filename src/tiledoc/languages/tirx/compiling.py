"""The process that compiles TIRx. Importing it loads TIRx and NVRTC, once for all its forks."""

from __future__ import annotations

import signal
from pathlib import Path

from tiledoc.languages.cuda.nvrtc import compile_generated
from tiledoc.languages.python.module import Module
from tiledoc.languages.tirx.lowering import lower
from tiledoc.languages.tirx.plan import Host
from tiledoc.model.binary import Compiled
from tiledoc.model.packages import installed
from tiledoc.model.translation_unit import Unit


def compile_unit(unit: Unit) -> Compiled:
    kernel = unit.kernel
    for name, module in unit.files:
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_text("\n" * (module.first_line - 1) + module.text, "utf-8")
    lowered = lower(kernel.source.text, unit.target, only_helpers=kernel.is_continued)
    if lowered.problems:
        return Compiled(None, lowered.problems)
    flagged = unit._replace(kernel=kernel._replace(options=(*lowered.options, *kernel.options)))
    binary, problems = compile_generated(flagged, lowered.cuda, lowered.origins)
    if not binary:
        return Compiled(None, problems)
    toolchain = f"{binary.toolchain}, TIRx {installed()['apache-tvm-tirx']}"
    return Compiled(binary._replace(toolchain=toolchain, host=Host(lowered.plans, Module.of(unit))))


# Importing TVM installs a handler that prints a backtrace at a segmentation fault. That handler can
# itself abort, and the warning would then name the wrong cause.
signal.signal(signal.SIGSEGV, signal.SIG_DFL)
