"""Keeps a copy of each cubin that the driver loads, whichever library it comes from."""

from __future__ import annotations

import ctypes
import sys
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from ctypes import c_size_t, c_uint, c_void_p
from dataclasses import dataclass, field
from inspect import unwrap
from traceback import walk_stack
from types import CodeType, FrameType, FunctionType
from typing import NamedTuple

from tiledoc.execute.worker.launch.callbacks import DRIVER_API, ENTERING, RESOURCES, Call, subscribe
from tiledoc.model.packages import PACKAGE

_MODULE_LOADED = 6
#: ``cuModuleLoad`` and its three other forms, with which a library loads what it has just compiled.
#: The CUDA runtime, which loads the kernels that were built into a library, does not call them.
_LOADS = (18, 19, 20, 21)


class _Module(ctypes.Structure):
    """``CUpti_ModuleResourceData``."""

    _fields_ = (("number", c_uint), ("size", c_size_t), ("cubin", c_void_p))


class _Resource(ctypes.Structure):
    """``CUpti_ResourceData``."""

    _fields_ = (("context", c_void_p), ("stream", c_void_p), ("module", ctypes.POINTER(_Module)))


class Loaded(NamedTuple):
    cubin: bytes
    #: If a library compiled it as the run executed, these are the Python files whose code was
    #: executing or being compiled as it loaded, the innermost first.
    callers: tuple[str, ...]


@dataclass
class _Listener:
    loaded: list[Loaded] = field(default_factory=list)
    #: The threads that are inside one of `_LOADS`.
    loading: set[int] = field(default_factory=set)
    subscription: ExitStack = field(default_factory=ExitStack)
    wanted: bool = False


_listener = _Listener()


@contextmanager
def collecting() -> Iterator[None]:
    _listener.wanted = True
    resume()
    try:
        yield
    finally:
        _listener.wanted = False
        suspend()


def resume() -> None:
    if _listener.wanted:
        events = {DRIVER_API: _LOADS, RESOURCES: (_MODULE_LOADED,)}
        _listener.subscription.callback(subscribe(events, _hear))


def suspend() -> None:
    """Leave CUPTI's one subscription to a profiler."""
    _listener.subscription.close()


def holding(symbol: str) -> list[Loaded]:
    """Return the cubins that name a symbol, in the order in which they were loaded."""
    return [each for each in _listener.loaded if f"\0{symbol}\0".encode() in each.cubin]


def _hear(domain: int, event: int, data: int) -> None:
    thread, loading = threading.get_ident(), _listener.loading
    if domain == DRIVER_API:
        (loading.add if Call.from_address(data).site == ENTERING else loading.discard)(thread)
        return
    module = _Resource.from_address(data).module.contents
    # A library may load its code in a thread of its own, while the run waits.
    frames = walk_stack(sys._current_frames()[threading.main_thread().ident or 0])
    files = [file for frame, _ in frames for file in _files_of(frame)] if thread in loading else []
    _listener.loaded.append(Loaded(ctypes.string_at(module.cubin, module.size), tuple(files)))


def _files_of(frame: FrameType) -> Iterator[str]:
    """Give the file of a call, and those of the functions that it holds, as a compiler does.

    The run and tiledoc's helpers hold functions too, such as a baseline, without compiling them.
    """
    yield (file := frame.f_code.co_filename)
    if file.startswith(("<", f"{PACKAGE}/")) or frame.f_locals is frame.f_globals:
        return
    for value in list(frame.f_locals.values()):
        code = getattr(unwrap(value), "__code__", None) if type(value) is FunctionType else value
        if type(code) is CodeType:
            yield code.co_filename
