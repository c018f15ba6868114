"""``:signature:``, and the part of a module that one function needs. This needs no Triton."""

import ast

import pytest

from tiledoc.languages.triton.module_slice import needed_for
from tiledoc.languages.triton.signatures import canonical
from tiledoc.model.diagnostics import InputError

MODULE = """
import torch, triton
from triton import language as tl

DEVICE = torch.device("cuda")
SIZES = []
for size in (64, 128):
    SIZES.append(size)
x = torch.rand(4, device=DEVICE)

@triton.jit
def helper(x):
    return tl.exp(x)

@triton.autotune([triton.Config({"N": n}) for n in SIZES], key=[])
@triton.jit
def kernel(p, N: tl.constexpr):
    x = helper(tl.load(p))

if __name__ == "__main__":
    kernel = None
kernel[(1,)](x)
"""


@pytest.mark.parametrize(
    "written",
    [
        "f(x: *fp32, n: i32:16, BLOCK=128)",
        "f (x:*FLOAT32,\n   n : tl.int32:16, BLOCK: tl.constexpr = 128,)",
        "f(BLOCK=0x80, x: * fp32, n: i32:16);",
    ],
)
def test_a_signature_has_one_spelling(written):
    assert canonical(written) == "f(x: *fp32, n: i32:16, BLOCK=128)"


def test_brackets_hold_their_own_commas():
    text = "f(a: tensordesc<bf16[128, 64]>, SHAPE=(1, 2)); g()"
    assert canonical(text.replace("; ", "\n")) == text


@pytest.mark.parametrize(
    "value", ["1 << 7", "256 >> 1", "8 if 3 > 2 else 4", "1 <= 2", "'a, b; (c'", "'it\\'s \"<'"]
)
def test_a_value_is_any_expression(value):
    text = f"f(A={value}, B=1); g(C={value})"
    assert canonical(text) == text


def test_a_tuple_holds_types_literals_and_tuples():
    written = "f(p: (int32:16,(*float16, 0x1),), q: Point (i32, None), r: (i64,))"
    assert canonical(written) == "f(p: (i32:16, (*fp16, 1)), q: Point(i32, None), r: (i64,))"


@pytest.mark.parametrize(
    ("written", "message"),
    [
        ("", "expected a function"),
        ("*fp32, i32", "expected a function"),
        ("f(x)", "needs a type or a value"),
        ("f(x: float)", "not a type"),
        ("f(x: (i32, fp33))", 'did you mean "fp32"'),
        ("f(x: tensordesc<bf17[8]>)", "not a type"),
        ("f(x: tensordesc<bf16[8] 1>)", "must be a Python expression"),
        ("f(x: i32, x=1)", "given twice"),
        ("f(N=1 +)", "must be a Python expression"),
    ],
)
def test_a_wrong_signature_says_why(written, message):
    with pytest.raises(InputError, match=message):
        canonical(written)


def test_only_what_the_function_needs_is_executed():
    bare = ast.unparse(needed_for(["kernel"], MODULE, tuners=False))
    assert all(word in bare for word in ("import triton", "as tl", "def helper", "def kernel"))
    assert not any(word in bare for word in ("torch", "SIZES", "autotune", "None", "(1,)"))

    tuned = ast.unparse(needed_for(["kernel"], MODULE, tuners=True))
    assert "SIZES.append" in tuned
    assert "torch" not in tuned
