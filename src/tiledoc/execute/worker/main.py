"""The process in which a run executes. Importing it loads CuPy, but starts no CUDA context."""

from __future__ import annotations

import pkgutil

import cupy as cp
import numpy as np

from tiledoc import gpu
from tiledoc.execute.errors import NoGPUError
from tiledoc.execute.worker import arrays, launcher  # noqa: F401 (loaded once, for every fork)
from tiledoc.execute.worker.memory import WipedPool
from tiledoc.execute.worker.names import Kernels
from tiledoc.execute.worker.script import run_script
from tiledoc.model.job import FILLS, Job
from tiledoc.model.record import Record
from tiledoc.processes import child


def execute(job: Job) -> Record | NoGPUError | None:
    """What the run did, or why the GPU could not be used at all.

    None asks for another execution with the second of `FILLS`: an integer output still holds the
    first somewhere, so the kernel may have written that value, or nothing.
    """
    try:
        cp.cuda.runtime.free(0)  # Starts the context.
    except cp.cuda.runtime.CUDARuntimeError as error:
        return NoGPUError(str(error))
    if job.under == "sanitizer":
        # Inside the pool's large blocks, memcheck would not see where an array ends.
        cp.cuda.set_allocator(None)
    pool = WipedPool() if job.shared else None
    loaded = (pkgutil.resolve_name(binary.loader)(binary) for binary in job.binaries)
    kernels = Kernels(function for functions in loaded for function in functions)
    helpers = {name: getattr(gpu, name) for name in gpu.__all__}
    record = run_script(job, {"cp": cp, "np": np, "kernels": kernels, **helpers, **kernels.bare()})
    major, minor = divmod(cp.cuda.runtime.driverGetVersion(), 1000)
    record.toolchain |= {"CuPy": cp.__version__, "CUDA driver": f"{major}.{minor // 10}"}
    if record.failure:
        return record
    first_try = job.fill == FILLS[0] and not job.under
    ambiguous = first_try and record.checks and arrays.holds_integer_fill()
    arrays.start_afresh()
    if pool and pool.wipe():
        child.offer_reuse()
    return None if ambiguous else record
