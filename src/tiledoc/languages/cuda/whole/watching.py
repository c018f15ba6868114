"""Gives a whole file the device code that an instrument wants, and shows it the host's launches.

The code is replaced as the library loads. So the host code and the rewritten kernels share their
``__device__`` and ``__constant__`` variables, as the originals do. See tiledoc_watching.h.
"""

from __future__ import annotations

import ctypes
import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from tiledoc.execute.worker.driver import cuda
from tiledoc.execute.worker.state import state
from tiledoc.execute.worker.watcher import Launching
from tiledoc.model.binary import Binary

_ADDRESS = "TILEDOC_CUBIN_ADDRESS"
_SIZES = ctypes.POINTER(ctypes.c_uint * 3)
_Start = ctypes.CFUNCTYPE(ctypes.c_int, ctypes.c_void_p)
_Around = ctypes.CFUNCTYPE(ctypes.c_int, ctypes.c_char_p, _SIZES, _SIZES, _Start, ctypes.c_void_p)


class HostLaunches:
    def __init__(self, binary: Binary, address_of: Callable[[str], int]) -> None:
        self._binary, self._address_of = binary, address_of
        self._entries = {entry.symbol: entry for entry in binary.entries}
        self._args: Sequence[tuple[str, Any]] = ()
        self._errors: list[Exception] = []
        #: What the library points to, which must live as long as it does.
        self._held: list[Any] = []

    def load(self, path: str) -> ctypes.CDLL:
        """Load the library, with the instrument's copy of the device code if there is one."""
        if not state.watcher:
            return ctypes.CDLL(path)
        cubin = state.watcher.cubin(self._binary)
        code, around = self._held = [ctypes.create_string_buffer(cubin), _Around(self._around)]
        if cubin != self._binary.cubin:
            os.environ[_ADDRESS] = str(ctypes.addressof(code))
        try:
            library = ctypes.CDLL(path)
        finally:
            os.environ.pop(_ADDRESS, None)
        library.tiledoc_watch(around)
        return library

    @contextmanager
    def during(self, args: Sequence[tuple[str, Any]]) -> Iterator[None]:
        """Surround a call of a host function. Its arguments name the memory that kernels touch."""
        self._args = args
        try:
            yield
        finally:
            self._args, errors, self._errors = (), self._errors, []
        if errors:
            raise errors[0]

    def _around(self, symbol: bytes, grid: Any, block: Any, start: Any, launch: int) -> int:
        entry, status = self._entries.get(symbol.decode()), None
        try:
            if entry and state.watcher:
                if state.watcher.skips(self._binary, entry):
                    return 0
                function = cuda.CUfunction(self._address_of(entry.symbol))
                sizes = tuple(grid.contents), tuple(block.contents)
                about = Launching(self._binary, entry, function, *sizes, self._args)
                with state.watcher.launching(about):
                    status = start(launch)
        except Exception as error:  # It cannot pass through the C++ code that called this.
            self._errors.append(error)
        return int(start(launch) if status is None else status)
