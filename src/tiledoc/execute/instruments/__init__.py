"""Instruments. Each executes a run again under observation, and adds a section to its record."""

from __future__ import annotations

import pkgutil
from collections.abc import Iterable

from tiledoc.execute.instruments.interface import Instrument
from tiledoc.execute.pool import Steps
from tiledoc.instruments.control import observer as control
from tiledoc.model.job import Job
from tiledoc.model.record import Record

#: Each is a module of this package with an ``INSTRUMENT``. They observe in this order.
NAMES = ("sanitizer", "tracer", "profiler")


def _get(name: str) -> Instrument:
    instrument: Instrument = pkgutil.resolve_name(f"{__name__}.{name}:INSTRUMENT")
    return instrument


def prepare(jobs: Iterable[Job]) -> None:
    for name in {name for job in jobs for name in job.instruments}:
        _get(name).prepare()


def observe(job: Job, record: Record) -> Steps[None]:
    """Apply the instruments that a job asks for, and then the control."""
    for name in (name for name in NAMES if name in job.instruments):
        instrument = _get(name)
        observed = job._replace(under=name, launches=tuple(record.launches))
        if tasks := instrument.tasks(observed, record):
            outcomes = yield [task._replace(function=instrument.function) for task in tasks]
            instrument.conclude(job, record, outcomes)
    yield from control.observe(
        job._replace(under="control", launches=tuple(record.launches)), record
    )
