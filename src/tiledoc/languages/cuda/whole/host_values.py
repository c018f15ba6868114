"""Turns a run's values into the arguments of a host function, and its result into a value."""

from __future__ import annotations

import ctypes
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from tiledoc.execute.errors import LaunchError
from tiledoc.execute.worker.launch.arguments import pack, raw
from tiledoc.execute.worker.launch.cpp_types import numbers_of, pointee_of
from tiledoc.model.binary import Entry, Param

#: The text that was passed to host code, which may keep pointers to it.
_strings: dict[str, Any] = {}


def pack_for_host(
    entry: Entry, fewest: int, args: Sequence[Any], named: Mapping[str, Any]
) -> tuple[list[Any], list[bytes]]:
    """Return the arguments in order, and their bytes. Parameters from ``fewest`` have defaults."""
    given, left = list(args), dict(named)
    for param in entry.params[len(args) :]:
        if param.name not in left:
            break
        given.append(left.pop(param.name))
    if left:
        listed = ", ".join(param.name for param in entry.params)
        raise LaunchError(
            f"{entry.name} is a host function with the parameters ({listed}), "
            f"so it cannot take {next(iter(left))}= here"
        )
    needed = entry.params[: max(len(given), fewest)] if fewest >= 0 else entry.params
    if opaque := next((param for param in needed if not param.size), None):
        raise LaunchError(
            f"{entry.name} takes {opaque.cpp_type.removesuffix('&')}, which a run cannot make; "
            "call it from a host function that takes pointers and numbers"
        )
    if fewest < 0:
        raise LaunchError(f"C++ finds a call of {entry.name} ambiguous, so a run cannot make one")
    if fewest <= len(given) < len(entry.params):
        entry = entry._replace(params=entry.params[: len(given)])
    values = [_for_host(entry, *pair) for pair in zip(entry.params, given, strict=False)]
    try:
        return given, pack(entry, [*values, *given[len(values) :]])
    except LaunchError as refusal:
        raise LaunchError(str(refusal).replace("the kernel takes", "it takes")) from None


def _for_host(entry: Entry, param: Param, value: Any) -> Any:
    """Pack one argument. Unlike a kernel, host code also takes text, streams and host arrays."""
    pointee = (pointee_of(param.cpp_type) or "").removeprefix("const ")
    if isinstance(value, str) and param.cpp_type == "char" and len(value.encode()) == 1:
        return ord(value)
    if isinstance(value, str) and pointee == "char":
        kept = _strings.setdefault(value, ctypes.create_string_buffer(value.encode()))
        return raw(ctypes.addressof(kept))
    if pointee == "CUstream_st" and value is not None:
        stream = getattr(value, "ptr", getattr(value, "cuda_stream", value))
        return raw(stream) if isinstance(stream, int) else value
    if pointee and isinstance(value, np.ndarray):
        numbers = numbers_of(pointee)
        label = f"argument {param.name or entry.params.index(param) + 1} of {entry.name}"
        if numbers and numbers.dtype != value.dtype.name:
            raise LaunchError(
                f"{label} is {value.dtype.name}, but it takes {param.cpp_type}; "
                f'pass .astype("{numbers.dtype}")'
            )
        if not value.flags.c_contiguous:
            raise LaunchError(f"{label} is a strided view; pass np.ascontiguousarray(...)")
        return raw(value.ctypes.data)
    return value


def unpack_result(name: str, result: Param, data: bytes) -> Any:
    """Return a number, an address or a struct's bytes. A CUDA error code fails the run."""
    if not data:
        return None
    if result.ptx_type != "b8":  # It is an enum.
        code = int.from_bytes(data, "little", signed=True)
        if code and result.cpp_type in ("cudaError", "cudaError_enum"):
            raise LaunchError(f"{name} returned the CUDA error {code}")
        return code
    if numbers := numbers_of(result.cpp_type):
        values = np.frombuffer(data, numbers.dtype)[: numbers.lanes].tolist()
        return values[0] if numbers.lanes == 1 else tuple(values)
    return data
