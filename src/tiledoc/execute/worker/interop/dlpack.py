"""Views the arrays of other libraries, such as PyTorch and JAX, as CuPy's or NumPy's.

CuPy and NumPy have importers of their own, but each refuses some of the narrow float types.
"""

from __future__ import annotations

import ctypes
import math
from typing import Any

import numpy as np

#: ``DLDataTypeCode``. The first six names are followed by the type's width.
_TYPES = {
    0: "int{}", 1: "uint{}", 2: "float{}", 4: "bfloat{}", 5: "complex{}", 6: "bool",
    7: "float8_e3m4", 8: "float8_e4m3", 9: "float8_e4m3b11fnuz", 10: "float8_e4m3fn",
    11: "float8_e4m3fnuz", 12: "float8_e5m2", 13: "float8_e5m2fnuz", 14: "float8_e8m0fnu",
}  # fmt: skip
#: The values of ``DLDeviceType`` for a GPU's own memory and for managed memory.
_ON_GPU = (2, 13)
#: What DLPack calls CUDA's default stream.
_DEFAULT_STREAM = 1
_pointer_in = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.py_object, ctypes.c_char_p)(
    ("PyCapsule_GetPointer", ctypes.pythonapi)
)


class _Tensor(ctypes.Structure):
    """``DLTensor``. Its strides count elements."""

    _fields_ = (
        ("data", ctypes.c_size_t),
        ("device_type", ctypes.c_int32),
        ("device", ctypes.c_int32),
        ("ndim", ctypes.c_int32),
        ("code", ctypes.c_uint8),
        ("bits", ctypes.c_uint8),
        ("lanes", ctypes.c_uint16),
        ("shape", ctypes.POINTER(ctypes.c_int64)),
        ("strides", ctypes.POINTER(ctypes.c_int64)),
        ("offset", ctypes.c_uint64),
    )


def library_of(value: Any) -> str:
    """Return the package that an array's class comes from. A subclass counts as its base does."""
    return str(type(value).__mro__[-2:][0].__module__.partition(".")[0])


def adopt(value: Any) -> Any:
    """Return a view of another library's array, without copying it.

    Return other values unchanged.
    """
    if library_of(value) in ("builtins", "cupy", "numpy") or isinstance(value, type):
        return value
    if not hasattr(value, "__dlpack__"):
        if not hasattr(value, "__cuda_array_interface__"):
            return value
        import cupy as cp

        return cp.asarray(value)
    if library_of(value) == "torch":
        # PyTorch exports no tensor that requires gradients, or that is conjugated lazily.
        value = value.detach().resolve_conj().resolve_neg()
    on_gpu = value.__dlpack_device__()[0] in _ON_GPU
    if on_gpu:
        import cupy as cp

        # The array's library makes our stream wait for the work that it has queued.
        capsule = value.__dlpack__(stream=cp.cuda.get_current_stream().ptr or _DEFAULT_STREAM)
    else:
        capsule = value.__dlpack__()
    # The capsule is left unconsumed, so it frees the array when the view lets go of it.
    tensor = _Tensor.from_address(_pointer_in(capsule, b"dltensor"))
    dtype, shape = _dtype(tensor), tuple(tensor.shape[: tensor.ndim])
    dense = [math.prod(shape[axis + 1 :]) for axis in range(tensor.ndim)]
    steps = tensor.strides[: tensor.ndim] if tensor.strides else dense
    strides = tuple(step * dtype.itemsize for step in steps)
    reaches = [(size - 1) * stride for size, stride in zip(shape, strides, strict=True)]
    span = 0 if 0 in shape else sum(map(abs, reaches)) + dtype.itemsize
    # An axis with a negative stride puts elements before the first one.
    before = sum(-reach for reach in reaches if reach < 0) if span else 0
    address = tensor.data + tensor.offset - before
    if on_gpu:
        memory = cp.cuda.UnownedMemory(address, span, capsule, tensor.device)
        return cp.ndarray(shape, dtype, cp.cuda.MemoryPointer(memory, before), strides)
    buffer: Any = (ctypes.c_char * span).from_address(address)
    vars(buffer)["owner"] = capsule
    return np.ndarray(shape, dtype, buffer, before, strides) if span else np.empty(shape, dtype)


def _dtype(tensor: _Tensor) -> np.dtype[Any]:
    """Return a tensor's NumPy type. One that NumPy lacks, such as 4-bit floats, is seen as bits."""
    known = tensor.code in _TYPES and tensor.lanes == 1
    return np.dtype((_TYPES[tensor.code] if known else "uint{}").format(tensor.bits * tensor.lanes))
