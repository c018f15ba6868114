"""What nvcc compiles, tiledoc compiles: its own headers and glue must not get in the way."""

import pytest
from support.batch import kernel

from tiledoc.compile.compiler import Compiler
from tiledoc.languages.cuda.whole import toolkit

UNQUALIFIED = """
#include <algorithm>
#include <cmath>
#include <complex>
#include <cstdlib>
#include <cstring>
#include <limits>
#include <cuda_fp16.h>
using namespace std;

struct Pair { int a, b; __device__ int abs() const { return a + b; } };
__device__ int abs(Pair p) { return p.abs(); }
template <class T> __device__ T size_of(T x) { return abs(x); }

__global__ void k(int* n, long long* wide, float* x, double* y, size_t i) {
  n[0] = abs(n[1]) + std::abs(n[2]) + ::abs(n[3]) + abs(Pair{n[4], 1}) + min(n[5], 3);
  wide[0] = llabs(wide[1]) + size_of(wide[2]);
  x[0] = sqrt(x[1]) + exp(x[2]) + fabs(x[3]) + pow(x[4], 2.f) + isnan(x[5]) + max(x[6], 0.f);
  y[0] = floor(y[1]) + abs(complex<double>(y[2], y[3])) + numeric_limits<double>::epsilon();
  swap(n[6], n[7]);
  memcpy(n + 8, n + 9, i);
}
"""
STRICT = """
__global__ void twice(float* x);
__global__ void twice(float* x) { x[threadIdx.x] *= 2; }
namespace {
static int blocks(int n, int size = 32) { return n / size; }
}
template <class T> T same(T x) { return x; }
[[deprecated]] void launch(float* x, int n);
void launch(float* x, int n) { twice<<<static_cast<unsigned>(blocks(n)), 32>>>(x); }
"""
HOST_WARNINGS = "-Wall,-Wextra,-Wconversion,-Wshadow,-Wmissing-declarations,-Werror"


def test_the_names_of_std_can_be_used_unqualified(tmp_path):
    [(binary, problems)] = Compiler(tmp_path).compile([(kernel("k", UNQUALIFIED), "sm_80")])
    assert not problems
    assert all(each in binary.ptx for each in ("abs.s32", "abs.s64", "sqrt.rn.f32", "cvt.rmi.f64"))


@pytest.mark.skipif(bool(toolkit.missing()), reason="needs nvcc")
def test_warnings_as_errors_apply_to_the_authors_code_alone(tmp_path):
    fields = {
        "options": ("-Werror", "all-warnings", f"-Xcompiler={HOST_WARNINGS}"),
        "settings": (("compiler", "nvcc"),),
        "instantiate": ("same<int>",),
    }
    careless = "\n__global__ void k() { int unused; }\ntemplate <class T> void same(T) {}"
    units = [(kernel("k", text, **fields), "sm_80") for text in (STRICT, careless)]
    (binary, problems), refused = Compiler(tmp_path).compile(units)
    assert not problems
    assert {each.name for each in binary.host.exports} == {"same<int>", "twice", "blocks", "launch"}
    [problem] = refused.problems
    assert '"unused" was declared but never referenced' in problem.message
