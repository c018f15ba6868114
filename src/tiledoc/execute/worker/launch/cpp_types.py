"""What NumPy calls the C++ types of a kernel's parameters."""

from __future__ import annotations

import re
from typing import NamedTuple

_SCALARS = {
    "bool": "bool", "char": "int8", "signed char": "int8", "unsigned char": "uint8",
    "short": "int16", "unsigned short": "uint16", "int": "int32", "unsigned int": "uint32",
    "long": "int64", "unsigned long": "uint64", "long long": "int64",
    "unsigned long long": "uint64", "float": "float32", "double": "float64",
    "__half": "float16", "__nv_bfloat16": "bfloat16",
    "__nv_fp8_e4m3": "float8_e4m3fn", "__nv_fp8_e5m2": "float8_e5m2",
    "cutlass::half_t": "float16", "cutlass::bfloat16_t": "bfloat16",
    "cutlass::tfloat32_t": "float32",
    "cutlass::float_e4m3_t": "float8_e4m3fn", "cutlass::float_e5m2_t": "float8_e5m2",
}  # fmt: skip
_VECTORS = {
    "__half2": ("float16", 2), "__nv_bfloat162": ("bfloat16", 2), "dim3": ("uint32", 3),
    "__nv_fp8x2_e4m3": ("float8_e4m3fn", 2), "__nv_fp8x4_e4m3": ("float8_e4m3fn", 4),
    "__nv_fp8x2_e5m2": ("float8_e5m2", 2), "__nv_fp8x4_e5m2": ("float8_e5m2", 4),
}  # fmt: skip


class Numbers(NamedTuple):
    """A scalar, or a built-in vector such as ``float4``."""

    dtype: str
    lanes: int = 1


def numbers_of(cpp_type: str) -> Numbers | None:
    """Return the numbers that a C++ type holds, or None for ``void``, a struct or an enum."""
    name = " ".join(re.sub(r"\b(const|volatile)\b", "", cpp_type).split())
    if name in _SCALARS:
        return Numbers(_SCALARS[name])
    if name in _VECTORS:
        return Numbers(*_VECTORS[name])
    if name.endswith("*"):
        return Numbers("uint64")
    if vector := re.fullmatch(r"(u?)(char|short|int|long|float|double)(?:long)?([1-4])\w*", name):
        scalar = _SCALARS.get("unsigned " * len(vector[1]) + vector[2])
        return Numbers(scalar, int(vector[3])) if scalar else None
    return None


def pointee_of(cpp_type: str) -> str | None:
    """Return the type that a pointer points to, or None if the type is not a pointer.

    For example, ``const float*`` gives ``const float``. A pointer to an array gives its element.
    """
    pointer = re.fullmatch(r"(.*?) ?(?:\*|\(\*\)[ \[\]\d]+)(?: const| restrict)*", cpp_type)
    return pointer[1] if pointer else None
