"""The ``tensor_map`` helper: TMA descriptors."""

from __future__ import annotations

import ctypes
import operator
from collections.abc import Sequence
from typing import Any

from cuda.bindings import driver as cuda

from tiledoc.execute.errors import LaunchError
from tiledoc.execute.worker.interop.dlpack import adopt
from tiledoc.execute.worker.launch.arguments import TensorMap, on_device

_BYTES = 128
#: ``CUtensorMapDataType``. Other types move as unsigned integers of their size.
_CODES = {
    "uint8": 0, "uint16": 1, "uint32": 2, "int32": 3, "uint64": 4, "int64": 5,
    "float16": 6, "float32": 7, "float64": 8, "bfloat16": 9,
}  # fmt: skip
_SWIZZLES = (0, 32, 64, 128)
_PROMOTIONS = (0, 64, 128, 256)


def tensor_map(
    array: Any,
    box: int | Sequence[int],
    swizzle: int | str | None = 0,
    *,
    l2_promotion: int = 128,
    oob_fill: str = "zero",
) -> TensorMap:
    """Make a TMA descriptor for an array.

    ``box`` is in elements, in the array's own axis order. The other sizes are in bytes. If an
    element is wider than 8 bytes, the kernel's innermost coordinate counts 8-byte words.
    """
    array = adopt(array)
    if not on_device(array):
        raise LaunchError("tensor_map takes a device array; pass cp.asarray(...)")
    sizes = tuple(map(operator.index, box if isinstance(box, Sequence) else [box]))
    span = _choice("swizzle", swizzle, _SWIZZLES)
    if problem := _problem(array, sizes, _SWIZZLES[span]):
        raise LaunchError(f"tensor_map: {problem}")
    fill = str(oob_fill or "zero").lower()
    if fill not in ("zero", "nan"):
        raise LaunchError(f'tensor_map: oob_fill is "zero" or "nan", not {oob_fill!r}')
    # TMA has no type wider than 8 bytes, so a complex128 moves as two of those.
    words = max(array.itemsize // 8, 1)
    encoded = encode(
        array.data.ptr,
        _CODES.get(array.dtype.name, _CODES[f"uint{min(array.itemsize, 8) * 8}"]),
        (array.shape[-1] * words, *array.shape[-2::-1]),
        array.strides[-2::-1],
        (sizes[-1] * words, *sizes[-2::-1]),
        [1] * array.ndim,
        0,
        span,
        _choice("l2_promotion", l2_promotion, _PROMOTIONS),
        int(fill == "nan"),
    )
    return TensorMap(encoded.data, array)


def _choice(name: str, value: object, choices: Sequence[int]) -> int:
    """Return the position of a size among the choices.

    It may be ``128``, ``"128B"`` or ``None``.
    """
    text = str(value or 0).lower().removesuffix("b").replace("none", "0")
    if text not in (spelt := [str(choice) for choice in choices]):
        raise LaunchError(f"tensor_map: {name} is {', '.join(spelt)} (bytes), not {value!r}")
    return spelt.index(text)


def _problem(array: Any, box: tuple[int, ...], swizzle: int) -> str:
    if not 1 <= array.ndim <= 5:
        return f"TMA takes arrays of rank 1 to 5, not {array.ndim}"
    if len(box) != array.ndim:
        return f"the array has {array.ndim} axes, but the box {box} has {len(box)}"
    if not all(1 <= size <= 256 for size in box):
        return f"each side of a box is 1 to 256 elements, but this is {box}"
    if box[-1] * array.itemsize > 256 * 8:
        return f"a row of the box is at most {256 * 8 // array.itemsize} of {array.dtype.name}"
    if array.data.ptr % 16:
        return "the array must start at a multiple of 16 bytes; pass a .copy()"
    if array.strides[-1] != array.itemsize:
        return "the last axis must be contiguous; pass cp.ascontiguousarray(...)"
    if any(stride % 16 or stride < 0 for stride in array.strides[:-1]):
        return f"strides must be multiples of 16 bytes, but are {array.strides}; pad the rows"
    row = box[-1] * array.itemsize
    if row % 16:
        return f"a row of the box must be a multiple of 16 bytes, but is {row}"
    if swizzle and row > swizzle:
        return f"a row of the box is {row} bytes, more than the {swizzle}-byte swizzle spans"
    return ""


def encode(
    address: int,
    dtype_code: int,
    dims: Sequence[int],
    strides_bytes: Sequence[int],
    box: Sequence[int],
    element_strides: Sequence[int],
    interleave: int,
    swizzle: int,
    l2_promotion: int,
    oob_fill: int,
) -> TensorMap:
    """Call ``cuTensorMapEncodeTiled``. The innermost axis is first, and each mode is a number."""
    status, descriptor = cuda.cuTensorMapEncodeTiled(
        cuda.CUtensorMapDataType(dtype_code),
        len(dims),
        address,
        list(map(cuda.cuuint64_t, dims)),
        # The driver wants a list even at rank 1, where it reads none.
        list(map(cuda.cuuint64_t, strides_bytes or [0])),
        list(map(cuda.cuuint32_t, box)),
        list(map(cuda.cuuint32_t, element_strides)),
        cuda.CUtensorMapInterleave(interleave),
        cuda.CUtensorMapSwizzle(swizzle),
        cuda.CUtensorMapL2promotion(l2_promotion),
        cuda.CUtensorMapFloatOOBfill(oob_fill),
    )
    if status != cuda.CUresult.CUDA_SUCCESS:
        raise LaunchError(
            f"the driver refused a tensor map with sizes {tuple(dims)}, strides "
            f"{tuple(strides_bytes)} and box {tuple(box)}, innermost first ({status.name})"
        )
    return TensorMap(ctypes.string_at(descriptor.getPtr(), _BYTES))
