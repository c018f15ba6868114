"""Outputs: what a run produces, how a record stores it, and how a page shows it."""

from __future__ import annotations

import pkgutil
from functools import cache

from tiledoc.model.record import Record
from tiledoc.outputs.interface import Output

#: Each is a module here with an ``OUTPUT``. A panel shows them in this order.
NAMES = ("text", "cells", "plots", "values", "checks", "benches", "arrays")


@cache
def every() -> list[Output]:
    return [pkgutil.resolve_name(f"{__name__}.{name}:OUTPUT") for name in NAMES]


def helpers() -> dict[str, str]:
    return {name: target for output in every() for name, target in output.helpers.items()}


def lines(record: Record) -> list[str]:
    return [line for output in every() for line in output.lines(record)]
