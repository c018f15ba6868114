"""The ``emit`` helper."""

from __future__ import annotations

import base64
import math
import zlib
from typing import Any

import numpy as np

from tiledoc.execute.worker.interop.dlpack import adopt
from tiledoc.execute.worker.interop.dtypes import is_float, to_host
from tiledoc.execute.worker.state import state
from tiledoc.model.record import STORED_TYPES, Emitted
from tiledoc.model.text import printable

MAX_VALUES = 1 << 20


def emit(name: str, array: Any) -> None:
    """Keep an array in the record, for a diagram to draw."""
    emitted = state.record.emitted
    if not isinstance(name, str) or not name:
        raise TypeError("emit takes a name, then an array")
    name = printable(name)
    if name in emitted:
        raise ValueError(f'"{name}" was emitted already; give each array its own name')
    array = adopt(array)
    total = int(np.size(array)) + sum(math.prod(other.shape) for other in emitted.values())
    if total > MAX_VALUES:
        raise ValueError(f'"{name}" makes {total:,} values, but a run may emit {MAX_VALUES:,}')
    values = to_host(array)
    stored = values.dtype.name
    if stored not in STORED_TYPES:
        if not is_float(values.dtype) and stored != "bool":
            raise TypeError(f'emit stores real numbers, but "{name}" is {stored}')
        stored = "uint8" if stored == "bool" else "float32"
    data = zlib.compress(values.astype("<" + STORED_TYPES[stored]).tobytes())
    emitted[name] = Emitted(stored, list(values.shape), base64.b64encode(data).decode())
