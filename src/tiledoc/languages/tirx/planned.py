"""Calls a TIRx function: checks the arguments against its plan, and then makes its launches."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from numbers import Integral, Real
from typing import Any

from tiledoc.execute.errors import LaunchError
from tiledoc.execute.worker.helpers import tensor_maps
from tiledoc.execute.worker.launch.arguments import on_device, raw
from tiledoc.languages.tirx.plan import (
    Argument,
    Expression,
    Parameter,
    Plan,
    Pointer,
    TensorMap,
    evaluate,
)
from tiledoc.model.diagnostics import suggest

Values = dict[str, Any]


def call(
    plan: Plan,
    args: Sequence[Any],
    kwargs: Mapping[str, Any],
    entries: Mapping[str, Callable[..., object]],
) -> None:
    """Follow a plan. ``entries`` holds a launcher for each symbol of the binary."""
    values = _bind(plan, args, kwargs)
    try:
        _check(plan, values)
        for launch in plan.launches:
            entries[launch.symbol](
                *(_argument(argument, values) for argument in launch.arguments),
                grid=_sizes(launch.grid, values),
                block=_sizes(launch.block, values),
                shared=evaluate(launch.shared, values),
                cluster=_sizes(launch.cluster, values) if launch.cluster else None,
            )
    except ZeroDivisionError:
        raise LaunchError(f"{plan.name} divides by zero in working out its launch") from None


def _bind(plan: Plan, args: Sequence[Any], kwargs: Mapping[str, Any]) -> Values:
    names = [parameter.name for parameter in plan.parameters]
    values = dict(zip(names, args, strict=False))
    for name in kwargs:
        if name in values:
            raise LaunchError(f"{plan.name} was given {name} twice")
        if name not in names and name in ("grid", "block", "shared", "cluster"):
            raise LaunchError(f"{plan.name} is TIRx and brings its own launch; remove {name}=")
        if name not in names:
            raise LaunchError(f"{plan.name} has no parameter {name}{suggest(name, names)}")
    if (given := len(args) + len(kwargs)) != len(names):
        raise LaunchError(
            f"{plan.name} takes {len(names)} arguments ({', '.join(names)}), but was given {given}"
        )
    return values | dict(kwargs)


def _check(plan: Plan, values: Values) -> None:
    """Refuse what the function does not take, and add its symbolic dimensions to ``values``."""
    expected = []
    for number, parameter in enumerate(plan.parameters, 1):
        label = f"argument {number} ({parameter.name}) of {plan.name}"
        value = values[parameter.name]
        if parameter.shape is not None:
            _check_tensor(label, parameter, value)
            expected.append((label, "shape", parameter.shape, tuple(value.shape)))
            if parameter.strides:
                strides = tuple(stride // value.itemsize for stride in value.strides)
                expected.append((label, "element strides", parameter.strides, strides))
        elif parameter.dtype != "handle":
            values[parameter.name] = _scalar(label, parameter.dtype, value)
    # A dimension such as 2 * n may come before the one that gives n.
    for _, _, declared, found in expected:
        for dimension, size in zip(declared, found, strict=True):
            if isinstance(dimension, str):
                values.setdefault(dimension, size)
    for label, what, declared, found in expected:
        if found != (sizes := _sizes(declared, values)):
            raise LaunchError(f"{label} has {what} {found}, but the function takes {sizes}")


def _check_tensor(label: str, parameter: Parameter, array: Any) -> None:
    if not on_device(array):
        raise LaunchError(
            f"{label} is a host {type(array).__name__}, but the function takes a device array; "
            "pass cp.asarray(...)"
        )
    if array.dtype.name != parameter.dtype:
        raise LaunchError(
            f"{label} is {array.dtype.name}, but the function takes {parameter.dtype}; "
            f'pass .astype("{parameter.dtype}")'
        )
    if len(array.shape) != (rank := len(parameter.shape or ())):
        raise LaunchError(
            f"{label} has shape {tuple(array.shape)}, but the function takes a {rank}-D tensor"
        )
    if not parameter.strides and not array.flags.c_contiguous:
        raise LaunchError(f"{label} is a strided view; pass cp.ascontiguousarray(...)")
    if array.data.ptr % parameter.alignment:
        raise LaunchError(
            f"{label} is not aligned to {parameter.alignment} bytes, as the function assumes; "
            "pass a .copy(), or state a smaller align= in T.Tensor"
        )


def _scalar(label: str, dtype: str, value: Any) -> int | float:
    if "float" in dtype and isinstance(value, Real):
        return float(value)
    if "float" not in dtype and isinstance(value, Integral):
        return int(value)
    kind = "a number" if "float" in dtype else "an integer"
    raise LaunchError(f"{label} is {type(value).__name__}, but {dtype} takes {kind}")


def _sizes(expressions: Sequence[Expression], values: Values) -> tuple[int, ...]:
    return tuple(int(evaluate(expression, values)) for expression in expressions)


def _argument(argument: Argument, values: Values) -> Any:
    if isinstance(argument, Pointer):
        # The entry's own pointer type says little: TIRx may have viewed the tensor as words.
        value = values[argument.parameter]
        return raw(value) if on_device(value) else value
    if isinstance(argument, TensorMap):
        return tensor_maps.encode(
            values[argument.parameter].data.ptr + evaluate(argument.offset_bytes, values),
            argument.dtype_code,
            _sizes(argument.dims, values),
            _sizes(argument.strides_bytes, values),
            _sizes(argument.box, values),
            _sizes(argument.element_strides, values),
            argument.interleave,
            argument.swizzle,
            argument.l2_promotion,
            argument.oob_fill,
        )
    return evaluate(argument, values)
