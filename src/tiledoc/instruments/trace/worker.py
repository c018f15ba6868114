"""The worker that traces. Every launch uses the rewritten copy, so the run's checks cover it."""

from __future__ import annotations

import math
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple, NoReturn

import cupy as cp

from tiledoc.execute.errors import LaunchError
from tiledoc.execute.worker import main
from tiledoc.execute.worker.driver import call, cuda, limit
from tiledoc.execute.worker.state import state
from tiledoc.execute.worker.watcher import Launching, Watcher
from tiledoc.instruments.trace import TRACER
from tiledoc.instruments.trace.log import Array, read_log
from tiledoc.instruments.trace.probes import Layout, plan, rewrite
from tiledoc.instruments.trace.section import Traced
from tiledoc.languages.ptx.assembler import assemble
from tiledoc.model.arch import LANES
from tiledoc.model.binary import Binary
from tiledoc.model.choice import MAX_CHOICES, Choices
from tiledoc.model.job import Job
from tiledoc.ptx.entries import demangle
from tiledoc.ptx.reader import read

_MAX_WARPS = 32


class _Copy(NamedTuple):
    cubin: bytes
    layout: Layout
    log: Any


class _Recorder(Watcher):
    def __init__(self, choices: Choices, entries: Collection[str], block: tuple[int, ...]) -> None:
        super().__init__(choices)
        self._entries, self._block = entries, block
        self._copies: dict[bytes, _Copy] = {}
        self.launches: list[Traced] = []
        self.refusal = ""
        #: The kernels whose code is loaded through `cubin`, and so can be replaced.
        self.reached: set[str] = set()

    def cubin(self, binary: Binary) -> bytes:
        self.reached.add(binary.kernel)
        chosen = {symbol for symbol, _ in self.choices.launches}
        symbols = [
            entry.symbol
            for entry in binary.entries
            if entry.name in self._entries and (self.choices.benches or entry.symbol in chosen)
        ]
        if symbols and binary.cubin not in self._copies:
            self._copies[binary.cubin] = self._copy(binary, symbols)
        return self._copies[binary.cubin].cubin if symbols else binary.cubin

    def _copy(self, binary: Binary, symbols: list[str]) -> _Copy:
        layout = plan(binary, symbols)
        log = cp.zeros((_MAX_WARPS, layout.rows, layout.row_words), "uint64")
        ptx = rewrite(binary, layout, log.data.ptr, self._block)
        compiled = assemble(binary.kernel, ptx, binary.target)
        if not compiled.binary:
            self._refuse(f"the rewritten PTX of {binary.kernel} does not assemble: {compiled.log}")
        return _Copy(compiled.binary.cubin, layout, log)

    def _refuse(self, problem: str) -> NoReturn:
        self.refusal = problem
        raise LaunchError(problem)

    @contextmanager
    def launching(self, launch: Launching) -> Iterator[None]:
        labels, copy = self.labels_of(launch), self._copies.get(launch.binary.cubin)
        if not labels or not copy or launch.entry.symbol not in copy.layout.probes:
            yield
            return
        if any(index >= size for index, size in zip(self._block, launch.grid, strict=True)):
            self._refuse(
                f":trace-block: is {self._block}, but {launch.entry.name} has a grid of "
                f"{tuple(launch.grid)}"
            )
        if len(self.launches) + len(labels) > MAX_CHOICES:
            self._refuse(f"it would trace more than {MAX_CHOICES} launches; name fewer")
        probes = copy.layout.probes[launch.entry.symbol]
        rows = copy.log[: math.ceil(math.prod(launch.block) / LANES), : len(probes)]
        cp.cuda.Device().synchronize()
        rows.fill(0)
        cp.cuda.Device().synchronize()
        yield
        cp.cuda.Device().synchronize()
        arrays = [*_arguments(launch), *_variables(launch)]
        reserved = limit("RESERVED_SHARED_MEMORY_PER_BLOCK")
        found = read_log(rows.get(), [probe.site for probe in probes], arrays, reserved)
        binary, entry = launch.binary, launch.entry
        about = binary.kernel, binary.variant, entry.name, entry.symbol
        whole = (*about, list(launch.grid), list(launch.block), *found)
        self.launches += [Traced(label, *whole) for label in labels]


def _arguments(launch: Launching) -> Iterator[Array]:
    for number, (given, value) in enumerate(launch.args, 1):
        name = given or f"argument {number}"
        array = getattr(value, "value", value)  # `raw` holds its array there.
        if isinstance(array, cp.ndarray):
            yield Array(name, array.data.ptr, array.itemsize, array.shape, array.strides)
        elif hasattr(array, "data_ptr") and hasattr(array, "stride"):
            size = array.element_size()
            strides = tuple(size * stride for stride in array.stride())
            yield Array(name, array.data_ptr(), size, tuple(array.shape), strides)


def _variables(launch: Launching) -> Iterator[Array]:
    """Find the ``__device__`` arrays. PTX declares them as bytes, so they are indexed in bytes."""
    module = call("cuFuncGetModule", launch.function)
    for name, space, *_ in read(launch.binary.ptx).top.declarations:
        if space == "global":
            status, address, size = cuda.cuModuleGetGlobal(module, name.encode())
            if status == cuda.CUresult.CUDA_SUCCESS:  # The assembler drops unused ones.
                yield Array(f"bytes of {demangle(name)}", int(address), 1, (size,), (1,))


def execute(payload: tuple[Job, Choices, set[str]]) -> tuple[object, list[Traced], str, set[str]]:
    """The worker's answer, the traced launches, any refusal, and the kernels within reach."""
    job, choices, entries = payload
    state.watcher = recorder = _Recorder(choices, entries, tuple(TRACER.blank(job.run).block))
    return main.execute(job), recorder.launches, recorder.refusal, recorder.reached
