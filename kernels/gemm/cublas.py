"""The baseline: ``C = A @ B.T`` by cuBLASLt, with each algorithm that its heuristic proposes."""

from __future__ import annotations

import ctypes
from collections.abc import Callable
from ctypes import byref, c_float, c_int, c_int64, c_size_t, c_uint64, c_void_p
from functools import cache, partial
from typing import Any

import cupy as cp
from cuda.pathfinder import load_nvidia_dynamic_lib

from tiledoc.gpu import record_version

# Values from library_types.h, cublas_api.h and cublasLt.h.
DATA_TYPES = {"float32": 0, "bfloat16": 14}
COMPUTE_32F = 68
DESC_TRANSA = 3
OP_T = 1
PREF_MAX_WORKSPACE_BYTES = 1
#: Twice what NVIDIA recommends for Hopper, so that no algorithm is ruled out for want of room.
WORKSPACE_BYTES = 64 << 20
MAX_ALGORITHMS = 8


class Proposal(ctypes.Structure):
    """``cublasLtMatmulHeuristicResult_t``."""

    _fields_ = (
        ("algorithm", c_uint64 * 8),
        ("workspace_bytes", c_size_t),
        ("status", c_int),
        ("waves", c_float),
        ("reserved", c_int * 4),
    )


@cache
def _library() -> ctypes.CDLL:
    return ctypes.CDLL(load_nvidia_dynamic_lib("cublasLt").abs_path)


def _call(function: str, *args: object) -> None:
    if status := getattr(_library(), f"cublasLt{function}")(*args):
        raise RuntimeError(f"cublasLt{function} returned status {status}")


def _create(kind: str, *args: object) -> c_void_p:
    """A descriptor. It lives as long as the run's process does."""
    handle = c_void_p()
    _call(f"{kind}Create", byref(handle), *args)
    return handle


def _set(kind: str, handle: c_void_p, attribute: int, value: c_int | c_uint64) -> None:
    _call(f"{kind}SetAttribute", handle, attribute, byref(value), c_size_t(ctypes.sizeof(value)))


def _layout(matrix: Any) -> c_void_p:
    """A row-major matrix is its own transpose to cuBLAS, which is column-major."""
    rows, columns = matrix.shape
    kind = DATA_TYPES[matrix.dtype.name]
    return _create("MatrixLayout", kind, c_uint64(columns), c_uint64(rows), c_int64(columns))


@cache
def _session() -> tuple[c_void_p, Any]:
    record_version("cuBLASLt", version())
    return _create(""), cp.empty(WORKSPACE_BYTES, "uint8")


def version() -> str:
    number = int(_library().cublasLtGetVersion())
    return f"{number // 10000}.{number // 100 % 100}.{number % 100}"


def algorithms(a: Any, b: Any, c: Any) -> list[Callable[[], None]]:
    """Calls that each write ``a @ b.T`` to ``c``, summing in float32. The default comes first."""
    handle, workspace = _session()
    product = _create("MatmulDesc", COMPUTE_32F, DATA_TYPES["float32"])
    # In column-major terms the product is C' = (B')' A', so B comes first, transposed.
    _set("MatmulDesc", product, DESC_TRANSA, c_int(OP_T))
    preference = _create("MatmulPreference")
    _set("MatmulPreference", preference, PREF_MAX_WORKSPACE_BYTES, c_uint64(WORKSPACE_BYTES))
    first, second, result = _layout(b), _layout(a), _layout(c)
    proposals, found = (Proposal * MAX_ALGORITHMS)(), c_int()
    _call(
        "MatmulAlgoGetHeuristic", handle, product, first, second, result, result,
        preference, MAX_ALGORITHMS, proposals, byref(found),
    )  # fmt: skip

    def multiply(proposal: Proposal) -> None:
        _call(
            "Matmul", handle, product, byref(c_float(1)),
            c_void_p(b.data.ptr), first, c_void_p(a.data.ptr), second, byref(c_float(0)),
            c_void_p(c.data.ptr), result, c_void_p(c.data.ptr), result, byref(proposal),
            c_void_p(workspace.data.ptr), c_size_t(WORKSPACE_BYTES),
            c_void_p(cp.cuda.get_current_stream().ptr),
        )  # fmt: skip

    return [partial(multiply, proposal) for proposal in proposals[: found.value]]
