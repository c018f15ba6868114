"""A project whose runs are profiled and traced.

``tests/observed/`` holds the records that an H100 made of it, so that a machine with no GPU tests
against real counters and addresses. After a change here, make them again on a GPU with
``PYTHONPATH=tests python -m support.observed``.
"""

import shutil
import tempfile

from support import patterns
from support.project import REPOSITORY, Project

RECORDS = REPOSITORY / "tests" / "observed"

KERNELS = """
__device__ float table[64];

__device__ __noinline__ float look_up(int i) {
  return table[2 * i % 64];
}

extern "C" __global__ void walk(const float* X, float* Y, int rows) {
  float sum = look_up(threadIdx.x);
#pragma unroll 1
  for (int row = 0; row < rows; ++row)
    sum += X[(row * 2 + blockIdx.x) * 64 + threadIdx.x];
  if (rows < 0) Y[999] = 0;
  Y[blockIdx.x * 64 + threadIdx.x] = sum;
}

// Block 0 reads along a row, and every other block down a column.
extern "C" __global__ void uneven(const float* X, float* Y) {
  float picked = X[blockIdx.x ? 64 * threadIdx.x : threadIdx.x];
  Y[blockIdx.x * 32 + threadIdx.x] = picked;
}

extern "C" __global__ void turn(const float* X, float* Y, int n) {
  __shared__ float tile[32][32];
  int x = threadIdx.x, top = 32 * blockIdx.y, left = 32 * blockIdx.x;
  for (int y = threadIdx.y; y < 32; y += 8) tile[y][x] = X[(top + y) * n + left + x];
  __syncthreads();
  for (int y = threadIdx.y; y < 32; y += 8) Y[(left + y) * n + top + x] = tile[x][y];  // <b>&
}
"""
#: ptxas makes one 16-byte load of the four loads, which removes their bank conflicts.
MERGED = """
.version 8.0
.target sm_80
.address_size 64
.visible .entry merged(.param .u64 out) {
  .shared .align 16 .b8 tile[512];
  .reg .b32 t, at, a, b, c, d;
  .reg .b64 to;
  mov.u32 t, %tid.x;
  mov.u32 at, tile;
  mad.lo.u32 at, t, 16, at;
  st.shared.v4.u32 [at], {t, t, t, t};
  bar.sync 0;
  ld.shared.u32 a, [at]; ld.shared.u32 b, [at+4]; ld.shared.u32 c, [at+8]; ld.shared.u32 d, [at+12];
  ld.shared.u32 at, [tile+16];
  add.u32 a, a, b; add.u32 c, c, d; add.u32 a, a, c; add.u32 a, a, at;
  ld.param.u64 to, [out];
  mad.wide.u32 to, t, 4, to;
  st.u32 [to], a;
  ret;
}
"""
INDEX = f"""
Observed
========

.. kernel:: cuda
   :name: patterns
   :file: patterns.cu
   :arch: sm_90
   :hide-code:

.. kernel-run:: patterns
   :profile:
   :trace:

   {patterns.SCRIPT}

.. kernel:: cuda
   :name: several
   :file: several.cu

.. kernel-run:: several
   :name: walk
   :trace: walk#2
   :trace-block: 1

   X, Y = randn((100, 2, 64), "float32"), output((2, 64), "float32")
   walk(X, Y, 1, grid=2, block=64)
   walk(X, Y, 100, grid=2, block=64)
   check(Y, X.sum(axis=0), atol=1e-4)

.. kernel-run:: several
   :name: turn
   :profile: turn, "library, twice"
   :trace: turn

   X, Y = randn((2048, 2048), "float32"), output((2048, 2048), "float32")
   launch = lambda: turn(X, Y, 2048, grid=(64, 64), block=(32, 8))
   launch()
   check(Y, X.T)
   bench("turn", launch, flops=X.size, samples=3)
   bench("library, twice", lambda: X * 2 + 1, samples=3)

.. kernel:: ptx
   :name: merged
   :file: merged.ptx

.. kernel-run:: merged
   :profile:
   :trace:

   y = output(32, "uint32")
   merged(y, grid=1, block=32)
   check(y, 4 * np.arange(32) + 1)
"""
#: Its two instruments disagree, as the traced block is not typical.
UNEVEN = """
.. kernel-run:: several
   :name: uneven
   :profile:
   :trace:

   uneven(randn((32, 64), "float32"), output((8, 32), "float32"), grid=8, block=32)
"""


def figure(name, kind="access", **keys):
    spec = "".join(f"   {key}: {value}\n" for key, value in keys.items())
    return f"\n.. diagram::\n   :name: {name}\n\n   kind: {kind}\n   title: A figure\n{spec}"


def write(path, more="", *, recorded=True):
    files = {"patterns.cu": patterns.SOURCE, "several.cu": KERNELS, "merged.ptx": MERGED}
    conf = 'tiledoc_execute = "never"' if recorded else ""
    project = Project(path).write({**files, "index.rst": INDEX + more}, conf=conf)
    if recorded:
        shutil.copytree(RECORDS, project.path / "records")
    return project


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        print(write(folder, UNEVEN, recorded=False).build().errors)
        shutil.rmtree(RECORDS, ignore_errors=True)
        shutil.copytree(f"{folder}/records", RECORDS)
