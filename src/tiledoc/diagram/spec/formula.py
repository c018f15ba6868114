"""Integer formulas. The text is parsed into a tree of known operations, and never executed."""

from __future__ import annotations

import ast
import operator
from collections.abc import Callable, Sequence
from itertools import product

from tiledoc.model.diagnostics import InputError, suggest

MAX_LENGTH = 400
MAX_VALUE = 1 << 48

Function = Callable[[Sequence[int]], int]


def _shift_left(value: int, bits: int) -> int:
    if bits > 64:
        raise ValueError("a shift by more than 64 bits")
    return value << bits


_BINARY: dict[type[ast.AST], Callable[[int, int], int]] = {
    ast.Add: operator.add, ast.Sub: operator.sub, ast.Mult: operator.mul,
    ast.Div: operator.floordiv, ast.FloorDiv: operator.floordiv, ast.Mod: operator.mod,
    ast.LShift: _shift_left, ast.RShift: operator.rshift,
    ast.BitAnd: operator.and_, ast.BitOr: operator.or_, ast.BitXor: operator.xor,
    ast.Eq: operator.eq, ast.NotEq: operator.ne, ast.Lt: operator.lt, ast.LtE: operator.le,
    ast.Gt: operator.gt, ast.GtE: operator.ge,
}  # fmt: skip
_UNARY: dict[type[ast.AST], Callable[[int], int]] = {
    ast.USub: operator.neg, ast.UAdd: operator.pos, ast.Invert: operator.invert,
    ast.Not: operator.not_,
}  # fmt: skip
_TYPOGRAPHY = str.maketrans("−–×·", "--**")
_ALLOWED = (
    "whole numbers, + - * // % << >> & | ^ ~, comparisons, min, max, abs and a if condition else b"
)


def parse(text: str, template: str = "{}") -> ast.expr:
    """Insert ``text`` into ``template``, and return the syntax tree of the result."""
    if len(text) > MAX_LENGTH:
        raise InputError(f"expected at most {MAX_LENGTH} characters, not {len(text):,}")
    clean = " ".join(text.translate(_TYPOGRAPHY).split())
    try:
        return ast.parse(template.format(clean), mode="eval").body
    except (SyntaxError, ValueError, RecursionError, MemoryError) as error:
        reason = str(getattr(error, "msg", error)).split(";")[0].split(". ")[0]
        advice = "; write a if condition else b" if "?" in text else ""
        raise InputError(f'cannot read "{clean}": {reason}{advice}') from None


def evaluate(text: str, names: Sequence[str], shape: Sequence[int]) -> list[int]:
    """The formula's value at each index of ``shape``, in row-major order."""
    function = _function(parse(text), [name.lower() for name in names])
    values = []
    for index in product(*map(range, shape)):
        try:
            if abs(value := int(function(index))) >= MAX_VALUE:
                raise ValueError("a value of more than 48 bits")
        except (ZeroDivisionError, ValueError) as error:
            found = "a division by zero" if isinstance(error, ZeroDivisionError) else error
            raise InputError(f"{found} at {describe_index(names, index)}") from None
        values.append(value)
    return values


def describe_index(names: Sequence[str], index: Sequence[int]) -> str:
    return ", ".join(f"{name} {value}" for name, value in zip(names, index, strict=True))


def _function(node: ast.expr, names: list[str]) -> Function:
    def of(child: ast.expr) -> Function:
        return _function(child, names)

    match node:
        case ast.Constant(value=int(number)):
            return lambda index: number
        case ast.Name(id=name):
            if name.lower() not in names:
                advice = suggest(name, names) or f"; expected {' or '.join(names)}"
                raise InputError(f'unknown name "{name}"{advice}')
            return operator.itemgetter(names.index(name.lower()))
        case ast.UnaryOp(op=sign, operand=operand):
            unary, inner = _UNARY[type(sign)], of(operand)
            return lambda index: unary(inner(index))
        case ast.BinOp(left=a, op=op, right=b) | ast.Compare(left=a, ops=[op], comparators=[b]) if (
            type(op) in _BINARY
        ):
            binary, left, right = _BINARY[type(op)], of(a), of(b)
            return lambda index: binary(left(index), right(index))
        case ast.Compare(left=a, ops=[first, *ops], comparators=[b, *rest]) if ops:
            pairs: list[ast.expr] = [ast.Compare(a, [first], [b]), ast.Compare(b, ops, rest)]
            return of(ast.BoolOp(ast.And(), pairs))
        case ast.BoolOp(op=junction, values=[a, *rest]):
            left, right = of(a), of(ast.BoolOp(junction, rest) if rest[1:] else rest[0])
            if isinstance(junction, ast.And):
                return lambda index: left(index) and right(index)
            return lambda index: left(index) or right(index)
        case ast.IfExp(test=test, body=a, orelse=b):
            condition, left, right = of(test), of(a), of(b)
            return lambda index: left(index) if condition(index) else right(index)
        case ast.Call(func=ast.Name(id="abs"), args=[operand], keywords=[]):
            inner = of(operand)
            return lambda index: abs(inner(index))
        case ast.Call(func=ast.Name(id="min" | "max" as name), args=[_, _, *_], keywords=[]):
            pick, arguments = min if name == "min" else max, [of(a) for a in node.args]
            return lambda index: pick(argument(index) for argument in arguments)
    raise InputError(f'"{ast.unparse(node)[:60]}" is not allowed; a formula may use {_ALLOWED}')
