"""The ``bench`` and ``alone`` helpers."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Literal

import cupy as cp

from tiledoc.execute.worker.launch import activity
from tiledoc.execute.worker.state import state, timed
from tiledoc.execute.worker.timing import recheck
from tiledoc.execute.worker.timing.pacing import Sample, summarise
from tiledoc.execute.worker.timing.stopwatch import Stopwatch
from tiledoc.model.record import SUSTAINED_SECONDS, Bench
from tiledoc.model.text import printable
from tiledoc.support import child

#: Unless their number is given, samples are taken for about this long, within these bounds.
_BENCH_SECONDS, _FEWEST, _MOST = 0.3, 7, 31
#: No GPU gets through a kernel, a copy or a fill faster than this.
_LEAST_SECONDS = 0.2e-6


def alone() -> None:
    """Wait until every other run has left the GPU. They stay off it until this one ends."""
    cp.cuda.Device().synchronize()
    child.wait_until_alone()


def bench(
    label: str,
    fn: Callable[[], object],
    flops: float | None = None,
    bytes: float | None = None,
    *,
    baseline: tuple[str, Callable[[], object]] | None = None,
    samples: int | None = None,
    calls: int | None = None,
    seconds: float | None = None,
    rest: float | None = None,
    cache: Literal["cold", "warm"] = "cold",
) -> Bench:
    """Time ``fn`` with CUDA events, and ``baseline`` (a label and a function) in alternation.

    Each of the ``samples`` times ``calls`` calls in a row, or as many as last ``seconds``, after
    ``rest`` idle seconds. L2 is flushed before each call, unless ``cache`` is ``"warm"``.
    """
    sides = dict([(label, fn), *([baseline] if baseline else [])])
    pace = {"samples": samples, "calls": calls, "seconds": seconds}
    _validate(sides, 1 + bool(baseline), flops=flops, bytes=bytes, **pace)
    if cache not in ("cold", "warm"):
        raise ValueError(f'cache= of bench is "cold" or "warm", not {cache!r}')
    watches = [Stopwatch(printable(name), function) for name, function in sides.items()]

    def once() -> None:
        for watch in watches:
            watch.fn()
        cp.cuda.Device().synchronize()

    def time() -> list[Bench]:
        if state.under:  # An instrument makes times meaningless, so each side is sampled once.
            with _timing():
                made = [summarise(watch.label, [watch.sample()]) for watch in watches]
                if state.watcher:
                    for watch in watches:
                        state.watcher.bench(watch.label, watch.fn)
            return made
        alone()
        for watch in watches:
            _prepare(watch)
        with _timing():
            for watch in watches if cache == "cold" else ():
                watch.make_cold()
            made = _measure(watches, samples, calls, seconds, rest)
        for watch in watches:
            recheck.verify(watch.label, watch.fn)
        return made

    made = timed(f"bench {label}", time, once)
    for side in made:
        side.cache = cache
        side.flops, side.bytes = (amount and float(amount) for amount in (flops, bytes))
    made[0].baseline = made[1].label if baseline else None
    state.record.benches += made
    return made[0]


def _validate(sides: dict[str, Callable[[], object]], count: int, **amounts: float | None) -> None:
    for name, function in sides.items():
        if not isinstance(name, str) or not callable(function):
            raise TypeError('bench takes a label and a function: bench("copy", lambda: copy(...))')
        if len(sides) < count or any(
            printable(name) == other.label for other in state.record.benches
        ):
            raise ValueError(f'two benches are labelled "{name}"; give each its own label')
    for name, amount in amounts.items():
        if amount is not None and not 0 < amount < math.inf:
            raise ValueError(f"{name}= of bench must be above 0, not {amount!r}")


@contextmanager
def _timing() -> Iterator[None]:
    with activity.paused():
        state.timing = True
        try:
            yield
        finally:
            state.timing = False


def _prepare(watch: Stopwatch) -> None:
    """Warm a function up. Raise an error if it starts no work on the GPU."""
    watch.fn()
    with _timing():
        watch.calibrate()
    if watch.saw_work:
        return
    if not activity.starts_work(watch.fn):
        raise ValueError(
            f'the function of bench "{watch.label}" starts no work on the GPU; it must launch '
            "a kernel or a copy each time that it is called"
        )
    with _timing():
        if watch.sample(watch.usual_calls).seconds < _LEAST_SECONDS:
            raise ValueError(
                f'bench "{watch.label}" cannot time its function, whose work CUDA events do not '
                "cover; launch it on the current stream"
            )


def _measure(
    watches: Sequence[Stopwatch],
    samples: int | None,
    calls: int | None,
    seconds: float | None,
    rest: float | None,
) -> list[Bench]:
    if not calls and not seconds and max(watch.once for watch in watches) >= SUSTAINED_SECONDS:
        seconds = 2 * SUSTAINED_SECONDS  # One side is sustained anyway, so both must be.
    # By default the GPU rests for as long as it has worked, so that every short sample is a burst.
    resting = rest is None and not seconds
    usual = min(watch.usual_calls for watch in watches)
    counts = {w: calls or (math.ceil(seconds / w.once) if seconds else usual) for w in watches}
    longest = max(watch.once * counts[watch] for watch in watches)
    affordable = int(_BENCH_SECONDS / (2 * longest if resting else longest))
    samples = samples or min(max(affordable, _FEWEST), _MOST)
    # The first round only warms up. The two sides take turns at going first.
    order = (watch for turn in range(samples + 1) for watch in watches[:: -1 if turn % 2 else 1])
    taken: list[Sample] = []
    for watch in order:
        pause = taken[-1].span if resting and taken else rest or 0
        taken.append(watch.sample(counts[watch], pause))
    return [summarise(watch.label, taken, warm_up=len(watches)) for watch in watches]
