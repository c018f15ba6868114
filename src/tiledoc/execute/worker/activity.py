"""Sees the GPU work that any code in this process starts, through CUPTI.

CUPTI slows launches, and it cannot share a process with a profiler or the sanitizer. So it is on
only while something watches, and never while a function is timed or an instrument observes.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any, NamedTuple

from tiledoc.execute.errors import LaunchError
from tiledoc.execute.worker.driver import cuda
from tiledoc.execute.worker.state import state
from tiledoc.model.packages import how_to_install
from tiledoc.model.record import Argument, Launch

_KINDS = ("CONCURRENT_KERNEL", "MEMCPY", "MEMCPY2", "MEMSET")
_BUFFER_BYTES = 1 << 20


class Seen(NamedTuple):
    """A kernel's launch, as CUPTI reported it. A copy or a fill is reported too, with no symbol."""

    symbol: str = ""
    grid: tuple[int, ...] = ()
    block: tuple[int, ...] = ()
    #: The bytes of dynamic shared memory.
    shared: int = 0
    cluster: tuple[int, ...] | None = None
    registers: int = 0
    static_shared: int = 0

    def as_launch(self, kernel: str, entry: str, args: list[Argument]) -> Launch:
        cluster = list(self.cluster) if self.cluster else None
        return Launch(kernel, entry, list(self.grid), list(self.block), self.shared, cluster, args)


#: What each open `watching` block has seen. Identical launches are kept once, with the number of
#: the first of them.
_watchers: list[dict[Seen, int]] = []


@contextmanager
def watching() -> Iterator[list[Seen]]:
    """Collect the launches that are made inside the ``with`` block. Blocks may be nested.

    The list is filled when the block ends, which waits for the GPU. It holds each distinct launch
    once, in the order in which they were first made.
    """
    found: list[Seen] = []
    if state.under or state.timing:
        yield found
        return
    if _watchers:
        _flush()
    else:
        _switch(on=True)
    _watchers.append({})
    try:
        yield found
    finally:
        _flush()
        seen = _watchers.pop()
        found += sorted(seen, key=seen.__getitem__)
        if not _watchers:
            _switch(on=False)


@contextmanager
def paused() -> Iterator[None]:
    """Switch CUPTI off for a while, even inside `watching`."""
    if watched := bool(_watchers):
        _flush()
        _switch(on=False)
    try:
        yield
    finally:
        if watched:
            _switch(on=True)


def starts_work(function: Callable[[], object]) -> bool:
    """Call a function, and tell whether it started a kernel, a copy or a fill on any stream."""
    with watching() as seen:
        function()
    return bool(seen or state.under or state.timing)


@cache
def _cupti() -> Any:
    from cuda.pathfinder import load_nvidia_dynamic_lib

    try:
        load_nvidia_dynamic_lib("cupti")
        from cupti import cupti
    except (ImportError, RuntimeError):
        raise LaunchError(f"this run needs CUPTI: {how_to_install('gpu')}") from None
    cupti.activity_register_callbacks(lambda: (_BUFFER_BYTES, 0), _receive)
    return cupti


def _switch(*, on: bool) -> None:
    cupti = _cupti()
    for kind in _KINDS:
        (cupti.activity_enable if on else cupti.activity_disable)(cupti.ActivityKind[kind])


def _flush() -> None:
    cuda.cuCtxSynchronize()  # After a fault this fails, and the run's next call reports it.
    _cupti().activity_flush_all(1)


def _receive(activities: list[Any]) -> None:
    for activity in activities:
        seen = Seen()
        if activity.kind == _cupti().ActivityKind.CONCURRENT_KERNEL:
            grid, block, cluster = (
                tuple(int(getattr(activity, f"{name}_{axis}")) for axis in "xyz")
                for name in ("grid", "block", "cluster")
            )
            seen = Seen(
                str(activity.name),
                grid,
                block,
                int(activity.dynamic_shared_memory),
                cluster if max(cluster) > 1 else None,
                int(activity.registers_per_thread),
                int(activity.static_shared_memory),
            )
        for watcher in _watchers:
            watcher.setdefault(seen, int(activity.correlation_id))
