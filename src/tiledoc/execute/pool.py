"""Shares tasks among this machine's GPUs."""

from __future__ import annotations

from collections import deque
from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field
from itertools import count
from typing import Any, Generic, Self, TypeVar

from tiledoc.execute.devices import Gpu
from tiledoc.execute.errors import NoGPUError
from tiledoc.support.supervisor import Outcome, ServerError, Supervisor, Task, cpu_count, ready

#: The functions that execute a job.
WORKER = "tiledoc.execute.worker.main:execute"
CPU_WORKER = "tiledoc.execute.worker.host:execute"
#: The most CUDA contexts on one GPU at once. Each takes about half a gigabyte of its memory.
MAX_SLOTS = 8
#: The time allowed for starting a context, which does not count against a run's time limit.
START_SECONDS = 120
_ENVIRONMENT = {
    # Each hardware queue lengthens the start of a context, and few runs use several streams.
    "CUDA_DEVICE_MAX_CONNECTIONS": "2",
    # NumPy's idle threads would otherwise spin on every core.
    "OPENBLAS_THREAD_TIMEOUT": "4",
}


T = TypeVar("T")
#: Work whose next tasks depend on how its last ones ended. It yields some tasks, is sent their
#: outcomes in the same order, and at last returns its result.
Steps = Generator[Sequence[Task], list[Outcome], T]


@dataclass
class _Work(Generic[T]):
    steps: Steps[T]
    supervisor: Supervisor
    #: The outcomes of its current tasks by their keys, with None for each that has not ended.
    outcomes: dict[int, Outcome | None] = field(default_factory=dict)


class Pool:
    """A supervisor for each GPU. They start importing ``function`` at once."""

    def __init__(self, function: str, gpus: Sequence[Gpu]) -> None:
        self._stack = ExitStack()
        self._gpus: dict[Supervisor, Gpu] = {}
        for gpu in gpus:
            supervisor = Supervisor(
                function, {**_ENVIRONMENT, "CUDA_VISIBLE_DEVICES": gpu.selector}
            )
            self._gpus[self._stack.enter_context(supervisor)] = gpu

    def drive(self, starts: Sequence[Callable[[Gpu], Steps[T]]]) -> Iterator[T]:
        """Give each piece of work a GPU in turn, and yield its result as it ends.

        This can be called only once, because the supervisors end with the last task.
        """
        slots = min(max(cpu_count() // len(self._gpus), 2), MAX_SLOTS)
        keys, results = count(), deque[T]()
        owners: dict[int, _Work[T]] = {}

        def advance(work: _Work[T], outcomes: Any) -> dict[int, Task]:
            try:
                tasks = {next(keys): task for task in work.steps.send(outcomes)}
            except StopIteration as end:
                results.append(end.value)
                return {}
            work.outcomes = dict.fromkeys(tasks)
            owners.update(dict.fromkeys(tasks, work))
            return tasks

        for turn, (supervisor, gpu) in enumerate(self._gpus.items()):
            own = (_Work(start(gpu), supervisor) for start in starts[turn :: len(self._gpus)])
            supervisor.submit({k: t for work in own for k, t in advance(work, None).items()}, slots)
        while owners:
            # Keeping the GPUs busy comes first, because the caller takes a while over each result.
            busy = {work.supervisor for work in owners.values()}
            if not (answering := ready(busy, 0 if results else None)):
                yield results.popleft()
                continue
            try:
                key, outcome = answering[0].receive()
            except ServerError as error:
                raise NoGPUError(f"the worker cannot start: {error}", present=True) from None
            work = owners.pop(key)
            work.outcomes[key] = outcome
            if all(work.outcomes.values()):
                work.supervisor.submit(advance(work, list(work.outcomes.values())), slots)
        for supervisor in self._gpus:
            supervisor.dismiss()
        yield from results

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self._stack.close()
