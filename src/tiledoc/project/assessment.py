"""Decides what a run's panel says, from its records."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from pathlib import Path

from tiledoc.model.arch import target_for
from tiledoc.model.diagnostics import Diagnostic
from tiledoc.model.kernel import Kernel
from tiledoc.model.record import Inputs, Record
from tiledoc.model.run import Run
from tiledoc.project import observations
from tiledoc.project.compilation import compile_kernels, first_failure, is_ready
from tiledoc.project.contents import Project
from tiledoc.project.kept.finding import report_kept
from tiledoc.project.results import Results, Status
from tiledoc.project.undefined import undefined_names

_HOW_TO_RUN = 'Build on a machine with a GPU, or use "tiledoc pack", and commit the record.'


def assess(project: Project) -> Results:
    """Compile the project, and give each run its status and its warnings."""
    compile_kernels(project)
    report_kept(project)
    for name in project.inputs:
        project.results.statuses[name] = _assess(project, project.results.runs[name])
    observations.report(project)
    return project.results


def _assess(project: Project, run: Run) -> Status:
    results = project.results
    records, unreadable = project.records.load(run.name)
    results.diagnostics += unreadable
    compiled = all(map(results.is_compiled, run.kernels))
    # A Python kernel's syntax is checked anywhere, but its library compiles it only as it runs.
    checked_only = (results.compiled.get(name) for name in run.kernels)
    if any(each and each.binary and not each.binary.has_code for each in checked_only):
        compiled = False
    if failure := first_failure(run, results.compiled):
        if is_ready(project, run):
            return Status("expected", f"This example shows {run.expect}.", failure.message)
        return Status("failed", f"Kernel {failure.kernel} did not compile.", failure.message)
    gpus = project.settings.gpus
    status = _from_records(
        project.inputs[run.name],
        [observations.as_asked(run, record) for record in records],
        required=[gpu for gpu in gpus if project.can_run(run, gpu)] if gpus else None,
        targets=_unmet_targets(project, run),
        compiled=compiled,
    )
    failed = [record for record in status.current if record.state == "failed"]
    results.diagnostics += [blame(run, record, results.kernels) for record in failed]
    if run.expect and run.expect.kind == "compile-error" and compiled and not status.current:
        project.warn(run.location, "expect", f"run {run.name} expects {run.expect}; none occurs")
        return Status("failed", f"It should show {run.expect}, but it compiles.")
    if status.state == "stale" or (status.state == "missing" and not unreadable):
        problem = f"run {run.name} is {status.state}. {status.reason} {_HOW_TO_RUN}"
        project.warn(run.location, status.state, problem)
    # Executing a run finds its undefined names, and a run may show one on purpose.
    if not status.current and not (run.expect and run.expect.kind == "error"):
        results.diagnostics += undefined_names(project, run)
    return status


def _unmet_targets(project: Project, run: Run) -> str:
    """Return the run's targets that none of the project's GPUs can run."""
    unmet = [
        kernel
        for kernel in project.kernels_of(run)
        if not all(target_for(kernel.targets, gpu) for gpu in project.settings.gpus)
    ]
    return ", ".join(dict.fromkeys(target for kernel in unmet for target in kernel.targets))


def _from_records(
    inputs: Inputs,
    records: Sequence[Record],
    *,
    required: Sequence[str] | None,
    targets: str,
    compiled: bool,
) -> Status:
    """Work out a run's status from its records.

    ``required`` lists the project's GPUs that can run it, and is None if any GPU will do.
    """
    current = [record for record in records if record.inputs == inputs]
    old = [record for record in records if record.inputs != inputs]
    status = Status("missing", current=current, outdated=[record.device.arch for record in old])
    have = {record.device.arch for record in current}
    lacking = [gpu for gpu in required or () if gpu not in have]

    if any(record.state == "failed" for record in current):
        status.state = "failed"
    elif current and not lacking:
        status.state = current[0].state
    elif required is not None and not required:
        status.state = "compiled" if compiled else "not-run"
        done = "compiled" if compiled else "written"
        status.reason = f"This example was {done} for {targets}, not run."
    elif stale := [record for record in old if required is None or record.device.arch in lacking]:
        status.state = "stale"
        where = ", ".join(record.device.arch for record in stale)
        status.reason = (
            f"Since it last ran on {where}, {_changes(stale[0].inputs, inputs)} changed."
        )
    else:
        which = f" for {', '.join(lacking)}" if lacking else ""
        status.reason = f"This example has no record{which}."
    return status


def blame(run: Run, record: Record, kernels: Mapping[str, Kernel]) -> Diagnostic:
    """Make the warning for a failed record, at the line where its run or kernel is now."""

    def place(match: re.Match[str]) -> str:
        if match[1] not in kernels:
            return match[0]
        path, line = kernels[match[1]].source.at(int(match[2]))
        return f" in {Path(path).name}:{line}"

    failure = record.failure
    assert failure
    location = run.location
    if failure.line and failure.kernel in kernels:
        location = kernels[failure.kernel].source.at(failure.line)
    elif failure.line and not failure.kernel:
        location = run.source.at(failure.line)
    cause = re.sub(r" in kernel ([\w-]+):(\d+)", place, failure.message)
    message = f"run {run.name} failed on {record.device.arch}: {cause}"
    return Diagnostic(location, "failed", "\n".join(filter(None, [message, failure.picture])))


def _changes(old: Inputs, new: Inputs) -> str:
    def differing(before: dict[str, str], after: dict[str, str]) -> list[str]:
        return sorted({name for name, _ in before.items() ^ after.items()})

    changed = ["the run"] if old.run != new.run else []
    changed += [f"kernel {name}" for name in differing(old.kernels, new.kernels)]
    changed += differing(old.files, new.files)
    more = f" and {len(changed) - 4} more" if len(changed) > 4 else ""
    return ", ".join(changed[:4]) + more
