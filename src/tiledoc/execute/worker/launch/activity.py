"""Sees the GPU work that any code in this process starts, through CUPTI.

CUPTI slows launches, and it cannot share a process with a profiler or the sanitizer. So it is on
only while something watches, and never while a function is timed or an instrument observes.

CUPTI also reports to only one party in a process. ``torch.profiler`` gets it for as long as it
profiles. If that or anything else may have cost a launch, the record says so in ``unseen``.
"""

from __future__ import annotations

import ctypes
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache
from typing import Any, NamedTuple

from tiledoc import patches
from tiledoc.execute.errors import LaunchError
from tiledoc.execute.worker.driver import cuda
from tiledoc.execute.worker.interop.on_import import on_import
from tiledoc.execute.worker.launch import loaded_code
from tiledoc.execute.worker.state import state
from tiledoc.model.packages import how_to_install
from tiledoc.model.record import Argument, Launch

_KINDS = ("CONCURRENT_KERNEL", "MEMCPY", "MEMCPY2", "MEMSET")
_BUFFER_BYTES = 1 << 20
_LENT = "torch.profiler used CUPTI for a part of the run"
_TAKEN = "another profiler in the run took CUPTI over"
_DROPPED = "CUPTI dropped some of its records"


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


@dataclass
class _Connection:
    """How this process stands with CUPTI."""

    #: Whether launches should be reported now.
    wanted: bool = False
    #: Whether ``torch.profiler`` has it.
    lent: bool = False
    #: Whether it has been told to report to `_receive` since it was last lent.
    registered: bool = False
    #: Whether it has reported the synchronisation that `_flush` makes.
    answered: bool = False


_connection = _Connection()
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
    if watched := _connection.wanted:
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
    return bool(seen or state.under or state.timing or state.record.unseen)


@cache
def _cupti() -> Any:
    from cuda.pathfinder import load_nvidia_dynamic_lib

    try:
        load_nvidia_dynamic_lib("cupti")
        from cupti import cupti
    except (ImportError, RuntimeError):
        raise LaunchError(f"this run needs CUPTI: {how_to_install('gpu')}") from None
    return cupti


def _switch(*, on: bool) -> None:
    _connection.wanted = on
    if _connection.lent:
        state.record.unseen = _LENT
        return
    cupti = _cupti()
    if not _connection.registered:
        cupti.activity_register_callbacks(lambda: (_BUFFER_BYTES, 0), _receive)
        _connection.registered = True
    for kind in _KINDS:
        (cupti.activity_enable if on else cupti.activity_disable)(cupti.ActivityKind[kind])


def _flush() -> None:
    """Wait for the GPU, collect CUPTI's reports, and find out whether any are missing."""
    if _connection.lent or not _connection.wanted:
        cuda.cuCtxSynchronize()
        return
    # CUPTI gives no sign when it starts to report to someone else. So it is asked to report this
    # synchronisation too, and is no longer ours if that report does not come.
    cupti, dropped, _connection.answered = _cupti(), ctypes.c_size_t(), False
    cupti.activity_enable(cupti.ActivityKind.SYNCHRONIZATION)
    (status,) = cuda.cuCtxSynchronize()  # After a fault this fails, which the next call reports.
    cupti.activity_disable(cupti.ActivityKind.SYNCHRONIZATION)
    cupti.activity_flush_all(1)
    cupti.activity_get_num_dropped_records(0, 0, ctypes.addressof(dropped))
    if dropped.value:
        state.record.unseen = _DROPPED
    elif status == cuda.CUresult.CUDA_SUCCESS and not _connection.answered:
        state.record.unseen = _TAKEN


def _share_with(torch: Any) -> None:
    """Lend CUPTI to ``torch.profiler``, which has no hook for its start and its end.

    Left alone, it discards the reports that we have not yet collected, and never gives CUPTI back.
    It does so even if it is told to profile only the CPU.
    """

    def lend(prepare: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Any:
        with paused():
            _connection.lent, _connection.registered = True, False
        loaded_code.stop()  # The profiler needs CUPTI's one subscription, and keeps it.
        return prepare(*args, **kwargs)

    def take_back(disable: Callable[[], Any]) -> Any:
        try:
            return disable()
        finally:
            _connection.lent = False
            if _connection.wanted:
                _switch(on=True)

    patches.wrap("torch.autograd.profiler:_prepare_profiler", lend, torch.autograd.profiler)
    patches.wrap("torch.autograd.profiler:_disable_profiler", take_back, torch.autograd.profiler)


def _receive(activities: list[Any]) -> None:
    for activity in activities:
        if activity.kind == _cupti().ActivityKind.SYNCHRONIZATION:
            _connection.answered = True
            continue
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


on_import("torch", _share_with)
