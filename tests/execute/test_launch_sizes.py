"""A launch's sizes are checked against limits, here those that the driver reports for an H100."""

import numpy as np
import pytest

from tiledoc.execute.errors import LaunchError
from tiledoc.execute.worker.launch.geometry import Geometry
from tiledoc.model.binary import Entry

DEVICE = {
    "MAX_THREADS_PER_BLOCK": 1024,
    "MAX_GRID_DIM_X": 2**31 - 1,
    "MAX_GRID_DIM_Y": 65535,
    "MAX_GRID_DIM_Z": 65535,
    "MAX_BLOCK_DIM_X": 1024,
    "MAX_BLOCK_DIM_Y": 1024,
    "MAX_BLOCK_DIM_Z": 64,
    "MAX_SHARED_MEMORY_PER_BLOCK_OPTIN": 232448,
    "CLUSTER_LAUNCH": 1,
}
KERNEL = {"MAX_THREADS_PER_BLOCK": 1024, "SHARED_SIZE_BYTES": 448}
KERNEL |= {f"REQUIRED_CLUSTER_{axis}": 0 for axis in ("WIDTH", "HEIGHT", "DEPTH")}
PAIRS = {"REQUIRED_CLUSTER_WIDTH": 2, "REQUIRED_CLUSTER_HEIGHT": 1, "REQUIRED_CLUSTER_DEPTH": 1}


def problem(grid=1, block=1, shared=0, cluster=None, device=(), kernel=()):
    limits = (DEVICE | dict(device)).__getitem__, (KERNEL | dict(kernel)).__getitem__
    return Geometry.parse(grid, block, shared, cluster).problem(Entry("k", "k", (), 168), *limits)


@pytest.mark.parametrize(
    ("within", "beyond", "message"),
    [
        (
            {"block": (32, 32)},
            {"block": (32, 33)},
            "1056 threads passes the device's limit of 1024",
        ),
        ({"block": (1, 1, 64)}, {"block": (1, 1, 65)}, "block.z is 65, past"),
        ({"grid": 2**31 - 1}, {"grid": 2**31}, "grid.x is 2147483648, past"),
        ({"grid": (1, 65535)}, {"grid": (1, 65536)}, "grid.y is 65536, past"),
        (
            {"block": 384, "kernel": {"MAX_THREADS_PER_BLOCK": 384}},
            {"block": 385},
            "limit of 384, which comes from its launch bounds or its 168 registers",
        ),
        ({"shared": 232000}, {"shared": 232001}, "232001 bytes of dynamic and 448 of static"),
        ({"grid": 272, "cluster": 16}, {"cluster": 17}, "17 blocks passes the limit of 16"),
        ({"grid": (4, 6), "cluster": (2, 2)}, {"grid": (4, 5)}, "(4, 5, 1) is not a multiple"),
        ({"device": {"CLUSTER_LAUNCH": 0}}, {"cluster": 1}, "no clusters, which need sm_90"),
        ({"grid": 4, "cluster": 2, "kernel": PAIRS}, {"cluster": 4}, "compiled for (2, 1, 1)"),
        ({"grid": 4, "kernel": PAIRS}, {"grid": 3}, "not a multiple of the cluster (2, 1, 1)"),
    ],
)
def test_a_launch_at_a_limit_is_allowed_and_one_past_it_is_not(within, beyond, message):
    assert problem(**within) == ""
    assert message in problem(**within | beyond)


@pytest.mark.parametrize("name", ["grid", "block", "cluster"])
@pytest.mark.parametrize("value", [0, -1, 2.0, "4", (), (1, 1, 1, 1), (4, None)])
def test_sizes_must_be_one_to_three_positive_whole_numbers(name, value):
    with pytest.raises(LaunchError, match=f"{name}= takes one to three whole numbers above 0"):
        problem(**{name: value})


@pytest.mark.parametrize("value", [-1, 16.0, None])
def test_shared_memory_must_be_a_whole_number_of_bytes(value):
    with pytest.raises(LaunchError, match="shared= takes a whole number of bytes"):
        problem(shared=value)


def test_lists_and_numpys_integers_become_triples_of_plain_integers():
    geometry = Geometry.parse([np.int64(3), 2], np.int32(128), np.uint16(64), None)
    assert geometry[:4] == ((3, 2, 1), (128, 1, 1), 64, None)
    assert {type(n) for n in (*geometry.grid, *geometry.block, geometry.shared)} == {int}
