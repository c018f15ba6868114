"""Times accesses to a tile in shared memory, with the kernel in ``bank_cycles.cu``."""

import cupy as cp
import numpy as np

from tiledoc.gpu import alone, check, emit


def emit_cycles(kernels, layouts, accesses):
    """Emits ``cycles``, of shape (layouts, accesses).

    A layout is each element's byte offset. An access is each lane's row and column, and whether
    it is an ``ldmatrix``.
    """
    alone()
    cycles = cp.zeros((len(layouts), len(accesses), 1), "float32")
    loaded = cp.zeros(1, "int32")
    for i, offsets in enumerate(layouts):
        for j, (rows, columns, matrix) in enumerate(accesses):
            probe = kernels["time_access<true>" if matrix else "time_access<false>"]
            lanes = cp.asarray(offsets[rows, columns].astype("int32"))
            probe(lanes, cycles[i, j], loaded, grid=1, block=1024)
    check(loaded, np.zeros(1, "int32"), label="every load read zero, so no address moved")
    check(cycles.get().min() > 0.5, True, label="every access was timed")
    emit("cycles", cycles.get()[..., 0])
