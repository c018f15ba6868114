"""The ``tiledoc pack`` command, which compiles runs into an archive for a GPU machine."""

from __future__ import annotations

from argparse import ArgumentParser, Namespace
from pathlib import Path

from tiledoc.commands import selecting
from tiledoc.commands.output import relative, report
from tiledoc.model.arch import CPU, gpu_of, parse_targets
from tiledoc.model.diagnostics import Diagnostic, InputError
from tiledoc.model.job import Job
from tiledoc.model.phrases import counted
from tiledoc.project.pipeline import build
from tiledoc.project.planning import Request
from tiledoc.records.archive import write_jobs

HELP = 'compile runs into one archive for "tiledoc run"; needs no GPU'


def add_arguments(parser: ArgumentParser) -> None:
    selecting.add_project(parser)
    selecting.add_selection(parser)
    add = parser.add_argument
    add("--gpu", action="append", default=[], metavar="ARCH",
        help="the architecture that will execute them, such as sm_90; may be repeated")  # fmt: skip
    add("--outdated", action="store_true", help="only runs that lack a current, passing record")
    add("-o", "--output", type=Path, default=Path("jobs.zip"), metavar="FILE", help="(jobs.zip)")


def run(args: Namespace) -> int:
    gpus = list(dict.fromkeys(gpu_of(each) for text in args.gpu for each in parse_targets(text)))
    project = selecting.select(selecting.read(args), args)
    on_cpu = [each.on_cpu for each in project.runs.values()]
    if not gpus and not all(on_cpu):
        raise InputError("name the GPU that will execute the runs, as in --gpu sm_90")
    gpus += [CPU] if any(on_cpu) or not gpus else []
    built = build(project, Request(elsewhere=gpus, again=not args.outdated)).results.built
    problems = [*project.diagnostics, *built.diagnostics]
    for each in map(project.runs.__getitem__, project.inputs):
        if missing := project.missing_for(each):
            problem = f"run {each.name} is left out: it needs {missing}"
            problems.append(Diagnostic(each.location, "compile", problem))
    report(problems)
    write_jobs(args.output, map(_portable, built.jobs))
    print(f"packed {counted(len(built.jobs), 'run')} for {', '.join(gpus)} into {args.output}")
    return int(bool(problems))


def _portable(job: Job) -> Job:
    """Return the job without the names of this machine's folders."""
    source = job.run.source._replace(path=relative(job.run.source.at(1)).path)
    run = job.run._replace(source=source, location=relative(job.run.location), folders=())
    packages = tuple((name, "") for name, _ in job.packages)
    return job._replace(run=run._replace(packages=()), packages=packages)
