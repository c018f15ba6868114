"""Executes a run's Python, and turns whatever goes wrong into a located failure."""

from __future__ import annotations

import io
import linecache
import os
import pkgutil
import re
import sys
import traceback
from collections.abc import Iterable, Mapping
from contextlib import nullcontext
from typing import Any

import numpy as np

from tiledoc.execute.errors import CheckError, FaultError, LaunchError
from tiledoc.execute.worker import cells, loaded, outside_files
from tiledoc.execute.worker.helpers import assertions
from tiledoc.execute.worker.state import SCRIPT, fail, record_version, state
from tiledoc.model.diagnostics import suggest
from tiledoc.model.job import Job
from tiledoc.model.packages import how_to_get
from tiledoc.model.record import Failure, Record
from tiledoc.model.run import Run
from tiledoc.model.variants import in_python
from tiledoc.support import child

MAX_MESSAGE = 4000
#: The errors after which a context is lost, as CuPy, the driver and PyTorch spell them.
_FAULT = re.compile(
    r"(cudaError|CUDA_ERROR_)(illegal|misaligned|assert|launch_?fail|hardware|invalid_?(pc|addr))"
    r"|CUDA.*(illegal (memory|instruction)|misaligned address|assert triggered|launch failure)",
    re.IGNORECASE,
)


def common_helpers(job: Job) -> dict[str, Any]:
    """Return the names that a run starts with on any device."""
    of_outputs = {name: pkgutil.resolve_name(target) for name, target in job.helpers}
    return {"np": np, "record_version": record_version, **of_outputs}


def run_script(
    job: Job, helpers: Mapping[str, Any], names: Iterable[dict[str, Any]] = ()
) -> Record:
    """Execute a job's run, after the runs that it continues.

    ``names`` gives the kernels' names before each block, which may execute their code.
    """
    state.record, state.job, state.fill, state.under = Record.blank(), job, job.fill, job.under
    variables = {name: in_python(value) for name, value in job.run.variables}
    sys.argv[:] = [job.run.name]  # Code that reads its command line finds no arguments.
    scope = cells.main_module(job.run) if job.run.cells else {"__name__": "__main__", **helpers}
    for starter in () if job.shared else job.starters:  # A run that shares can import nothing.
        pkgutil.resolve_name(starter)()
    child.restart_clock()
    try:
        # A run that may share its process can open no file, and the watch cannot be taken away.
        watch = nullcontext() if job.shared else outside_files.refused(job)
        with loaded.noted(job), watch, state.exits:
            added = iter(names)
            for earlier in job.run.earlier:
                scope |= next(added, {}) | variables
                _execute_again(earlier, scope)
            scope |= next(added, {}) | variables
            _execute(job.run, SCRIPT, scope)
            for guard in state.guards:
                guard()
    except BaseException as error:
        failure = _failure(error, scope)
        fail(failure)
        if failure.kind == "fault":
            # The context is lost, so CuPy would print a traceback for each object that it frees.
            sys.stderr = io.StringIO()
    if job.shared:
        scope.clear()
    return state.record


def _execute(run: Run, file: str, scope: dict[str, Any]) -> None:
    text = run.source.canonical  # This is what was hashed.
    linecache.cache[file] = (0, None, [f"{line}\n" for line in text.split("\n")], file)
    if run.cells and file == SCRIPT:
        cells.execute(run, scope)
    else:
        assertions.execute(text, file, scope)
        cells.collect()


def _execute_again(run: Run, scope: dict[str, Any]) -> None:
    """Execute an earlier run again, and discard its output, checks and timings.

    Those are already in its own record.
    """
    record = state.record
    with child.silenced():
        try:
            _execute(run, f"<run {run.name}>", scope)
        finally:
            record.checks, record.benches, record.emitted, record.sections = [], [], {}, {}
            if record.failure:
                record.failure.message += f" (in run {run.name}, which this run continues)"


def _failure(error: BaseException, names: Mapping[str, Any]) -> Failure:
    frames = traceback.extract_tb(error.__traceback__)
    lines = [frame.lineno or 0 for frame in frames if frame.filename == SCRIPT]
    line = lines[-1] if lines else getattr(error, "lineno", None) or 0
    if isinstance(error, CheckError):
        return Failure("failed-check", str(error), line, picture=error.picture)
    if isinstance(error, SystemExit):
        return Failure("crash", f"it exited early, with status {error.code or 0}", line)

    own = isinstance(error, LaunchError | FaultError)
    message = str(error) if own else f"{type(error).__name__}: {error}".removesuffix(": ")
    failure = Failure("error", message, line)
    if isinstance(error, NameError) and error.name:
        failure.message += suggest(error.name, names)
    if isinstance(error, ModuleNotFoundError) and error.name:
        failure.message += f"; {how_to_get(error.name)}"
    if isinstance(error, FaultError) or _FAULT.search(message):
        failure.kind = "fault"
    elif assertions.is_refuted(error, frames):
        failure.kind = "failed-check"
        failure.message += "" if str(error) else f": {frames[-1].line}"
    for explain in state.explainers:
        explain(error, failure)
    folder = f"{os.getcwd()}/"  # noqa: PTH109
    last = [frame for frame in frames if frame.filename.startswith((folder, "<run "))][-1:]
    for frame in last:
        if earlier := re.fullmatch("<run (.*)>", frame.filename):
            failure.message += f" (at line {frame.lineno} of run {earlier[1]})"
        else:
            failure.message += f" (at {frame.filename}:{frame.lineno})"
    failure.message = failure.message.replace(folder, "")[:MAX_MESSAGE]
    return failure
