"""The ``tiledoc status`` command, which lists every run and its state."""

from __future__ import annotations

import json
from argparse import ArgumentParser, Namespace

from tiledoc.commands import selecting
from tiledoc.commands.output import relative, report, tally
from tiledoc.project.pipeline import build
from tiledoc.project.planning import Request
from tiledoc.project.results import WARNING_STATES

HELP = "list every run and its state; fail on any that is failed, stale, missing or unreadable"


def add_arguments(parser: ArgumentParser) -> None:
    selecting.add_project(parser)
    selecting.add_selection(parser)
    parser.add_argument("--json", action="store_true", help="print JSON, not a table")


def run(args: Namespace) -> int:
    results = build(selecting.select(selecting.read(args), args), Request()).results
    runs = results.runs.values()
    report(results.diagnostics, annotate=not args.json)
    listed = []
    for each in runs:
        status, (path, line) = results.statuses[each.name], relative(each.location)
        listed.append(
            {
                "name": each.name,
                **({"variant": dict(each.variables)} if each.variant else {}),
                "state": status.state,
                "page": each.page,
                "file": path,
                "line": line,
                "reason": status.reason,
                "records": {record.device.arch: record.state for record in status.current}
                | dict.fromkeys(status.outdated, "stale"),
            }
        )
    states = [results.statuses[each.name].state for each in runs]
    if args.json:
        print(json.dumps({"runs": listed}, indent=2))
    else:
        width = max((len(each.name) for each in runs), default=0)
        for each, state in zip(runs, states, strict=True):
            print(f"{state:<9}  {each.name:<{width}}  {relative(each.location)}")
        print(tally(states))
    return int(bool(results.diagnostics) or any(state in WARNING_STATES for state in states))
