"""Executes a job in a fresh Python that another program starts, such as compute-sanitizer."""

from __future__ import annotations

import pickle
import pkgutil
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path

from tiledoc.execute import pool
from tiledoc.execute.errors import NoGPUError
from tiledoc.model.job import Job
from tiledoc.model.record import Record


def execute_under(command: Sequence[str], job: Job) -> Record | NoGPUError | None:
    """The worker's answer, or None if it crashed. Call this inside a supervised process."""
    given, answer = Path(".job").absolute(), Path(".answer").absolute()
    given.write_bytes(pickle.dumps(job))
    subprocess.run([*command, sys.executable, "-m", __name__, given, answer], check=False)
    return pickle.loads(answer.read_bytes()) if answer.exists() else None


if __name__ == "__main__":
    _answer = pkgutil.resolve_name(pool.WORKER)(pickle.loads(Path(sys.argv[1]).read_bytes()))
    Path(sys.argv[2]).write_bytes(pickle.dumps(_answer))
