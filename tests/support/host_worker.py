"""A worker with NumPy alone, so that the real supervisor can be tested with no GPU."""

import numpy as np

from tiledoc.execute.worker import names
from tiledoc.execute.worker.checking import check
from tiledoc.execute.worker.emit import emit
from tiledoc.execute.worker.script import run_script
from tiledoc.languages.python import launches
from tiledoc.processes import child


def execute(job):
    helpers = {"np": np, "check": check, "emit": emit}
    # Kernels that are Python modules execute here too. With no GPU there are no launches to watch.
    launches.watch = lambda: None
    modules = job._replace(binaries=tuple(b for b in job.binaries if not b.has_code))
    record = run_script(job, helpers, names.load(modules, helpers))
    if job.shared and not record.failure:
        child.offer_reuse()
    return record


def install(setattr=setattr, arch="sm_90"):
    """Make builds and commands in this process execute through this worker."""
    from tiledoc.execute import devices, pool

    setattr(pool, "WORKER", f"{__name__}:execute")
    setattr(devices, "find_gpus", lambda cache=None: [devices.Gpu("Test host", arch, "")])
