"""The worker for runs on the CPU, dressed as a GPU, to test what depends on an architecture."""

from tiledoc.execute.worker import host
from tiledoc.instruments.control import observer
from tiledoc.languages.python import launches


def with_modules_only(job):
    return job._replace(binaries=tuple(b for b in job.binaries if not b.has_code))


def subjects(job, record, original=observer._subjects):
    """Compiled kernels cannot be launched here, so the control is not told of them either."""
    return original(with_modules_only(job), record)


def execute(job):
    # Kernels that are Python modules execute here too. With no GPU there are no launches to watch.
    launches.watch = lambda: None
    return host.execute(with_modules_only(job))


def install(setattr=setattr, arch="sm_90"):
    """Make builds and commands in this process execute through this worker."""
    from tiledoc.execute import devices, pool

    setattr(observer, "_subjects", subjects)
    setattr(pool, "WORKER", f"{__name__}:execute")
    setattr(devices, "find_gpus", lambda cache=None: [devices.Gpu("Test host", arch, "")])
