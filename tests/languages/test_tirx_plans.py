"""Calling a TIRx function: binding and checking its arguments, and working out its launches."""

from types import SimpleNamespace

import numpy as np
import pytest

from tiledoc.execute.errors import LaunchError
from tiledoc.execute.worker.helpers import tensor_maps
from tiledoc.languages.tirx import planned
from tiledoc.languages.tirx.plan import (
    Launch,
    Operation,
    Parameter,
    Plan,
    Pointer,
    TensorMap,
    evaluate,
)

BLOCKS = Operation("FloorDiv", (Operation("Add", ("n", 31)), 32))
SCALE = Plan(
    "scale",
    (
        Parameter("Y", "float32", (Operation("Mul", ("n", 2)),), 16),
        Parameter("a", "float32"),
        Parameter("X", "float32", ("n",), 16),
        Parameter("split", "int32"),
    ),
    (
        Launch("first", (Pointer("X"), Pointer("Y"), "a", "n"), (BLOCKS,), (32,), "n", (2,)),
        Launch("second", (Pointer("Y"),), (Operation("FloorDiv", (8, "split")),), (1,)),
    ),
)


def device(shape, dtype="float32", address=4096, view=...):
    """What `planned` reads of a device array."""
    like = np.empty(shape, dtype)[view]
    fields = {name: getattr(like, name) for name in ("shape", "dtype", "strides", "itemsize")}
    return SimpleNamespace(**fields, flags=like.flags, data=SimpleNamespace(ptr=address))


def launches(plan, *args, **kwargs):
    made = []
    entries = {
        launch.symbol: lambda *a, symbol=launch.symbol, **k: made.append((symbol, a, k))
        for launch in plan.launches
    }
    planned.call(plan, args, kwargs, entries)
    return made


def test_arguments_are_bound_by_name_and_launches_made_in_order():
    x, y = device(100), device(200)
    first, second = launches(SCALE, y, np.int8(3), split=2, X=x)
    assert (first[0], second[0]) == ("first", "second")
    assert first[1][0].value is x
    assert first[1][1].value is y
    assert repr(first[1][2:]) == "(3.0, 100)"
    assert first[2] == {"grid": (4,), "block": (32,), "shared": 100, "cluster": (2,)}
    assert second[2] == {"grid": (4,), "block": (1,), "shared": 0, "cluster": None}


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"X": np.zeros(100, "float32")}, r"argument 3 \(X\) of scale is a host ndarray"),
        ({"X": device(100, "float64")}, r'is float64, .* pass .astype\("float32"\)'),
        ({"X": device((10, 10))}, "takes a 1-D tensor"),
        ({"X": device(99)}, r"argument 1 \(Y\) .* shape \(200,\), but the function takes \(198,\)"),
        ({"X": device(200, view=slice(None, None, 2))}, "strided view"),
        ({"X": device(100, address=4100)}, "not aligned to 16 bytes"),
        ({"a": "2"}, "is str, but float32 takes a number"),
        ({"split": 2.5}, "is float, but int32 takes an integer"),
        ({"split": 0}, "divides by zero"),
        ({"grid": 4}, "brings its own launch; remove grid="),
        ({"splt": 1}, 'no parameter splt; did you mean "split"'),
    ],
)
def test_refusals(change, message):
    with pytest.raises(LaunchError, match=message):
        launches(SCALE, **{"Y": device(200), "a": 1.0, "X": device(100), "split": 1, **change})


def test_too_few_too_many_and_twice():
    for count in (1, 5):
        with pytest.raises(LaunchError, match=rf"\(Y, a, X, split\), but was given {count}"):
            launches(SCALE, *[1] * count)
    with pytest.raises(LaunchError, match="was given Y twice"):
        launches(SCALE, 1, 1, 1, Y=1)


def test_a_layout_binds_and_checks_strides():
    parameter = Parameter("X", "float32", (4, 8), strides=("pitch", 1))
    plan = Plan("f", (parameter,), (Launch("f", ("pitch",), (1,), (1,)),))
    assert launches(plan, device((4, 20), view=np.s_[:, :8]))[0][1] == (20,)
    with pytest.raises(LaunchError, match=r"element strides \(16, 2\), but .* takes \(16, 1\)"):
        launches(plan, device((4, 16), view=np.s_[:, ::2]))


def test_a_descriptor_is_encoded_from_the_call(monkeypatch):
    monkeypatch.setattr(tensor_maps, "encode", lambda *fields: fields)
    descriptor = TensorMap("X", 256, 7, (32, "n"), (128,), (32, 8), (1, 1), 0, 3, 2, 1)
    plan = Plan(
        "f", (Parameter("X", "float32", ("n", 32)),), (Launch("f", (descriptor,), (1,), (1,)),)
    )
    ((_, (fields,), _),) = launches(plan, device((50, 32)))
    assert fields == (4096 + 256, 7, (32, 50), (128,), (32, 8), (1, 1), 0, 3, 2, 1)


@pytest.mark.parametrize(
    ("operator", "expected"), [("Div", -3), ("Mod", -1), ("FloorDiv", -4), ("FloorMod", 1)]
)
def test_both_kinds_of_division_of_a_negative_number(operator, expected):
    assert evaluate(Operation(operator, ("n", 2)), {"n": -7}) == expected
