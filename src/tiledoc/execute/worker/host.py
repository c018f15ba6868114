"""The process in which a run with ``:device: cpu`` executes. It needs NumPy, and no GPU."""

from __future__ import annotations

import platform

import numpy as np

from tiledoc.execute.worker import names
from tiledoc.execute.worker.script import common_helpers, run_script
from tiledoc.model.job import Job
from tiledoc.model.record import Record
from tiledoc.support import child


def execute(job: Job) -> Record:
    helpers = common_helpers(job)
    record = run_script(job, helpers, names.load(job, helpers))
    python = ".".join(platform.python_version_tuple()[:2])
    record.toolchain |= {"NumPy": np.__version__, "Python": python}
    if job.shared and not record.failure:
        child.offer_reuse()
    return record
