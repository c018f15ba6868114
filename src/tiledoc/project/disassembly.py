"""Gives binaries their SASS. That takes a while, so only those that need it get it."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import replace

from tiledoc.compile.compiler import with_sass
from tiledoc.languages.interface import SASS
from tiledoc.model.binary import Binary
from tiledoc.model.job import Job
from tiledoc.model.record import Record
from tiledoc.project.compilation import Built
from tiledoc.project.resolution import Project
from tiledoc.project.staleness import Recorded


def _shown(project: Project | None) -> Collection[str]:
    kernels = project.kernels.values() if project else ()
    return {kernel.name for kernel in kernels if SASS.name in kernel.show}


def of_records(records: Sequence[Record], project: Project | None = None) -> list[Record]:
    """Disassemble the kernels that new records launched, and those that a page shows."""
    shown = _shown(project)

    def is_due(binary: Binary, record: Record) -> bool:
        launched = (other.kernel for other in record.binaries if other.ran)
        return binary.kernel in shown or binary.kernel in launched

    due = [binary for record in records for binary in record.binaries if is_due(binary, record)]
    done = iter(with_sass(due, project.settings.cache if project else None))
    return [
        replace(record, binaries=[next(done) if is_due(b, record) else b for b in record.binaries])
        for record in records
    ]


@contextmanager
def during(jobs: Sequence[Job], project: Project) -> Iterator[Callable[[Record], Record]]:
    """Disassemble jobs' kernels into the cache while they execute, to save time afterwards.

    This gives a function that completes each job's record.
    """
    named = (e.name in job.run.source.text for job in jobs for b in job.binaries for e in b.entries)
    launching, shown = any(named), _shown(project)
    every = (binary for job in jobs for binary in (*job.binaries, *job.others))
    likely = [binary for binary in every if launching or binary.kernel in shown]
    with ThreadPoolExecutor(1) as pool:
        cached = pool.submit(with_sass, likely, project.settings.cache)

        def complete(record: Record) -> Record:
            cached.result()
            return of_records([record], project)[0]

        yield complete


def of_listings(project: Project, recorded: Recorded, built: Built) -> Built:
    """Disassemble what was compiled here, where a page shows SASS that no record keeps."""
    due = [
        binary
        for name in sorted(built.binaries.keys() & _shown(project))
        for binary in built.binaries[name].values()
        if name not in recorded.kept or not recorded.kept[name].supersedes(binary.target)
    ]
    binaries = {name: dict(own) for name, own in built.binaries.items()}
    for binary in with_sass(due, project.settings.cache):
        binaries[binary.kernel][binary.target] = binary
    return built._replace(binaries=binaries)
