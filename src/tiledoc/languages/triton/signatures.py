"""Reads ``:signature:``, such as ``scale(x: *fp32, n: i32, BLOCK=128)``."""

from __future__ import annotations

import ast
import re
from typing import NamedTuple

from tiledoc.model.diagnostics import InputError, suggest
from tiledoc.model.kernel import split_outside_brackets

_EXAMPLE = "scale(x: *fp32, n: i32, BLOCK=128)"
_SCALARS = """
i1 i8 i16 i32 i64 u1 u8 u16 u32 u64 fp16 bf16 fp32 fp64 fp8e4nv fp8e4b8 fp8e4b15 fp8e5 fp8e5b16
""".split()
#: The names that PyTorch and ``triton.language`` give to the same types.
_SPELLINGS = {"float": "fp", "bfloat": "bf", "int": "i", "uint": "u"}


class Signature(NamedTuple):
    function: str
    #: The type of each argument, which ``:16`` may follow to say that 16 divides it.
    types: dict[str, str]
    #: A Python expression for each constant, and for options such as ``num_warps``.
    values: dict[str, str]

    def __str__(self) -> str:
        parts = [f"{name}: {kind}" for name, kind in self.types.items()]
        parts += [f"{name}={value}" for name, value in self.values.items()]
        return f"{self.function}({', '.join(parts)})"


def canonical(option: str) -> str:
    return "; ".join(map(str, parse(option)))


def parse(option: str) -> list[Signature]:
    """Parse one or more signatures, which are separated by semicolons, commas or lines."""
    return [_signature(text) for text in split_outside_brackets(option, ",;\n") or [""]]


def _signature(text: str) -> Signature:
    call = re.fullmatch(r"(\w+) ?\((.*)\)", text)
    if not call:
        raise InputError(f'expected a function and its arguments, as in {_EXAMPLE}, not "{text}"')
    signature = Signature(call[1], {}, {})
    for argument in split_outside_brackets(call[2], ","):
        found = re.fullmatch(r"(\w+) ?(?::[\w. ]*constexpr ?)?([:=]) ?(.+)", argument)
        if not found:
            raise InputError(f'"{argument}" needs a type or a value, as in {_EXAMPLE}')
        name, sign, rest = found.groups()
        if name in signature.types or name in signature.values:
            raise InputError(f"{name} is given twice")
        if sign == ":":
            signature.types[name] = _type(rest)
        else:
            signature.values[name] = _expression(name, rest)
    return signature


def _type(text: str) -> str:
    if text.startswith("tensordesc<"):
        return text
    squeezed = text.lower().replace(" ", "")
    found = re.fullmatch(r"(\*?)(?:tl\.|gl\.)?([a-z]+)(\w*)(:1|:16)?", squeezed)
    scalar = _SPELLINGS.get(found[2], found[2]) + found[3] if found else text
    if not found or scalar not in _SCALARS:
        known = suggest(scalar, _SCALARS) or "; write one such as *fp32, i32 or i32:16"
        raise InputError(f'"{text}" is not a type{known}')
    return f"{found[1]}{scalar}{found[4] or ''}"


def _expression(name: str, text: str) -> str:
    try:
        return ast.unparse(ast.parse(text, mode="eval"))
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        raise InputError(f'the value of {name} must be a Python expression, not "{text}"') from None
