"""Executes a run again with each device function silenced in turn, and judges how it ends.

Only a failure that the silence caused is evidence. So it must come after a launch was really left
out. Unless it is a plain failed check, the run must also pass when it is executed in the same way
with nothing silenced.
"""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from typing import Literal, NamedTuple

from tiledoc.execute import pool
from tiledoc.execute.sharing import is_contained
from tiledoc.execute.verdict import answer_of, lacked_memory
from tiledoc.instruments.control import CONTROL
from tiledoc.instruments.control.section import Control, Silenced
from tiledoc.instruments.control.worker import SKIPPED, Findings, Trial, function_of
from tiledoc.model.job import Job
from tiledoc.model.record import Check, Failure, Record
from tiledoc.support.supervisor import Outcome, Task

#: A control has hung once it takes this many times as long as the run did, and these seconds more.
SLOWDOWN, SLACK_SECONDS = 3, 10
#: Every use of Thrust or CUB compiles some of their kernels into a file, if only to fill an array.
_LIBRARIES = ("cub::", "thrust::")


class _Ending(NamedTuple):
    failure: Failure | None
    findings: Findings
    #: Whether any launch was left out.
    skipped: bool
    seconds: float
    lacked_memory: bool


def observe(job: Job, record: Record) -> pool.Steps[None]:
    if record.failure:
        return
    if record.checks or _may_hide_check(job):
        control = Control(list(_subjects(job, record)))
        lines = yield from _silence(job, record, [s for s in control.silenced if s.function])
        # Many a `main` verifies nothing. It is a check if it failed, or to be warned of.
        real = [check for check in record.checks if check.kind != "main" or check.line in lines]
        record.checks = real if real or not control.idle else record.checks
        if job.run.cells and control.idle:
            record.checks = [check for check in record.checks if not _is_guard(check)]
        if control.silenced and record.checks:
            record.sections[CONTROL.key] = control
        record.state = "passed" if record.checks and not control.idle else "unchecked"


def _may_hide_check(job: Job) -> bool:
    """An ``assert`` in a module is not seen as it holds, so only the control finds such a check."""
    # A script is its own kernel, and its statements are seen.
    in_kernel = not job.run.cells and any(binary.launches_itself for binary in job.binaries)
    return in_kernel or any(n.endswith(".py") and b"assert" in job.files[n] for n in job.files)


def _is_guard(check: Check) -> bool:
    """Whether an ``assert`` compares no arrays. A tutorial has many such, and means no check."""
    return check.kind == "assert" and not re.search(r"close|equal|\b(all|max)\(", check.label)


def _subjects(job: Job, record: Record) -> Iterator[Silenced]:
    """List the functions to silence, and settle the kernels that launched none of their own."""
    inherited = {name for run in job.run.earlier for name in run.kernels}
    launched: dict[str, dict[str, None]] = {binary.kernel: {} for binary in job.binaries}
    for launch in record.launches:
        launched.setdefault(launch.kernel, {})[function_of(launch.entry)] = None
    of_libraries = launched.pop("", None)
    for kernel, functions in launched.items():
        own = [name for name in functions if not name.startswith(_LIBRARIES)] or list(functions)
        yield from (Silenced(kernel, name, "unknown", "", kernel in inherited) for name in own)
    for binary in (binary for binary in job.binaries if not launched[binary.kernel]):
        entries = (entry.name for entry in binary.entries)
        if binary.defines_kernels or any(not name.startswith(_LIBRARIES) for name in entries):
            problem = record.unseen if binary.launches_itself else ""
        elif of_libraries and not any(launched.values()):
            problem = "every launch was a library's own kernel"
        else:
            continue  # It has only host code.
        outcome: Literal["unknown", "passed"] = "unknown" if problem else "passed"
        yield Silenced(binary.kernel, "", outcome, problem, binary.kernel in inherited)


def _silence(job: Job, record: Record, subjects: Sequence[Silenced]) -> pool.Steps[set[int]]:
    """Give each subject its outcome. Return the lines at which the silence made the run fail."""
    limit = min(SLOWDOWN * job.seconds + SLACK_SECONDS, 2 * job.run.timeout)
    job = job._replace(shared=is_contained(job))
    trials = [Trial(job, pool.WORKER, record.timings, s.kernel, s.function) for s in subjects]
    endings = yield from _execute(trials, limit)
    untouched = None
    if any(map(_is_doubtful, endings)):
        (untouched,) = yield from _execute([Trial(job, pool.WORKER, record.timings)], limit)
    lines = set()
    for subject, ending in zip(subjects, endings, strict=True):
        subject.problem = _problem(ending, untouched, limit)
        if not subject.problem:
            kind = ending.failure.kind if ending.failure else "passed"
            subject.outcome = "error" if kind == "compile-error" else kind
            if (found := ending.findings.check) and found not in record.checks:
                record.checks.append(found)
            lines.add(ending.failure.line if ending.failure else 0)
    return lines


def _execute(trials: Sequence[Trial], limit: float) -> pool.Steps[list[_Ending]]:
    def task(trial: Trial, *, exclusive: bool = False) -> Task:
        shared = trial.job.shared and not exclusive
        trial = trial._replace(job=trial.job._replace(shared=shared))
        worker = "tiledoc.instruments.control.worker:execute"
        return Task(trial, limit, trial.job.files, pool.START_SECONDS, shared, exclusive, worker)

    outcomes = (yield [task(trial) for trial in trials]) if trials else []
    endings = [_ending(*pair) for pair in zip(trials, outcomes, strict=True)]
    for index, trial in enumerate(trials):
        if endings[index].lacked_memory:  # Another run may have held it.
            (outcome,) = yield [task(trial, exclusive=True)]
            endings[index] = _ending(trial, outcome)
    return endings


def _ending(trial: Trial, outcome: Outcome) -> _Ending:
    answer, findings = (answer_of(outcome), Findings()) if outcome.died else outcome.value
    failure = answer.failure if isinstance(answer, Record) else Failure("error", str(answer))
    if outcome.died and failure and not failure.line:  # It did not reach the run's own code.
        findings.earlier_failed = bool(trial.job.run.earlier)
    skipped = SKIPPED in outcome.output
    return _Ending(failure, findings, skipped, outcome.seconds, lacked_memory(answer))


def _is_doubtful(ending: _Ending) -> bool:
    """Whether the way in which a control executes could explain its failure."""
    failure = ending.failure if ending.skipped else None
    return bool(failure and (failure.kind != "failed-check" or ending.findings.skipped_timer))


def _problem(ending: _Ending, untouched: _Ending | None, limit: float) -> str:
    """Say why an ending tells nothing about its function, or return "" if it does."""
    failure = ending.failure
    if ending.lacked_memory:
        return "the GPU had too little memory"
    if not failure:
        return "" if ending.skipped else "tiledoc cannot intercept its launches"
    if not ending.skipped:
        return "the repeated run fails before it gets there"
    if ending.findings.earlier_failed and failure.kind != "failed-check":
        return "a run that this one continues cannot finish without it"
    if untouched and _is_doubtful(ending):
        if untouched.failure:
            return "the repeated run fails even with every kernel at work"
        if failure.kind == "timeout" and untouched.seconds > limit / 2:
            return "the machine was too busy to tell a hang from a slow run"
    return ""
