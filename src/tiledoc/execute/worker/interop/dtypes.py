"""Element types, the narrow floats included, and what an unwritten element holds."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import NDArray

from tiledoc.execute.worker.interop.dlpack import adopt, library_of

Array = NDArray[Any]
#: When they are repeated, these 16 bits are a NaN in every float type of two bytes or more. No GPU
#: instruction produces this particular NaN.
_NAN_BITS = 0xFFF9


def is_integer(dtype: np.dtype[Any]) -> bool:
    return dtype.kind in "iub"


def is_float(dtype: np.dtype[Any]) -> bool:
    return "float" in dtype.name


def is_numeric(dtype: np.dtype[Any]) -> bool:
    return is_integer(dtype) or is_float(dtype) or dtype.kind == "c"


def to_host(value: Any) -> Array:
    array = adopt(value)
    if library_of(array) != "cupy":
        return np.asarray(array)
    array.device.synchronize()  # Another library may still be writing, on a stream of its own.
    if array.itemsize == 1:  # CuPy cannot gather strided 8-bit floats, but it can gather bytes.
        return np.asarray(array.view("uint8").get().view(array.dtype))
    return np.asarray(array.get())


def fill_bits(dtype: np.dtype[Any], integer_fill: int) -> int:
    """Return the 16 bits that are repeated through a new `output`."""
    if is_float(dtype) or dtype.kind == "c":
        return _NAN_BITS if dtype.itemsize > 1 else 0xFFFF
    return integer_fill * 0x0101


def holds_fill(array: Array, integer_fill: int) -> Array:
    """Return which elements have the bits that `output` gave them."""
    size = array.dtype.itemsize
    fill = (fill_bits(array.dtype, integer_fill).to_bytes(2, "little") * size)[:size]
    bits = np.dtype(f"u{size}" if size <= 8 else f"V{size}")
    return np.asarray(array.view(bits) == np.frombuffer(fill, bits)[0])
