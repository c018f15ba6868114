"""How a TIRx function launches its kernels, as plain data that needs no TIRx to follow."""

from __future__ import annotations

import operator
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple, TypeAlias

from tiledoc.languages.python.module import Module
from tiledoc.model import record
from tiledoc.model.binary import Problem


class Operation(NamedTuple):
    """One of `OPERATORS`, applied to its operands."""

    operator: str
    operands: tuple[Expression, ...]


#: Host arithmetic. A string names a scalar parameter or a symbolic dimension.
Expression: TypeAlias = "int | float | str | Operation"


class Parameter(NamedTuple):
    """A tensor or, with no ``shape``, a scalar. An opaque pointer has the dtype ``handle``."""

    name: str
    dtype: str
    shape: tuple[Expression, ...] | None = None
    #: The alignment in bytes that the generated code may assume of a tensor's address.
    alignment: int = 1
    #: The strides, in elements. They are empty for a dense, row-major tensor.
    strides: tuple[Expression, ...] = ()


class Pointer(NamedTuple):
    """The memory of the parameter with this name."""

    parameter: str


class TensorMap(NamedTuple):
    """The arguments of ``cuTensorMapEncodeTiled``, innermost dimension first."""

    parameter: str
    offset_bytes: Expression
    dtype_code: int
    dims: tuple[Expression, ...]
    strides_bytes: tuple[Expression, ...]
    box: tuple[Expression, ...]
    element_strides: tuple[Expression, ...]
    interleave: int
    swizzle: int
    l2_promotion: int
    oob_fill: int


Argument: TypeAlias = "Pointer | TensorMap | Expression"


class Launch(NamedTuple):
    symbol: str
    #: These are in the entry's order, and not the function's, because TIRx sorts them and drops the
    #: unused ones.
    arguments: tuple[Argument, ...]
    grid: tuple[Expression, ...]
    block: tuple[Expression, ...]
    shared: Expression = 0
    cluster: tuple[Expression, ...] | None = None


class Plan(NamedTuple):
    """One TIRx function: what it takes, and what it launches, in order."""

    name: str
    parameters: tuple[Parameter, ...]
    launches: tuple[Launch, ...]


class Host(NamedTuple):
    """What a run needs of a TIRx kernel beside its cubin."""

    plans: tuple[Plan, ...]
    #: The kernel's Python, for a run that uses TVM's own API.
    module: Module


class Lowered(NamedTuple):
    """CUDA C++ and its plans, or the problems that prevented them."""

    cuda: str = ""
    plans: tuple[Plan, ...] = ()
    problems: tuple[Problem, ...] = ()
    #: The NVRTC flags that TIRx's own build would use.
    options: tuple[str, ...] = ()
    #: For each line of ``cuda``, the kernel's line that it came from; 0 where there is none.
    origins: tuple[int, ...] = ()


def declared_launches(kernel: str, plan: Plan) -> list[record.Launch]:
    """Describe a function's launches before it is called. A size that is not yet known is 0."""

    def sizes(expressions: tuple[Expression, ...]) -> list[int]:
        return [size if isinstance(size, int) else 0 for size in expressions]

    tensors = [record.Argument(p.name, p.dtype, sizes(p.shape)) for p in plan.parameters if p.shape]
    return [
        record.Launch(kernel, plan.name, sizes(launch.grid), sizes(launch.block), 0, None, tensors)
        for launch in plan.launches
    ]


def _divide(a: float, b: float) -> float:
    """Divide as C does, rounding the quotient of two integers towards zero."""
    if isinstance(a, int) and isinstance(b, int):
        return a // b if (a < 0) == (b < 0) else -(-a // b)
    return a / b


#: The keys are the names of TIRx's expression nodes. A cast is keyed by the kind of its result.
OPERATORS: dict[str, Callable[..., Any]] = {
    "Add": operator.add,
    "Sub": operator.sub,
    "Mul": operator.mul,
    "Div": _divide,
    "Mod": lambda a, b: a - b * _divide(a, b),
    "FloorDiv": operator.floordiv,
    "FloorMod": operator.mod,
    "Min": min,
    "Max": max,
    "LShift": operator.lshift,
    "RShift": operator.rshift,
    "BitwiseAnd": operator.and_,
    "BitwiseOr": operator.or_,
    "BitwiseXor": operator.xor,
    "EQ": operator.eq,
    "NE": operator.ne,
    "LT": operator.lt,
    "LE": operator.le,
    "GT": operator.gt,
    "GE": operator.ge,
    "And": lambda a, b: bool(a and b),
    "Or": lambda a, b: bool(a or b),
    "Not": operator.not_,
    "Select": lambda condition, yes, no: yes if condition else no,
    "bool": bool,
    "int": int,
    "float": float,
}


def evaluate(expression: Expression, values: Mapping[str, Any]) -> Any:
    """Return the value of ``expression``, given those of the names in it."""
    if isinstance(expression, Operation):
        operands = [evaluate(operand, values) for operand in expression.operands]
        return OPERATORS[expression.operator](*operands)
    return values[expression] if isinstance(expression, str) else expression
