"""Launches that only CUPTI sees are either in the record, or said to be missing from it."""

from importlib.util import find_spec

import pytest
from support.batch import assert_passed, execute, kernel

pytestmark = pytest.mark.gpu

MODULE = """
import cupy as cp

fill = cp.RawKernel('extern "C" __global__ void fill(float* y) { y[threadIdx.x] = 1; }', "fill")
"""
HOST = """
__global__ void ones(float* y) { y[threadIdx.x] = 1; }
void launch(float* y, int threads) { ones<<<1, threads>>>(y); }
"""
#: Each run launches 1 thread before it does something, and 3 after. Any of 2 are made meanwhile.
AROUND = """
y = cp.zeros(3, "float32")
go = lambda threads: {launch}
go(1)
{middle}
go(3)
check(y, np.ones(3))
"""
LAUNCHES = {"module": "fill((1,), (threads,), (y,))", "host": "launch(y, threads)"}
PROFILED = """
from torch.profiler import ProfilerActivity, profile
for _ in range(2):
    with profile(activities=[ProfilerActivity.{}]) as theirs:
        go(2)
        go(2)
    print(sum(event.name.startswith(("fill", "ones")) for event in theirs.events()), "kernels")
"""
MIDDLES = {
    "nothing": "go(2)",
    "taken": "from cupti import cupti\n"
    "from tiledoc.execute.worker.launch import activity\n"
    "with activity.paused():\n"
    "    cupti.activity_register_callbacks(lambda: (1 << 20, 0), lambda records: None)",
    "dropped": "from tiledoc.execute.worker.launch import activity\n"
    "with activity.paused():\n"
    "    activity._BUFFER_BYTES = 64",
    **({side: PROFILED.format(side) for side in ("CUDA", "CPU")} if find_spec("torch") else {}),
}


@pytest.fixture(scope="module")
def records(tmp_path_factory):
    kernels = [
        kernel("module", MODULE, language="python"),
        kernel("host", HOST, settings=(("compiler", "nvcc"),)),
    ]
    scripts = {
        f"{name}-{case}": (AROUND.format(launch=launch, middle=middle), {"kernels": (name,)})
        for name, launch in LAUNCHES.items()
        for case, middle in MIDDLES.items()
    }
    return execute(tmp_path_factory.mktemp("activity"), kernels, scripts)


@pytest.mark.parametrize("name", LAUNCHES)
@pytest.mark.parametrize(
    ("case", "threads", "why"),
    [
        ("nothing", [1, 2, 3], ""),
        ("CPU", [1, 3], "torch.profiler used CUPTI for a part of the run"),
        ("CUDA", [1, 3], "torch.profiler used CUPTI for a part of the run"),
        ("taken", [1], "another profiler in the run took CUPTI over"),
        ("dropped", [1], "CUPTI dropped some of its records"),
    ],
)
def test_no_launch_is_lost_without_a_word(records, name, case, threads, why):
    if case not in MIDDLES:
        pytest.skip("needs PyTorch")
    assert_passed(record := records[f"{name}-{case}"])
    seen = [launch.block[0] for launch in record.launches if launch.kernel == name]
    assert (seen, record.unseen) == (threads, why)
    if case == "CUDA":
        assert record.stdout.count("2 kernels") == 2, record.stdout
