"""Makes jobs of a project's runs, and executes them on this machine's GPUs."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Iterator, Sequence
from typing import TYPE_CHECKING

from tiledoc.model.arch import target_for
from tiledoc.model.binary import Binary, Compiled
from tiledoc.model.job import Job
from tiledoc.model.record import Record
from tiledoc.model.run import Run
from tiledoc.model.translation_unit import Unit
from tiledoc.project.compilation import compile_kernels, first_failure, is_ready
from tiledoc.project.contents import Project

if TYPE_CHECKING:
    from tiledoc.execute.devices import Gpu


def make_jobs(project: Project, runs: Iterable[Run], gpu: str) -> list[Job]:
    """Make a job of each run that the GPU can execute and that this machine can compile."""
    chosen = [run for run in runs if run.name in project.inputs and project.can_run(run, gpu)]
    kernels = {kernel.name: kernel for run in chosen for kernel in project.kernels_of(run)}
    loaded = {name: target_for(kernel.targets, gpu) or gpu for name, kernel in kernels.items()}
    units = [
        Unit(kernel, target, typed=True)
        for name, kernel in kernels.items()
        for target in dict.fromkeys([loaded[name], *kernel.targets])
    ]
    answers: dict[str, Compiled | None] = {}
    built: list[Binary] = []
    for (kernel, target, *_), answer in zip(units, compile_kernels(project, units), strict=True):
        if target == loaded[kernel.name]:
            answers[kernel.name] = answer
        if answer and answer.binary:
            built.append(answer.binary)
    jobs = []
    for run in (run for run in chosen if is_ready(project, run)):
        # A kernel holds all the code of those that it continues.
        held = {block.name for kernel in project.kernels_of(run) for block in kernel.earlier}
        own = filter(None, (answers[name] for name in run.kernels if name not in held))
        binaries = tuple(answer.binary for answer in own if answer.binary)
        files = project.scanner.contents(run)
        failure = first_failure(run, project.results.compiled) or first_failure(run, answers)
        others = (b for b in built if b.kernel in run.kernels and b not in binaries)
        job = Job(run, project.inputs[run.name], gpu, binaries, files, failure, run.instruments)
        jobs.append(job._replace(others=tuple(b._replace(host=None) for b in others)))
    return jobs


def execute(
    project: Project,
    runs: Collection[Run],
    gpus: Sequence[Gpu],
    *,
    settled: bool = True,
    update: bool = False,
    instruments: Sequence[str] = (),
) -> Iterator[tuple[Job, Record]]:
    """Execute runs on each architecture that suits them, and save each record as it comes.

    With ``settled`` false, the runs that have a current record already are left out.
    """
    from tiledoc.execute.devices import by_arch

    for arch, alike in by_arch(gpus).items():
        due = [run for run in runs if run.name in project.inputs and project.can_run(run, arch)]
        due = [run for run in due if settled or not project.is_settled(run, arch)]
        if due := [run for run in due if not project.missing_for(run)]:
            from tiledoc.execute.executor import Executor
            from tiledoc.project.kept.saving import preparing, save

            # Its workers load CuPy while the binaries for this GPU compile.
            with Executor(alike) as executor:
                jobs = [job.asking_for(instruments) for job in make_jobs(project, due, arch)]
                fresh = [job for job in jobs if update or not project.is_settled(job.run, arch)]
                with preparing(project, fresh) as prepared:
                    for job, record in executor.run(jobs, project.progress) if jobs else ():
                        prepared.result()
                        save(project, job.run.name, record, update=update)
                        yield job, record
