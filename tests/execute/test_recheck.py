"""``bench`` fails a kernel that stops working after its first launch, and no other."""

import pytest
from support.batch import assert_failed, assert_passed, execute, kernel

pytestmark = pytest.mark.gpu(alone=True)

CUDA = r"""
// Each block takes rows from a queue until none is left.
extern "C" __global__ void queue(const float* x, float* y, int* next) {
  __shared__ int row;
  for (;;) {
    if (threadIdx.x == 0) row = atomicAdd(next, 1);
    __syncthreads();
    if (row >= 64) return;
    y[256 * row + threadIdx.x] = 2 * x[256 * row + threadIdx.x];
    __syncthreads();
  }
}

// The block that arrives last writes the result.
__device__ unsigned arrived;
extern "C" __global__ void last(int* y, int reset) {
  if (atomicAdd(&arrived, 1) != gridDim.x - 1) return;
  *y = gridDim.x;
  if (reset) arrived = 0;
}

#define I (blockIdx.x * blockDim.x + threadIdx.x)
extern "C" __global__ void twice(const float* x, float* y) { y[I] = 2 * x[I]; }
extern "C" __global__ void add_up(const float* x, float* y) { atomicAdd(y + I % 256, x[I]); }
extern "C" __global__ void step(float* x, float* y) { y[I] = x[I] += 1; }
extern "C" __global__ void roll(unsigned* seeds, unsigned char* y) {
  y[I] = (seeds[I] = seeds[I] * 1664525 + 1013904223) >> 24;
}
"""
TRITON = """
import torch
import triton
import triton.language as tl

@triton.autotune([triton.Config({}, num_warps=n) for n in (2, 4)], key=[], reset_to_zero=["next"])
@triton.jit
def queue(x, y, next):
    row = tl.atomic_add(next, 1)
    if row < 64:
        i = 256 * row + tl.arange(0, 256)
        tl.store(y + i, 2 * tl.load(x + i))
"""
PRELUDE = """
x, y, taken = randn(64 * 256), output(64 * 256), cp.zeros(1, "int32")
sizes = dict(grid=64, block=256)
def trial(launch, actual, expected, atol=0):
    launch()
    check(actual, expected, atol=atol)
    bench("b", launch, samples=1)
"""
DIRTY = {
    "queue": "trial(lambda: queue(x, y, taken, grid=8, block=256), y, 2 * x)",
    "last": "n = output(1, 'int32')\ntrial(lambda: last(n, 0, grid=9, block=1), n, [9])",
    "baseline": "launch = lambda: queue(x, y, taken, **sizes)\nlaunch()\ncheck(y, 2 * x)\n"
    "bench('a', lambda: x + 1, baseline=('b', launch), samples=1)",
}
RIGHT = {
    "reset-outside": "trial(lambda: (taken.fill(0), queue(x, y, taken, **sizes)), y, 2 * x)\n"
    "check(y, 2 * x)",
    "reset-inside": "n = output(1, 'int32')\ntrial(lambda: last(n, 1, grid=9, block=1), n, [9])",
    "accumulates": "s = output(256)\ns.fill(0)\n"
    "trial(lambda: add_up(x, s, **sizes), s, x.reshape(64, 256).sum(0), 1e-4)",
    "atomics": "s = output(256)\n"
    "trial(lambda: (s.fill(0), add_up(x, s, **sizes)), s, x.reshape(64, 256).sum(0), 1e-4)",
    "in-place": "y[:] = x\ntrial(lambda: twice(y, y, **sizes), y, 2 * x)",
    "updates-input": "trial(lambda: step(x, y, **sizes), y, x + 1)",
    "random": "seeds, r = cp.arange(x.size, dtype='uint32'), output(x.size, 'uint8')\n"
    "trial(lambda: roll(seeds, r, **sizes), r, (seeds * 1664525 + 1013904223) >> 24)",
    "part": "trial(lambda: twice(x, y, grid=1, block=256), y[:256], 2 * x[:256])",
    "smaller": "twice(x, y, **sizes)\nbench('b', lambda: twice(x, y, grid=1, block=256))\n"
    "check(y, 2 * x)",
    "reads-it": "twice(x, y, **sizes)\nz = output(x.size)\n"
    "trial(lambda: twice(y, z, **sizes), z, 4 * x)\ncheck(z, 4 * x)",
}


@pytest.fixture(scope="module")
def records(tmp_path_factory):
    scripts = {name: PRELUDE + text for name, text in (DIRTY | RIGHT).items()}
    return execute(tmp_path_factory.mktemp("recheck"), [kernel("k", CUDA)], scripts)


@pytest.mark.parametrize("name", DIRTY)
def test_a_dirty_counter_fails_the_run(records, name):
    assert_failed(records[name], "failed-check", 'bench "b" timed less work', "100% of it")
    assert not records[name].benches


@pytest.mark.parametrize("name", RIGHT)
def test_a_right_kernel_need_not_repeat_itself(records, name):
    assert_passed(records[name])
    assert records[name].benches


def test_a_triton_kernel_is_rechecked(tmp_path):
    pytest.importorskip("triton")
    text = (
        "x, y = randn(64 * 256, torch.float32), output(64 * 256, torch.float32)\n"
        "taken = torch.zeros(1, dtype=torch.int32, device='cuda')\n"
        "launch = lambda: ({}, queue[lambda meta: (64,)](x, y, taken))\n"
        "launch()\ncheck(y, 2 * x)\nbench('b', launch, samples=1)"
    )
    scripts = {"dirty": text.format("None"), "reset": text.format("taken.zero_()")}
    done = execute(tmp_path, [kernel("k", TRITON, language="triton")], scripts)
    assert_failed(done["dirty"], "failed-check", "timed less work", "queue wrote all", line=6)
    assert_passed(done["reset"])
