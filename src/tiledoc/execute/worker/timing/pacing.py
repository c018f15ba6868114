"""The samples of a bench, and the statistics that are made of them. This needs no GPU."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from tiledoc.model.record import Bench


class Sample(NamedTuple):
    """Several calls in a row of one side of a bench. Times are in seconds."""

    label: str
    calls: int
    #: How long the GPU had nothing to compute before the first call.
    idle: float
    #: How long all of the calls took, on the GPU and on the host.
    busy: float
    host: float
    #: Whether the host had made every call before the GPU began the first.
    queued: bool = True
    #: Whether other streams were still at work when the current one had finished.
    strayed: bool = False
    #: How long the GPU spent flushing L2 between the calls. This is no part of ``busy``.
    flushing: float = 0

    @property
    def span(self) -> float:
        """How long the GPU worked."""
        return self.busy + self.flushing

    @property
    def seconds(self) -> float:
        return self.busy / self.calls


def summarise(label: str, samples: Sequence[Sample], warm_up: int = 0) -> Bench:
    """Summarise one side of a bench.

    ``samples`` holds the samples of every side, in order. The first ``warm_up`` of them count only
    towards how long the GPU had been working.
    """
    taken = list(zip(samples, _loads(samples), strict=True))[warm_up:]
    own = [(sample.seconds, load) for sample, load in taken if sample.label == label]
    seconds, loads = zip(*own, strict=True)
    low, median, high = map(float, np.percentile(seconds, [25, 50, 75]))
    return Bench(label, median, [low, high], len(own), load_seconds=float(np.median(loads)))


def _loads(samples: Sequence[Sample]) -> Iterator[float]:
    """Return how long the GPU had worked without a rest at the end of each sample.

    A pause counts as a rest only if it is as long as the sample before it.
    """
    load = before = 0.0
    for sample in samples:
        load = sample.span + (load if sample.idle < before else 0)
        before = sample.span
        yield load
