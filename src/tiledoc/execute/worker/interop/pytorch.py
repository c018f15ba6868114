"""What runs that use PyTorch need. Nothing here imports it unless the run has done so."""

from __future__ import annotations

import os
import sys
from types import ModuleType
from typing import Any

from tiledoc import patches
from tiledoc.execute.worker.interop.dlpack import library_of
from tiledoc.execute.worker.interop.on_import import on_import
from tiledoc.execute.worker.state import sanitizing
from tiledoc.model.record import Check

#: This many elements are measured at a time, which limits the memory that temporaries take.
_CHUNK = 1 << 24


def is_tensor(value: Any) -> bool:
    return library_of(value) == "torch" and hasattr(value, "__dlpack__")


def is_dtype(value: Any) -> bool:
    return "torch" in sys.modules and isinstance(value, sys.modules["torch"].dtype)


def dtype_name(dtype: Any) -> str:
    """Return the name of one of PyTorch's element types, which is also NumPy's name for it."""
    return str(dtype).removeprefix("torch.")


def as_tensor(array: Any, dtype: Any) -> Any:
    """View a dense CuPy array as a tensor. It is passed as bytes, which works for every type."""
    torch, cp = sys.modules["torch"], sys.modules["cupy"]
    if not array.size:
        return torch.empty(array.shape, dtype=dtype, device="cuda")
    data = torch.from_dlpack(cp.ndarray(array.nbytes, "uint8", array.data))
    return data.view(dtype).reshape(array.shape)


def measure(entry: Check, actual: Any, expected: Any, rtol: Any, atol: Any) -> None:
    """Add the error to a check that two tensors have passed, without copying them to the host."""
    torch = sys.modules["torch"]
    if actual.layout != torch.strided or actual.is_quantized or actual.shape != expected.shape:
        return
    if rtol is None:
        rtol, atol = patches.torch_tolerances(actual, expected)
    entry.shape, entry.dtype = list(actual.shape), dtype_name(actual.dtype)
    entry.rtol, entry.atol, entry.share = float(rtol), float(atol), 0.0
    wide = torch.complex128 if actual.is_complex() or expected.is_complex() else torch.float64
    chunks = (each.detach().reshape(-1).split(_CHUNK) for each in (actual, expected))
    for ours, theirs in zip(*chunks, strict=True) if actual.numel() else ():
        reference = theirs.to(ours.device, wide)
        error = (ours.to(wide) - reference).abs().nan_to_num(0, 0)
        used = (error / (entry.atol + entry.rtol * reference.abs())).nan_to_num(0, 0)
        entry.max_error = max(entry.max_error, float(error.max()))
        entry.share = max(entry.share, float(used.max()))


def _prepare(torch: ModuleType) -> None:
    # Random tensors repeat on every execution, as the values of `randn` do.
    torch.manual_seed(0)
    if sanitizing():
        # Inside the allocator's large blocks, memcheck would not see where a tensor ends.
        os.environ["PYTORCH_NO_CUDA_MEMORY_CACHING"] = "1"


on_import("torch", _prepare)
