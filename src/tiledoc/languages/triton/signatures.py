"""Reads ``:signature:``, such as ``scale(x: *fp32, n: i32, BLOCK=128)``."""

from __future__ import annotations

import ast
import re
from typing import NamedTuple

from tiledoc.model.diagnostics import InputError, suggest

_EXAMPLE = "scale(x: *fp32, n: i32, BLOCK=128)"
_SCALARS = """
i1 i8 i16 i32 i64 u1 u8 u16 u32 u64 fp16 bf16 fp32 fp64 fp8e4nv fp8e4b8 fp8e4b15 fp8e5 fp8e5b16
""".split()
_INFERRED = ("i1", "u1", "i32", "i64", "u64", "fp32")
#: The names that PyTorch and ``triton.language`` give to the same types.
_SPELLINGS = {"float": "fp", "bfloat": "bf", "int": "i", "uint": "u"}
_DESCRIPTOR = re.compile(r"tensordesc< ?([\w.]+) ?(\[.*?\].*?)>")
#: A string or a descriptor is one token. Anywhere else, ``<`` and ``>`` are Python's operators.
_TOKEN = re.compile(r"""(?s)"(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'|tensordesc<[^>]*>|.""")
_TUPLE = re.compile(r"([\w.]*) ?\((.*)\)")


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

    def arguments(self) -> dict[str, str]:
        """Return an expression for each argument. `compiling` has the functions that they call."""
        return {name: _as_python(kind) for name, kind in self.types.items()} | self.values


def canonical(option: str) -> str:
    return "; ".join(map(str, parse(option)))


def parse(option: str) -> list[Signature]:
    """Parse one or more signatures, which are separated by semicolons, commas or lines."""
    return [_signature(text) for text in _split(option, ",;\n") or [""]]


def never_inferred(kind: str) -> str:
    """Return the first scalar in a type that no Python number becomes, such as ``i16``, or ""."""
    if group := _TUPLE.fullmatch(kind):
        return next(filter(None, map(never_inferred, _split(group[2], ","))), "")
    scalar = kind.partition(":")[0]
    return scalar if scalar in _SCALARS and scalar not in _INFERRED else ""


def _split(text: str, separators: str) -> list[str]:
    """Split at the separators that are outside brackets and strings."""
    parts, depth = [""], 0
    for token in _TOKEN.findall(text):
        depth += (token in ("(", "[", "{")) - (token in (")", "]", "}"))
        if depth == 0 and token in separators:
            parts.append("")
        else:
            parts[-1] += token
    return [" ".join(part.split()) for part in parts if part.strip()]


def _signature(text: str) -> Signature:
    call = re.fullmatch(r"(\w+) ?\((.*)\)", text)
    if not call:
        raise InputError(f'expected a function and its arguments, as in {_EXAMPLE}, not "{text}"')
    signature = Signature(call[1], {}, {})
    for argument in _split(call[2], ","):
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
    if descriptor := _DESCRIPTOR.fullmatch(text):
        _type(descriptor[1])
        _expression("a descriptor's shape and layout", descriptor[2])
        return text
    if group := _TUPLE.fullmatch(text):
        items = list(map(_item, _split(group[2], ",")))
        return f"{group[1]}({', '.join(items)}{',' if len(items) == 1 else ''})"
    squeezed = text.lower().replace(" ", "")
    found = re.fullmatch(r"(\*?)(?:tl\.|gl\.)?([a-z]+)(\w*)(:1|:16)?", squeezed)
    scalar = _SPELLINGS.get(found[2], found[2]) + found[3] if found else text
    if not found or scalar not in _SCALARS:
        known = suggest(scalar, _SCALARS) or "; write one such as *fp32, i32 or i32:16"
        raise InputError(f'"{text}" is not a type{known}')
    return f"{found[1]}{scalar}{found[4] or ''}"


def _item(text: str) -> str:
    """Read an item of a tuple, which is a type or a literal such as the stride 1."""
    try:
        ast.literal_eval(text)
    except (SyntaxError, ValueError, TypeError):
        return _type(text)
    return _expression("an item", text)


def _as_python(kind: str) -> str:
    if descriptor := _DESCRIPTOR.fullmatch(kind):
        return f"tiledoc_descriptor({_type(descriptor[1])!r}, {descriptor[2]})"
    if group := _TUPLE.fullmatch(kind):
        items = "".join(f"{_as_python(item)}, " for item in _split(group[2], ","))
        return f"{group[1]}({items})"
    return f"tiledoc_value({kind!r})" if kind.lstrip("*").split(":")[0] in _SCALARS else kind


def _expression(name: str, text: str) -> str:
    try:
        return ast.unparse(ast.parse(text, mode="eval"))
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        raise InputError(f'the value of {name} must be a Python expression, not "{text}"') from None
