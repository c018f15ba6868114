"""Decides what a run's panel says, from its records."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping
from dataclasses import replace
from pathlib import Path

from tiledoc import instruments
from tiledoc.model.arch import target_for
from tiledoc.model.diagnostics import Diagnostic, Location
from tiledoc.model.kernel import Kernel
from tiledoc.model.record import Record
from tiledoc.model.run import Run
from tiledoc.project.compilation import Built, first_failure
from tiledoc.project.resolution import Project
from tiledoc.project.results import Results, Status
from tiledoc.project.staleness import LINE_ENDINGS, History, Recorded
from tiledoc.project.undefined_names import undefined_names
from tiledoc.records.code import TOO_LARGE

_HOW_TO_RUN = 'Build on a machine with a GPU, or use "tiledoc pack", and commit the record.'
_HOW_TO_RUN_ON_CPU = "Build on Linux with NumPy installed, and commit the record."
_KEEP_ENDINGS = " If Git did that, mark the file -text in .gitattributes and check it out again."
_STANDS = 'This stands until the code changes, or "tiledoc check --sanitize" passes.'


def assess(project: Project, recorded: Recorded, built: Built) -> Results:
    """Give each run its status and its warnings."""
    code = Results(
        project.kernels, project.runs, project.inputs, project.scanner, recorded.kept, built
    )
    statuses = {n: Status("failed", "It cannot be run.", why) for n, why in project.broken.items()}
    problems = [*project.diagnostics, *built.diagnostics, *_lost_code(project, recorded)]
    for name, history in recorded.runs.items():
        statuses[name], own = _assess(project, code, project.runs[name], history)
        problems += [*history.unreadable, *own]
    observed = [(run, r) for run in project.runs.values() for r in statuses[run.name].trusted]
    for instrument in instruments.every():
        problems += instrument.warnings(observed, code, project.settings.cache)
    return replace(code, statuses=statuses, diagnostics=problems)


def _assess(
    project: Project, code: Results, run: Run, history: History
) -> tuple[Status, list[Diagnostic]]:
    if failure := first_failure(run, code.built.answers):
        if run.expects(failure.kind, failure.message):
            return Status("expected", f"This example shows {run.expect}.", failure.message), []
        return Status("failed", f"Kernel {failure.kernel} did not compile.", failure.message), []
    # A Python kernel's syntax is checked anywhere, but its library compiles it only as it runs.
    answers = filter(None, map(code.built.answers.get, run.kernels))
    checked_only = any(each.binary and not each.binary.has_code for each in answers)
    compiled = all(map(code.is_compiled, run.kernels)) and not checked_only
    status = _from_records(project, run, history, compiled=compiled)
    problems = [each for r in status.current if (each := blame(run, r, project.kernels))]
    if run.expect and run.expect.kind == "compile-error" and compiled and not status.current:
        problem = f"run {run.name} expects {run.expect}; none occurs"
        status = Status("failed", f"It should show {run.expect}, but it compiles.")
        return status, [Diagnostic(run.location, "expect", problem)]
    if status.state == "stale" or (status.state == "missing" and not history.unreadable):
        advice = _HOW_TO_RUN_ON_CPU if run.on_cpu else _HOW_TO_RUN
        problem = f"run {run.name} is {status.state}. {status.reason} {advice}"
        problems.append(Diagnostic(run.location, status.state, problem))
    # Executing a run finds its undefined names, and a run may show one on purpose.
    if not status.current and not (run.expect and run.expect.kind == "error"):
        problems += undefined_names(project, code, run)
    return status, problems


def _from_records(project: Project, run: Run, history: History, *, compiled: bool) -> Status:
    current = [instruments.as_asked(run, record) for record in history.current]
    used = {each for record in current for each in record.inputs.libraries.items()}
    unseen = sorted(each for each in used if each[0] not in project.inputs[run.name].libraries)
    status = Status("missing", current=current, outdated=list(history.stale), unseen=unseen)
    # If the project names no GPUs, a record from any will do.
    gpus = () if run.on_cpu else project.settings.gpus
    required = [gpu for gpu in gpus if project.can_run(run, gpu)]
    lacking = [gpu for gpu in required if all(gpu != record.device.arch for record in current)]
    if any(record.state == "failed" for record in current):
        return replace(status, state="failed")
    if current and not lacking:
        return replace(status, state=current[0].state)
    if gpus and not required:
        done = "compiled" if compiled else "written"
        reason = f"This example was {done} for {_unmet_targets(project, run)}, not run."
        return replace(status, state="compiled" if compiled else "not-run", reason=reason)
    if stale := [arch for arch in history.stale if not gpus or arch in lacking]:
        changed = history.stale[stale[0]]
        more = f" and {len(changed) - 4} more" if len(changed) > 4 else ""
        reason = f"Since it last ran on {', '.join(stale)}, {', '.join(changed[:4])}{more} changed."
        reason += _KEEP_ENDINGS if any(LINE_ENDINGS in each for each in changed) else ""
        return replace(status, state="stale", reason=reason)
    which = f" for {', '.join(lacking)}" if lacking else ""
    return replace(status, reason=f"This example has no record{which}.")


def _lost_code(project: Project, recorded: Recorded) -> Iterator[Diagnostic]:
    """Say which code was too large to keep, and warn once if any is missing or damaged."""
    for name in (name for name, code in recorded.kept.items() if code.too_large):
        note = f"tiledoc: kernel {name} {TOO_LARGE}, so it needs a compiler to be shown"
        project.settings.progress(note)
    if damaged := [each for code in recorded.kept.values() for each in code.damaged.items()]:
        (file, record), *others = damaged
        name = file.relative_to(project.settings.records).as_posix()
        more = f" ({len(damaged)} such files are)" if others else ""
        problem = (
            f"{name}, which holds the code of this record's kernel, is missing or damaged{more}; "
            'restore it from version control, or run "tiledoc check" on a GPU'
        )
        yield Diagnostic(Location(str(record), 1), "record", problem)


def _unmet_targets(project: Project, run: Run) -> str:
    """Return the run's targets that none of the project's GPUs can run."""
    unmet = [
        kernel
        for kernel in project.kernels_of(run)
        if not all(target_for(kernel.targets, gpu) for gpu in project.settings.gpus)
    ]
    return ", ".join(dict.fromkeys(target for kernel in unmet for target in kernel.targets))


def blame(run: Run, record: Record, kernels: Mapping[str, Kernel]) -> Diagnostic | None:
    """Make the warning for a record that failed, or whose checks prove nothing.

    It points at the line where the run or the kernel is now.
    """

    def place(match: re.Match[str]) -> str:
        if match[1] not in kernels:
            return match[0]
        path, line = kernels[match[1]].source.at(int(match[2]))
        return f" in {Path(path).name}:{line}"

    failure = record.failure
    if not failure and (doubts := instruments.doubts(record)):
        finder, why = next(iter(doubts.items()))
        return Diagnostic(run.location, finder, f"run {run.name} is unchecked: {why}")
    if not failure or record.state != "failed":
        return None
    location = run.location
    if failure.line and failure.kernel in kernels:
        location = kernels[failure.kernel].source.at(failure.line)
    elif failure.line and not failure.kernel:
        location = run.source.at(failure.line)
    cause = re.sub(r" in kernel ([\w-]+):(\d+)", place, failure.message)
    message = f"run {run.name} failed on {record.device.arch}: {cause}"
    lines = [message, failure.picture, failure.instrument and _STANDS]
    return Diagnostic(location, "failed", "\n".join(filter(None, lines)))
