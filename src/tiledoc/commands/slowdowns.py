"""``--max-slowdown``, which ``compare`` and ``check`` share."""

from __future__ import annotations

import math
from argparse import ArgumentParser, ArgumentTypeError
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress

from tiledoc.model.diagnostics import Diagnostic, Location
from tiledoc.model.phrases import counted
from tiledoc.records.changes import Change


def _percent(text: str) -> float:
    with suppress(ValueError):
        if 0 <= (limit := float(text.strip().removesuffix("%"))) < math.inf:
            return limit
    raise ArgumentTypeError(f'expected a percentage such as 10, not "{text}"')


def add_limit(parser: ArgumentParser) -> None:
    text = "fail if a bench takes more than this much longer"
    parser.add_argument("--max-slowdown", type=_percent, metavar="PERCENT", help=text)


def problem(
    place: Location, run: str, arch: str, slow: Sequence[Change], limit: float
) -> Diagnostic:
    head = f"run {run} is more than {limit:g}% slower on {arch}"
    return Diagnostic(place, "slowdown", "\n".join([head, *map(str, slow)]))


def summary(changes: Sequence[Change], judged: int, limit: float) -> str:
    """Count the timings that were left out too, so that nobody takes those for a pass."""
    slow = sum(change.exceeds(limit) for change in changes)
    text = f"More than {limit:g}% slower: {slow} of {counted(judged, 'timing')}."
    reasons = Counter(change.note for change in changes if change.kind == "not-compared")
    left_out = ", ".join(f"{count} with {reason}" for reason, count in reasons.items())
    return f"{text} Not compared: {left_out}." if left_out else text
