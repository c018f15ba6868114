"""Checks a launch's sizes against the limits of the device and of the kernel."""

from __future__ import annotations

import math
import operator
from collections.abc import Callable
from typing import Any, NamedTuple

from tiledoc.execute.errors import LaunchError
from tiledoc.model.binary import Entry

Triple = tuple[int, ...]
#: The most blocks in a cluster on any GPU so far; more than `PORTABLE_CLUSTER` need an opt-in.
MAX_CLUSTER, PORTABLE_CLUSTER = 16, 8


class Geometry(NamedTuple):
    grid: Triple
    block: Triple
    shared: int
    cluster: Triple | None
    #: Programmatic dependent launch: it may start before the kernel ahead of it has ended.
    overlap: bool = False

    @classmethod
    def parse(
        cls, grid: Any, block: Any, shared: Any, cluster: Any, overlap: bool = False
    ) -> Geometry:
        if not hasattr(shared, "__index__") or shared < 0:
            raise LaunchError(f"shared= takes a whole number of bytes, not {shared!r}")
        return cls(
            _triple("grid", grid),
            _triple("block", block),
            operator.index(shared),
            None if cluster is None else _triple("cluster", cluster),
            bool(overlap),
        )

    def problem(
        self, entry: Entry, device: Callable[[str], int], kernel: Callable[[str], int]
    ) -> str:
        """Say which limit this launch exceeds, if any.

        The callables give the driver's attributes.
        """
        threads, most = math.prod(self.block), device("MAX_THREADS_PER_BLOCK")
        if threads > most:
            return f"a block of {threads} threads passes the device's limit of {most}"
        for name, sizes in (("grid", self.grid), ("block", self.block)):
            for axis, size in zip("xyz", sizes, strict=True):
                if size > (most := device(f"MAX_{name.upper()}_DIM_{axis.upper()}")):
                    return f"{name}.{axis} is {size}, past the device's limit of {most}"
        if threads > (most := kernel("MAX_THREADS_PER_BLOCK")):
            return (
                f"a block of {threads} threads passes the kernel's limit of {most}, which comes "
                f"from its launch bounds or its {entry.registers} registers a thread"
            )
        static, most = kernel("SHARED_SIZE_BYTES"), device("MAX_SHARED_MEMORY_PER_BLOCK_OPTIN")
        if static + self.shared > most:
            return (
                f"{self.shared} bytes of dynamic and {static} of static shared memory pass the "
                f"device's limit of {most} bytes a block"
            )
        return self._cluster_problem(device, kernel)

    def cluster_for(self, device: Callable[[str], int], kernel: Callable[[str], int]) -> Triple:
        """Return the cluster that the kernel was compiled for, or else the requested one."""
        axes = ("WIDTH", "HEIGHT", "DEPTH") if device("CLUSTER_LAUNCH") else ()
        fixed = tuple(kernel(f"REQUIRED_CLUSTER_{axis}") for axis in axes)
        return fixed if fixed and all(fixed) else self.cluster or (1, 1, 1)

    def _cluster_problem(self, device: Callable[[str], int], kernel: Callable[[str], int]) -> str:
        if self.cluster and not device("CLUSTER_LAUNCH"):
            return "this device has no clusters, which need sm_90"
        cluster = self.cluster_for(device, kernel)
        if self.cluster not in (None, cluster):
            return f"cluster is {self.cluster}, but the kernel was compiled for {cluster}"
        if math.prod(cluster) > MAX_CLUSTER:
            return f"a cluster of {math.prod(cluster)} blocks passes the limit of {MAX_CLUSTER}"
        if any(blocks % size for blocks, size in zip(self.grid, cluster, strict=True)):
            return f"the grid {self.grid} is not a multiple of the cluster {cluster}"
        return ""


def _triple(name: str, value: Any) -> Triple:
    sizes = list(value) if isinstance(value, tuple | list) else [value]
    if not 1 <= len(sizes) <= 3 or not all(hasattr(n, "__index__") and n > 0 for n in sizes):
        raise LaunchError(f"{name}= takes one to three whole numbers above 0, not {value!r}")
    return (*map(operator.index, sizes), 1, 1)[:3]
