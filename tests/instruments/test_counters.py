"""What the counters of a profile mean, and the model of banks, against Nsight Compute itself."""

import pytest
from support import wavefronts
from support.batch import execute, kernel

from tiledoc.instruments.profile import PROFILER, counters
from tiledoc.model.packages import find_tool

pytestmark = [
    pytest.mark.gpu(alone=True),
    pytest.mark.skipif(not find_tool("ncu"), reason="Nsight Compute is not installed"),
]

CHAINS = """
template <class T> __device__ void run(T* y, T a) {
  T x[4] = {y[0], y[1], y[2], y[3]};
#pragma unroll 64
  for (int i = 0; i < 4096; ++i)
    for (T& each : x) each = each * each + a;
  for (int i = 0; i < 4; ++i) y[4 + i] = x[i];
}
__global__ void floats(float* y, float a) { run(y, a); }
__global__ void integers(unsigned* y, unsigned a) { run(y, a); }
"""


@pytest.fixture(scope="module")
def table(tmp_path_factory):
    return wavefronts.measure(tmp_path_factory.mktemp("wavefronts"))


@pytest.mark.parametrize("form", wavefronts.FORMS)
def test_the_model_of_banks_agrees_with_this_gpu(table, form):
    wavefronts.assert_agreement(form, table)


def test_integer_multiplies_keep_the_fma_unit_busy_but_are_no_float_work(tmp_path):
    script = """
        floats(cp.zeros(8, "float32"), 0, grid=4096, block=256)
        integers(cp.zeros(8, "uint32"), 0, grid=4096, block=256)
    """
    record = execute(tmp_path, [kernel("chains", CHAINS)], {"run": (script, {"profile": ()})})[
        "run"
    ]
    assert not (problem := record.failure or PROFILER.of(record).problem), problem
    (float_unit, float_work), (integer_unit, integer_work) = [
        [
            counters.value(name, PROFILER.of(record).by_label()[entry])
            for name in ("fma_busy", "float_busy")
        ]
        for entry in ("floats", "integers")
    ]
    assert float_work == pytest.approx(float_unit, rel=0.1) and float_work > 50
    assert integer_unit > 25 and integer_work == 0
    assert [launch.lacking for launch in PROFILER.of(record).launches] == [[], []]
