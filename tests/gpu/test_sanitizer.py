import pytest
from support.batch import assert_failed, assert_passed, execute, kernel

pytestmark = pytest.mark.gpu

REVERSE = """
extern "C" __global__ void reverse(const float* x, float* y, int from) {
  __shared__ float tile[64];
  tile[threadIdx.x] = x[from + threadIdx.x];
  __syncthreads();
  y[threadIdx.x] = tile[63 - threadIdx.x];
}
"""
SCRIPT = "x, y = randn(64), output(64)\nreverse(x, y, 0, grid=1, block=64)\ncheck(y, x.get()[::-1])"


@pytest.fixture(scope="module")
def records(tmp_path_factory):
    kernels = [kernel("sound", REVERSE), kernel("racy", REVERSE.replace("__syncthreads();", ""))]
    scripts = {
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
    assert records["sound"].sanitized == ["memcheck", "racecheck", "synccheck"]


def test_removed_barrier_is_found_at_the_racing_lines(records):
    assert_failed(records["racy"], "fault", "racecheck", "kernel racy:3", "kernel racy:5")
    assert records["racy"].failure.kernel == "racy"


def test_read_just_past_an_array_is_found(records):
    assert_failed(records["overread"], "fault", "memcheck", "Invalid __global__ read", line=3)


def test_run_can_opt_out(records):
    assert_passed(records["exempt"])
    assert records["exempt"].sanitized == []
