"""Operands' shapes and element types, as people write them."""

from __future__ import annotations

import math
import re
from collections.abc import Sequence

from tiledoc.diagram.spec.models import whole

MAX_AXES = 8
_TIMES = re.compile(
    r"\s*[×,]\s*|\s+[xX*]\s+|(?<=[\dA-Z])\s*x\s*(?=[\dA-Z])|(?<=\d)[X*](?=\d)"
    r"|(?<=\b[a-z])x(?=\d|[a-z]\b)|(?<=\d)x(?=[a-z]\b)"
)
_NAMES = {
    "half": "float16", "__half": "float16", "float": "float32", "tf32": "float32",
    "double": "float64", "bf16": "bfloat16", "__nv_bfloat16": "bfloat16", "int": "int32",
    "unsigned": "uint32", "unsigned int": "uint32",
    "e4m3": "float8_e4m3fn", "float8_e4m3": "float8_e4m3fn",
    "e5m2": "float8_e5m2",
}  # fmt: skip
_FAMILIES = {"f": "float", "fp": "float", "i": "int", "s": "int", "u": "uint"}


def parse_shape(parts: list[str]) -> list[str]:
    """Reads ``16x16``, ``(M, K)`` or a list as one number or symbol for each axis."""
    sizes = [
        size.strip()
        for part in parts
        for size in _TIMES.split(re.sub(r"^[(\[]([^()\[\]]*?),?[)\]]$", r"\1", part))
    ]
    if len(sizes) > MAX_AXES:
        raise ValueError(f"expected at most {MAX_AXES} axes, not {len(sizes)}")
    sizes = [str(whole(size)) for size in sizes]
    for size in sizes:
        counts = re.fullmatch(r"0*[1-9]\d{0,17}", size, re.ASCII)
        if not counts and (not re.search(r"[^\W\d]", size) or re.fullmatch(r"\d+[xX]|x\d+", size)):
            written = " x ".join(parts)[:60]
            raise ValueError(f'expected sizes such as 16x16 or M x K, not "{written}"')
    return [size.lstrip("0") if size.isdigit() else size for size in sizes]


def numpy_name(written: str) -> str:
    """NumPy's name for a type. It gives ``float16`` for ``f16``, ``half`` and ``FP16``."""
    name = written.lower().removesuffix("_t")
    if short := re.fullmatch(r"(fp|[fisu])(\d+)", name):
        return _FAMILIES[short[1]] + short[2]
    return _NAMES.get(name, name)


def size_in_bytes(shape: Sequence[str], element: str) -> int:
    """The size of an operand, or 0 if its shape has a symbol or its type is not a known one."""
    bits = re.fullmatch(r"(?:b?float|u?int)(8|16|32|64)(?:_\w+)?", numpy_name(element))
    if not (bits and shape and all(size.isdecimal() for size in shape)):
        return 0
    return math.prod(map(int, shape)) * int(bits[1]) // 8
