"""The ``tiledoc compare`` command, which tells a reviewer how the records have changed."""

from __future__ import annotations

import io
import json
import re
import sys
from argparse import ArgumentParser, Namespace
from collections.abc import Iterator, Sequence

from tiledoc.commands import selecting, slowdowns
from tiledoc.commands.output import relative, report
from tiledoc.model.diagnostics import Diagnostic, Location
from tiledoc.model.phrases import counted
from tiledoc.model.text import for_log, printable
from tiledoc.project.comparison import Difference, compare
from tiledoc.project.resolution import Project
from tiledoc.records import snapshot

HELP = "say how the records differ from those of a Git commit"


def add_arguments(parser: ArgumentParser) -> None:
    selecting.add_project(parser)
    selecting.add_selection(parser)
    parser.add_argument("--base", required=True, metavar="REF", help="the commit to compare with")
    slowdowns.add_limit(parser)
    add = parser.add_mutually_exclusive_group().add_argument
    add("--markdown", action="store_true", help="print Markdown, for a pull request")
    add("--json", action="store_true", help="print JSON")


def run(args: Namespace) -> int:
    project, limit = selecting.select(selecting.read(args), args), args.max_slowdown
    base = snapshot.read(project.settings.records, args.base)
    every = compare(project, base, snapshot.read(project.settings.records), limit)
    chosen = [each for each in every if each.run in project.runs or not (args.name or args.page)]
    differences = [each for each in chosen if each.changes]
    judged = sum(each.judged for each in chosen)
    summary = (
        f"Changed since {base.commit[:9]}: {len(differences)} of {counted(len(chosen), 'record')}."
    )
    problems = [] if limit is None else list(_problems(project, differences, limit))
    if limit is not None:
        summary += " " + slowdowns.summary([c for d in chosen for c in d.changes], judged, limit)
        if lost := sum(each.lost_timings for each in differences):
            summary += f" Speed unknown: {counted(lost, 'record')}."
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8")  # A pipe on Windows has no arrows otherwise.
    if args.json:
        runs = [_as_json(project, each, limit) for each in differences]
        print(json.dumps({"base": base.commit, "judged": judged, "runs": runs}, indent=2))
    elif args.markdown:
        print("\n".join(_as_markdown(summary, differences, limit)))
    else:
        print(for_log("\n".join([*_as_text(project, differences), summary])), flush=True)
    report(problems, annotate=not (args.json or args.markdown))
    return int(bool(problems))


def _location(project: Project, difference: Difference) -> Location:
    """Return where the run is or, if no page has it any more, where its record is."""
    if owner := project.runs.get(difference.run):
        return owner.location
    return Location(str(project.settings.records / difference.run / f"{difference.arch}.json"), 1)


def _problems(
    project: Project, differences: Sequence[Difference], limit: float
) -> Iterator[Diagnostic]:
    for each in differences:
        place = _location(project, each)
        if slow := [change for change in each.changes if change.exceeds(limit)]:
            yield slowdowns.problem(place, each.run, each.arch, slow, limit)
        elif each.lost_timings:
            state = each.changes[0].after or "missing"
            why = f"the speed of run {each.run} on {each.arch} is unknown (state: {state})"
            yield Diagnostic(place, "slowdown", why)


def _as_text(project: Project, differences: Sequence[Difference]) -> Iterator[str]:
    for each in differences:
        place = f"  {relative(_location(project, each))}" if each.run in project.runs else ""
        yield f"{each.run} on {each.arch}{place}"
        yield from (f"  {change}" for change in each.changes)


def _as_json(project: Project, difference: Difference, limit: float | None) -> dict[str, object]:
    path, line = relative(_location(project, difference))
    changes = [each._asdict() | {"too_slow": each.exceeds(limit)} for each in difference.changes]
    name, arch = difference.run, difference.arch
    owner = project.runs.get(name)
    variant = {"variant": dict(owner.variables)} if owner and owner.variant else {}
    return {"name": name, **variant, "arch": arch, "file": path, "line": line, "changes": changes}


def _as_markdown(
    summary: str, differences: Sequence[Difference], limit: float | None
) -> Iterator[str]:
    yield summary
    if differences:
        yield "\n| Run | What | Before | After | Note |\n|---|---|---|---|---|"
    # Whatever fails the command comes first.
    for each in sorted(differences, key=lambda d: not any(c.exceeds(limit) for c in d.changes)):
        for number, change in enumerate(each.changes):
            name = "" if number else f"{each.run} on {each.arch}"
            cells = list(map(_escaped, (name, change.title, *change.texts(), change.note)))
            if change.exceeds(limit):
                cells[-1] = f"**Too slow: {cells[-1]}**"
            yield f"| {' | '.join(cells)} |"


def _escaped(text: str) -> str:
    """Keep a label from becoming markup, a link, or a mention of a user or an issue."""
    text = re.sub(r"[\\`*\[\]<>|&~$]|(?<![^\W_])_|_(?![^\W_])", r"\\\g<0>", printable(text))
    return re.sub(r"[@#]|:(?=\S)|www(?=\.)", r"\g<0>&#8203;", " ".join(text.split()))
