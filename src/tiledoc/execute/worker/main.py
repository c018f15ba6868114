"""The process in which a run executes. Importing it loads CuPy, but starts no CUDA context."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from functools import partial
from typing import Any

import cupy as cp
import numpy as np

from tiledoc import gpu
from tiledoc.execute.worker import arrays
from tiledoc.execute.worker.arguments import describe
from tiledoc.execute.worker.launcher import Launcher, Module
from tiledoc.execute.worker.memory import WipedPool
from tiledoc.execute.worker.names import Function, Kernels
from tiledoc.execute.worker.script import run_script
from tiledoc.execute.worker.state import Attempt, Report
from tiledoc.languages.tirx import planned
from tiledoc.languages.tirx.plan import Plan
from tiledoc.model.binary import Binary
from tiledoc.processes import child


def execute(attempt: Attempt) -> Report:
    try:
        cp.cuda.runtime.free(0)  # Starts the context.
    except cp.cuda.runtime.CUDARuntimeError as error:
        return Report(unusable=str(error))
    if attempt.sanitizing:
        # Inside the pool's large blocks, memcheck would not see where an array ends.
        cp.cuda.set_allocator(None)
    pool = WipedPool() if attempt.shared else None
    kernels = Kernels(f for binary in attempt.job.binaries for f in _functions(binary))
    helpers = {name: getattr(gpu, name) for name in gpu.__all__}
    names = {"cp": cp, "np": np, "kernels": kernels, **helpers, **kernels.bare()}
    report = run_script(attempt, names)
    major, minor = divmod(cp.cuda.runtime.driverGetVersion(), 1000)
    report.toolchain = {"CuPy": cp.__version__, "CUDA driver": f"{major}.{minor // 10}"}
    if not report.failure:
        report.ambiguous = bool(report.checks) and arrays.holds_integer_fill()
        arrays.start_afresh()
        if pool and pool.wipe():
            child.offer_reuse()
    return report


def _functions(binary: Binary) -> Iterator[Function]:
    module = Module(binary)
    launchers = {entry.symbol: Launcher(module, entry) for entry in binary.entries}
    for plan in binary.plans:
        yield Function(binary.kernel, plan.name, plan.name, partial(_call_tirx, plan, launchers))
    for entry in () if binary.plans else binary.entries:
        signature = f"{entry.name}({', '.join(param.cpp_type for param in entry.params)})"
        yield Function(binary.kernel, entry.name, signature, launchers[entry.symbol])


def _call_tirx(plan: Plan, launchers: Mapping[str, Launcher], /, *args: Any, **kwargs: Any) -> None:
    """The record lists the function's own arguments, not those that TIRx passes on."""
    given = dict(zip((parameter.name for parameter in plan.parameters), args, strict=False))
    shown = [describe(name, value) for name, value in (given | kwargs).items()]
    entries = {symbol: partial(each.launch, shown=shown) for symbol, each in launchers.items()}
    planned.call(plan, args, kwargs, entries)
