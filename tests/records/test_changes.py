"""Which differences between two records are listed and judged. The timings are made up."""

import pytest
from support.project import REPOSITORY
from support.records import bench, record

from tiledoc.records import snapshot
from tiledoc.records.changes import of_checks, of_timings
from tiledoc.records.code_changes import of_code


def paired(ours, peer, **more):
    return record(bench("ours", ours, baseline="peer"), bench("peer", peer, **more))


def alone(seconds, spread=0.01, gpu="H100", **more):
    return record(bench("ours", seconds, spread, **more), gpu=gpu)


@pytest.mark.parametrize(
    ("old", "new", "kinds", "too_slow"),
    [
        (alone(1e-3), alone(1.2e-3), ["time"], ["time"]),
        (alone(1e-3), alone(1.1e-3), ["time"], []),
        (alone(1e-3), alone(0.5e-3), ["time"], []),
        (alone(1e-3), alone(1.2e-3, spread=0.2), [], []),
        (alone(1e-3, 0), alone(1.005e-3, 0), [], []),
        (alone(1e-3), alone(2e-3, gpu="H200"), ["not-compared"], []),
        (alone(1e-3), alone(2e-3, cache="cold"), ["not-compared"], []),
        (alone(1e-3, bytes=1), alone(2e-3, bytes=2), ["not-compared"], []),
        (alone(1e-3, load_seconds=1e-3), alone(2e-3, load_seconds=0.1), ["not-compared"], []),
        # The slowdown itself made these sustained, which must not excuse it.
        (alone(1e-3, load_seconds=0.045), alone(1.2e-3, load_seconds=0.054), ["time"], ["time"]),
        (alone(1e-3, load_seconds=1e-3), alone(0.1, load_seconds=0.1), ["time"], ["time"]),
        # A slow machine, a slow kernel, and a slow kernel on a fast machine.
        (paired(1e-3, 1e-3), paired(1.3e-3, 1.3e-3), ["time", "time"], []),
        (paired(1e-3, 1e-3), paired(1.2e-3, 1e-3), ["time", "ratio"], ["ratio"]),
        (paired(1e-3, 1e-3), paired(1e-3, 0.8e-3), ["ratio", "time"], ["ratio"]),
        # Without a baseline that can be compared, the time is judged.
        (paired(1e-3, 1e-3), paired(2e-3, 2e-3, cache="cold"), ["time", "not-compared"], ["time"]),
        (alone(1e-3), paired(1.2e-3, 1e-3), ["time", "time"], ["time"]),
    ],
)
def test_timings(old, new, kinds, too_slow):
    changes = of_timings(old, new, 10).changes
    assert [change.kind for change in changes] == kinds
    assert [change.kind for change in changes if change.exceeds(10)] == too_slow


def test_a_limit_below_one_percent_is_kept():
    (change,) = of_timings(alone(1e-3, 0), alone(1.005e-3, 0), 0.2).changes
    assert change.exceeds(0.2)


def test_errors_tolerances_and_lost_checks():
    old = record(errors=[("same", 0.25), ("worse", 0.1), ("worse", 0.2), ("gone", 0)])
    new = record(errors=[("same", 0.2501), ("worse", 0.5), ("worse", 0.1)])
    new.checks[0].atol = 2
    assert list(map(str, of_checks(old, new))) == [
        "error of worse: 0.2 → 0.5",
        "tolerance of same: rtol 0, atol 1 → rtol 0, atol 2",
        "error of gone: 0 → none (check removed)",
    ]


def test_a_released_record_of_format_1_is_compared_with_todays():
    base = snapshot.read(REPOSITORY / "tests/released/format1/records")
    tree = snapshot.read(REPOSITORY / "records")
    old, new = base.record("vector-width", "sm_90"), tree.record("vector-width--type-int4", "sm_90")
    changes, judged = of_timings(old, new, 10)
    # Both have a bench of the device's copy, but the old one was timed with a warm cache.
    assert (judged, sum(change.kind == "not-compared" for change in changes)) == (0, 1)
    old, new = (side.record("tiled-matmul", "sm_90") for side in (base, tree))
    old.inputs.kernels["tiled-matmul"] = "edited"
    assert list(map(str, of_code(old, new, base, tree))) == [
        "code of tiled-matmul: may have changed, but the old record lacks it"
    ]
