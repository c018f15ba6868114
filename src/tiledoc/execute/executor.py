"""Executes jobs on GPUs, in supervised processes, and yields their records."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack
from multiprocessing.connection import wait
from typing import Any, Self

from tiledoc.execute.devices import Gpu
from tiledoc.execute.errors import NoGPUError
from tiledoc.execute.sharing import is_contained
from tiledoc.execute.verdict import record_of, report_of
from tiledoc.execute.worker.state import FILLS, Attempt, Report
from tiledoc.model.job import Job
from tiledoc.model.record import Device, Record
from tiledoc.processes.supervisor import Outcome, ServerError, Supervisor, Task, cpu_count

#: Contexts at once on one GPU. Each takes about half a gigabyte of its memory.
MAX_SLOTS = 8
#: For starting a context, which does not count against a run's time limit.
START_SECONDS = 120
_ENVIRONMENT = {
    # Each hardware queue lengthens the start of a context, and few runs use several streams.
    "CUDA_DEVICE_MAX_CONNECTIONS": "2",
    # NumPy's idle threads would otherwise spin on every core.
    "OPENBLAS_THREAD_TIMEOUT": "4",
}


class Pool:
    """A supervisor for each GPU. They start importing ``target`` at once."""

    def __init__(self, target: str, gpus: Sequence[Gpu]) -> None:
        self._gpus = gpus
        self._stack = ExitStack()
        self._supervisors = [
            self._stack.enter_context(
                Supervisor(target, {**_ENVIRONMENT, "CUDA_VISIBLE_DEVICES": gpu.selector})
            )
            for gpu in gpus
        ]

    def map(self, tasks: Sequence[Task], alone: bool = False) -> Iterator[tuple[int, Gpu, Outcome]]:
        """Each task as it ends, by its position."""
        count = len(self._gpus)
        slots = 1 if alone else min(max(cpu_count() // count, 2), MAX_SLOTS)
        left: dict[Any, int] = {}
        try:
            for number, supervisor in enumerate(self._supervisors[: len(tasks)]):
                supervisor.submit(tasks[number::count], slots)
                left[supervisor] = len(tasks[number::count])
            while busy := [supervisor for supervisor, due in left.items() if due]:
                supervisor = wait(busy)[0]  # type: ignore[assignment]
                position, outcome = supervisor.receive()
                left[supervisor] -= 1
                number = self._supervisors.index(supervisor)
                yield number + position * count, self._gpus[number], outcome
        except ServerError as error:
            raise NoGPUError(f"the worker cannot start: {error}", present=True) from None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self._stack.close()


class Executor(Pool):
    """For GPUs of one architecture."""

    WORKER = "tiledoc.execute.worker.main:execute"

    def __init__(self, gpus: Sequence[Gpu]) -> None:
        super().__init__(self.WORKER, gpus)

    def run(
        self, jobs: Sequence[Job], progress: Callable[[str], object], sanitize: bool = False
    ) -> Iterator[tuple[Job, Record]]:
        progress(
            f"tiledoc: executing {len(jobs)} run{'s' * (len(jobs) != 1)} on {self._gpus[0].name}"
        )
        results = self._records(jobs)
        if sanitize:
            from tiledoc.execute.instruments.sanitizer import sanitized

            results = sanitized(results, self._gpus, progress)
        for done, (job, record) in enumerate(results, 1):
            yield job, record
            progress(f"tiledoc: [{done}/{len(jobs)}] {job.run.name} {record.state}")

    def _records(self, jobs: Sequence[Job]) -> Iterator[tuple[Job, Record]]:
        def device(gpu: Gpu) -> Device:
            return Device(gpu.name, gpu.arch)

        for job in jobs:
            if job.failure:
                yield job, record_of(job, device(self._gpus[0]), Report(failure=job.failure), "")
        attempts = [Attempt(job, shared=is_contained(job)) for job in jobs if not job.failure]
        while attempts:
            alone = any(attempt.alone for attempt in attempts)
            batch, attempts = attempts, []
            tasks = [
                Task(a, a.job.run.timeout, a.job.files, START_SECONDS, a.shared) for a in batch
            ]
            for index, gpu, outcome in self.map(tasks, alone):
                attempt, report = batch[index], report_of(outcome)
                crowded = attempt.shared or (len(batch) > 1 and not alone)
                if crowded and (report.out_of_memory or report.unusable):
                    # Another run may have held the memory.
                    attempts.append(attempt._replace(alone=True, shared=False))
                elif report.unusable:
                    raise NoGPUError(f"CUDA cannot start: {report.unusable}", present=True)
                elif report.ambiguous and attempt.fill == FILLS[0]:
                    attempts.append(attempt._replace(fill=FILLS[1]))
                else:
                    yield attempt.job, record_of(attempt.job, device(gpu), report, outcome.output)
