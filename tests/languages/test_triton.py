"""``:signature:`` compiles what a launch would. `make corpus` repeats this on each end of the
versions of Triton that we support."""

import re

import pytest
from support.batch import kernel
from support.project import REPOSITORY

from tiledoc.compile.compiler import Compiler
from tiledoc.languages.triton.signatures import canonical
from tiledoc.listings.generated import ptx_lines
from tiledoc.model.packages import versions

pytestmark = pytest.mark.skipif(not versions("triton"), reason="needs Triton")

MODULE = """
from typing import NamedTuple
import triton
import triton.language as tl

class Place(NamedTuple):
    at: int
    value: int

@triton.jit
def plain(y, n=5):
    tl.store(y, n * n)

@triton.jit
def annotated(y: tl.pointer_type(tl.int64), n: tl.int64, small: tl.int16):
    tl.store(y, n * small)

@triton.jit(do_not_specialize=["n"], do_not_specialize_on_alignment=["y"])
def general(y, n):
    tl.store(y, n)

@triton.jit(debug=True)
def checking(y, n):
    tl.device_assert(n > 0, "positive")

@triton.jit
def pair(y, p):
    tl.store(y + p[0], p[1])

@triton.jit
def named(y, p):
    tl.store(y + p.at, p.value)

@triton.jit
def reserved(grid, warmup, num_warps: tl.constexpr):
    tl.store(grid, warmup + num_warps)

@triton.jit
def total(y):
    x = tl.load(y + tl.arange(0, 32))
    x = tl.sum(x)
    tl.store(y, x)

@triton.jit
def box(d):
    d.store([0, 0], d.load([16, 0]))

@triton.autotune([triton.Config({"N": 64}, num_warps=2), triton.Config({"N": 256}, 8)], key=[])
@triton.jit
def tuned(y, N: tl.constexpr = 32):
    tl.store(y + tl.arange(0, N), 1)

@triton.autotune(triton.runtime.driver.active.only_a_gpu_knows(), key=[])
@triton.jit
def secretive(y, N: tl.constexpr):
    tl.store(y + tl.arange(0, N), 1)
"""
#: The parameters of each compiled function. ":16" marks those that Triton knows 16 to divide.
PARAMETERS = {
    "plain(y: *i32, n: i32)": "ptr<i32>:16 i32",
    "plain(y: *i64:1, n: i64:16)": "ptr<i64> i64:16",
    "plain(y: *fp32, n: fp32)": "ptr<f32>:16 f32",
    "plain(y: *i32)": "ptr<i32>:16 i32",
    "plain(y: *i32, n=1)": "ptr<i32>:16",
    "plain(y: *i32, n=1 << 7)": "ptr<i32>:16 i32:16",
    "annotated(y: *i32, n: i32, small: i16)": "ptr<i64>:16 i64 i16",
    "general(y: *i32, n: i32:16)": "ptr<i32> i32",
    "general(y: *i32, n=1)": "ptr<i32> i32",
    "pair(y: *i32, p: (i32:16, i32))": "ptr<i32>:16 i32:16 i32",
    "pair(y: *i32, p: (i64, 1))": "ptr<i32>:16 i64",
    "named(y: *i32, p: Place(i32, i32))": "ptr<i32>:16 i32 i32",
    "reserved(grid: *i32, warmup: i32, num_warps=2)": "ptr<i32>:16 i32",
}
#: Text that the code or its label must hold.
TEXTS = {
    "checking(y: *i32, n: i32)": "__assertfail",
    "reserved(grid: *i32, warmup: i32, num_warps=2)": '"ttg.num-warps" = 2',
    "box(d: tensordesc<bf16[16, 64]>)": "cp.async.bulk.tensor",
    "total(y: *fp32)": "shfl.sync",
    "tuned(y: *i32)": "N=64, num_warps=2",
    "tuned(y: *i32, N=256)": "N=256, num_warps=8",
    "secretive(y: *i32, N=16)": "N=16",
}
PROBLEMS = {
    "plain(y: *i32, n: i16)": "passes n as i32, and never infers i16",
    "pair(y: *fp64, p: (i32, fp64))": "never infers fp64",
    "secretive(y: *i32)": "needs a GPU",
    "tuned(y: *i32, N: i32)": "takes a value",
}


def unit(text, signature):
    settings = (("signature", canonical(signature)),)
    return kernel("k", text, "sm_90a", "triton", settings=settings), "sm_90a"


@pytest.fixture(scope="module")
def compiled(tmp_path_factory):
    asked = [*PARAMETERS, *TEXTS, *PROBLEMS]
    answers = Compiler(tmp_path_factory.mktemp("cache")).compile([unit(MODULE, s) for s in asked])
    return dict(zip(asked, answers, strict=True))


@pytest.mark.parametrize("signature", PARAMETERS)
def test_triton_itself_specialises_the_arguments(compiled, signature):
    binary, problems = compiled[signature]
    assert not problems
    head = re.search(r"tt\.func public @\w+\((.*)\)", binary.stages[0].text)[1]
    found = re.findall(r"%[\w.]+: (?:!tt\.)?([\w<>]+)( \{tt.divisibility = 16)?", head)
    assert [kind + (":16" if hint else "") for kind, hint in found] == PARAMETERS[signature].split()


@pytest.mark.parametrize("signature", TEXTS)
def test_decorators_and_options_take_effect(compiled, signature):
    binary, problems = compiled[signature]
    assert not problems
    assert TEXTS[signature] in f"{binary.variant} {binary.stages[0].text} {binary.ptx}"


@pytest.mark.parametrize("signature", PROBLEMS)
def test_what_no_launch_could_compile_is_reported(compiled, signature):
    [problem] = compiled[signature].problems
    assert PROBLEMS[signature] in problem.message


def test_the_guides_kernels_compile(tmp_path):
    a, c = "tensordesc<bf16[128, 64], SWIZZLED>", "tensordesc<bf16[128, 128], SWIZZLED>"
    signatures = {
        "languages/matmul_gluon.py": f"matmul_kernel(a: {a}, b: {a}, c: {c}, num_warps=8)"
    }
    for page in (REPOSITORY / "docs/guides").rglob("*.rst"):
        options = r"kernel:: triton\n.*\n +:file: (.*)\n.*\n +:signature:([^)]*\))"
        signatures.update(re.findall(options, page.read_text("utf-8")))
    assert len(signatures) >= 3
    units = [unit((REPOSITORY / "kernels" / f).read_text(), s) for f, s in signatures.items()]
    for binary, problems in Compiler(tmp_path).compile(units):
        assert not problems
        assert "wgmma.mma_async" in binary.ptx
        assert any(binary.stages[0].origins)


def test_code_of_tritons_own_library_leads_back_to_the_line_that_calls_it(compiled):
    binary = compiled["total(y: *fp32)"].binary
    line = next(n for n, text in enumerate(binary.host.text.split("\n"), 1) if "tl.sum" in text)
    shuffles = [each for each in ptx_lines(binary) if "shfl.sync" in each.text]
    assert shuffles
    assert all(line in each.origins for each in shuffles)
