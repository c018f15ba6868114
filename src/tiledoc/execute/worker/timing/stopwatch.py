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

from tiledoc.execute.worker.driver import call, limit
from tiledoc.execute.worker.state import state
from tiledoc.execute.worker.timing.pacing import Sample

#: A sample repeats the function to last about this long, far above the events' resolution.
_SAMPLE_SECONDS = 1e-3
_MAX_CALLS = 100
_MAX_DELAY_SECONDS = 0.05
#: Two events with no work between them are closer together than this.
_EMPTY_SECONDS = 15e-6
#: Events that cover a whole context came with the driver for CUDA 12.5.
_CONTEXT_EVENTS = 12050
#: A flush overwrites this many times the size of L2, which does not evict strictly the oldest line.
_FLUSHED_SIZES = 2


class Stopwatch:
    """Times one function. Call `calibrate` before taking the samples that count."""

    def __init__(self, label: str, fn: Callable[[], object]) -> None:
        self.label, self.fn = label, fn
        #: The time of one call, with the flush before it if there is one.
        self.once = 0.0
        #: Whether the GPU was seen to take time that cannot have been spent waiting for the host.
        self.saw_work = False
        #: How long the GPU is held for each call, so that it never waits for Python.
        self._lead = 0.0
        #: Whether each call waits for every stream, because its work outlasts the current one.
        self._fenced = False
        self._cold = False

    @property
    def usual_calls(self) -> int:
        return min(math.ceil(_SAMPLE_SECONDS / self.once), _MAX_CALLS)

    def calibrate(self) -> None:
        self._lead = 2 * self.sample().host
        self._probe(1)
        if not self._fenced and self.usual_calls > 1:
            # A short kernel on another stream shows only when many of them add up.
            self._probe(self.usual_calls)

    def make_cold(self) -> None:
        """Flush L2 before every call from now on. Call this after `calibrate`."""
        self._cold = True
        _flush()  # The first one allocates memory.
        sample = self.sample()
        self._lead, self.once = max(self._lead, 2 * sample.host), sample.span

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
        """Time some calls, after at least ``rest`` idle seconds.

        The calls queue up behind a kernel that only waits, and that holds back every stream. Warm
        calls follow one another between one pair of events. Each cold call has a pair of its own,
        which leaves out the flush before it.
        """
        pairs = [(cp.cuda.Event(), cp.cuda.Event()) for _ in range(calls if self._cold else 1)]
        opening, own, end = cp.cuda.Event(), pairs[-1][1], cp.cuda.Event()
        delay = min(self._lead * calls + 1e-4, _MAX_DELAY_SECONDS)
        time.sleep(max(rest - delay, 0))
        own_kernel("delay")((1,), (1,), (np.uint64(1e9 * delay),))
        opening.record()
        began = time.perf_counter()
        for start, stop in pairs:
            if self._cold:
                _flush()
            _fence()
            start.record()
            for _ in range(calls // len(pairs)):
                self.fn()
                if self._fenced:
                    _fence()
            stop.record()
        host = time.perf_counter() - began
        _fence()
        end.record()
        queued = not opening.done
        cp.cuda.Device().synchronize()
        busy, tail = sum(_seconds(*pair) for pair in pairs), _seconds(own, end)
        strayed = tail > _EMPTY_SECONDS
        flushing = _seconds(opening, own) - busy if self._cold else 0
        busy = max(busy + tail if strayed else busy, 1e-9)
        return Sample(self.label, calls, max(rest, delay), busy, host, queued, strayed, flushing)


def _seconds(start: Any, stop: Any) -> float:
    return float(cp.cuda.get_elapsed_time(start, stop)) / 1e3


@cache
def own_kernel(name: str) -> Any:
    return cp.RawKernel(Path(__file__).with_name("bench.cu").read_text("utf-8"), name)


@cache
def _scratch() -> Any:
    return cp.cuda.Memory(_FLUSHED_SIZES * limit("L2_CACHE_SIZE"))


def _flush() -> None:
    """Push everything out of L2, by writing to a larger buffer."""
    scratch = _scratch()
    call("cuMemsetD32Async", scratch.ptr, 0, scratch.size // 4, cp.cuda.get_current_stream().ptr)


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
