"""Reads a project's records, and sorts the current ones from the stale ones."""

from __future__ import annotations

from collections.abc import Mapping
from typing import NamedTuple

from tiledoc.model.diagnostics import Diagnostic
from tiledoc.model.record import Inputs, Record
from tiledoc.model.run import Run
from tiledoc.project.resolution import Project
from tiledoc.records.code import KeptCode
from tiledoc.records.folder import Records


class History(NamedTuple):
    """What the folder of records holds for one run, with the oldest architecture first."""

    current: list[Record]
    #: For each architecture whose record is stale, what has changed since.
    stale: dict[str, list[str]]
    unreadable: list[Diagnostic]


class Recorded(NamedTuple):
    runs: Mapping[str, History]
    #: What the current records keep of each kernel.
    kept: Mapping[str, KeptCode]


def read_records(project: Project) -> Recorded:
    folder = Records(project.settings.records)
    runs = {}
    for name in project.inputs:
        records, unreadable = folder.load(name)
        runs[name] = history = History([], {}, unreadable)
        for record in records:
            if changed := changes(project, project.runs[name], record):
                history.stale[record.device.arch] = changed
            else:
                history.current.append(record)
    current = [(name, r) for name in sorted(runs) for r in runs[name].current if r.code]
    kept: dict[str, KeptCode] = {}
    for name, record in sorted(current, key=lambda pair: -int(pair[1].device.arch[3:])):
        for code in record.code:
            if code.kernel not in kept:
                kept[code.kernel] = KeptCode(folder.code, project.key_of(code.kernel))
            kept[code.kernel].add(code, folder.path(name, record.device.arch))
    return Recorded(runs, kept)


def changes(project: Project, run: Run, record: Record) -> list[str]:
    """Name what has changed since a record was made. The record is current if nothing has."""
    old, new = record.inputs, project.inputs[run.name]
    if record.format == 1 and run.data and old == project.scanner.as_format_1(run, new):
        return []
    return _differences(old, new)


def _differences(old: Inputs, new: Inputs) -> list[str]:
    def differing(before: dict[str, str], after: dict[str, str]) -> list[str]:
        return sorted({name for name, _ in before.items() ^ after.items()})

    changed = ["the run"] if old.run != new.run else []
    changed += [f"kernel {name}" for name in differing(old.kernels, new.kernels)]
    return changed + differing(old.files, new.files)
