"""The process in which a run executes. Importing it loads CuPy, but starts no CUDA context."""

from __future__ import annotations

import sys
from contextlib import nullcontext

import cupy as cp
import numpy as np

from tiledoc import gpu
from tiledoc.execute.errors import NoGPUError
from tiledoc.execute.worker import arrays, launcher, names, recheck  # noqa: F401 (loaded once, for every fork)
from tiledoc.execute.worker.interception import noting_first_launch
from tiledoc.execute.worker.memory import WipedPool
from tiledoc.execute.worker.script import run_script
from tiledoc.model.job import FILLS, Job
from tiledoc.model.record import Record
from tiledoc.processes import child


def execute(job: Job) -> Record | NoGPUError | None:
    """Execute a job, and return what the run did, or why the GPU could not be used at all.

    None asks for another execution with the second of `FILLS`. That is needed if an integer output
    still holds the first fill somewhere, because the kernel may have written that value there, or
    may have written nothing.
    """
    try:
        cp.cuda.runtime.free(0)  # This starts the CUDA context.
    except cp.cuda.runtime.CUDARuntimeError as error:
        return NoGPUError(str(error))
    if job.under == "sanitizer":
        # Inside the pool's large blocks, memcheck would not see where an array ends.
        cp.cuda.set_allocator(None)
    pool = WipedPool() if job.shared else None
    recheck.start(job)
    helpers = {"cp": cp, "np": np} | {name: getattr(gpu, name) for name in gpu.__all__}
    # Only CUPTI can tell whether a run with no kernels of its own uses the GPU at all.
    with nullcontext() if job.binaries or job.under else noting_first_launch():
        record = run_script(job, helpers, names.load(job, helpers))
    major, minor = divmod(cp.cuda.runtime.driverGetVersion(), 1000)
    record.toolchain |= {"CuPy": cp.__version__, "CUDA driver": f"{major}.{minor // 10}"}
    for module, title in (("torch", "PyTorch"), ("jax", "JAX")):
        if version := getattr(sys.modules.get(module), "__version__", None):
            record.toolchain[title] = str(version)
    # A failed check leaves the process sound, and is how nearly every control ends.
    if record.failure and record.failure.kind != "failed-check":
        return record
    first_try = job.fill == FILLS[0] and not job.under and not record.failure
    ambiguous = first_try and record.checks and arrays.holds_integer_fill()
    arrays.start_afresh()
    if pool and pool.wipe():
        child.offer_reuse()
    return None if ambiguous else record
