"""Calls to the CUDA driver that CuPy does not offer."""

from __future__ import annotations

from functools import cache
from typing import Any

import cupy as cp
from cuda.bindings import driver as cuda

__all__ = ["DriverError", "call", "cuda", "limit"]


class DriverError(Exception):
    """The driver refused a call, or reported an earlier kernel's fault."""


def call(name: str, *args: Any) -> Any:
    status, *values = getattr(cuda, name)(*args)
    if status != cuda.CUresult.CUDA_SUCCESS:
        raise DriverError(f"{cuda.cuGetErrorString(status)[1].decode()} ({status.name})")
    return values[0] if values else None


@cache
def limit(name: str) -> int:
    """Read a device attribute, such as ``MAX_THREADS_PER_BLOCK``."""
    attribute = getattr(cuda.CUdevice_attribute, f"CU_DEVICE_ATTRIBUTE_{name}")
    return int(call("cuDeviceGetAttribute", attribute, cp.cuda.Device().id))
