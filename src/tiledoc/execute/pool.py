"""Shares tasks among this machine's GPUs."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from typing import Self

from tiledoc.execute.devices import Gpu
from tiledoc.execute.errors import NoGPUError
from tiledoc.processes.supervisor import Outcome, ServerError, Supervisor, Task, cpu_count, gather

#: The function that executes a job.
WORKER = "tiledoc.execute.worker.main:execute"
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

    def map(self, tasks: Sequence[Task], alone: bool = False) -> Iterator[tuple[int, Gpu, Outcome]]:
        """Yield each task's position and outcome as it ends. The GPUs take the tasks in turn."""
        count, numbered = len(self._gpus), list(enumerate(tasks))
        slots = 1 if alone else min(max(cpu_count() // count, 2), MAX_SLOTS)
        work = {each: dict(numbered[turn::count]) for turn, each in enumerate(self._gpus)}
        for index, supervisor, outcome in gather(work, slots):
            if isinstance(outcome, ServerError):
                raise NoGPUError(f"the worker cannot start: {outcome}", present=True)
            yield index, self._gpus[supervisor], outcome

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self._stack.close()
