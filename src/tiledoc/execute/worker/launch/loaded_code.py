"""Keeps a copy of each cubin that the driver loads, whichever library it comes from."""

from __future__ import annotations

import ctypes
import sys
import threading
from collections.abc import Iterator
from contextlib import ExitStack
from ctypes import c_size_t, c_uint, c_void_p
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


_loaded: list[Loaded] = []
#: The threads that are inside one of `_LOADS`.
_loading: set[int] = set()
_subscription = ExitStack()


def start() -> None:
    _subscription.callback(subscribe({DRIVER_API: _LOADS, RESOURCES: (_MODULE_LOADED,)}, _hear))


def stop() -> None:
    _subscription.close()


def holding(symbol: str) -> list[Loaded]:
    """Return the cubins that name a symbol, in the order in which they were loaded."""
    return [each for each in _loaded if f"\0{symbol}\0".encode() in each.cubin]


def _hear(domain: int, event: int, data: int) -> None:
    thread = threading.get_ident()
    if domain == DRIVER_API:
        (_loading.add if Call.from_address(data).site == ENTERING else _loading.discard)(thread)
        return
    module = _Resource.from_address(data).module.contents
    frames = walk_stack(sys._getframe()) if thread in _loading else ()
    files = tuple(file for frame, _ in frames for file in _files_of(frame))
    _loaded.append(Loaded(ctypes.string_at(module.cubin, module.size), files))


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
