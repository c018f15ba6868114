"""Executes jobs again under compute-sanitizer, and adds its verdict to their records."""

from __future__ import annotations

import os
import pickle
import pkgutil
import re
import shutil
import subprocess
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from tiledoc.execute.devices import Gpu
from tiledoc.execute.errors import NoGPUError
from tiledoc.execute.executor import START_SECONDS, Executor, Pool
from tiledoc.execute.worker.state import Attempt, Report
from tiledoc.model.job import Job
from tiledoc.model.record import Failure, Record
from tiledoc.processes.supervisor import Outcome, Task

TOOLS = ("memcheck", "racecheck", "synccheck")
#: A run's time limit is this many times longer under a tool.
SLOWDOWN = 5
_MAX_LINES = 12


class Watch(NamedTuple):
    program: str
    tool: str
    job: Job


def find_sanitizer() -> str:
    toolkit = Path(os.environ.get("CUDA_HOME") or os.environ.get("CUDA_PATH") or "/usr/local/cuda")
    found = shutil.which("compute-sanitizer") or shutil.which(toolkit / "bin/compute-sanitizer")
    if not found:
        problem = "compute-sanitizer, of the CUDA toolkit, is neither on PATH nor in CUDA_HOME"
        raise NoGPUError(problem, present=True)
    return str(found)


def sanitized(
    results: Iterable[tuple[Job, Record]], gpus: Sequence[Gpu], progress: Callable[[str], object]
) -> Iterator[tuple[Job, Record]]:
    program, due = find_sanitizer(), []
    for job, record in results:
        # A wrong result or a fault is often what the sanitizer can explain.
        sound = not record.failure or record.failure.kind in ("failed-check", "fault")
        if sound and record.launches and not job.run.no_sanitize and not job.run.expect:
            due.append((job, record))
        else:
            yield job, record
    progress(f"tiledoc: sanitizing {len(due)} run{'s' * (len(due) != 1)}")
    tasks = [
        Task(Watch(program, tool, job), job.run.timeout * SLOWDOWN + START_SECONDS, job.files)
        for job, _ in due
        for tool in TOOLS
    ]
    found: list[dict[str, Failure | None]] = [{} for _ in due]
    with Pool(f"{__name__}:watch", gpus) as pool:
        for index, _, outcome in pool.map(tasks):
            position, tool = index // len(TOOLS), TOOLS[index % len(TOOLS)]
            job, record = due[position]
            found[position][tool] = finding(job, tool, outcome, failed=bool(record.failure))
            if len(found[position]) == len(TOOLS):
                failures = [failure for name in TOOLS if (failure := found[position][name])]
                if failures:
                    record.state = "failed"
                    record.failure = max(failures, key=lambda failure: bool(failure.kernel))
                elif not record.failure:
                    record.sanitized = list(TOOLS)
                yield job, record


def finding(job: Job, tool: str, outcome: Outcome, *, failed: bool) -> Failure | None:
    """What a tool found. Only its own summary of no errors, after a whole run, counts as clean."""
    if outcome.died:
        return Failure("timeout", f"under {tool}, it {outcome.died}; see :no-sanitize:")
    log, report = outcome.value
    lines = [" ".join(line.lstrip("=").split()) for line in log.split("\n")]
    lines = [line for line in lines if not line.startswith(("COMPUTE-SANITIZER", "Saved host"))]
    first = "\n".join(lines).strip().split("\n\n")[0].split("\n")[:_MAX_LINES]
    if not re.search(r"SUMMARY: 0 (errors|hazards)", log):
        return _located(job, f"{tool}: " + ("\n".join(first) or "it gave no summary"))
    if report is None:
        return Failure("crash", f"under {tool}, it crashed: {outcome.output[-400:].strip()}")
    if report.unusable:
        return Failure("error", f"under {tool}, CUDA cannot start: {report.unusable}")
    failure: Failure | None = None if failed else report.failure
    if failure:
        failure.message = f"under {tool}: {failure.message}"
    return failure


def _located(job: Job, message: str) -> Failure:
    """Places become ``KERNEL:line``. The first is the one to blame."""
    failure = Failure("fault", "")
    binaries = {binary.unit: binary for binary in job.binaries}

    def place(match: re.Match[str]) -> str:
        name, line = Path(match[1]).name, int(match[2])
        if binary := binaries.get(name):
            line = dict(enumerate(binary.origins, 1)).get(line, 0) if binary.plans else line
            if line and not failure.line:
                failure.kernel, failure.line = binary.kernel, line
            return f" in kernel {binary.kernel}" + f":{line}" * bool(line)
        return f" in {name}:{line}"

    failure.message = re.sub(r"(?:\+0x[\da-f]+)? in ([^\n:]+):(\d+)", place, message)
    return failure


def watch(order: Watch) -> tuple[str, Report | None]:
    """In a supervised process: start a worker under one tool, which watches our kernels only."""
    attempt, report, log = (Path(f".{name}").absolute() for name in ("attempt", "report", "log"))
    attempt.write_bytes(pickle.dumps(Attempt(order.job, sanitizing=True)))
    command = [order.program, "--tool", order.tool, "--log-file", str(log), "--print-limit", "4"]
    command += ["--report-api-errors", "no", "--show-backtrace", "device"]
    for binary in order.job.binaries:
        for entry in binary.entries:
            command += ["--kernel-name", f"kne={entry.symbol}"]
    command += [sys.executable, "-m", __name__, str(attempt), str(report)]
    subprocess.run(command, check=False)
    return (
        log.read_text(errors="replace") if log.exists() else "",
        pickle.loads(report.read_bytes()) if report.exists() else None,
    )


if __name__ == "__main__":
    _answer = pkgutil.resolve_name(Executor.WORKER)(pickle.loads(Path(sys.argv[1]).read_bytes()))
    Path(sys.argv[2]).write_bytes(pickle.dumps(_answer))
