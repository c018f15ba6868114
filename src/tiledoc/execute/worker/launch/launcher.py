"""Wraps an entry function, so that a run can launch it by calling it."""

from __future__ import annotations

import ctypes
import math
from collections.abc import Iterator, Mapping
from contextlib import AbstractContextManager, nullcontext
from functools import cached_property
from typing import Any

import cupy as cp

from tiledoc.execute.errors import FaultError, LaunchError
from tiledoc.execute.worker.driver import DriverError, call, cuda, limit
from tiledoc.execute.worker.launch.arguments import describe, pack
from tiledoc.execute.worker.launch.geometry import PORTABLE_CLUSTER, Geometry
from tiledoc.execute.worker.names import Function
from tiledoc.execute.worker.state import note_launch, state
from tiledoc.execute.worker.timing import recheck
from tiledoc.execute.worker.watcher import Launching
from tiledoc.model.binary import Binary, Entry
from tiledoc.model.record import Launch


class Module:
    """A binary, loaded at its first launch. Its ``__device__`` variables last as long as this."""

    def __init__(self, binary: Binary) -> None:
        self.binary = binary

    @cached_property
    def loaded(self) -> Any:
        module = cp.cuda.Module()
        module.load(state.watcher.cubin(self.binary) if state.watcher else self.binary.cubin)
        return module

    def address_of(self, symbol: str) -> int:
        """Return the driver's handle of an entry function."""
        return int(self.loaded.get_function(symbol).ptr)


def entry_functions(binary: Binary) -> Iterator[Function]:
    """Make a launcher for each of a binary's entry functions. This is the default loader."""
    module = Module(binary)
    for entry in binary.entries:
        yield Function(binary.kernel, entry.name, entry.signature, Launcher(module, entry))


def _attribute(name: str) -> Any:
    return getattr(cuda.CUfunction_attribute, f"CU_FUNC_ATTRIBUTE_{name}")


class Launcher:
    def __init__(self, module: Module, entry: Entry) -> None:
        self._module, self._binary, self._entry = module, module.binary, entry
        self._configs: dict[Geometry, Any] = {}
        self._opted_in = 0

    def __repr__(self) -> str:
        return f"<entry {self._entry.name} of kernel {self._binary.kernel}>"

    @cached_property
    def _function(self) -> Any:
        return cuda.CUfunction(self._module.address_of(self._entry.symbol))

    def __call__(
        self,
        *args: Any,
        grid: Any = None,
        block: Any = None,
        shared: int = 0,
        cluster: Any = None,
        overlap: bool = False,
    ) -> None:
        self.launch(*args, grid=grid, block=block, shared=shared, cluster=cluster, overlap=overlap)

    def launch(self, *args: Any, shown: Mapping[str, Any] | None = None, **sizes: Any) -> None:
        """Launch the kernel.

        ``shown`` gives, by name, the values that the record lists as arguments.
        """
        name = self._entry.name
        if sizes["grid"] is None or sizes["block"] is None:
            raise LaunchError(f"{name} needs its sizes, as in {name}(..., grid=4, block=256)")
        geometry = Geometry.parse(**sizes)
        values = pack(self._entry, args)
        config = self._configs.get(geometry) or self._configure(geometry)
        if state.watcher and state.watcher.skips(self._binary, self._entry):
            return
        names = (param.name for param in self._entry.params)
        named = list(shown.items() if shown else zip(names, args, strict=True))
        about = self._binary, self._entry, self._function, geometry.grid, geometry.block, named
        around: AbstractContextManager[None] = nullcontext()
        if state.watcher:
            around = state.watcher.launching(Launching(*about))
        elif recheck.watching() and not cp.cuda.get_current_stream().ptr:
            # A tensor map starts with the address of its array.
            addresses = [int.from_bytes(value[:8], "little") for value in values]
            around = recheck.launching(name, (self, geometry, *values), addresses)
        with around:
            self._start(geometry, config, values)
            self._note(geometry, named)
            self._wait()

    def _start(self, geometry: Geometry, config: Any, values: list[bytes]) -> None:
        name = self._entry.name
        config.hStream = cp.cuda.get_current_stream().ptr
        pointers = (ctypes.c_char_p * len(values))(*values)
        try:
            call("cuLaunchKernelEx", config, self._function, ctypes.addressof(pointers), 0)
        except DriverError as error:
            raise LaunchError(
                f"the driver refused to launch {name} with {geometry}: {error}"
            ) from None

    def _wait(self) -> None:
        """Wait for the kernel, so that a fault is reported at the line of its launch.

        A run that uses streams of its own does its own waiting.
        """
        name, stream = self._entry.name, cp.cuda.get_current_stream().ptr
        if not stream and not state.timing:
            try:
                call("cuStreamSynchronize", stream)
            except DriverError as error:
                raise FaultError(f"the GPU stopped {name}: {error}") from None

    def _configure(self, geometry: Geometry) -> Any:
        def attribute(name: str) -> int:
            return int(call("cuFuncGetAttribute", _attribute(name), self._function))

        def allow(name: str, value: int) -> None:
            call("cuFuncSetAttribute", self._function, _attribute(name), value)

        if problem := geometry.problem(self._entry, limit, attribute):
            raise LaunchError(f"cannot launch {self._entry.name}: {problem}")
        if geometry.shared > self._opted_in:
            allow("MAX_DYNAMIC_SHARED_SIZE_BYTES", geometry.shared)
            self._opted_in = geometry.shared
        config = self._configs[geometry] = cuda.CUlaunchConfig()
        config.gridDimX, config.gridDimY, config.gridDimZ = geometry.grid
        config.blockDimX, config.blockDimY, config.blockDimZ = geometry.block
        config.sharedMemBytes = geometry.shared
        attributes = []
        if geometry.overlap:
            early = cuda.CUlaunchAttribute()
            early.id = (
                cuda.CUlaunchAttributeID.CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION
            )
            early.value.programmaticStreamSerializationAllowed = 1
            attributes.append(early)
        if math.prod(geometry.cluster_for(limit, attribute)) > PORTABLE_CLUSTER:
            allow("NON_PORTABLE_CLUSTER_SIZE_ALLOWED", 1)
        if geometry.cluster:
            cluster = cuda.CUlaunchAttribute()
            cluster.id = cuda.CUlaunchAttributeID.CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION
            size = cluster.value.clusterDim
            size.x, size.y, size.z = geometry.cluster
            attributes.append(cluster)
        if attributes:
            config.attrs, config.numAttrs = attributes, len(attributes)
        return config

    def _note(self, geometry: Geometry, named: list[tuple[str, Any]]) -> None:
        launch = Launch(
            kernel=self._binary.kernel,
            entry=self._entry.name,
            grid=list(geometry.grid),
            block=list(geometry.block),
            shared=geometry.shared,
            cluster=list(geometry.cluster) if geometry.cluster else None,
            args=[describe(name, value) for name, value in named],
        )
        note_launch(launch)
