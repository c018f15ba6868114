"""Sees each launch that any library makes, just before the driver does."""

from __future__ import annotations

import ctypes
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from ctypes import c_uint, c_void_p
from pathlib import Path
from typing import Any

import cupy as cp

from tiledoc.execute.worker.driver import call, cuda
from tiledoc.execute.worker.launch.callbacks import DRIVER_API, ENTERING, Call, held, subscribe
from tiledoc.execute.worker.state import state

#: From cupti_driver_cbid.h. Each function has a second form for per-thread default streams.
_PLAIN, _COOPERATIVE, _CONFIGURED = (307, 442), (477, 478), (652, 653)


class _Plain(ctypes.Structure):
    """The arguments of ``cuLaunchKernel``. A cooperative launch lacks the last."""

    _fields_ = (
        ("function", c_void_p),
        ("sizes", c_uint * 7),
        ("stream", c_void_p),
        ("values", c_void_p),
        ("extra", c_void_p),
    )


class _Config(ctypes.Structure):
    """``CUlaunchConfig``."""

    _fields_ = (
        ("sizes", c_uint * 7),
        ("stream", c_void_p),
        ("attributes", c_void_p),
        ("count", c_uint),
    )


class _Configured(ctypes.Structure):
    """The arguments of ``cuLaunchKernelEx``."""

    _fields_ = (
        ("config", ctypes.POINTER(_Config)),
        ("function", c_void_p),
        ("values", c_void_p),
        ("extra", c_void_p),
    )


#: One block of one thread, with no dynamic shared memory.
_ONE_THREAD = (c_uint * 7)(1, 1, 1, 1, 1, 1, 0)


def _subscribe(before: Callable[[int, Call], None]) -> Callable[[], None]:
    """Call a function before each launch. Return the way to stop."""

    def hear(domain: int, kind: int, data: int) -> None:
        if (made := Call.from_address(data)).site == ENTERING:
            before(kind, made)

    return subscribe({DRIVER_API: (*_PLAIN, *_COOPERATIVE, *_CONFIGURED)}, hear)


@contextmanager
def noting_first_launch() -> Iterator[None]:
    """Note in the record that something is launched, and then leave CUPTI to the run."""

    def note(kind: int, made: Call) -> None:
        if not state.record.library_launched:
            state.record.library_launched = True
            stopping.start()  # A subscription cannot end within its own callback.

    stop = _subscribe(note)
    stopping = threading.Thread(target=stop)
    try:
        yield
    finally:
        (stopping.join if stopping.ident else stop)()


@contextmanager
def emptying(chosen: Callable[[str], bool]) -> Iterator[None]:
    """Launch an empty kernel in place of each one whose symbol is chosen.

    NVIDIA does not promise that the driver heeds changed arguments, so that is tried first. If it
    does not, ``chosen`` is never asked.
    """
    module = cp.cuda.Module()
    module.load(Path(__file__).with_name("empty.ptx").read_bytes() + b"\0")
    empty, context = module.get_function("empty").ptr, int(call("cuCtxGetCurrent"))
    choosers: list[Callable[[str], bool]] = ["probe".__eq__]

    def replace(kind: int, made: Call) -> None:
        if made.context != context or not made.symbol or not choosers[-1](made.symbol.decode()):
            return
        given = (_Configured if kind in _CONFIGURED else _Plain).from_address(made.arguments)
        given.function, given.values = empty, None
        if kind not in _COOPERATIVE:
            given.extra = None
        if kind in _CONFIGURED:
            held.append(config := _Config(_ONE_THREAD, given.config.contents.stream))
            given.config = ctypes.pointer(config)
        else:
            given.sizes = _ONE_THREAD

    stop = _subscribe(replace)
    try:
        if not _still_writes(module):
            choosers.append(chosen)
        yield
    finally:
        stop()


def _still_writes(module: Any) -> bool:
    """Launch the probe in both of the usual ways, and tell whether it ran in either."""
    probe, config = cuda.CUfunction(module.get_function("probe").ptr), cuda.CUlaunchConfig()
    config.gridDimX = config.gridDimY = config.gridDimZ = 1
    config.blockDimX = config.blockDimY = config.blockDimZ = 1
    call("cuLaunchKernel", probe, *_ONE_THREAD, 0, 0, 0)
    call("cuLaunchKernelEx", config, probe, 0, 0)
    flag = c_uint(1)
    call("cuMemcpyDtoH", ctypes.addressof(flag), module.get_global_var("ran"), 4)
    return bool(flag.value)
