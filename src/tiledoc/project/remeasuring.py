"""Executes runs against earlier timings, and measures again before it blames a change."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

from tiledoc.model.diagnostics import InputError
from tiledoc.model.job import Job
from tiledoc.model.phrases import counted
from tiledoc.model.record import Record
from tiledoc.project.pipeline import Build, build
from tiledoc.project.planning import Request
from tiledoc.project.resolution import Project
from tiledoc.project.storing import store
from tiledoc.records.changes import Change, Timings, of_timings
from tiledoc.records.snapshot import Snapshot

#: A bench is blamed only if it is too slow in this many executions in a row.
ATTEMPTS = 3


class Measured(NamedTuple):
    job: Job
    record: Record
    timings: Timings

    def too_slow(self, limit: float) -> list[Change]:
        return [change for change in self.timings.changes if change.exceeds(limit)]


def measure(
    project: Project, request: Request, base: Snapshot, limit: float
) -> tuple[Build, list[Measured]]:
    """Execute every run. Store the records of all but those that stay more than ``limit`` slower.

    Such a record would become the next command's base, and so hide the slowdown.
    """
    first = _unstored(project, request)
    latest = {(j.run.name, j.gpu): _measured(j, r, base, limit) for j, r in first.executed}
    obstacle = first.obstacle
    for _ in range(ATTEMPTS - 1):
        suspects = {at: each.too_slow(limit) for at, each in latest.items() if each.too_slow(limit)}
        if obstacle or not suspects:
            break
        names = {name for name, _ in suspects}
        project.settings.progress(f"tiledoc: measuring {counted(len(names), 'slow run')} again")
        _, executed, obstacle = _unstored(project.only(names), request)
        for job, record in executed:
            if earlier := suspects.get(place := (job.run.name, job.gpu)):
                latest[place] = _confirmed(_measured(job, record, base, limit), earlier, limit)
    done = []
    for each in latest.values():
        if not each.too_slow(limit):
            stored = store(project, each.job.run, each.record, update=request.update)
            each = each._replace(record=stored.record)
        done.append(each)
    return Build(first.results, [(each.job, each.record) for each in done], obstacle), done


def _unstored(project: Project, request: Request) -> Build:
    with TemporaryDirectory() as scratch:
        settings = project.settings._replace(records=Path(scratch))
        return build(replace(project, settings=settings), request)


def _measured(job: Job, record: Record, base: Snapshot, limit: float) -> Measured:
    old = None
    with suppress(InputError):  # A damaged record is about to be replaced.
        old = base.record(job.run.name, record.device.arch)
    if not old or old.failure or record.failure:
        return Measured(job, record, Timings([], 0))
    return Measured(job, record, of_timings(old, record, limit))


def _confirmed(again: Measured, earlier: Sequence[Change], limit: float) -> Measured:
    """Clear the benches that are slow now, but were not in the executions before."""
    labels = {change.subject for change in earlier}
    kept = [c for c in again.timings.changes if c.subject in labels or not c.exceeds(limit)]
    return again._replace(timings=again.timings._replace(changes=kept))
