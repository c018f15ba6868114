"""The process in which a run executes. Importing it loads CuPy, but starts no CUDA context."""

from __future__ import annotations

import sys
from contextlib import nullcontext

import cupy as cp

from tiledoc.execute.errors import NoGPUError
from tiledoc.execute.worker import names
from tiledoc.execute.worker.helpers import arrays, checking, emit  # noqa: F401 (loaded once, for every fork)
from tiledoc.execute.worker.helpers.tensor_maps import tensor_map
from tiledoc.execute.worker.launch import launcher  # noqa: F401 (loaded once, for every fork)
from tiledoc.execute.worker.launch.arguments import raw
from tiledoc.execute.worker.launch.interception import noting_first_launch
from tiledoc.execute.worker.memory import WipedPool
from tiledoc.execute.worker.script import common_helpers, run_script
from tiledoc.execute.worker.state import sanitizing
from tiledoc.execute.worker.timing import recheck
from tiledoc.execute.worker.timing.bench import alone, bench
from tiledoc.model.job import FILLS, Job
from tiledoc.model.record import Record
from tiledoc.support import child

#: The helpers that need a GPU. `tiledoc.gpu` offers them to modules too.
_HELPERS = (alone, arrays.output, arrays.randn, bench, raw, sanitizing, tensor_map)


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
    helpers = common_helpers(job) | {"cp": cp} | {each.__name__: each for each in _HELPERS}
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
