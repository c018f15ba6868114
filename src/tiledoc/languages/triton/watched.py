"""Lets an instrument replace the code that Triton loads, and see each launch that it makes."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import Any

from tiledoc import patches
from tiledoc.execute.worker.state import state
from tiledoc.execute.worker.watcher import Launching, Watcher
from tiledoc.model.arch import LANES
from tiledoc.model.binary import Binary

#: Triton's launcher takes the grid, a stream, the function and four values of its own first.
_LEADING = 9


def connect(watcher: Watcher, binary_of: Callable[[Any], Binary]) -> None:
    def loading(original: Callable[[Any], None], compiled: Any) -> None:
        fresh = compiled.module is None and hasattr(compiled.src, "fn")
        binary = binary_of(compiled) if fresh else None
        if not binary or not binary.kernel:
            original(compiled)
            return
        compiled.kernel = watcher.cubin(binary)
        original(compiled)
        patches.wrap_triton_launcher(compiled, partial(_launch, watcher, binary, compiled))

    patches.wrap("triton.compiler:CompiledKernel._init_handles", loading)


def _launch(
    watcher: Watcher, binary: Binary, compiled: Any, launcher: Callable[..., None], *args: Any
) -> None:
    # Triton launches nothing for an empty grid.
    if 0 in args[:3] or watcher.skips(binary, binary.entries[0]):
        return
    # The record may have numbered this variant, to tell it from one with the same label.
    binary = next((kept for kept in state.record.binaries if kept.cubin == binary.cubin), binary)
    grid = int(args[0]) * compiled.metadata.num_ctas, int(args[1]), int(args[2])
    block = compiled.metadata.num_warps * LANES, 1, 1
    named = list(zip(compiled.src.fn.arg_names, args[_LEADING:], strict=False))
    launch = Launching(binary, binary.entries[0], compiled.function, grid, block, named)
    with watcher.launching(launch):
        launcher(*args)
