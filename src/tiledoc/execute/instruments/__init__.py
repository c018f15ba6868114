"""Instruments. Each executes a run again under observation, and adds a section to its record."""

from __future__ import annotations

import pkgutil
from collections.abc import Callable, Iterable, Iterator, Sequence

from tiledoc.execute.devices import Gpu
from tiledoc.execute.instruments.interface import Instrument
from tiledoc.execute.pool import Pool
from tiledoc.model.job import Job
from tiledoc.model.phrases import counted
from tiledoc.model.record import Record
from tiledoc.processes.supervisor import Outcome

#: Each is a module of this package with an ``INSTRUMENT``. They observe in this order.
NAMES = ("sanitizer", "tracer", "profiler")
Results = Iterable[tuple[Job, Record]]


def observed(
    results: Results, asked: set[str], gpus: Sequence[Gpu], progress: Callable[[str], object]
) -> Results:
    """Yield each result again, after applying the instruments that its job asks for."""
    for name in (name for name in NAMES if name in asked):
        instrument = pkgutil.resolve_name(f"{__name__}.{name}:INSTRUMENT")
        results = _observe(name, instrument, results, gpus, progress)
    return results


def _observe(
    name: str,
    instrument: Instrument,
    results: Results,
    gpus: Sequence[Gpu],
    progress: Callable[[str], object],
) -> Iterator[tuple[Job, Record]]:
    instrument.prepare()
    due = []
    for job, record in results:
        observed = job._replace(under=name, launches=tuple(record.launches))
        if name in job.instruments and (own := instrument.tasks(observed, record)):
            due.append((job, record, own))
        else:
            yield job, record
    if not due:
        return
    progress(f"tiledoc: {instrument.doing} {counted(len(due), 'run')}")
    places = [(owner, n) for owner, (_, _, own) in enumerate(due) for n in range(len(own))]
    outcomes: list[dict[int, Outcome]] = [{} for _ in due]
    with Pool(instrument.function, gpus) as pool:
        tasks = [task for _, _, own in due for task in own]
        for index, _, outcome in pool.map(tasks):
            owner, number = places[index]
            job, record, own = due[owner]
            outcomes[owner][number] = outcome
            if len(outcomes[owner]) == len(own):
                instrument.conclude(job, record, [outcomes[owner][n] for n in range(len(own))])
                yield job, record
