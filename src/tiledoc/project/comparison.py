"""Compares a project's records with those of an earlier commit, run by run."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

from tiledoc.model.diagnostics import InputError
from tiledoc.model.record import Record
from tiledoc.project import staleness
from tiledoc.project.resolution import Project
from tiledoc.records.changes import Change, differing, of_checks, of_timings
from tiledoc.records.code_changes import of_code
from tiledoc.records.snapshot import Snapshot


class Difference(NamedTuple):
    """How one run's record for one architecture has changed. It may not have."""

    run: str
    arch: str
    changes: list[Change]
    #: How many of its benches were judged.
    judged: int = 0
    #: Whether it had timings, and is now missing, stale, failed or unreadable.
    lost_timings: bool = False


class _Side(NamedTuple):
    #: A record's state, ``stale`` or ``unreadable``. This is None if there is no record.
    state: str | None
    record: Record | None = None
    why: str = ""

    @property
    def trusted(self) -> Record | None:
        return self.record if self.state in ("passed", "unchecked") else None


def compare(
    project: Project, base: Snapshot, tree: Snapshot, limit: float | None
) -> Iterator[Difference]:
    """``limit`` is the slowdown, in percent, past which a change must be listed."""
    for run, arch in sorted(base.places() | tree.places()):
        old, new = _read(base, run, arch), _read(tree, run, arch)
        if (why := _why_stale(project, run, new.record)) and _is_needed(project, tree, run, arch):
            new = _Side("stale", why=why)
        elif old == new:
            yield Difference(run, arch, [], _judged(new.trusted))
            continue
        changes = []
        if old.state != new.state or (new.state == "failed" and old.why != new.why):
            changes.append(Change("state", "", old.state, new.state, new.why))
        judged = 0
        if old.trusted and new.trusted:
            before, after = old.trusted, new.trusted
            timings, judged = of_timings(before, after, limit)
            changes += differing("gpu", {"": before.device.name}, {"": after.device.name})
            changes += [*timings, *of_checks(before, after), *of_code(before, after, base, tree)]
            # A new tool is no news by itself, but it may be the cause of the rest.
            tools = differing("toolchain", before.toolchain, after.toolchain) if changes else ()
            changes += [tool for tool in tools if tool.subject != "tiledoc"]
        is_missing = not new.state and _is_needed(project, tree, run, arch)
        is_unknown = is_missing or new.state in ("stale", "failed", "unreadable")
        is_lost = is_unknown and _judged(old.trusted) > 0
        yield Difference(run, arch, changes, judged, is_lost)


def _judged(record: Record | None) -> int:
    return of_timings(record, record).judged if record else 0


def _read(snapshot: Snapshot, run: str, arch: str) -> _Side:
    try:
        record = snapshot.record(run, arch)
    except InputError as error:
        return _Side("unreadable", why=str(error))
    if not record:
        return _Side(None)
    return _Side(
        record.state, record, record.failure.message.split("\n")[0] if record.failure else ""
    )


def _why_stale(project: Project, name: str, record: Record | None) -> str:
    if record and name in project.broken:
        return project.broken[name].split("\n")[0]
    if record and name in project.inputs:
        changed = staleness.changes(project, project.runs[name], record)
        return f"{', '.join(changed[:4])} changed since it last ran" if changed else ""
    return ""


def _is_needed(project: Project, tree: Snapshot, name: str, arch: str) -> bool:
    """Whether a build would miss this record. It can spare one from a GPU that it does not list."""
    if name not in project.inputs:
        return name in project.runs
    if arch in project.settings.gpus and project.can_run(project.runs[name], arch):
        return True
    records = (_read(tree, *place).record for place in tree.places() if place[0] == name)
    return all(_why_stale(project, name, record) for record in records if record)
