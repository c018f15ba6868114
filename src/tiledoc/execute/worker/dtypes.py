"""Element types, the narrow floats included, and what an unwritten element holds."""

from __future__ import annotations

from typing import Any

import ml_dtypes  # noqa: F401 (teaches NumPy the names bfloat16, float8_e4m3fn and so on)
import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
#: Repeated, these 16 bits are a NaN in every float type of two bytes or more. No GPU makes it.
_NAN_BITS = 0xFFF9


def is_integer(dtype: np.dtype[Any]) -> bool:
    return dtype.kind in "iub"


def is_float(dtype: np.dtype[Any]) -> bool:
    return "float" in dtype.name


def to_host(value: Any) -> Array:
    return np.asarray(value.get() if hasattr(value, "__cuda_array_interface__") else value)


def fill_bits(dtype: np.dtype[Any], integer_fill: int) -> int:
    """The 16 bits that are repeated through a new `output`."""
    if is_float(dtype) or dtype.kind == "c":
        return _NAN_BITS if dtype.itemsize > 1 else 0xFFFF
    return integer_fill * 0x0101


def holds_fill(array: Array, integer_fill: int) -> Array:
    """Which elements have the bits that `output` gave them."""
    size = array.dtype.itemsize
    fill = (fill_bits(array.dtype, integer_fill).to_bytes(2, "little") * size)[:size]
    bits = np.dtype(f"u{size}" if size <= 8 else f"V{size}")
    return np.asarray(array.view(bits) == np.frombuffer(fill, bits)[0])
