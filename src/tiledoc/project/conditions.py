"""The condition of a claim, such as ``a.time[ours] < 0.5 * b.time``.

Its text is parsed into a tree of known operations, and never executed. Every value has a unit, so
that ``gemm.flops > 700``, which any kernel would meet, is a mistake and not a claim that holds.
"""

from __future__ import annotations

import ast
import math
import re
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

from tiledoc.instruments.profile import counters
from tiledoc.model.diagnostics import InputError
from tiledoc.model.variants import CHOICE
from tiledoc.project.measurements import Term, parse_term, without_mixed

MAX_LENGTH = 1000
MAX_VALUES = 50
#: Each unit that a number can have: the kind of value that it measures, and its size.
UNITS = {
    "": ("number", 1), "×": ("times", 1), "x": ("times", 1), "%": ("percent", 0.01),
    "ms": ("seconds", 1e-3), "µs": ("seconds", 1e-6), "us": ("seconds", 1e-6),
    "ns": ("seconds", 1e-9), "s": ("seconds", 1),
    "TFLOP/s": ("flop rate", 1e12), "GFLOP/s": ("flop rate", 1e9),
    "GB/s": ("byte rate", 1e9), "TB/s": ("byte rate", 1e12),
    "MB": ("bytes", 1e6), "GB": ("bytes", 1e9), "kB": ("bytes", 1e3), "B": ("bytes", 1),
}  # fmt: skip
_FOLDED = {name.casefold(): unit for name, unit in UNITS.items()}
_KINDS = {
    **{name: each.unit.replace("count", "number") for name, each in counters.QUOTABLE.items()},
    "time": "seconds", "flops": "flop rate", "bytes": "byte rate", "ratio": "times",
    "error": "number", "emitted": "number",
}  # fmt: skip
_FACTORS = ("number", "times", "percent")
_VALUE = re.compile(
    rf"(?P<term>\w[\w-]*{CHOICE}(?:@\w+)?\.[a-z]\w*(?: ?\[(?:[^\[\]]|\[[^\[\]]*\])*\])?)"
    r"|(?P<number>(?:\d+(?:,\d{3})*(?:\.\d*)?|\.\d+)(?:e[-+]?\d+)?)"
    r"(?: ?(?!and\b|or\b)(?P<unit>%|×(?! ?(?!and\b|or\b)[\w(])|[^\W\d]+(?:/s\b(?![.@-]))?))?"
    r"|(?P<word>[^\W\d]\w*)",
    re.IGNORECASE,
)
_TYPOGRAPHY = str.maketrans({"−": "-", "–": "-", "×": "*", "≤": "<=", "≥": ">=", "≠": "!="})
_SIGNS: dict[type[ast.AST], str] = {
    ast.Add: "+", ast.Sub: "-", ast.Mult: "*", ast.Div: "/",
    ast.Lt: "<", ast.LtE: "<=", ast.Gt: ">", ast.GtE: ">=", ast.Eq: "==", ast.NotEq: "!=",
}  # fmt: skip
_ALLOWED = "use recorded values, numbers, + - * /, min, max, < <= > >= == !=, and, or and ( )"


class Operand(NamedTuple):
    """A number, a recorded value, or arithmetic on other operands."""

    text: str
    #: What it measures. This is one of the kinds in `UNITS`.
    kind: str
    #: A number in the base unit of its kind, a term, or one of ``+ - * / min max``.
    what: float | Term | str
    parts: tuple[Operand, ...] = ()

    def terms(self) -> Iterator[Term]:
        if isinstance(self.what, Term):
            yield self.what
        for part in self.parts:
            yield from part.terms()


class Comparison(NamedTuple):
    left: Operand
    sign: str
    right: Operand

    def terms(self) -> list[Term]:
        return list(dict.fromkeys([*self.left.terms(), *self.right.terms()]))


class Junction(NamedTuple):
    #: This is true for ``and``, and false for ``or``.
    needs_all: bool
    parts: tuple[Comparison | Junction, ...]


def comparisons(condition: Comparison | Junction) -> list[Comparison]:
    if isinstance(condition, Comparison):
        return [condition]
    return [each for part in condition.parts for each in comparisons(part)]


def parse(text: str) -> Comparison | Junction:
    text, mixed = without_mixed(text)
    if len(text) > MAX_LENGTH:
        raise InputError(f"a condition has at most {MAX_LENGTH:,} characters, not {len(text):,}")
    values: list[Operand] = []

    def replace(match: re.Match[str]) -> str:
        """Put a name in the place of each value, so that Python's grammar can read the rest."""
        if (word := match[0].lower()) in ("and", "or", "min", "max"):
            return word
        values.append(_value(match, mixed=mixed))
        return f" _{len(values) - 1} "

    outline = _VALUE.sub(replace, text).translate(_TYPOGRAPHY).strip()
    if len(values) > MAX_VALUES:
        raise InputError(f"a condition has at most {MAX_VALUES} values, not {len(values)}")
    try:
        if re.fullmatch(r"([-+*/<>=!(), ]|_\d+|and|or|min|max)+", outline):
            return _condition(ast.parse(outline, mode="eval").body, values)
    except (SyntaxError, RecursionError, MemoryError):
        pass
    raise InputError(f'cannot read "{text}"; {_ALLOWED}')


def _value(match: re.Match[str], *, mixed: bool) -> Operand:
    if not match["number"]:
        term = parse_term(match[0], mixed=mixed)
        if term.quantity == "device":
            raise InputError("a device is not a number, so a condition cannot use it")
        return Operand(match[0], _KINDS[term.quantity], term)
    if not (unit := _FOLDED.get((match["unit"] or "").casefold())):
        raise InputError(f'"{match["unit"]}" is not a unit; use one of {", ".join([*UNITS][1:])}')
    if not math.isfinite(amount := float(match["number"].replace(",", "")) * unit[1]):
        raise InputError(f"the number {match[0]} is too large")
    return Operand(match[0], unit[0], amount)


def _condition(node: ast.expr, values: list[Operand]) -> Comparison | Junction:
    if isinstance(node, ast.BoolOp):
        parts = tuple(_condition(part, values) for part in node.values)
        return Junction(isinstance(node.op, ast.And), parts)
    if not isinstance(node, ast.Compare):
        text = _operand(node, values).text
        raise InputError(f"{text} is only a value; compare it with another, as in {text} > 1")
    sides = [_operand(side, values) for side in (node.left, *node.comparators)]
    chain = []
    for op, (left, right) in zip(node.ops, pairwise(sides), strict=True):
        chain.append(each := Comparison(left, _SIGNS[type(op)], right))
        if not each.terms():
            raise InputError(f"{left.text} {each.sign} {right.text} uses no recorded value")
        common_kind(left, right)
    return Junction(True, tuple(chain))


def _operand(node: ast.expr, values: list[Operand]) -> Operand:
    match node:
        case ast.Name(id=name) if name.startswith("_"):
            return values[int(name[1:])]
        case ast.UnaryOp(op=ast.USub(), operand=inner):
            part = _operand(inner, values)
            parts = (Operand("0", part.kind, 0.0), part)
            return Operand(f"-{_grouped(part)}", part.kind, "-", parts)
        case ast.BinOp(left=a, op=op, right=b) if type(op) in _SIGNS:
            left, sign, right = _operand(a, values), _SIGNS[type(op)], _operand(b, values)
            is_plain = sign in "+-" or left.what in ("*", "/")
            text = f"{left.text if is_plain else _grouped(left)} {sign} {_grouped(right)}"
            return Operand(text, _result_kind(left, sign, right), sign, (left, right))
        case ast.Call(func=ast.Name(id="min" | "max" as name), args=[_, _, *_], keywords=[]):
            among = tuple(_operand(each, values) for each in node.args)
            recorded = next((each for each in among if any(each.terms())), among[0])
            for each in among:
                common_kind(recorded, each)
            text = f"{name}({', '.join(each.text for each in among)})"
            return Operand(text, recorded.kind, name, among)
    raise SyntaxError


def _grouped(operand: Operand) -> str:
    return f"({operand.text})" if operand.what in ("+", "-", "*", "/") else operand.text


def _result_kind(left: Operand, sign: str, right: Operand) -> str:
    if sign in "+-":
        return common_kind(left, right)
    if sign == "/" and left.kind == right.kind and (any(right.terms()) or left.kind != "number"):
        return "times"
    if left.kind in _FACTORS and right.kind in _FACTORS:
        # A factor that is only written down leaves the recorded value's kind as it is.
        return left.kind if any(left.terms()) else right.kind
    if right.kind in _FACTORS or (sign == "*" and left.kind in _FACTORS):
        return left.kind if right.kind in _FACTORS else right.kind
    raise InputError(f"{left.text} {sign} {right.text} has no unit that a condition knows")


def common_kind(left: Operand, right: Operand) -> str:
    """Return the kind of two values that are compared or added. Raise if they have none."""
    recorded, other = (left, right) if any(left.terms()) else (right, left)
    kinds = {left.kind, right.kind}
    if len(kinds) == 1 or other.what == 0 or kinds - {"times"} in ({"number"}, {"percent"}):
        return recorded.kind
    advice = ""
    if isinstance(other.what, float) and other.kind == "number":
        unit = next(name for name, (kind, _) in UNITS.items() if kind == recorded.kind)
        advice = f"; give the number a unit, as in {other.text} {unit}".replace(" %", "%")
    raise InputError(f"{left.text} and {right.text} have different units{advice}")
