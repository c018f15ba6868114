"""Checks a launch's arguments against the kernel's signature, and turns them into bytes."""

from __future__ import annotations

import ctypes
import math
import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from numbers import Real
from typing import Any

import numpy as np

from tiledoc.execute.errors import LaunchError
from tiledoc.execute.worker.interop import pytorch
from tiledoc.execute.worker.interop.dlpack import adopt, library_of
from tiledoc.execute.worker.interop.dtypes import is_float, is_integer
from tiledoc.execute.worker.launch.cpp_types import Numbers, numbers_of, pointee_of
from tiledoc.execute.worker.state import state
from tiledoc.model.binary import Entry, Param
from tiledoc.model.phrases import counted
from tiledoc.model.record import Argument

#: These replacements turn advice about CuPy's arrays into advice about PyTorch's tensors.
_IN_PYTORCH = (
    (r"cp\.asarray\(\.\.\.\)", ".cuda()"),
    (r"cp\.ascontiguousarray\(\.\.\.\)", ".contiguous()"),
    (r'\.astype\("(\w+)"\)', r".to(torch.\1)"),
    (r"\.copy\(\)", ".clone()"),
)


@dataclass
class Raw:
    value: Any


@dataclass
class TensorMap:
    """A TMA descriptor. It keeps its array alive."""

    data: bytes
    array: Any = None

    @cached_property
    def address(self) -> int:
        """The address of a copy on the GPU, for a kernel that takes a pointer to its descriptor."""
        import cupy as cp

        # A launch may outlive this object, so the copy lasts as long as the run does.
        copy = cp.asarray(np.frombuffer(self.data, "uint8"))
        state.exits.callback(lambda: copy)
        cp.cuda.get_current_stream().synchronize()
        return int(copy.data.ptr)

    def __bytes__(self) -> bytes:
        return self.data


class _RefusedError(Exception):
    """An argument was refused. The error says what it is, and what to pass instead."""


def raw(value: Any) -> Raw:
    """Pass a device array's address, an integer address or host bytes, with no check of type."""
    return Raw(adopt(value))


def on_device(value: Any) -> bool:
    return not isinstance(value, np.ndarray | np.generic) and hasattr(
        getattr(value, "data", None), "ptr"
    )


def pack(entry: Entry, args: Sequence[Any]) -> list[bytes]:
    if len(args) != len(entry.params):
        listed = ", ".join(f"{_type(param)} {param.name}".strip() for param in entry.params)
        count = len(entry.params)
        raise LaunchError(
            f"{entry.name} takes {counted(count, 'argument')} ({listed}), but was given {len(args)}"
        )
    packed = []
    for number, (param, value) in enumerate(zip(entry.params, args, strict=True), 1):
        try:
            packed.append(_pack(param, adopt(value)))
        except _RefusedError as refusal:
            found, advice = refusal.args
            for ours, theirs in _IN_PYTORCH if library_of(value) == "torch" else ():
                advice = re.sub(ours, theirs, advice)
            name = f" ({param.name})" if param.name else ""
            raise LaunchError(
                f"argument {number}{name} of {entry.name} is "
                f"{found}, but the kernel takes {_type(param)}; {advice}"
            ) from None
    return packed


def describe(name: str, value: Any) -> Argument:
    """Describe an argument for the record. A tensor map is described by its array."""
    if pytorch.is_tensor(value):  # This is quicker than a view, and waits for no stream.
        return Argument(name, pytorch.dtype_name(value.dtype), list(value.shape))
    inner = value.value if isinstance(value, Raw) else adopt(getattr(value, "array", value))
    if on_device(inner):
        return Argument(name, inner.dtype.name, list(inner.shape))
    return Argument(name, type(value).__name__)


def _type(param: Param) -> str:
    plain = f"{param.size} bytes" if _is_struct(param) else f".{param.ptx_type}"
    return param.cpp_type or plain


def _is_struct(param: Param) -> bool:
    return param.ptx_type == "b8" and param.size > 1


def _name(value: Any) -> str:
    if on_device(value):
        return "a device array"
    if isinstance(value, np.ndarray):
        return "a host array"
    return "a tensor map" if isinstance(value, TensorMap) else f"a {type(value).__name__}"


def _pack(param: Param, value: Any) -> bytes:
    if isinstance(value, Raw):
        inner = value.value
        if on_device(inner) or type(inner) is int:
            inner = (inner.data.ptr if on_device(inner) else inner).to_bytes(8, "little")
        return _bytes(param, inner)
    pointee = pointee_of(param.cpp_type)
    # PTX declares a pointer as a 64-bit integer.
    untyped = not param.cpp_type and param.ptx_type in ("u64", "s64", "b64")
    if pointee is not None or (untyped and not _is_number(value)):
        return _address(value, pointee or "void").to_bytes(8, "little")
    if "CUtensorMap" in param.cpp_type and (on_device(value) or _is_number(value)):
        raise _RefusedError(_name(value), "pass tensor_map(array, box=...)")
    if numbers := numbers_of(param.cpp_type):
        return _vector(value, numbers) if numbers.lanes > 1 else _scalar(value, numbers.dtype)
    if _is_struct(param) or not _is_number(value):
        return _bytes(param, value)
    return _ptx_scalar(param, value)


def _address(array: Any, pointee: str) -> int:
    if array is None:
        return 0
    if isinstance(array, TensorMap) and ("CUtensorMap" in pointee or pointee.endswith("void")):
        return array.address
    if not on_device(array):
        listed = isinstance(array, np.ndarray | list | tuple)
        raise _RefusedError(_name(array), f"pass {'cp.asarray(...)' if listed else 'an array'}")
    if not array.flags.c_contiguous:
        raise _RefusedError(
            f"a strided view (strides {array.strides})",
            "pass cp.ascontiguousarray(...), or raw(...) if the kernel knows the strides",
        )
    if numbers := numbers_of(pointee):
        have = array.dtype.name
        if have != numbers.dtype and (have, pointee.removeprefix("const ")) != ("uint8", "char"):
            advice = f'pass .astype("{numbers.dtype}"), or raw(...) to reinterpret its bytes'
            raise _RefusedError(have, advice)
        alignment = min(16, array.dtype.itemsize * (1 if numbers.lanes == 3 else numbers.lanes))
        if array.data.ptr % alignment:
            raise _RefusedError(f"not aligned to {alignment} bytes", "pass a .copy()")
    return int(array.data.ptr)


def _is_number(value: Any) -> bool:
    if isinstance(value, np.generic):
        return is_integer(value.dtype) or is_float(value.dtype)
    return isinstance(value, Real)


def _scalar(value: Any, dtype: str) -> bytes:
    if not _is_number(value):
        raise _RefusedError(_name(value), "pass a number")
    number = value.item() if isinstance(value, np.generic) else value
    element = np.dtype(dtype)
    if is_integer(element):
        low, high = (0, 1) if dtype == "bool" else (np.iinfo(element).min, np.iinfo(element).max)
        if not low <= number <= high or number != int(number):
            raise _RefusedError(repr(number), f"pass a whole number from {low:,} to {high:,}")
        return element.type(int(number)).tobytes()  # type: ignore[no-any-return]
    too_large = isinstance(number, int) and number.bit_length() > 1023
    with np.errstate(all="ignore"):
        stored = np.array(math.inf if too_large else float(number)).astype(element)
    kept = float(stored)
    overflows = too_large or (not math.isfinite(kept) and math.isfinite(number))
    if overflows or (number and not kept):
        raise _RefusedError(repr(number)[:40], f"as {dtype} it would become {kept}")
    return stored.tobytes()


def _vector(value: Any, numbers: Numbers) -> bytes:
    if not isinstance(value, tuple | list | np.ndarray) or np.shape(value) != (numbers.lanes,):
        raise _RefusedError(_name(value), f"pass a tuple of {numbers.lanes} numbers")
    return b"".join(_scalar(lane, numbers.dtype) for lane in value)


def _ptx_scalar(param: Param, value: Any) -> bytes:
    """Pack a number for a PTX parameter. ``.u32`` may hold a signed one, and ``.b32`` any kind."""
    kind, bits = param.ptx_type[0], param.size * 8
    if kind == "b" and isinstance(value, np.generic) and value.nbytes == param.size:
        return value.tobytes()
    if kind == "b" and isinstance(value, float):
        raise _RefusedError("a float", f"that has no type, so pass np.float{bits}(...) or an int")
    if kind == "f":
        return _scalar(value, f"float{bits}")
    signed = kind == "s" or (_is_number(value) and value < 0)
    return _scalar(value, f"{'' if signed else 'u'}int{bits}")


def _bytes(param: Param, value: Any) -> bytes:
    advice = f"pass {param.size} bytes, as a structured NumPy value or a ctypes.Structure"
    if param.ptx_type != "b8":
        advice = f"pass a number, or {param.size} raw bytes"
    if isinstance(value, np.ndarray | np.generic):
        data = value.tobytes()
    elif isinstance(value, bytes | bytearray | ctypes.Structure | ctypes.Array | TensorMap):
        data = bytes(value)
    else:
        raise _RefusedError(_name(value), advice)
    if len(data) != param.size:
        raise _RefusedError(f"{len(data)} bytes long", advice)
    return data
