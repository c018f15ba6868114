"""TMA descriptors, passed by value."""

import pytest
from support.batch import assert_failed, assert_passed, execute, kernel

pytestmark = pytest.mark.gpu

LOAD = r"""
#include <cuda.h>
#define LOAD(rank, at) \
  asm volatile("cp.async.bulk.tensor." #rank "d.shared::cluster.global" \
               ".mbarrier::complete_tx::bytes [%0], [%1, {" at "}], [%2];" \
               :: "r"(to), "l"(&map), "r"(barrier), "r"(0) : "memory")
extern "C" __global__ void load(const __grid_constant__ CUtensorMap map, int rank, int n, int* y) {
  __shared__ alignas(1024) int tile[1024];
  __shared__ unsigned long long word;
  unsigned to = __cvta_generic_to_shared(tile), barrier = __cvta_generic_to_shared(&word);
  asm volatile("mbarrier.init.shared.b64 [%0], 1; fence.proxy.async;"
               "mbarrier.arrive.expect_tx.shared.b64 _, [%0], %1;" :: "r"(barrier), "r"(4 * n));
  if (rank == 1) LOAD(1, "%3");
  if (rank == 2) LOAD(2, "%3, %3");
  if (rank == 3) LOAD(3, "%3, %3, %3");
  if (rank == 4) LOAD(4, "%3, %3, %3, %3");
  if (rank == 5) LOAD(5, "%3, %3, %3, %3, %3");
  for (int done = 0, tries = 0; !done && tries < 1000; ++tries)
    asm volatile("{.reg .pred p; mbarrier.try_wait.parity.shared.b64 p, [%1], 0;"
                 "selp.b32 %0, 1, 0, p;}" : "=r"(done) : "r"(barrier) : "memory");
  for (int i = 0; i < n; ++i) y[i] = tile[i];
}
"""
RANK = """
box = (2, 3, 2, 3, 4)[-{rank}:]
shape = [2 * size for size in box]
x = np.arange(np.prod(shape), dtype="int32").reshape(shape)
y = output(box, "int32")
load(tensor_map(cp.asarray(x), box=box), {rank}, y.size, y, grid=1, block=1)
check(y, x[tuple(map(slice, box))])
"""
SWIZZLE = """
x = np.arange(16 * {span} // 4, dtype="int32").reshape(16, -1)
y = output(x.size, "int32")
load(tensor_map(cp.asarray(x), box=x.shape, swizzle={span}), 2, x.size, y, grid=1, block=1)
word = np.arange(x.size)
check(y, word ^ (word // 32 % ({span} // 16) * 4))
"""
PASSING = {f"rank-{rank}": RANK.format(rank=rank) for rank in range(1, 6)}
PASSING |= {f"swizzle-{span}": SWIZZLE.format(span=span) for span in (32, 64, 128)}
REFUSED = {
    "wide": ("tensor_map(randn((8, 64)), box=(8, 64), swizzle=128)", "256 bytes"),
    "pitch": ("tensor_map(randn((8, 5)), box=(8, 4))", "multiples of 16"),
    "array": ("load(randn(32), 1, 4, None, grid=1, block=1)", "pass tensor_map"),
}


@pytest.fixture(scope="module")
def records(tmp_path_factory):
    scripts = PASSING | {name: script for name, (script, _) in REFUSED.items()}
    return execute(tmp_path_factory.mktemp("maps"), [kernel("load", LOAD, "sm_90")], scripts)


@pytest.mark.parametrize("name", PASSING)
def test_box_arrives(records, name):
    assert_passed(records[name])


@pytest.mark.parametrize("name", REFUSED)
def test_bad_map_is_refused(records, name):
    assert_failed(records[name], "error", REFUSED[name][1], line=1)
