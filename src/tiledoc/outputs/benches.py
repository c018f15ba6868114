"""A run's timings."""

from __future__ import annotations

import math
from dataclasses import replace

from tiledoc.model import units
from tiledoc.model.part import Page, Shown
from tiledoc.model.record import Bench, Record
from tiledoc.model.run import Run
from tiledoc.outputs.interface import Output

#: Two benches agree if their medians are within this factor, or their quartiles overlap.
NOISE = 1.1


class Benches(Output):
    key = "benches"

    def is_intact(self, record: Record) -> bool:
        times = [(bench.seconds, *bench.spread) for bench in record.benches]
        return all(len(each) == 3 and all(0 < t < math.inf for t in each) for each in times)

    def repeats(self, old: Record, new: Record) -> bool:
        return len(old.benches) == len(new.benches) and all(map(_agree, old.benches, new.benches))

    def lines(self, record: Record) -> list[str]:
        rows = [] if record.failure else [_row(bench, record) for bench in record.benches]
        return [f"{row.pop('label')}: {', '.join(filter(None, row.values()))}" for row in rows]

    def show(self, page: Page, run: Run, record: Record) -> Shown:
        if record.failure or not record.benches:
            return Shown()
        rows = [(bench, _row(bench, record), _method_meaning(bench)) for bench in record.benches]
        return Shown(body=page.render("benches.html", {"rows": rows}))


def _agree(old: Bench, new: Bench) -> bool:
    before, after = (
        (each.pace, replace(each, seconds=0, spread=[], samples=0, load_seconds=None))
        for each in (old, new)
    )
    overlap = old.spread[0] <= new.spread[1] and new.spread[0] <= old.spread[1]
    return before == after and (overlap or units.within(old.seconds, new.seconds, NOISE))


def _label(bench: Bench, record: Record) -> str:
    """Return the label to show for a bench.

    A baseline that is timed beside several benches needs a new label for each of them. One that is
    called ``default, beside X`` for that reason is shown as ``default``.
    """
    ends = (f", beside {other.label}" for other in record.benches if other.baseline == bench.label)
    return bench.label.removesuffix(next(ends, ""))


def _row(bench: Bench, record: Record) -> dict[str, str]:
    rival = next((other for other in record.benches if other.label == bench.baseline), None)
    ratio = f"{units.times(rival.seconds / bench.seconds)} {_label(rival, record)}" if rival else ""
    return {
        "label": _label(bench, record),
        "time": units.duration(bench.seconds),
        "spread": f"±{50 * (bench.spread[1] - bench.spread[0]) / bench.seconds:.1f}%",
        "rate": ", ".join(units.rates(bench)),
        "method": bench.method,
        "ratio": ratio,
    }


def _method_meaning(bench: Bench) -> str:
    text = ", and ".join(units.METHODS[word] for word in (bench.pace, bench.cache) if word)
    return text[0].upper() + text[1:]


OUTPUT = Benches()
