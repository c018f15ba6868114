"""The ``tiledoc check`` command, which executes every run again."""

from __future__ import annotations

from argparse import ArgumentParser, Namespace
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from tiledoc.commands import selecting, slowdowns
from tiledoc.commands.junit import Case, write_junit
from tiledoc.commands.output import report, tally
from tiledoc.execute import devices
from tiledoc.execute.errors import NoGPUError
from tiledoc.model.diagnostics import Diagnostic, InputError
from tiledoc.model.run import Run
from tiledoc.project.assessment import blame
from tiledoc.project.compilation import Built, first_failure
from tiledoc.project.pipeline import build
from tiledoc.project.planning import Request
from tiledoc.project.remeasuring import Measured, measure
from tiledoc.project.resolution import Project
from tiledoc.records import snapshot

HELP = "execute every run again on this machine"


def add_arguments(parser: ArgumentParser) -> None:
    selecting.add_project(parser)
    selecting.add_selection(parser)
    add = parser.add_argument
    add("--update", action="store_true", help="rewrite records even where the outcome is the same")
    selecting.add_instruments(parser)
    add("--junit", type=Path, metavar="FILE", help="write a JUnit XML report")
    slowdowns.add_limit(parser)
    add("--base", metavar="REF", help="judge speed against this commit, not the stored records")


def run(args: Namespace) -> int:
    limit = args.max_slowdown
    if args.base is not None and limit is None:
        raise InputError("--base has no effect without --max-slowdown")
    project = selecting.select(selecting.read(args), args)
    gpus, absence = devices.available(project.runs.values())
    if absence:
        raise absence
    project = replace(project, settings=project.settings._replace(compile_all=True))
    request = Request(gpus, again=True, update=args.update, instruments=args.instruments)
    if limit is None:
        (results, done, obstacle), measured = build(project, request), list[Measured]()
    else:
        base = snapshot.read(project.settings.records, args.base)
        (results, done, obstacle), measured = measure(project, request, base, limit)
    if obstacle:
        raise obstacle
    slow = {(each.job.run.name, each.job.gpu): each.too_slow(limit) for each in measured}
    cases = []
    for job, record in done:
        state, problem = str(record.state), blame(job.run, record, project.kernels)
        if not problem and (changes := slow.get((job.run.name, job.gpu))):
            state = "too slow"
            problem = slowdowns.problem(job.run.location, job.run.name, job.gpu, changes, limit)
        cases.append(Case(job.run, state, job.gpu, problem, record.stdout))
    executed = {case.run.name for case in cases}
    others = (each for each in project.runs.values() if each.name not in executed)
    cases += [_left_out(project, results.built, each, gpus) for each in others]
    general = [*project.diagnostics, *results.built.diagnostics]
    problems = [*general, *filter(None, (case.problem for case in cases))]
    report(problems)
    if args.junit:
        write_junit(args.junit, cases, general)
    for case in cases:
        if case.state == "skipped":
            print(f"skipped {case.run.name}: {case.output}")
    print(tally(case.state for case in cases))
    if limit is not None:
        changes = [change for each in measured for change in each.timings.changes]
        print(slowdowns.summary(changes, sum(each.timings.judged for each in measured), limit))
    if not executed and not problems:
        suited = " or ".join(dict.fromkeys(f"{gpu.name} ({gpu.arch})" for gpu in gpus))
        raise NoGPUError(f"no selected run suits {suited or 'this machine'}", present=True)
    return int(bool(problems))


def _left_out(project: Project, built: Built, run: Run, gpus: Sequence[devices.Gpu]) -> Case:
    """Report a run that was not executed.

    It is skipped if it needs another GPU, and else failed.
    """
    why = "it cannot be read"
    if run.name in project.inputs:
        kernels = project.kernels_of(run)
        missing = project.missing_for(run)
        failure = first_failure(run, built.answers)
        broken = failure and not run.expects(failure.kind, failure.message)
        if not broken and not any(project.can_run(run, gpu.arch) for gpu in gpus):
            targets = sorted({target for kernel in kernels for target in kernel.targets})
            return Case(run, "skipped", output=f"it needs {', '.join(targets)}")
        why = "a kernel does not compile" if broken else f"it needs {missing}"
    problem = Diagnostic(run.location, "failed", f"run {run.name} was not executed: {why}")
    return Case(run, "failed", problem=problem)
