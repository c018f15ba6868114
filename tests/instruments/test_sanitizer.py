import pytest
from support.batch import assert_failed, assert_passed, execute, kernel

from tiledoc.instruments.sanitizer import SANITIZER
from tiledoc.instruments.sanitizer.observer import watches_tma

pytestmark = pytest.mark.gpu

REVERSE = """
extern "C" __global__ void reverse(const float* x, float* y, int from) {
  __shared__ float tile[64];
  tile[threadIdx.x] = x[from + threadIdx.x];
  __syncthreads();
  y[threadIdx.x] = tile[63 - threadIdx.x];
}
"""
#: The tile is allocated at launch, so a launch can make it too small for the box.
LOAD = r"""
#include <cuda.h>
extern "C" __global__ void load(const __grid_constant__ CUtensorMap map) {
  __shared__ unsigned long long word;
  extern __shared__ __align__(128) int tile[];
  unsigned to = __cvta_generic_to_shared(tile), barrier = __cvta_generic_to_shared(&word);
  asm volatile("mbarrier.init.shared.b64 [%0], 1;" :: "r"(barrier) : "memory");
  asm volatile("fence.proxy.async;" ::: "memory");
  asm volatile("mbarrier.arrive.expect_tx.shared.b64 _, [%0], 256;" :: "r"(barrier) : "memory");
  asm volatile("cp.async.bulk.tensor.1d.shared::cluster.global.mbarrier::complete_tx::bytes"
               "[%0], [%1, {0}], [%2];" :: "r"(to), "l"(&map), "r"(barrier) : "memory");
  for (int done = 0, tries = 0; !done && tries < 1000; ++tries)
    asm volatile("{.reg .pred p; mbarrier.try_wait.parity.shared.b64 p, [%1], 0;"
                 "selp.b32 %0, 1, 0, p;}" : "=r"(done) : "r"(barrier) : "memory");
}
"""
TMA = "x = randn(64)\nload(tensor_map(x, box=64), grid=1, block=1, shared={})"
SCRIPT = "x, y = randn(64), output(64)\nreverse(x, y, 0, grid=1, block=64)\ncheck(y, x.get()[::-1])"


@pytest.fixture(scope="module")
def records(tmp_path_factory):
    kernels = [kernel("sound", REVERSE), kernel("racy", REVERSE.replace("__syncthreads();", ""))]
    kernels.append(kernel("load", LOAD, "sm_90"))
    scripts = {
        "tma": (TMA.format(256), {"kernels": ("load",)}),
        "tma-overrun": (TMA.format(240), {"kernels": ("load",)}),
        "sound": (SCRIPT, {"kernels": ("sound",)}),
        "racy": (SCRIPT, {"kernels": ("racy",)}),
        "overread": (
            "reverse(randn(64), output(64), 1, grid=1, block=64)",
            {"kernels": ("sound",)},
        ),
        "exempt": (SCRIPT, {"kernels": ("sound",), "no_sanitize": "too slow"}),
    }
    return execute(
        tmp_path_factory.mktemp("sanitizer"), kernels, scripts, instruments=["sanitizer"]
    )


def test_clean_run_says_so(records):
    assert_passed(records["sound"])
    assert SANITIZER.of(records["sound"])[:3] == ["memcheck", "racecheck", "synccheck"]


def test_removed_barrier_is_found_at_the_racing_lines(records):
    assert_failed(records["racy"], "fault", "racecheck", "kernel racy:3", "kernel racy:5")
    assert records["racy"].failure.kernel == "racy"


def test_read_just_past_an_array_is_found(records):
    assert_failed(records["overread"], "fault", "memcheck", "Invalid __global__ read", line=3)


def test_tensor_copies_are_called_clean_only_if_they_were_watched(records):
    assert ("tensor-ops" in SANITIZER.of(records["tma"])) == watches_tma(), records["tma"].failure
    assert "tensor-ops" not in (SANITIZER.of(records["tma-overrun"]) or [])


def test_run_can_opt_out(records):
    assert_passed(records["exempt"])
    assert SANITIZER.of(records["exempt"]) is None
