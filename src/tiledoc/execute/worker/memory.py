"""Device memory that is wiped before its process takes another run."""

from __future__ import annotations

from typing import Any

import cupy as cp


class WipedPool:
    """A memory pool that becomes CuPy's allocator when it is created."""

    def __init__(self) -> None:
        self._blocks: list[Any] = []
        self._pool = cp.cuda.MemoryPool(self._allocate)
        cp.cuda.set_allocator(self._pool.malloc)

    def _allocate(self, size: int) -> Any:
        self._blocks.append(cp.cuda.MemoryPointer(cp.cuda.Memory(size), 0))
        return self._blocks[-1]

    def wipe(self) -> bool:
        """Zero and free every block. Return False if an array is still alive."""
        if self._pool.used_bytes():
            return False
        for block in self._blocks:
            block.memset(0, block.mem.size)
        cp.cuda.Device().synchronize()
        self._blocks.clear()
        self._pool.free_all_blocks()
        return True
