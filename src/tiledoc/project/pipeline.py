"""The stages of a build, in order. Sphinx and the command line both call `build`.

A front end reads the blocks and resolves them into a project, and writes out the results.
"""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

from tiledoc.execute.devices import NoGPUError, available
from tiledoc.model.diagnostics import InputError
from tiledoc.model.job import Job
from tiledoc.model.kernel import Kernel
from tiledoc.model.record import Record
from tiledoc.model.run import Run
from tiledoc.project import disassembly
from tiledoc.project.assessment import assess
from tiledoc.project.compilation import compile_plan
from tiledoc.project.execution import workers
from tiledoc.project.planning import Request, plan
from tiledoc.project.resolution import Project, Settings, resolve
from tiledoc.project.results import Results
from tiledoc.project.staleness import read_records
from tiledoc.project.storing import store


class Build(NamedTuple):
    results: Results
    executed: Sequence[tuple[Job, Record]]
    #: Why executing stopped early, if it did. The results then come from the stored records.
    obstacle: NoGPUError | OSError | None


def build(project: Project, request: Request) -> Build:
    recorded = read_records(project)
    due = plan(project, recorded, request)
    executed, obstacle = [], None
    with workers(request.devices, due.runs, project.settings.progress) as execute:
        built = compile_plan(project, due)
        asked = tuple(request.instruments)
        jobs = [job._replace(instruments=asked) for job in built.jobs if request.devices]
        try:
            with disassembly.during(jobs, project) as complete:
                for job, record in execute(jobs):
                    stored = store(project, job.run, complete(record), update=request.update)
                    executed.append((job, stored.record))
        except (NoGPUError, OSError) as error:
            obstacle = error
    if executed:
        recorded = read_records(project)
    if request.listings:
        built = disassembly.of_listings(project, recorded, built)
    return Build(assess(project, recorded, built), executed, obstacle)


def run_once(run: Run, kernels: Sequence[Kernel]) -> Record:
    """Compile and execute one run on this machine's first suitable device. Nothing is kept."""
    with TemporaryDirectory() as scratch:
        project = resolve(Settings(Path.cwd(), Path(scratch), Path(scratch)), kernels, [run])
        found, absence = available([run])
        if absence:
            raise absence
        devices = [device for device in found if project.can_run(run, device.arch)][:1]
        if not devices:
            targets = sorted({target for kernel in kernels for target in kernel.targets})
            raise NoGPUError(f"no GPU of this machine suits {', '.join(targets)}", present=True)
        due = plan(project, read_records(project), Request(devices))
        with workers(devices, due.runs, project.settings.progress) as execute:
            built = compile_plan(project, due)
            for _, record in execute(built.jobs):
                return record
        problems = "\n".join(map(str, (*project.diagnostics, *built.diagnostics)))
        raise InputError(problems or f"it needs {project.missing_for(run)}")
