"""The ``bench`` and ``alone`` helpers."""

from __future__ import annotations

import math
import time
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any

import cupy as cp
import numpy as np

from tiledoc.execute.worker.pacing import Sample, summarise
from tiledoc.execute.worker.state import state
from tiledoc.model.record import Bench
from tiledoc.processes import child

#: A sample repeats the function to last about this long, far above the events' resolution.
_SAMPLE_SECONDS = 1e-3
_MAX_CALLS = 100
_MAX_DELAY_SECONDS = 0.05
#: Unless their number is given, samples are taken for about this long, within these bounds.
_BENCH_SECONDS, _FEWEST, _MOST = 0.3, 7, 31


@cache
def _delay() -> Any:
    return cp.RawKernel(Path(__file__).with_name("delay.cu").read_text("utf-8"), "delay")


def _sample(
    label: str, fn: Callable[[], object], calls: int = 1, lead: float = 0, rest: float = 0
) -> Sample:
    """Time some calls in a row, after ``rest`` idle seconds.

    The calls queue up behind a kernel that lasts ``lead`` seconds for each, so the GPU never
    waits for Python between them.
    """
    time.sleep(rest)
    start, stop = cp.cuda.Event(), cp.cuda.Event()
    delay = min(lead * calls + 1e-4, _MAX_DELAY_SECONDS)
    _delay()((1,), (1,), (np.uint64(1e9 * delay),))
    start.record()
    began = time.perf_counter()
    for _ in range(calls):
        fn()
    queued = time.perf_counter() - began
    stop.record()
    cp.cuda.Device().synchronize()
    busy = max(cp.cuda.get_elapsed_time(start, stop) / 1e3, 1e-9)
    return Sample(label, calls, rest + delay, busy, queued)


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
    rest: float = 0,
) -> Bench:
    """Time ``fn`` with CUDA events, and ``baseline`` (a label and a function) in alternation.

    Each of the ``samples`` times ``calls`` calls in a row, or as many as last ``seconds``, after
    ``rest`` idle seconds.
    """
    sides = dict([(label, fn), *([baseline] if baseline else [])])
    pace = {"samples": samples, "calls": calls, "seconds": seconds}
    _validate(sides, 1 + bool(baseline), flops=flops, bytes=bytes, **pace)
    alone()
    state.timing = True
    try:
        made = _measure(sides, samples, calls, seconds, rest)
    finally:
        state.timing = False
    for side in made:
        side.flops, side.bytes = (amount and float(amount) for amount in (flops, bytes))
    made[0].baseline = baseline[0] if baseline else None
    state.record.benches += made
    return made[0]


def _validate(sides: dict[str, Callable[[], object]], count: int, **amounts: float | None) -> None:
    for name, function in sides.items():
        if not isinstance(name, str) or not callable(function):
            raise TypeError('bench takes a label and a function: bench("copy", lambda: copy(...))')
        if not name.isprintable():
            raise ValueError(f"the label {name!r} of a bench must be one line of printable text")
        if len(sides) < count or any(name == other.label for other in state.record.benches):
            raise ValueError(f'two benches are labelled "{name}"; give each its own label')
    for name, amount in amounts.items():
        if amount is not None and not 0 < amount < math.inf:
            raise ValueError(f"{name}= of bench must be above 0, not {amount!r}")


def _measure(
    sides: dict[str, Callable[[], object]],
    samples: int | None,
    calls: int | None,
    seconds: float | None,
    rest: float,
) -> list[Bench]:
    first = [_sample(name, fn) for name, fn in sides.items()]
    if state.under:
        return [summarise(name, first) for name in sides]
    leads = {name: 2 * _sample(name, fn).host for name, fn in sides.items()}
    once = {name: _sample(name, fn, 1, leads[name]).seconds for name, fn in sides.items()}
    usual = min(math.ceil(_SAMPLE_SECONDS / max(once.values())), _MAX_CALLS)
    counts = {n: calls or (math.ceil(seconds / once[n]) if seconds else usual) for n in sides}
    longest = max(once[name] * counts[name] for name in sides)
    samples = samples or min(max(int(_BENCH_SECONDS / longest), _FEWEST), _MOST)
    # The first round warms up. Each side goes first in every other one.
    order = (name for turn in range(samples + 1) for name in list(sides)[:: -1 if turn % 2 else 1])
    taken = [_sample(name, sides[name], counts[name], leads[name], rest) for name in order]
    return [summarise(name, taken, warm_up=len(sides)) for name in sides]
