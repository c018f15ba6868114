"""Executes jobs again under compute-sanitizer, and adds its verdict to their records."""

from __future__ import annotations

import re
import subprocess
from functools import cache
from pathlib import Path

from tiledoc.execute.errors import NoGPUError
from tiledoc.execute.pool import START_SECONDS, WORKER, Steps
from tiledoc.instruments.sanitizer import SANITIZER, TENSOR_OPS, find_sanitizer
from tiledoc.instruments.wrapped import call_under
from tiledoc.model.job import Job
from tiledoc.model.record import Failure, Record
from tiledoc.support.supervisor import Outcome, Task

TOOLS = ("memcheck", "racecheck", "synccheck")
#: A run's time limit is this many times longer under a tool.
SLOWDOWN = 5
_MAX_LINES = 12
_TMA_OPTION = "--check-tensor-ops"


def observe(job: Job, record: Record) -> Steps[None]:
    # A wrong result or a fault is often what the sanitizer can explain.
    sound = not record.failure or record.failure.kind in ("failed-check", "fault")
    if not sound or not record.launches or job.run.no_sanitize or job.run.expect:
        return
    seconds, function = job.run.timeout * SLOWDOWN + START_SECONDS, f"{__name__}:watch"
    outcomes = yield [Task((tool, job), seconds, job.files, function=function) for tool in TOOLS]
    pairs = zip(TOOLS, outcomes, strict=True)
    found = (finding(job, *pair, failed=bool(record.failure)) for pair in pairs)
    if failures := [failure for failure in found if failure]:
        record.state = "failed"
        record.failure = max(failures, key=lambda failure: bool(failure.kernel))
        record.failure.instrument = SANITIZER.name
    elif not record.failure:
        record.sections[SANITIZER.key] = [*TOOLS, TENSOR_OPS] if watches_tma() else list(TOOLS)


@cache
def watches_tma() -> bool:
    """Whether it can check tensor copies. Old versions cannot, and new ones must be asked to."""
    usage = subprocess.run([find_sanitizer(), "--help"], capture_output=True, check=False)
    return _TMA_OPTION.encode() in usage.stdout


def finding(job: Job, tool: str, outcome: Outcome, *, failed: bool) -> Failure | None:
    """Return what a tool found.

    A run is clean only if it finished and the tool's own summary reports no errors.
    """
    if outcome.died:
        return Failure("timeout", f"under {tool}, it {outcome.died}; see :no-sanitize:")
    log, answer = outcome.value
    lines = [" ".join(line.lstrip("=").split()) for line in log.split("\n")]
    lines = [line for line in lines if not line.startswith(("COMPUTE-SANITIZER", "Saved host"))]
    first = "\n".join(lines).strip().split("\n\n")[0].split("\n")[:_MAX_LINES]
    if not re.search(r"SUMMARY: 0 (errors|hazards)", log):
        silence = f"it gave no summary {outcome.output[-400:]}".strip()
        return _located(job, f"{tool}: " + ("\n".join(first) or silence))
    if answer is None:
        return Failure("crash", f"under {tool}, it crashed: {outcome.output[-400:].strip()}")
    if isinstance(answer, NoGPUError):
        return Failure("error", f"under {tool}, CUDA cannot start: {answer}")
    failure: Failure | None = None if failed else answer.failure
    if failure:
        failure.message = f"under {tool}: {failure.message}"
    return failure


def _located(job: Job, message: str) -> Failure:
    """Rewrite each place in a message as ``KERNEL:line``, and blame the failure on the first."""
    failure = Failure("fault", "")
    binaries = {binary.file or f"{binary.kernel}.ptx": binary for binary in job.binaries}

    def place(match: re.Match[str]) -> str:
        name, line = Path(match[1]).name, int(match[2])
        if binary := binaries.get(name):
            line = next(iter(binary.in_kernel([line])), 0)
            if line and not failure.line:
                failure.kernel, failure.line = binary.kernel, line
            return f" in kernel {binary.kernel}" + (f":{line}" if line else "")
        return f" in {name}:{line}"

    failure.message = re.sub(r"(?:\+0x[\da-f]+)? in ([^\n:]+):(\d+)", place, message)
    return failure


def watch(payload: tuple[str, Job]) -> tuple[str, Record | NoGPUError | None]:
    """Start a worker under one tool, watching only our kernels.

    This runs in a supervised process.
    """
    (tool, job), log = payload, Path(".log").absolute()
    command = [find_sanitizer(), "--tool", tool, "--log-file", str(log), "--print-limit", "4"]
    command += ["--report-api-errors", "no", "--show-backtrace", "device"]
    command += [_TMA_OPTION, "yes"] if watches_tma() else []
    # A kernel that compiles as it runs has no entries, but the plain execution saw its launches.
    seen = [launch.symbol for launch in job.launches if launch.symbol]
    only: list[str] = []
    if seen or all(binary.has_code for binary in job.binaries):
        entries = (entry.symbol for binary in job.binaries for entry in binary.entries)
        for symbol in dict.fromkeys([*entries, *seen]):
            only += ["--kernel-name", f"kne={symbol}"]

    def attempt(filters: list[str]) -> tuple[str, Record | NoGPUError | None]:
        answer = call_under([*command, *filters], WORKER, job)
        return log.read_text(errors="replace") if log.exists() else "", answer

    found = attempt(only)
    if "SUMMARY" not in found[0]:  # On a busy machine it now and then ends with no verdict.
        found = attempt(only)
    # racecheck itself fails on cuBLAS's Hopper kernels if it is told not to watch them.
    return attempt([]) if only and "Internal Sanitizer Error" in found[0] else found
