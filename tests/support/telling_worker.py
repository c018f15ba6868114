"""The NumPy worker, with records that tell which process executed them."""

import os

from support import host_worker


def execute(job):
    record = host_worker.execute(job)
    record.toolchain["process"] = str(os.getpid())
    return record
