"""The process that compiles TIRx. Importing it loads TIRx and NVRTC, once for all its forks."""

from __future__ import annotations

from pathlib import Path

from tiledoc.languages.cuda.nvrtc import compile_cuda, warm_up
from tiledoc.languages.tirx.lowering import lower
from tiledoc.model.binary import Compiled, Problem, Stage
from tiledoc.model.packages import installed
from tiledoc.model.source import Source
from tiledoc.model.unit import Unit


def compile_unit(unit: Unit) -> Compiled:
    kernel = unit.kernel
    for name, module in unit.files:
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_text("\n" * (module.first_line - 1) + module.text, "utf-8")
    lowered = lower(kernel.source.text, unit.target)
    if lowered.problems:
        return Compiled(None, lowered.problems)
    generated = kernel._replace(
        source=Source(lowered.cuda, kernel.source.path),
        folders=(),
        options=(*lowered.options, *kernel.options),
        instantiate=(),
    )
    binary, problems = compile_cuda(unit._replace(kernel=generated, files=()), generated=True)
    if not binary:
        origins = dict(enumerate(lowered.origins, 1))
        led_back = (
            Problem(f"in the CUDA that TIRx generated: {message}", origins.get(line, 0))
            for message, line, _ in problems
        )
        return Compiled(None, tuple(led_back))
    return Compiled(
        binary._replace(
            toolchain=f"{binary.toolchain}, TIRx {installed()['apache-tvm-tirx']}",
            origins=lowered.origins,
            stages=(Stage("cuda", lowered.cuda, lowered.origins),),
            host=lowered.plans,
        )
    )


warm_up()
