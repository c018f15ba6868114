"""Executes jobs on this machine's devices."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import ExitStack, contextmanager

from tiledoc import instruments, outputs
from tiledoc.execute.devices import Gpu, by_arch
from tiledoc.model.job import Job
from tiledoc.model.record import Record


@contextmanager
def workers(
    devices: Sequence[Gpu], archs: Collection[str], progress: Callable[[str], object]
) -> Iterator[Callable[[Sequence[Job]], Iterator[tuple[Job, Record]]]]:
    """Start workers for these architectures, and give a function that has them execute jobs.

    The workers load CuPy at once, so start them before compiling.
    """
    with ExitStack() as stack:
        executors = {}
        for arch, alike in by_arch(devices).items():
            if arch in archs:
                # Supervising processes takes modules that a build with no change need not load.
                from tiledoc.execute.executor import Executor

                executors[arch] = stack.enter_context(Executor(alike, instruments.observe))

        def execute(jobs: Sequence[Job]) -> Iterator[tuple[Job, Record]]:
            instruments.prepare(jobs)
            for arch, executor in executors.items():
                if own := [outputs.equipped(job) for job in jobs if job.gpu == arch]:
                    yield from executor.run(own, progress)

        yield execute
