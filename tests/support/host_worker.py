"""The worker for runs on the CPU, dressed as a GPU, to test what depends on an architecture."""

from tiledoc.execute.worker import host
from tiledoc.languages.python import launches


def execute(job):
    # Kernels that are Python modules execute here too. With no GPU there are no launches to watch.
    launches.watch = lambda: None
    return host.execute(job._replace(binaries=tuple(b for b in job.binaries if not b.has_code)))


def install(setattr=setattr, arch="sm_90"):
    """Make builds and commands in this process execute through this worker."""
    from tiledoc.execute import devices, pool

    setattr(pool, "WORKER", f"{__name__}:execute")
    setattr(devices, "find_gpus", lambda cache=None: [devices.Gpu("Test host", arch, "")])
