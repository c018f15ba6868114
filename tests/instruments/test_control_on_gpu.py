"""A kernel that does nothing does not pass, in any language, however the run goes wrong."""

import pytest
from support.batch import execute, kernel

from tiledoc.instruments.control import CONTROL
from tiledoc.model.packages import versions

pytestmark = pytest.mark.gpu

CUDA = """
extern "C" __global__ void scale(const float* x, float* y, int n) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n && WORKS) y[i] = 2 * x[i];
}
"""
TRITON = """
import triton
import triton.language as tl

@triton.jit
def scale(x, y, n):
    i = tl.program_id(0) * 256 + tl.arange(0, 256)
    if WORKS:
        tl.store(y + i, 2 * tl.load(x + i, mask=i < n), mask=i < n)
"""
LAUNCHES = {"cuda": "scale(x, y, n, grid=4, block=256)", "triton": "scale[(4,)](x, y, n)"}
START = "import torch\nn = 1024\nx = torch.randn(n, device='cuda')\n"
#: Each mistake passes even with a kernel that writes nothing. The second form mends it.
MISTAKES = {
    "guard": (
        "y = torch.empty_like(x)\nassert n % 256 == 0\nLAUNCH",
        "y = torch.empty_like(x)\nassert n % 256 == 0\nLAUNCH\nassert torch.equal(y, 2 * x)",
    ),
    "unlaunched": (
        "y = x + x\ncheck(y, 2 * x)",
        "y = output(n, torch.float32)\nLAUNCH\ncheck(y, 2 * x)",
    ),
    "nan": (
        "y, z = output(n, torch.float32), output(n, torch.float32)\nx *= np.nan\nLAUNCH\n"
        "np.testing.assert_allclose(y.cpu(), z.cpu())",
        "y = output(n, torch.float32)\nLAUNCH\nnp.testing.assert_allclose(y.cpu(), 2 * x.cpu())",
    ),
    "alias": (
        "y = torch.zeros_like(x)\nexpected = y\nLAUNCH\ncheck(y, expected)",
        "y = torch.zeros_like(x)\nexpected = 2 * x\nLAUNCH\ncheck(y, expected)",
    ),
    "zeros": (
        "x *= 1e-6\ny = torch.zeros_like(x)\nLAUNCH\nassert torch.allclose(y, 2 * x, atol=1e-3)",
        "x *= 1e-6\ny = torch.zeros_like(x)\nLAUNCH\nassert torch.allclose(y, 2 * x, atol=1e-9)",
    ),
    "reuse": (
        "expected = (2 * x).cpu()\ny = torch.empty_like(x)\nLAUNCH\n"
        "torch.testing.assert_close(y.cpu(), expected)",
        "expected = (2 * x).cpu()\ny = output(n, torch.float32)\nLAUNCH\n"
        "torch.testing.assert_close(y.cpu(), expected)",
    ),
}


@pytest.fixture(scope="module")
def six(tmp_path_factory):
    if not versions("torch") or not versions("triton"):
        pytest.skip("needs PyTorch and Triton")
    kernels, scripts = [], {}
    for language, text in {"cuda": CUDA, "triton": TRITON}.items():
        for works in (0, 1):
            name = f"{language}-{works}"
            kernels.append(kernel(name, text.replace("WORKS", str(works)), language=language))
            for mistake, forms in MISTAKES.items():
                script = START + forms[works].replace("LAUNCH", LAUNCHES[language])
                scripts[f"{name}-{mistake}"] = script, {"kernels": (name,)}
    return execute(tmp_path_factory.mktemp("six"), kernels, scripts)


@pytest.mark.parametrize("language", LAUNCHES)
@pytest.mark.parametrize("mistake", MISTAKES)
def test_a_common_mistake_does_not_pass_and_its_mended_form_does(six, language, mistake):
    wrong, right = (six[f"{language}-{works}-{mistake}"] for works in (0, 1))
    assert (wrong.state, wrong.failure) == ("unchecked", None)
    assert wrong.checks and CONTROL.of(wrong).idle == [f"{language}-0"]
    assert (right.state, outcomes(right)) == ("passed", {"scale": "failed-check"})


def outcomes(record):
    assert CONTROL.of(record), (record.state, record.failure)
    return {each.function: each.problem or each.outcome for each in CONTROL.of(record).silenced}


PTX = """
.version 7.0
.target sm_80
.address_size 64
.visible .entry seven(.param .u64 y) {
  .reg .u64 %a;
  ld.param.u64 %a, [y];
  st.u32 [%a], 7;
  ret;
}
"""
FLAGS = """
extern "C" __global__ void raise_flag(int* flag) { *flag = 1; }
extern "C" __global__ void await_flag(volatile int* flag) {
  for (long long start = clock64(); !*flag && clock64() - start < 40000000000LL;) {}
  flag[1] = 1;
}
extern "C" __global__ void point(size_t* slot, int* y) { *slot = (size_t)y; }
extern "C" __global__ void follow(size_t* slot) { *(int*)*slot = 7; }
"""
WHOLE = """
#include <cstring>
__global__ void seven(int* y) { *y = 7; }
int main(int argc, char** argv) {
  int *y, found = 0;
  cudaMalloc(&y, 4);
  cudaMemset(y, 0, 4);
  seven<<<1, 1>>>(y);
  cudaMemcpy(&found, y, 4, cudaMemcpyDeviceToHost);
  return argc > 1 && found != 7;
}
"""
GLUON = """
from triton.experimental import gluon
from triton.experimental.gluon import language as gl

@gluon.jit
def seven(y):
    gl.store(y, 7)
"""
TUNED = TRITON.replace("WORKS", "1").replace(
    "@triton.jit",
    '@triton.autotune([triton.Config({}, num_warps=w) for w in (2, 4)], key=["n"])\n@triton.jit',
)
RAW = """
import cupy
seven = cupy.RawKernel('extern "C" __global__ void seven(int* y) { *y = 7; }', "seven")
"""
NUMBA = """
import warnings
import numpy
vars(numpy).setdefault("row_stack", numpy.vstack)  # Numba still uses what NumPy 2.5 removed.
from numba import cuda
warnings.simplefilter("ignore")

@cuda.jit
def seven(y):
    y[0] = 7
"""
CUTEDSL = """
from cutlass import cute

@cute.kernel
def seven(y: cute.Tensor):
    y[0] = 7

@cute.jit
def launch(y):
    seven(y).launch(grid=(1, 1, 1), block=(1, 1, 1))
"""
CUTILE = """
import cuda.tile as ct

@ct.kernel
def seven(y):
    ct.store(y, (0,), ct.full((1,), 7, ct.int32))
"""
TENSOR = "import torch\ny = torch.zeros(1, dtype=torch.int32, device='cuda')\n"
ARRAY = "y = cp.zeros(1, 'int32')\n"
#: The package that each needs, its language, its text, and a run that makes ``y[0]`` 7.
LANGUAGES = {
    "ptx": ("cupy", "ptx", PTX, ARRAY + "seven(y, grid=1, block=1)"),
    "gluon": ("triton", "triton", GLUON, TENSOR + "seven[(1,)](y)"),
    "raw": ("cupy", "python", RAW, ARRAY + "seven((1,), (1,), (y,))"),
    "numba": ("numba-cuda", "python", NUMBA, ARRAY + "seven[1, 1](y)"),
    "cutedsl": (
        *("nvidia-cutlass-dsl", "cutedsl", CUTEDSL),
        ARRAY + "from cutlass.cute.runtime import from_dlpack\nlaunch(from_dlpack(y))",
    ),
    "cutile": (
        *("cuda-tile", "cutile", CUTILE),
        TENSOR + "ct.launch(torch.cuda.current_stream(), (1,), seven, (y,))",
    ),
}
SCALE = "x, y = randn(1024), output(1024)\nlaunch = lambda: scale(x, y, 1024, grid=4, block=256)\n"
TIMED = (
    START
    + "y = torch.zeros_like(x)\ntook = triton.testing.do_bench(lambda: scale[(4,)](x, y, n))\n"
)
OTHERS = {
    "main": ("whole", "main('verify')"),
    "careless-main": ("whole", "main()"),
    "hang": (
        "flags",
        "y = cp.zeros(2, 'int32')\nraise_flag(y, grid=1, block=1)\n"
        "await_flag(y, grid=1, block=1)\ncheck(y[1], 1)",
    ),
    "fault": (
        "flags",
        ARRAY + "slot = cp.zeros(1, 'uint64')\npoint(slot, y, grid=1, block=1)\n"
        "follow(slot, grid=1, block=1)\ncheck(y[0], 7)",
    ),
    "bench-result": ("scale", SCALE + "assert 1e-6 < bench('a', launch).seconds < 1e-4"),
    "bench-then-check": ("scale", SCALE + "bench('a', launch)\ncheck(y, 2 * x)"),
    "do-bench-result": ("tuned", TIMED + "assert 1e-3 < took < 1"),
    "do-bench-then-check": ("tuned", TIMED + "check(y, 2 * x)"),
    "library": ("wrapper", "check(twice(cp.ones(4)), np.full(4, 2))"),
    "numpy": ("", "check(np.ones(4).sum(), 4)"),
    "cupy": ("", "check(cp.ones(4).sum(), 4)"),
    "profiled-torch": (
        "",
        START + "with torch.profiler.profile() as found:\n    (x + x).sum().item()\n"
        "assert any(event.device_type.name == 'CUDA' for event in found.events())",
    ),
}


@pytest.fixture(scope="module")
def records(tmp_path_factory):
    kernels = [
        kernel("scale", CUDA.replace("WORKS", "1")),
        kernel("flags", FLAGS),
        kernel("whole", WHOLE, "sm_90", settings=(("compiler", "nvcc"),)),
        kernel("wrapper", "def twice(x):\n    return 2 * x", language="python"),
        kernel("tuned", TUNED, language="triton"),
    ]
    scripts = {
        name: (text, {"kernels": (used,) if used else (), "timeout": 2 if name == "hang" else 60})
        for name, (used, text) in OTHERS.items()
        if "torch" not in text or (versions("torch") and versions("triton"))
    }
    for name, (package, language, text, launch) in LANGUAGES.items():
        if versions(package):
            kernels.append(kernel(name, text, "sm_90", language))
            scripts[name] = f"{launch}\ncheck(y, np.array([7]))", {"kernels": (name,)}
            scripts[f"{name}-guard"] = f"{launch}\nassert len(y) == 1", {"kernels": (name,)}
    done = execute(tmp_path_factory.mktemp("control"), kernels, scripts)
    return lambda name: done.get(name) or pytest.skip("its library is not installed")


@pytest.mark.parametrize("name", LANGUAGES)
def test_each_language_can_be_silenced(records, name):
    checked, guarded = records(name), records(f"{name}-guard")
    assert (checked.state, outcomes(checked)) == ("passed", {"seven": "failed-check"})
    assert (guarded.state, outcomes(guarded)) == ("unchecked", {"seven": "passed"})


@pytest.mark.parametrize(
    ("name", "state", "expected"),
    [
        ("main", "passed", {"seven": "error"}),
        ("careless-main", "unchecked", {"seven": "passed"}),
        ("hang", "passed", {"raise_flag": "timeout", "await_flag": "failed-check"}),
        ("fault", "passed", {"point": "fault", "follow": "failed-check"}),
        ("bench-result", "unchecked", {"scale": "passed"}),
        ("bench-then-check", "passed", {"scale": "failed-check"}),
        ("do-bench-result", "unchecked", {"scale": "passed"}),
        ("do-bench-then-check", "passed", {"scale": "failed-check"}),
        ("library", "passed", {"": "every launch was a library's own kernel"}),
    ],
)
def test_only_what_the_silence_causes_counts(records, name, state, expected):
    assert (records(name).state, outcomes(records(name))) == (state, expected)


@pytest.mark.parametrize("name", ["numpy", "cupy", "profiled-torch"])
def test_a_run_with_no_kernels_used_the_gpu_only_if_a_library_launched_something(records, name):
    record = records(name)
    assert (record.state, CONTROL.of(record), record.used_gpu) == ("passed", None, name != "numpy")
