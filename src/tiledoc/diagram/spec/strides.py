"""Layouts written as shape:stride, in the notations of TIRx and CuTe."""

from __future__ import annotations

import ast
import re
from collections.abc import Sequence
from math import prod
from typing import NamedTuple

from tiledoc.diagram.spec import formula
from tiledoc.model.diagnostics import InputError

_SWIZZLE = re.compile(
    r"(?i)\s*Sw(?:izzle)?\s*<\s*(\d)\s*,\s*(\d)\s*,\s*(\d)\s*>\s*o(?:\s*_?0\s*o)?"
)
_AXES = {"laneid": "lane", "warpid": "warp", "m": "reg"}
_THREAD_AXES = ("tid_in_wg", "tx", "tid", "thread")


class Digit(NamedTuple):
    """One factor of an index, and what each step of it adds to which axis."""

    extent: int
    stride: int
    axis: str


def swizzle(offset: int, bits: int, base: int, shift: int) -> int:
    """CuTe's ``Sw<bits, base, shift>``."""
    return offset ^ ((offset >> shift) & (((1 << bits) - 1) << base))


def values(text: str, names: Sequence[str], shape: Sequence[int]) -> list[int]:
    """One value for each element, from a formula or from a layout of (row, column)."""
    if ":" not in text or "?" in text:
        return formula.evaluate(text, names, shape)
    swizzled = _SWIZZLE.match(text)
    text = text[swizzled.end() :] if swizzled else text
    if is_tirx(text):
        found, *others = _tirx(text, prod(shape)).values()
        if others:
            raise InputError("this layout gives several values; move it to the tile's layout key")
    else:
        modes = _cute(text)
        sizes = [prod(digit.extent for digit in mode) for mode in modes]
        if sizes != list(shape):
            raise InputError(f"the layout has shape {tuple(sizes)}, and the tile {tuple(shape)}")
        rows, columns = (_offsets(mode[::-1]) for mode in modes)
        found = [row + column for row in rows for column in columns]
    return [swizzle(value, *map(int, swizzled.groups())) for value in found] if swizzled else found


def owners(text: str, shape: Sequence[int]) -> dict[str, list[int]]:
    """Several values for each element, such as its lane and its register."""
    found = _tirx(text, prod(shape)) if is_tirx(text) else _thread_values(text, shape)
    for name in _THREAD_AXES:
        if threads := found.pop(name, None):
            warps = {"warp": [thread // 32 for thread in threads]} if max(threads) > 31 else {}
            found = {**warps, "lane": [thread % 32 for thread in threads], **found}
    return found


def is_tirx(text: str) -> bool:
    return "@" in text or "[" in text


def _offsets(digits: Sequence[Digit], axis: str = "reg") -> list[int]:
    """What each index adds to ``axis``. The last digit is the fastest."""
    found = [0]
    for digit in digits:
        stride = digit.stride if digit.axis == axis else 0
        found = [base + step * stride for base in found for step in range(digit.extent)]
    return found


def _require_size(digits: Sequence[Digit], size: int) -> None:
    if (found := prod(digit.extent for digit in digits)) != size:
        raise InputError(f"the layout has {found:,} elements, and the tile {size:,}")


def _thread_values(text: str, shape: Sequence[int]) -> dict[str, list[int]]:
    (rows, columns), modes = shape, _cute(text)
    if len(modes) != 2:
        raise InputError(f"expected two modes, (thread, value), not {len(modes)}")
    _require_size([*modes[0], *modes[1]], rows * columns)
    threads, registers = (_offsets(mode[::-1]) for mode in modes)
    held = {
        start + step: (thread, register)
        for thread, start in enumerate(threads)
        for register, step in enumerate(registers)
    }
    found: dict[str, list[int]] = {"thread": [], "reg": []}
    for row in range(rows):
        for column in range(columns):
            if (owner := held.get(row + column * rows)) is None:
                raise InputError(f"no thread holds row {row}, column {column}; check the strides")
            found["thread"].append(owner[0])
            found["reg"].append(owner[1])
    return found


def _cute(text: str) -> list[list[Digit]]:
    match formula.parse(re.sub(r"\b_(?=\d)", "", text), "S[{}]"):
        case ast.Subscript(slice=ast.Slice(ast.Tuple(shapes), ast.Tuple(strides), None)) if len(
            shapes
        ) == len(strides):
            return [_digits(*pair) for pair in zip(shapes, strides, strict=True)]
    raise InputError(
        f'expected shape:stride, nested alike, as in (8,4):(4,1), not "{text.strip()}"'
    )


def _tirx(text: str, size: int) -> dict[str, list[int]]:
    node = formula.parse(text, "{}" if "[" in text else "S[{}]")
    if isinstance(node, ast.Call) and len(node.args) == 1:  # TileLayout(...)
        node = node.args[0]
    shifts: list[tuple[int, str]] = []
    while isinstance(node, ast.BinOp) and isinstance(node.op, ast.Add):
        if isinstance(node.right, ast.Subscript):
            raise InputError("a figure shows one owner for each element; remove the R[...] part")
        shifts.append(_stride(node.right))
        node = node.left
    match node:
        case ast.Subscript(slice=ast.Slice(ast.expr() as shape, ast.expr() as stride, None)):
            digits = _digits(shape, stride)
        case _:
            raise InputError(f'expected S[shape:stride], not "{text.strip()}"')
    _require_size(digits, size)
    found = {}
    for axis in dict.fromkeys([*(digit.axis for digit in digits), *(axis for _, axis in shifts)]):
        shift = sum(amount for amount, shifted in shifts if shifted == axis)
        found[axis] = [value + shift for value in _offsets(digits, axis)]
    return found


def _digits(shape: ast.expr, stride: ast.expr) -> list[Digit]:
    match shape, stride:
        case ast.Tuple(shapes), ast.Tuple(strides) if len(shapes) == len(strides):
            return [digit for pair in zip(shapes, strides, strict=True) for digit in _digits(*pair)]
        case (ast.Tuple(), _) | (_, ast.Tuple()):
            found = f"the shape {ast.unparse(shape)} and the stride {ast.unparse(stride)}"
            raise InputError(f"{found} must nest alike")
    if (extent := _number(shape)) < 1:
        raise InputError(f"expected an extent of at least 1, not {extent}")
    return [Digit(extent, *_stride(stride))]


def _stride(node: ast.expr) -> tuple[int, str]:
    match node:
        case ast.BinOp(amount, ast.MatMult(), ast.Name(axis) | ast.Attribute(attr=axis)):
            return _number(amount), _AXES.get(axis.lower(), axis.lower())
    return _number(node), "reg"


def _number(node: ast.expr) -> int:
    if any(isinstance(part, ast.Name) for part in ast.walk(node)):
        raise InputError(f'expected a number or number@axis, not "{ast.unparse(node)}"')
    return formula.evaluate(ast.unparse(node), (), ())[0]
