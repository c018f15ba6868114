"""Times all of the GPU work that a function starts, whichever streams it uses."""

from __future__ import annotations

import math
import time
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any

import cupy as cp
import numpy as np

from tiledoc.execute.worker.driver import call
from tiledoc.execute.worker.pacing import Sample
from tiledoc.execute.worker.state import state

#: A sample repeats the function to last about this long, far above the events' resolution.
_SAMPLE_SECONDS = 1e-3
_MAX_CALLS = 100
_MAX_DELAY_SECONDS = 0.05
#: Two events with no work between them are closer together than this.
_EMPTY_SECONDS = 15e-6
#: Events that cover a whole context came with the driver for CUDA 12.5.
_CONTEXT_EVENTS = 12050


class Stopwatch:
    """Times one function. Call `calibrate` before taking the samples that count."""

    def __init__(self, label: str, fn: Callable[[], object]) -> None:
        self.label, self.fn = label, fn
        #: The time of one call.
        self.once = 0.0
        #: Whether the GPU was seen to take time that cannot have been spent waiting for the host.
        self.saw_work = False
        #: How long the GPU is held for each call, so that it never waits for Python.
        self._lead = 0.0
        #: Whether each call waits for every stream, because its work outlasts the current one.
        self._fenced = False

    @property
    def usual_calls(self) -> int:
        return min(math.ceil(_SAMPLE_SECONDS / self.once), _MAX_CALLS)

    def calibrate(self) -> None:
        self._lead = 2 * self.sample().host
        self._probe(1)
        if not self._fenced and self.usual_calls > 1:
            # A short kernel on another stream shows only when many of them add up.
            self._probe(self.usual_calls)

    def _probe(self, calls: int) -> None:
        sample = self.sample(calls)

        def always(test: Callable[[Sample], bool]) -> bool:
            """One late event could be chance, so two more samples must say the same."""
            return test(sample) and all(test(self.sample(calls)) for _ in range(2))

        self._fenced = always(lambda s: s.strayed)
        # Unless the calls were queued, the gaps between the events may be the host's own.
        self.saw_work = self.saw_work or always(lambda s: s.queued and s.busy > _EMPTY_SECONDS)
        if calls == 1:
            self.once = sample.seconds

    def sample(self, calls: int = 1, rest: float = 0) -> Sample:
        """Time some calls in a row, after ``rest`` idle seconds.

        The calls queue up behind a kernel that only waits, and that holds back every stream.
        """
        time.sleep(rest)
        start, own, end = (cp.cuda.Event() for _ in range(3))
        delay = min(self._lead * calls + 1e-4, _MAX_DELAY_SECONDS)
        _delay()((1,), (1,), (np.uint64(1e9 * delay),))
        _fence()
        start.record()
        began = time.perf_counter()
        for _ in range(calls):
            self.fn()
            if self._fenced:
                _fence()
        host = time.perf_counter() - began
        own.record()
        _fence()
        end.record()
        queued = not start.done
        cp.cuda.Device().synchronize()
        busy, tail = (cp.cuda.get_elapsed_time(*pair) / 1e3 for pair in ((start, own), (own, end)))
        strayed = tail > _EMPTY_SECONDS
        busy = max(busy + tail if strayed else busy, 1e-9)
        return Sample(self.label, calls, rest + delay, busy, host, queued, strayed)


@cache
def _delay() -> Any:
    return cp.RawKernel(Path(__file__).with_name("delay.cu").read_text("utf-8"), "delay")


@cache
def _context_event() -> tuple[Any, Any] | None:
    if state.under or cp.cuda.runtime.driverGetVersion() < _CONTEXT_EVENTS:
        return None
    return call("cuCtxGetCurrent"), cp.cuda.Event(disable_timing=True)


def _fence() -> None:
    """Make all later work, on any stream, wait for all the work that has been queued so far."""
    if pair := _context_event():
        context, event = pair
        call("cuCtxRecordEvent", context, event.ptr)
        call("cuCtxWaitEvent", context, event.ptr)
