"""Executes jobs on GPUs, in supervised processes, and yields their records."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator, Sequence

from tiledoc.execute import instruments, pool
from tiledoc.execute.devices import Gpu
from tiledoc.execute.errors import NoGPUError
from tiledoc.execute.sharing import is_contained
from tiledoc.execute.verdict import answer_of, conclude
from tiledoc.model.job import FILLS, Job
from tiledoc.model.phrases import counted
from tiledoc.model.record import Record
from tiledoc.processes.supervisor import Task

_OUT_OF_MEMORY = re.compile("out.?of.?memory|MemoryAllocation|ALLOC_FAILED", re.IGNORECASE)


class Executor(pool.Pool):
    """Executes jobs on this machine's GPUs of one architecture."""

    def __init__(self, gpus: Sequence[Gpu]) -> None:
        super().__init__(pool.WORKER, gpus)
        self.gpus = gpus

    def run(
        self, jobs: Sequence[Job], progress: Callable[[str], object]
    ) -> Iterator[tuple[Job, Record]]:
        count = counted(len(jobs), "run")
        progress(f"tiledoc: executing {count} on {self.gpus[0].name}")
        asked = {name for job in jobs for name in job.instruments}
        results = instruments.observed(self._records(jobs), asked, self.gpus, progress)
        for done, (job, record) in enumerate(results, 1):
            yield job, record
            progress(f"tiledoc: [{done}/{len(jobs)}] {job.run.name} {record.state}")

    def _records(self, jobs: Sequence[Job]) -> Iterator[tuple[Job, Record]]:
        for job in jobs:
            if job.failure:
                yield job, conclude(job, self.gpus[0], Record.blank(job.failure), "")
        due = [job._replace(shared=is_contained(job)) for job in jobs if not job.failure]
        alone = False
        while due:
            batch, due = due, []
            tasks = [Task(j, j.run.timeout, j.files, pool.START_SECONDS, j.shared) for j in batch]
            crowded_out = False
            for index, gpu, outcome in self.map(tasks, alone):
                job, answer = batch[index], answer_of(outcome)
                if answer is None:
                    due.append(job._replace(fill=FILLS[1]))
                elif (job.shared or (len(batch) > 1 and not alone)) and _lacked_memory(answer):
                    # Another run may have held the memory.
                    due.append(job._replace(shared=False))
                    crowded_out = True
                elif isinstance(answer, NoGPUError):
                    raise NoGPUError(f"CUDA cannot start: {answer}", present=True)
                else:
                    job = job._replace(shared=False)
                    yield job, conclude(job, gpu, answer, outcome.output)
            alone = alone or crowded_out


def _lacked_memory(answer: Record | NoGPUError) -> bool:
    if isinstance(answer, NoGPUError):
        return True
    failure = answer.failure
    return bool(failure and failure.kind == "error" and _OUT_OF_MEMORY.search(failure.message))
