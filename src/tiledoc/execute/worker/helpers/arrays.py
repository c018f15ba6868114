"""The ``randn`` and ``output`` helpers."""

from __future__ import annotations

import math
import operator
from collections.abc import Collection, Sequence
from typing import Any, NamedTuple

import cupy as cp
import ml_dtypes  # noqa: F401 (teaches NumPy the names bfloat16, float8_e4m3fn and so on)
import numpy as np

from tiledoc.execute.errors import CheckError
from tiledoc.execute.worker.driver import call
from tiledoc.execute.worker.interop import pytorch
from tiledoc.execute.worker.interop.dtypes import fill_bits, holds_fill, is_float
from tiledoc.execute.worker.state import current_line, state

#: An output has this many guard bytes on each side, and enough for one more row. The total is a
#: multiple of this, which keeps the allocator's alignment.
GUARD_BYTES = 4096
_GUARD_FILL = 0xC3
#: Random numbers are drawn on the host, so that they are the same on every GPU.
_generator = np.random.default_rng(0)


class Output(NamedTuple):
    array: Any
    before: Any
    after: Any
    line: int


_outputs: list[Output] = []


def _shape(shape: int | Sequence[int]) -> tuple[int, ...]:
    sizes = tuple(map(operator.index, shape if isinstance(shape, Sequence) else [shape]))
    if min(sizes, default=0) < 0:
        raise ValueError(f"a shape has no negative sizes, but this is {sizes}")
    return sizes


def randn(shape: int | Sequence[int], dtype: Any = "float32") -> Any:
    """Make a device array of standard normal values. The sequence repeats on every execution."""
    if pytorch.is_dtype(dtype):
        return pytorch.as_tensor(randn(shape, pytorch.dtype_name(dtype)), dtype)
    element = np.dtype(dtype)
    if not is_float(element):
        raise TypeError(
            f"randn makes floats, not {element}; scale it and use .astype, or cp.arange"
        )
    sizes = _shape(shape)
    # CuPy allocates no 8-bit floats, but it wraps memory in any type.
    array = cp.ndarray(sizes, element, cp.cuda.alloc(math.prod(sizes) * element.itemsize))
    drawn = _generator.standard_normal(array.shape, "d" if element.itemsize == 8 else "f")
    array.set(np.asarray(drawn).astype(element))
    return array


def output(shape: int | Sequence[int], dtype: Any = "float32") -> Any:
    """Make a device array that reveals unwritten elements, and writes just outside it.

    Like `randn`, it gives a PyTorch tensor if ``dtype`` is one of PyTorch's.
    """
    if pytorch.is_dtype(dtype):
        return pytorch.as_tensor(output(shape, pytorch.dtype_name(dtype)), dtype)
    sizes, element = _shape(shape), np.dtype(dtype)
    size = math.prod(sizes) * element.itemsize
    row = sizes[-1] * element.itemsize if len(sizes) > 1 else 0
    guard = GUARD_BYTES * (1 + -(-min(row, 1 << 20) // GUARD_BYTES))
    block = cp.empty(size + 2 * guard, "uint8")
    start, stream = block.data.ptr, cp.cuda.get_current_stream().ptr
    for side in (start, start + guard + size):
        call("cuMemsetD8Async", side, _GUARD_FILL, guard, stream)
    array = cp.ndarray(sizes, element, block.data + guard)
    fill(array)
    _outputs.append(Output(array, block[:guard], block[guard + size :], current_line()))
    return array


def fill(array: Any) -> None:
    """Give every element of an output the bits that show that it has not been written."""
    bits, stream = fill_bits(array.dtype, state.fill), cp.cuda.get_current_stream().ptr
    if array.itemsize == 1:
        call("cuMemsetD8Async", array.data.ptr, bits & 0xFF, array.nbytes, stream)
    else:
        call("cuMemsetD16Async", array.data.ptr, bits, array.nbytes // 2, stream)


def outputs_at(addresses: Collection[int]) -> list[Output]:
    return [made for made in _outputs if made.array.data.ptr in addresses]


def check_guards() -> None:
    cp.cuda.Device().synchronize()
    for array, before, after, line in _outputs:
        for guard, side in ((after, "past the end"), (before, "before the start")):
            touched = np.flatnonzero(guard.get() != _GUARD_FILL) // array.itemsize
            if touched.size:
                origin = array.size if guard is after else -(guard.size // array.itemsize)
                count = len(set(touched))
                raise CheckError(
                    f"{count} element{'s were' if count > 1 else ' was'} written {side} of the "
                    f"{array.dtype.name} output of shape {array.shape} from the run's line {line}, "
                    f"first at flat index {origin + touched[0]}; check the kernel's bounds"
                )


def holds_integer_fill() -> bool:
    integers = (made.array for made in _outputs if made.array.dtype.kind in "iu")
    return any(holds_fill(array.get(), state.fill).any() for array in integers)


def start_afresh() -> None:
    _outputs.clear()
    _generator.bit_generator.state = np.random.default_rng(0).bit_generator.state


state.guards.append(check_guards)
