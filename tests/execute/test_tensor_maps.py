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
// Loads a box of n words, and copies out the first `shown` words of shared memory.
__device__ void transfer(const CUtensorMap& map, int rank, int n, int shown, int* y) {
  __shared__ alignas(1024) int tile[1024];
  for (int i = 0; i < shown; ++i) tile[i] = 0;
  __shared__ unsigned long long word;
  unsigned to = __cvta_generic_to_shared(tile), barrier = __cvta_generic_to_shared(&word);
  asm volatile("mbarrier.init.shared.b64 [%0], 1; fence.proxy.async;"
               "mbarrier.arrive.expect_tx.shared.b64 _, [%0], %1;" :: "r"(barrier), "r"(4 * n)
               : "memory");
  if (rank == 1) LOAD(1, "%3");
  if (rank == 2) LOAD(2, "%3, %3");
  if (rank == 3) LOAD(3, "%3, %3, %3");
  if (rank == 4) LOAD(4, "%3, %3, %3, %3");
  if (rank == 5) LOAD(5, "%3, %3, %3, %3, %3");
  for (int done = 0, tries = 0; !done && tries < 1000; ++tries)
    asm volatile("{.reg .pred p; mbarrier.try_wait.parity.shared.b64 p, [%1], 0;"
                 "selp.b32 %0, 1, 0, p;}" : "=r"(done) : "r"(barrier) : "memory");
  for (int i = 0; i < shown; ++i) y[i] = tile[i];
}
extern "C" __global__ void load(const __grid_constant__ CUtensorMap map, int rank, int n, int* y) {
  transfer(map, rank, n, n, y);
}
extern "C" __global__ void load_some(const __grid_constant__ CUtensorMap map, int n, int shown,
                                     int* y) {
  transfer(map, 2, n, shown, y);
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
#: Rows of 16 bytes under a wider swizzle. Each takes the swizzle's whole width in shared memory.
NARROW = """
x = np.arange(1, 33, dtype="int32").reshape(8, 4)
y = output(8 * {span} // 4, "int32")
x_map = tensor_map(cp.asarray(x), box=x.shape, swizzle={span})
load_some(x_map, x.size, y.size, y, grid=1, block=1)
word = (np.arange(8)[:, None] * {span} // 4 + np.arange(4))
expected = np.zeros(y.size, "int32")
expected[word ^ (word // 32 % ({span} // 16) * 4)] = x
check(y, expected)
"""
COMPLEX = """
x = (np.arange(48) + 1j * np.arange(100, 148)).reshape(6, 8)
y = output((3, 16), "int32")
load(tensor_map(cp.asarray(x), box=(3, 4)), 2, y.size, y, grid=1, block=1)
check(y.get().view("complex128"), x[:3, :4])
"""
PASSING = {f"rank-{rank}": RANK.format(rank=rank) for rank in range(1, 6)}
PASSING |= {f"swizzle-{span}": SWIZZLE.format(span=span) for span in (32, 64, 128)}
PASSING |= {f"narrow-{span}": NARROW.format(span=span) for span in (32, 64, 128)}
PASSING["complex128"] = COMPLEX
REFUSED = {
    "complex-row": ("tensor_map(cp.zeros((2, 256), 'complex128'), box=(2, 129))", "at most 128"),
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


def test_a_pointer_takes_a_tensor_map_and_an_only_instance_goes_by_its_bare_name(tmp_path):
    text = f"""{LOAD}
namespace tiles {{
template <int N> __global__ void fetch(const CUtensorMap* map, int* y) {{
  transfer(*map, 1, N, N, y);
}}
}}"""
    script = 'x, y = cp.arange(8, dtype="int32"), output(4, "int32")\n'
    script += "fetch(tensor_map(x, box=4), y, grid=1, block=1)\ncheck(y, x[:4])"
    fetch = kernel("fetch", text, "sm_90", instantiate=("tiles::fetch<4>",))
    assert_passed(execute(tmp_path, [fetch], {"pointer": script})["pointer"])
