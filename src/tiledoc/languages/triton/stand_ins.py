"""What a launch would find, on a machine with no GPU: a driver, and an argument of each type.

With these, Triton's own code decides what to compile, so it honours annotations and decorators.
"""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import triton.language as tl
from triton.experimental.gluon import language as gl
from triton.experimental.gluon.nvidia import hopper
from triton.tools.tensor_descriptor import TensorDescriptor

#: Triton gives an integer the first of i32, i64 and u64 that can hold it.
_AT_LEAST = {"i64": 1 << 32, "u64": 1 << 63}


@dataclass
class Driver:
    """Tells Triton, and any code that asks, the target that the page states."""

    target: Any

    def get_current_target(self) -> Any:
        return self.target

    def get_current_device(self) -> int:
        return 0

    def get_current_stream(self, device: int) -> int:
        return 0

    def __getattr__(self, name: str) -> Any:
        raise RuntimeError(f"the function depends on driver.{name}, which needs a GPU")


@dataclass
class _Tensor:
    dtype: Any
    address: int = 0

    def data_ptr(self) -> int:
        return self.address


def _value(kind: str) -> Any:
    """Make a value of a type such as ``*fp32`` or ``i32:16``."""
    name, _, divisor = kind.partition(":")
    if name.startswith("*"):
        # Allocations are aligned, so a launch finds that 16 divides nearly every pointer.
        return _Tensor(tl.str_to_ty(name[1:], None), 8 if divisor == "1" else 0)
    if name in ("i1", "u1"):
        return True
    if name.startswith(("fp", "bf")):
        return 0.5
    # The number must not be 1, which Triton would make a constant.
    return _AT_LEAST.get(name, 0) + (16 if divisor == "16" else 3)


def _descriptor(element: str, box: list[int], layout: Any = None) -> Any:
    tensor = _value(f"*{element}"), box, [*(16 for _ in box[1:]), 1], box
    if layout is None:
        return TensorDescriptor(*tensor)
    return hopper.TensorDescriptor(*tensor, getattr(layout, "value", layout))


#: The names that every signature can use, beside those of its module.
NAMES = {
    "tl": tl,
    "gl": gl,
    "NVMMASharedLayout": gl.NVMMASharedLayout,
    "tiledoc_value": _value,
    "tiledoc_descriptor": _descriptor,
}
