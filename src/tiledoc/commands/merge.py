"""The ``tiledoc merge`` command, which stores the records that ``tiledoc run`` made."""

from __future__ import annotations

from argparse import ArgumentParser, Namespace
from pathlib import Path

from tiledoc import instruments
from tiledoc.commands import selecting
from tiledoc.commands.output import progress, report
from tiledoc.model.diagnostics import InputError
from tiledoc.model.record import Record
from tiledoc.project import disassembly
from tiledoc.project.assessment import blame
from tiledoc.project.staleness import changes
from tiledoc.project.storing import store
from tiledoc.records.archive import read_results
from tiledoc.records.format import encode, encode_binary

HELP = 'store the records from "tiledoc run"; refuse those that are outdated or damaged'


def add_arguments(parser: ArgumentParser) -> None:
    selecting.add_project(parser, optional=False)
    add = parser.add_argument
    add("results", type=Path, nargs="+", metavar="RESULTS", help="archives, in any order")
    add("--update", action="store_true", help="rewrite records even where the outcome is the same")


def run(args: Namespace) -> int:
    project = selecting.read(args)
    offered: dict[tuple[str, str], list[Record]] = {}
    refusals = []
    for path in args.results:
        try:
            results = read_results(path)
        except InputError as error:
            refusals.append(str(error))
            continue
        for name, record in results:
            if name not in project.inputs:
                refusals.append(f"{name} in {path}: the project has no such run that can execute")
            elif changes(project, project.runs[name], record):
                refusals.append(f"{name} in {path} is outdated: it changed after it was packed")
            else:
                offered.setdefault((name, record.device.arch), []).append(record)
    places = sorted(offered)
    chosen = disassembly.of_records([max(offered[at], key=_precedence) for at in places], project)
    written, failures = 0, []
    for (name, _), record in zip(places, chosen, strict=True):
        stored = store(project, project.runs[name], record, update=args.update)
        written += stored.written
        if warning := blame(project.runs[name], stored.record, project.kernels):
            failures.append(warning)
    report(failures)
    for refusal in refusals:
        progress(f"tiledoc: refused: {refusal}")
    print(f"{written} written, {len(offered) - written} unchanged, {len(refusals)} refused")
    return int(bool(refusals or failures))


def _precedence(record: Record) -> tuple[object, ...]:
    """Rank the results of one run on one GPU, so that a failure wins whatever their order."""
    code = list(map(encode_binary, record.binaries))
    finder = record.failure.instrument if record.failure else ""
    return record.state == "failed", finder, len(instruments.found(record)), encode(record), code
