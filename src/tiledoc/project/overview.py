"""Sets a run's variants side by side: the state of each, and one number by which they compare."""

from __future__ import annotations

import math
from collections.abc import Sequence
from itertools import combinations
from typing import NamedTuple

from tiledoc.model import units
from tiledoc.model.phrases import gettext
from tiledoc.model.record import Bench, Record
from tiledoc.model.run import Run
from tiledoc.project.results import Results, Status, choose_records


class Row(NamedTuple):
    run: Run
    state: str
    #: Its number or, if it failed, the first line of its error.
    text: str = ""
    #: The length of its bar, from 0 to 1. This is None if it has no number that can be compared.
    share: float | None = None


class Overview(NamedTuple):
    #: What the numbers are. This is empty if there are none.
    heading: str
    #: Where and how they were made.
    note: str
    rows: list[Row]


def overview(runs: Sequence[Run], results: Results) -> Overview:
    """Compare each variant's first bench or, with none, the first single number that it emits."""
    statuses = [results.statuses[run.name] for run in runs]
    chosen = choose_records([(status, None) for status in statuses])
    records = {run.name: record for run, record in zip(runs, chosen, strict=True) if record}
    benches = {name: _main(record.benches) for name, record in records.items() if record.benches}
    heading, values = _timings(benches) if benches else _emitted(records)
    ways = {
        name: [records[name].device.name if records[name].used_gpu else ""]
        + ([benches[name].method] if benches else [])
        for name in values
    }
    alike = len({way[0] for way in ways.values()}) < 2
    alike = alike and all(units.timed_alike(*pair) for pair in combinations(benches.values(), 2))
    amounts = [amount for amount, _ in values.values()]
    has_bars = alike and all(0 <= amount < math.inf for amount in amounts) and any(amounts)
    rows = []
    for run, status in zip(runs, statuses, strict=True):
        if run.name not in values:
            rows.append(Row(run, status.state, _error(status)))
            continue
        amount, text = values[run.name]
        text += "" if alike else f" ({', '.join(filter(None, ways[run.name]))})"
        rows.append(Row(run, status.state, text, amount / max(amounts) if has_bars else None))
    note = ", ".join(filter(None, next(iter(ways.values()), [])))
    unlike = gettext("These were not all measured in one way, so they cannot be compared")
    return Overview(heading, note if alike else unlike, rows)


def _main(benches: Sequence[Bench]) -> Bench:
    baselines = {bench.baseline for bench in benches}
    return next((bench for bench in benches if bench.label not in baselines), benches[0])


def _timings(benches: dict[str, Bench]) -> tuple[str, dict[str, tuple[float, str]]]:
    """Use a rate that every bench states, or else their times."""
    label, *others = {bench.label for bench in benches.values()}
    names = {"label": gettext("first bench") if others else label}
    for work, show in (("flops", units.tflops), ("bytes", units.bandwidth)):
        stated = {name: (getattr(bench, work), bench.seconds) for name, bench in benches.items()}
        if all(amount for amount, _ in stated.values()):
            rates = {name: (pair[0] / pair[1], show(*pair)) for name, pair in stated.items()}
            return gettext("Speed (%(label)s)") % names, rates
    times = {
        name: (bench.seconds, units.duration(bench.seconds)) for name, bench in benches.items()
    }
    return gettext("Time (%(label)s)") % names, times


def _emitted(records: dict[str, Record]) -> tuple[str, dict[str, tuple[float, str]]]:
    found: dict[str, dict[str, tuple[float, str]]] = {}
    for name, record in records.items():
        for label, array in record.emitted.items():
            if math.prod(array.shape) == 1 and array.intact:
                (value,) = array.values()
                found.setdefault(label, {})[name] = value, units.number(value)
    return next(iter(found.items()), ("", {}))


def _error(status: Status) -> str:
    messages = [status.detail, *(r.failure.message for r in status.current if r.failure)]
    return next(filter(None, messages), "").strip().partition("\n")[0]
