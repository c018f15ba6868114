"""Executes a run's Python, and turns whatever goes wrong into a located failure."""

from __future__ import annotations

import io
import linecache
import os
import re
import sys
import traceback
from collections.abc import Mapping
from typing import Any

from tiledoc.execute.errors import CheckError, FaultError, LaunchError
from tiledoc.execute.worker.state import SCRIPT, fail, state
from tiledoc.model.diagnostics import suggest
from tiledoc.model.job import Job
from tiledoc.model.record import Failure, Record
from tiledoc.processes import child

MAX_MESSAGE = 4000
#: The errors after which a context is lost, as CuPy and the driver spell them.
_FAULT = re.compile(
    r"(cudaError|CUDA_ERROR_)(illegal|misaligned|assert|launch_?fail|hardware|invalid_?(pc|addr))",
    re.IGNORECASE,
)


def run_script(job: Job, names: Mapping[str, Any]) -> Record:
    state.record, state.fill, state.under = Record.blank(), job.fill, job.under
    scope = {"__name__": "__main__", **names}
    source = job.run.source
    linecache.cache[SCRIPT] = (0, None, [f"{line}\n" for line in source.lines], SCRIPT)
    child.restart_clock()
    try:
        exec(compile(source.text, SCRIPT, "exec", dont_inherit=True), scope)
        for guard in state.guards:
            guard()
    except BaseException as error:
        failure = _failure(error, names)
        fail(failure)
        if failure.kind == "fault":
            # The context is lost, so CuPy would print a traceback for each object that it frees.
            sys.stderr = io.StringIO()
    if job.shared:
        scope.clear()
    return state.record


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
    if isinstance(error, NameError) and error.name:
        message += suggest(error.name, names)
    folder = f"{os.getcwd()}/"  # noqa: PTH109
    if inner := [frame for frame in frames if frame.filename.startswith(folder)]:
        message += f" (at {inner[-1].filename}:{inner[-1].lineno})"
    faulted = isinstance(error, FaultError) or _FAULT.search(message)
    return Failure("fault" if faulted else "error", message.replace(folder, "")[:MAX_MESSAGE], line)
