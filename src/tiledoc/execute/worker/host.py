"""The process in which a run with ``:device: cpu`` executes. It needs NumPy, and no GPU."""

from __future__ import annotations

import platform

import numpy as np

from tiledoc.execute.worker import names
from tiledoc.execute.worker.checking import check
from tiledoc.execute.worker.emit import emit
from tiledoc.execute.worker.script import run_script
from tiledoc.execute.worker.state import record_version
from tiledoc.model.job import Job
from tiledoc.model.record import Record
from tiledoc.processes import child


def execute(job: Job) -> Record:
    helpers = {"np": np, "check": check, "emit": emit, "record_version": record_version}
    record = run_script(job, helpers, names.load(job, helpers))
    python = ".".join(platform.python_version_tuple()[:2])
    record.toolchain |= {"NumPy": np.__version__, "Python": python}
    if job.shared and not record.failure:
        child.offer_reuse()
    return record
