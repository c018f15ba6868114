"""The worker that Nsight Compute starts. It marks the launches that are to be profiled."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

import cupy as cp

from tiledoc.execute.worker import main
from tiledoc.execute.worker.driver import call
from tiledoc.execute.worker.state import state
from tiledoc.execute.worker.timing.bench import alone
from tiledoc.execute.worker.watcher import Launching, Watcher
from tiledoc.instruments.profile.ncu import RANGE
from tiledoc.model.choice import Choices
from tiledoc.model.job import Job
from tiledoc.model.record import Record

#: For a label and a symbol: the kernel and the variant behind each launch, in order.
Variants = dict[tuple[str, str], list[tuple[str, str]]]


class _Marker(Watcher):
    def __init__(self, choices: Choices) -> None:
        super().__init__(choices)
        self.variants: Variants = {}
        self.benches_left = set(choices.benches)

    @contextmanager
    def launching(self, launch: Launching) -> Iterator[None]:
        for label in self.labels_of(launch):
            behind = launch.binary.kernel, launch.binary.variant
            self.variants.setdefault((label, launch.entry.symbol), []).append(behind)
        yield

    def observe(self, label: str, function: Callable[[], object]) -> None:
        alone()
        # Unlike a pushed range, this kind also holds the launches of other threads.
        marked = cp.cuda.nvtx.RangeStart(f"{RANGE}{self.choices.benches.index(label)}", 0)
        call("cuProfilerStart")
        function()
        cp.cuda.Device().synchronize()
        call("cuProfilerStop")
        cp.cuda.nvtx.RangeEnd(marked)
        self.benches_left.discard(label)
        if not self.benches_left:
            raise SystemExit  # The rest of the run would only take time.


def execute(payload: tuple[Job, Choices]) -> tuple[object, Variants]:
    job, choices = payload
    state.watcher = marker = _Marker(choices)
    # A chosen launch may come at any moment, so the run must be alone from its start.
    if choices.launches:
        with suppress(cp.cuda.runtime.CUDARuntimeError):  # The worker reports this.
            alone()
    answer = main.execute(job)
    complete = choices.benches and not marker.benches_left
    return Record.blank() if complete else answer, marker.variants
