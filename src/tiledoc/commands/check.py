"""The ``tiledoc check`` command, which executes every run again."""

from __future__ import annotations

from argparse import ArgumentParser, Namespace
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from tiledoc.commands import selecting
from tiledoc.commands.junit import Case, write_junit
from tiledoc.commands.output import report, tally
from tiledoc.execute import devices
from tiledoc.execute.errors import NoGPUError
from tiledoc.model.diagnostics import Diagnostic
from tiledoc.project.assessment import blame
from tiledoc.project.compilation import compile_kernels, is_ready
from tiledoc.project.execution import execute

if TYPE_CHECKING:
    from tiledoc.model.run import Run
    from tiledoc.project.contents import Project

HELP = "execute every run again on this machine's GPUs"


def add_arguments(parser: ArgumentParser) -> None:
    selecting.add_project(parser)
    selecting.add_selection(parser)
    add = parser.add_argument
    add("--update", action="store_true", help="rewrite records even where the outcome is the same")
    selecting.add_instruments(parser)
    add("--junit", type=Path, metavar="FILE", help="write a JUnit XML report")


def run(args: Namespace) -> int:
    gpus = devices.find_gpus()
    project = selecting.read(args)
    project.settings = project.settings._replace(compile_all=True)
    runs = selecting.select(project, args)
    cases = []
    for job, record in execute(
        project, runs, gpus, update=args.update, instruments=args.instruments
    ):
        problem = (
            blame(job.run, record, project.results.kernels) if record.state == "failed" else None
        )
        cases.append(Case(job.run, record.state, job.gpu, problem, record.stdout))
    compile_kernels(project)
    executed = {case.run.name for case in cases}
    cases += [_left_out(project, each, gpus) for each in runs if each.name not in executed]
    problems = [*project.results.diagnostics, *filter(None, (case.problem for case in cases))]
    report(dict.fromkeys(problems))
    if args.junit:
        write_junit(args.junit, cases, project.results.diagnostics)
    for case in cases:
        if case.state == "skipped":
            print(f"skipped {case.run.name}: {case.output}")
    print(tally(case.state for case in cases))
    if not executed and not problems:
        raise NoGPUError(f"no selected run suits {gpus[0].name} ({gpus[0].arch})", present=True)
    return int(bool(problems))


def _left_out(project: Project, run: Run, gpus: Sequence[devices.Gpu]) -> Case:
    """Report a run that was not executed.

    It is skipped if it needs another GPU, and else failed.
    """
    why = "it cannot be read"
    if run.name in project.inputs:
        kernels = project.kernels_of(run)
        missing = project.missing_for(run)
        broken = not missing and not is_ready(project, run)
        if not broken and not any(project.can_run(run, gpu.arch) for gpu in gpus):
            targets = sorted({target for kernel in kernels for target in kernel.targets})
            return Case(run, "skipped", output=f"it needs {', '.join(targets)}")
        why = "a kernel does not compile" if broken else f"it needs {missing}"
    problem = Diagnostic(run.location, "failed", f"run {run.name} was not executed: {why}")
    return Case(run, "failed", problem=problem)
