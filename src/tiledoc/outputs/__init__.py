"""Outputs: what a run produces, how a record stores it, and how a page shows it."""

from __future__ import annotations

import pkgutil
from functools import cache

from tiledoc.model.job import Job
from tiledoc.model.record import Record
from tiledoc.outputs.interface import Output

#: Each is a module here with an ``OUTPUT``. A panel shows them in this order.
NAMES = ("text", "cells", "plots", "values", "checks", "benches", "arrays")


@cache
def every() -> list[Output]:
    return [pkgutil.resolve_name(f"{__name__}.{name}:OUTPUT") for name in NAMES]


def helpers() -> dict[str, str]:
    return {name: target for output in every() for name, target in output.helpers.items()}


def equipped(job: Job) -> Job:
    """Tell a job which functions of the outputs its process is to use."""
    return job._replace(
        helpers=tuple(helpers().items()),
        starters=tuple(output.starter for output in every() if output.starter),
        preparers=tuple(filter(None, (output.preparer(job.run) for output in every()))),
    )


def lines(record: Record) -> list[str]:
    return [line for output in every() for line in output.lines(record)]
