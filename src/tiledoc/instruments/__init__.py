"""Instruments. Each executes a run again under observation, and adds a section to its record."""

from __future__ import annotations

import pkgutil
from collections.abc import Sequence
from dataclasses import replace
from functools import cache
from typing import TYPE_CHECKING, Any

from tiledoc.instruments.interface import Instrument
from tiledoc.model.job import Job
from tiledoc.model.record import Record
from tiledoc.model.run import Run

if TYPE_CHECKING:
    from tiledoc.execute.pool import Steps

#: Each is a folder here with an ``INSTRUMENT``. They observe in this order.
NAMES = ("sanitizer", "trace", "profile", "control")


@cache
def every() -> list[Instrument[Any]]:
    return [pkgutil.resolve_name(f"{__name__}.{name}:INSTRUMENT") for name in NAMES]


def found(record: Record) -> list[tuple[Instrument[Any], Any]]:
    """Return each instrument that has a section in the record, with that section."""
    return [(each, section) for each in every() if (section := each.of(record))]


def prepare(jobs: Sequence[Job]) -> None:
    for instrument in every():
        if any(instrument.wants(job) and not job.run.on_cpu for job in jobs):
            instrument.prepare()


def observe(job: Job, record: Record) -> Steps[None]:
    """Apply the instruments that a job asks for, after its plain execution."""
    for instrument in every():
        if instrument.wants(job) and not job.run.on_cpu:
            observed = job._replace(under=instrument.name, launches=tuple(record.launches))
            yield from pkgutil.resolve_name(instrument.observer)(observed, record)


def as_asked(run: Run, record: Record) -> Record:
    """Return the record with only the sections that the run now asks for.

    Pages see only records that went through this function, so they cannot show an outdated section.
    """
    asked = {each.key: each.as_asked(run, record) for each in every()}
    return replace(record, sections=record.sections | asked)


def is_due(run: Run, record: Record, *, here: bool = True) -> bool:
    """Whether executing the run, here or elsewhere, could supply a section that it lacks."""
    return any(each.is_due(section, here=here) for each, section in found(as_asked(run, record)))


def sentences(record: Record) -> list[str]:
    return [text for each, section in found(record) for text in each.sentences(section)]


def doubts(record: Record) -> dict[str, str]:
    """Say why a record's checks prove nothing, by the name of each instrument that found so."""
    return {each.name: why for each, section in found(record) if (why := each.doubt(section))}
