"""What a reviewer would want to know of the differences between two records of one run."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from typing import Any, NamedTuple

from tiledoc.model import units
from tiledoc.model.record import SUSTAINED_SECONDS, Bench, Record

#: A timing that moved by less than this, in percent, is not listed. Quartiles are often far
#: narrower than the difference between two executions.
LEAST_PERCENT = 1.0


class Change(NamedTuple):
    #: One of `KINDS`.
    kind: str
    #: The bench, check, function or tool that it is about.
    subject: str
    #: These are None on the side where the subject does not exist.
    before: float | str | None
    after: float | str | None
    note: str = ""
    #: How much longer a bench takes, in percent. Only the change that is judged has this.
    slowdown: float | None = None

    @property
    def title(self) -> str:
        return KINDS[self.kind][0].format(self.subject)

    def texts(self) -> list[str]:
        """Format the values before and after. Both are empty if there is only a note."""
        show, values = KINDS[self.kind][1], (self.before, self.after)
        absent = "" if values == (None, None) else "none"
        return [absent if value is None else show(value) for value in values]

    def __str__(self) -> str:
        before, after = self.texts()
        if not before and not after:
            return f"{self.title}: {self.note}"
        return f"{self.title}: {before} → {after}" + (f" ({self.note})" if self.note else "")

    def exceeds(self, limit: float | None) -> bool:
        return limit is not None and self.slowdown is not None and self.slowdown > limit


_BYTES = "{:,} B".format
#: For each kind of change, its title and how its values are shown.
KINDS: Mapping[str, tuple[str, Callable[[Any], str]]] = {
    "state": ("state", str),
    "gpu": ("GPU", str),
    "time": ("time of {}", units.duration),
    "ratio": ("ratio of {}", units.times),
    "not-compared": ("{} not compared", str),
    "error": ("error of {}", units.error),
    "tolerance": ("tolerance of {}", str),
    "registers": ("registers of {}", str),
    "spill-stores": ("spill stores of {}", _BYTES),
    "spill-loads": ("spill loads of {}", _BYTES),
    "shared": ("static shared memory of {}", _BYTES),
    "dynamic-shared": ("dynamic shared memory of {}", _BYTES),
    "sass": ("SASS of {}", "{:,} instructions".format),
    "code": ("code of {}", str),
    "toolchain": ("version of {}", str),
}


class Timings(NamedTuple):
    changes: list[Change]
    #: How many benches were judged, whether or not they changed.
    judged: int


def differing(kind: str, old: Mapping[str, Any], new: Mapping[str, Any]) -> Iterator[Change]:
    """Compare the subjects that both sides have, ignoring what a page would round away."""
    changes = (Change(kind, name, old[name], new[name]) for name in new if name in old)
    return (change for change in changes if len(set(change.texts())) > 1)


def of_checks(old: Record, new: Record) -> Iterator[Change]:
    """Compare the largest error and the loosest tolerance of each label."""
    errors: list[dict[str, float]] = [{}, {}]
    tolerances: list[dict[str, str]] = [{}, {}]
    for record, worst, loosest in zip((old, new), errors, tolerances, strict=True):
        checks = [check for check in record.checks if check.measured]
        for check in checks:
            worst[check.label] = max(check.max_error, worst.get(check.label, 0))
        for check in sorted(checks, key=lambda check: (check.rtol, check.atol)):
            loosest[check.label] = f"rtol {check.rtol:.3g}, atol {check.atol:.3g}"
    yield from differing("error", *errors)
    yield from differing("tolerance", *tolerances)
    before, after = errors
    for label in (label for label in before | after if (label in before) != (label in after)):
        note = "check removed" if label in before else "new check"
        yield Change("error", label, before.get(label), after.get(label), note)


def of_timings(old: Record, new: Record, limit: float | None = None) -> Timings:
    """Compare benches by label. A slowdown past ``limit`` percent is listed, however small."""
    before, after = ({bench.label: bench for bench in each.benches} for each in (old, new))
    least = LEAST_PERCENT if limit is None else min(limit, LEAST_PERCENT)
    obstacles = {n: _obstacle(old, new, before[n], after[n]) for n in after if n in before}
    # Each baseline that both records have for the same bench, and timed in the same way.
    baselines = {
        label: rival
        for label, obstacle in obstacles.items()
        if (rival := after[label].baseline) is not None and rival == before[label].baseline
        if not obstacle and rival in obstacles and not obstacles[rival]
    }
    changes, judged = [], 0
    for label in after | before:
        if label not in obstacles:
            was, now = (side[label].seconds if label in side else None for side in (before, after))
            changes.append(Change("time", label, was, now, "bench removed" if was else "new bench"))
            continue
        if obstacle := obstacles[label]:
            changes.append(obstacle)
            continue
        is_yardstick = label in baselines.values()
        judged += not is_yardstick
        pair = before[label], after[label]
        if (percent := _moved(_quartiles(pair[0]), _quartiles(pair[1]), least)) is not None:
            note = _words(percent) + (", as a baseline" if is_yardstick else "")
            slowdown = None if is_yardstick or label in baselines else percent
            changes.append(Change("time", label, pair[0].seconds, pair[1].seconds, note, slowdown))
        if label in baselines:
            rival = baselines[label]
            first, second = (_relative(side[label], side[rival]) for side in (before, after))
            if (percent := _moved(first, second, least)) is not None:
                note = f"{_words(percent)} against {rival}"
                changes.append(Change("ratio", label, 1 / first[1], 1 / second[1], note, percent))
    return Timings(changes, judged)


def _obstacle(old: Record, new: Record, one: Bench, other: Bench) -> Change | None:
    """Say why two timings cannot be compared, if they cannot."""
    if old.device.name != new.device.name:
        return Change("not-compared", one.label, old.device.name, new.device.name, "another GPU")
    # A kernel that gets slower can turn a burst into a sustained load, though its run is the same.
    load = max(one.seconds, one.load_seconds or 0) * other.seconds / one.seconds
    outgrown = (
        one.pace == "burst" and load >= SUSTAINED_SECONDS and old.inputs.run == new.inputs.run
    )
    if not units.timed_alike(one, other) and not (outgrown and one.cache == other.cache):
        return Change("not-compared", one.label, one.method, other.method, "another method")
    for unit, was, now in (("flops", one.flops, other.flops), ("bytes", one.bytes, other.bytes)):
        if was and now and was != now:
            amounts = f"{was:.6g} {unit}", f"{now:.6g} {unit}"
            return Change("not-compared", one.label, *amounts, "another amount of work")
    return None


_Quartiles = tuple[float, float, float]


def _quartiles(bench: Bench) -> _Quartiles:
    return bench.spread[0], bench.seconds, bench.spread[1]


def _relative(bench: Bench, rival: Bench) -> _Quartiles:
    """Return a bench's time as a multiple of its baseline's, which a slow machine leaves alone."""
    (low, high), (rival_low, rival_high) = bench.spread, rival.spread
    return low / rival_high, bench.seconds / rival.seconds, high / rival_low


def _moved(old: _Quartiles, new: _Quartiles, least: float) -> float | None:
    """Return by how many percent a time grew, or None if the two cannot be told apart."""
    percent = round(100 * (new[1] / old[1] - 1), 6)
    is_apart = new[0] > old[2] or old[0] > new[2]
    return percent if is_apart and abs(percent) >= least else None


def _words(percent: float) -> str:
    return f"{abs(percent):.1f}% {'more' if percent > 0 else 'less'} time"
