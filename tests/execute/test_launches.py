"""Launches are held against the kernel's signature and the device's limits."""

import pytest
from support.batch import assert_failed, assert_held, execute, kernel

pytestmark = pytest.mark.gpu

PLAIN = """
#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <cuda_fp8.h>
extern "C" __global__ void scale(const float* __restrict__ x, float* y, float a, int n) {
  if (threadIdx.x < n) y[threadIdx.x] = a * x[threadIdx.x];
}
__global__ void scalars(double* y, bool a, signed char b, unsigned short c, long long d, __half e,
                        __nv_bfloat16 f, __nv_fp8_e4m3 g, float2 h) {
  y[0] = a, y[1] = b, y[2] = c, y[3] = d, y[4] = float(e), y[5] = float(f), y[6] = float(g);
  y[7] = h.y;
}
namespace ns {
template <class T, int N> __global__ void widen(const T* x, float* y) {
  y[threadIdx.x] = N * float(x[threadIdx.x]);
}
__global__ void one(int* y) { *y = 1; }
}
struct Affine { float a; double b; };
extern "C" __global__ void affine(Affine f, double* y) { *y = f.a + f.b; }
extern "C" __global__ void emit(int* y) { *y = 5; }
__global__ void twin(int* y) { *y = 1; }
extern "C" __global__ void far_end(int* y, int last) {
  extern __shared__ int words[];
  *(volatile int*)&words[last] = 9;
  *y = *(volatile int*)&words[last];
}
extern "C" __global__ void __launch_bounds__(64) bounded() {}
"""
HOPPER = """
__global__ void twin(int* y) { *y = 2; }
extern "C" __global__ void ranks(unsigned* y) {
  asm("mov.u32 %0, %%cluster_ctarank;" : "=r"(y[blockIdx.x]));
}
extern "C" __global__ void __cluster_dims__(16) sixteen(unsigned* y) {
  asm("mov.u32 %0, %%cluster_ctarank;" : "=r"(y[blockIdx.x]));
}
extern "C" __global__ void __cluster_dims__(2) pairs(unsigned* y) {
  asm("mov.u32 %0, %%cluster_ctarank;" : "=r"(y[blockIdx.x]));
}
"""
PTX = """
.version 8.0
.target sm_80
.address_size 64
.visible .entry store(.param .u64 out, .param .f32 value) {
  .reg .u64 %p;
  .reg .f32 %v;
  ld.param.u64 %p, [out];
  ld.param.f32 %v, [value];
  st.f32 [%p], %v;
  ret;
}
"""
NARROW = {"float16": "__half", "bfloat16": "__nv_bfloat16", "float8_e4m3fn": "__nv_fp8_e4m3"}
ONE = "grid=1, block=1"
XY = 'x, y = randn(8), output(8, "float32")\n'
INT = 'y = output(1, "int32")\n'

PASSING = {
    "scalars": f"""
        y = output(8, "float64")
        scalars(y, True, -3, 65535, 2**40, 1.5, 2, 0.25, (1, 7), {ONE})
        check(y, [1, -3, 65535, 2**40, 1.5, 2, 0.25, 7])""",
    **{
        dtype: f"""
        x, y = randn(32, "{dtype}"), output(32, "float32")
        kernels["ns::widen<{cpp},2>"](x, y, grid=1, block=32)
        check(y, 2 * x.get().astype("float32"))"""
        for dtype, cpp in NARROW.items()
    },
    "namespaced": INT + f'kernels["ns::one"](y, {ONE})\ncheck(y, [1])',
    "shadowing": INT + f"emit(y, {ONE})\ncheck(y, [5])",
    "picked": INT + f'kernels["hopper", "twin"](y, {ONE})\ncheck(y, [2])',
    "struct": f"""
        f = np.array((1, 2), np.dtype([("a", "f4"), ("b", "f8")], align=True))
        y = output(1, "float64")
        affine(f, y, {ONE})
        check(y, [3])""",
    "raw": XY + "scale(raw(x.view('int32')), y, 1, 8, grid=1, block=8)\ncheck(y, x)",
    "ptx": f'y = output(1, "float32")\nstore(y, 2, {ONE})\ncheck(y, [2])',
    "all-shared": INT
    + 'size = cp.cuda.Device().attributes["MaxSharedMemoryPerBlockOptin"]\n'
    + f"far_end(y, size // 4 - 1, {ONE}, shared=size)\ncheck(y, [9])",
    "compiled-for-16": """
        y = output(32, "uint32")
        sixteen(y, grid=32, block=1)
        check(y, np.arange(32) % 16)""",
    "clusters": """
        for f, size, cluster in (ranks, 4, 4), (ranks, 16, 16), (pairs, 2, None), (pairs, 2, 2):
            y = output(16, "uint32")
            f(y, grid=16, block=1, cluster=cluster)
            check(y, np.arange(16) % size)""",
    "overlap": """
        y = output(4, "uint32")
        ranks(y, grid=4, block=1, cluster=2, overlap=True)
        check(y, [0, 1, 0, 1])""",
    "stream": XY + "with cp.cuda.Stream():\n  scale(x, y, 1, 8, grid=1, block=8)\ncheck(y, x)",
}
REFUSED = {
    "count": (f"scale(x, y, 1, {ONE})", "takes 4 arguments", "const float* x"),
    "dtype": (f"scale(cp.ones(8), y, 1, 8, {ONE})", "argument 1 (x)", "float64", "const float*"),
    "template": (f'kernels["ns::widen<__half, 2>"](x, y, {ONE})', "argument 1", "const __half*"),
    "host": (f"scale(x, y.get(), 1, 8, {ONE})", "argument 2 (y)", "host array"),
    "strided": (f"scale(x[::2], y, 1, 4, {ONE})", "argument 1", "strided"),
    "fraction": (f"scale(x, y, 1, 2.5, {ONE})", "argument 4 (n)", "whole number"),
    "ambiguous": (f"twin(y, {ONE})", 'kernels["plain", "twin"]', 'kernels["hopper", "twin"]'),
    "threads": ("bounded(grid=1, block=2048)", "2048 threads", "limit of 1024"),
    "bounds": ("bounded(grid=1, block=128)", "kernel's limit of 64"),
    "grid": ("bounded(grid=(1, 70000), block=1)", "grid.y", "65535"),
    "shared": (f"bounded({ONE}, shared=1 << 20)", "shared memory", "limit of"),
    "cluster": ("bounded(grid=3, block=1, cluster=2)", "not a multiple"),
}


@pytest.fixture(scope="module")
def records(tmp_path_factory):
    templates = tuple(f"ns::widen<{cpp}, 2>" for cpp in NARROW.values())
    kernels = [
        kernel("plain", PLAIN, instantiate=templates),
        kernel("hopper", HOPPER, "sm_90"),
        kernel("by-hand", PTX, language="ptx"),
    ]
    scripts = PASSING | {name: XY + call for name, (call, *_) in REFUSED.items()}
    return execute(tmp_path_factory.mktemp("launches"), kernels, scripts)


@pytest.mark.parametrize("name", PASSING)
def test_launch_works(records, name):
    assert_held(records[name])


@pytest.mark.parametrize("name", REFUSED)
def test_launch_is_refused_at_its_line(records, name):
    assert_failed(records[name], "error", *REFUSED[name][1:], line=2)


def test_record_lists_the_launch(records):
    [launch] = records["raw"].launches
    assert (launch.kernel, launch.entry, launch.block) == ("plain", "scale", [8, 1, 1])
    assert (launch.args[1].name, launch.args[1].dtype, launch.args[1].shape) == (
        "y",
        "float32",
        [8],
    )
