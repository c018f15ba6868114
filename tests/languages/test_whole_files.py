"""Runs that call the host code of a file that nvcc compiled."""

import pytest
from support.batch import assert_failed, assert_held, execute, kernel

from tiledoc.instruments.sanitizer import SANITIZER

pytestmark = pytest.mark.gpu

NVCC = (("compiler", "nvcc"),)
FILE = """
#include <cassert>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <stdexcept>
#include <vector>

__constant__ float gain;
extern "C" __global__ void scale(const float* x, float* y) {
  y[threadIdx.x] = gain * x[threadIdx.x];
}
template <class T> __global__ void fill(T* y, T value) { y[threadIdx.x] = value; }
namespace { __global__ void hidden(int* y) { y[threadIdx.x] = 7; } }

void set_gain(float value) { cudaMemcpyToSymbol(gain, &value, sizeof value); }
template <class T> void launch_fill(T* y, int n, T value = 3, cudaStream_t stream = 0) {
  fill<<<1, n, 64, stream>>>(y, value);
}
void hidden(int* y, int n) { hidden<<<1, n>>>(y); }

enum class Mode { kAdd, kSubtract };
namespace maths { namespace {
static inline int apply(Mode mode, int a, int b = 1) { return mode == Mode::kAdd ? a + b : a - b; }
} }
int kind(const float*) { return 1; }
int kind(const int*) { return 2; }
int measure(const char* s, char last) { return s[strlen(s) - 1] == last ? strlen(s) : 0; }
void total(const double* values, int n, double& sum) { while (n--) sum += values[n]; }
int count(std::vector<int> values) { return values.size(); }
void check(int) { puts("the file's own check"); }

void quits() { exit(1); }
void throws() { throw std::runtime_error("no such size"); }
void asserts(int n) { assert(n == 1); }
void crashes() { *(volatile int*)0 = 0; }
void too_many(float* y) { fill<<<1, 4096>>>(y, 1.0f); }
void strays() { fill<<<1, 32>>>((float*)16, 1.0f); }
cudaError_t refuses() { return cudaErrorInvalidValue; }

int main(int argc, char** argv) {
  printf("main has %d arguments\\n", argc - 1);
  cudaDeviceReset();
  if (argc == 3) exit(atoi(argv[2]));
  if (argc == 2) return atoi(argv[1]);
}
"""
Y = 'y = output(32, "float32")\n'
PASSING = {
    "template": Y + "launch_fill(y, 32)\ncheck(y, cp.full(32, 3))",
    "named": Y + "launch_fill(y, value=5, n=32, stream=cp.cuda.Stream())\ncheck(y, cp.full(32, 5))",
    "constant": Y + "x = randn(32)\nset_gain(2)\nscale(x, y, grid=1, block=32)\ncheck(y, 2 * x)",
    "instance": 'y = output(8, "int32")\nkernels["fill<int>"](y, 4, grid=1, block=8)\n'
    "check(y, [4] * 8)",
    "same-name": 'a, b = output(8, "int32"), output(8, "int32")\nhidden(a, 8)\n'
    "hidden(b, grid=1, block=8)\ncheck(a, [7] * 8)\ncheck(b, a)",
    "values": 'check([apply(1, 5), kernels["maths::apply"](0, 5, 2)], [4, 7])\n'
    'check([measure("four", "r")], [4])',
    "overloads": 'check([kind(cp.zeros(1, "float32")), kind(cp.zeros(1, "int32"))], [1, 2])',
    "host-arrays": "s = np.zeros(1)\ntotal(np.arange(5.0), 5, s)\ncheck(s, [10])",
    "own-check": 'kernels["check"](1)\ncheck([1], [1])',
    "main": 'x = cp.ones(4)\nmain()\nmain("exit", 0)\ncheck(x, [1] * 4)',
    "bench": Y
    + 'launch_fill(y, 32)\ncheck(y, cp.full(32, 3))\nbench("f", lambda: launch_fill(y, 32))',
}
FAILING = {
    "status": ('main("3")', "error", "main returned 3"),
    "main-exit": ('main("exit", "2")', "error", "main called exit(2)"),
    "exit": ("quits()", "error", "quits called exit(1)"),
    "exception": ("throws()", "error", "throws threw std::runtime_error: no such size"),
    "assertion": ("asserts(2)", "error", "failed the assertion `n == 1` in kernel whole:34"),
    "crash": ("crashes()", "crash", "signal 11"),
    "refused-launch": ("too_many(cp.ones(1, 'float32'))", "error", "too_many left a CUDA error"),
    "fault": ("strays()", "fault", "illegal"),
    "error-code": ("refuses()", "error", "refuses returned the CUDA error 1"),
    "dtype": ("launch_fill(cp.ones(4), 4)", "error", "(y) of launch_fill<float> is float64"),
    "c-dtype": ("scale(cp.ones(4), None, grid=1, block=1)", "error", "takes const float*"),
    "host-dtype": ("total(np.ones(1, 'f'), 1, np.ones(1))", "error", "takes const double*"),
    "count": ("set_gain()", "error", "set_gain takes 1 argument (float value)"),
    "class": ("count([1])", "error", "takes std::vector<int"),
}


@pytest.fixture(scope="module")
def records(tmp_path_factory):
    whole = kernel("whole", FILE, settings=NVCC, instantiate=("launch_fill<float>", "fill<int>"))
    scripts = PASSING | {name: script for name, (script, _, _) in FAILING.items()}
    return execute(tmp_path_factory.mktemp("whole"), [whole], scripts)


@pytest.mark.parametrize("name", PASSING)
def test_host_code_is_called(records, name):
    assert_held(records[name])


@pytest.mark.parametrize("name", FAILING)
def test_a_failure_of_host_code_fails_its_run_alone(records, name):
    _, kind, message = FAILING[name]
    assert_failed(records[name], kind, message, line=1)


def test_the_launches_of_host_code_reach_the_record(records):
    [launch] = records["template"].launches
    assert (launch.kernel, launch.entry) == ("whole", "fill<float>")
    assert (launch.grid, launch.block, launch.shared) == ([1, 1, 1], [32, 1, 1], 64)
    assert (launch.args[0].name, launch.args[0].shape) == ("y", [32])


def test_what_host_code_prints_is_kept(records):
    assert records["main"].stdout == "main has 0 arguments\nmain has 2 arguments\n"
    assert "main has 1 arguments" in records["status"].stdout


def test_the_sanitizer_watches_the_launches_of_host_code(tmp_path):
    text = "__global__ void put(int* y) { y[threadIdx.x] = 1; }\n"
    text += "void launch(int* y, int n) { put<<<1, n>>>(y); }"
    script = 'y = cp.zeros(128, "int32")\nlaunch(y, {})\ncheck(y, [1] * 128)'
    scripts = {"sound": script.format(128), "beyond": script.format(129)}
    records = execute(tmp_path, [kernel("k", text, settings=NVCC)], scripts, ["sanitizer"])
    assert "memcheck" in SANITIZER.of(records["sound"])
    assert_failed(records["beyond"], "fault", "Invalid __global__ write", line=1)
