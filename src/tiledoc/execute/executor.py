"""Executes jobs on GPUs, in supervised processes, and yields their records."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from functools import partial

from tiledoc.execute import pool
from tiledoc.execute.devices import Gpu
from tiledoc.execute.errors import NoGPUError
from tiledoc.execute.sharing import is_contained, times_itself
from tiledoc.execute.verdict import answer_of, conclude, lacked_memory
from tiledoc.model.arch import CPU
from tiledoc.model.job import FILLS, Job
from tiledoc.model.phrases import counted
from tiledoc.model.record import Record
from tiledoc.model.text import END_OF_CELL
from tiledoc.support.supervisor import Task

#: Takes a job and the record of its plain execution, and may execute it again.
Observe = Callable[[Job, Record], pool.Steps[None]]


class Executor(pool.Pool):
    """Executes jobs on this machine's GPUs of one architecture."""

    def __init__(self, gpus: Sequence[Gpu], observe: Observe) -> None:
        super().__init__(pool.CPU_WORKER if gpus[0].arch == CPU else pool.WORKER, gpus)
        self.gpus, self._observe = gpus, observe

    def run(
        self, jobs: Sequence[Job], progress: Callable[[str], object]
    ) -> Iterator[tuple[Job, Record]]:
        count = counted(len(jobs), "run")
        progress(f"tiledoc: executing {count} on {self.gpus[0].name}")
        work = [partial(_steps, job, self._observe) for job in jobs]
        for done, (job, record) in enumerate(self.drive(work), 1):
            yield job, record
            progress(f"tiledoc: [{done}/{len(jobs)}] {job.run.name} {record.state}")


def _steps(job: Job, observe: Observe, gpu: Gpu) -> pool.Steps[tuple[Job, Record]]:
    """Execute a job plainly, and then under its instruments."""
    if job.failure:
        return job, conclude(job, gpu, Record.blank(job.failure), "")
    shared, exclusive = is_contained(job), times_itself(job)
    divider = END_OF_CELL.encode() if job.run.cells else b""
    while True:
        limits = job.run.timeout, job.files, pool.START_SECONDS
        task = Task(job._replace(shared=shared), *limits, shared, exclusive)
        (outcome,) = yield [task._replace(preparers=job.preparers, divider=divider)]
        answer = answer_of(outcome)
        if answer is None:
            job = job._replace(fill=FILLS[1])
        elif not exclusive and lacked_memory(answer):  # Another run may have held the memory.
            shared, exclusive = False, True
        elif isinstance(answer, NoGPUError):
            raise NoGPUError(f"CUDA cannot start: {answer}", present=True)
        else:
            record = conclude(job, gpu, answer, outcome.output)
            yield from observe(job._replace(seconds=outcome.seconds), record)
            return job, record
