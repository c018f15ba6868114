"""``check`` and ``emit``, on host arrays."""

import numpy as np
import pytest

from tiledoc.execute.errors import CheckError
from tiledoc.execute.worker.helpers.checking import check
from tiledoc.execute.worker.helpers.emit import MAX_VALUES, emit
from tiledoc.execute.worker.state import state
from tiledoc.model.record import Record

NAN, INF = float("nan"), float("inf")


@pytest.fixture(autouse=True)
def report(monkeypatch):
    monkeypatch.setattr(state, "record", Record.blank())
    monkeypatch.setattr(state, "guards", [])
    return state.record


@pytest.mark.parametrize(
    ("actual", "expected", "options", "message"),
    [
        ([NAN], [NAN], {}, "1 NaN"),
        ([NAN], [1.0], {"atol": 1e30, "equal_nan": True}, "1 NaN"),
        ([1.0], [INF], {"rtol": 1}, "expected inf"),
        ([INF], [-INF], {"rtol": 1}, "got inf"),
        (np.ones((3, 1)), np.ones((3, 3)), {}, "not just broadcast"),
        (np.ones(3), 1, {}, "not just broadcast"),
        ([], [], {}, "nothing to check"),
        ([1], [2], {"atol": 5}, "1 of 1"),
        ([2**62], [2**62 + 1], {}, "1 of 1"),
        (np.uint8([255]), np.int8([-1]), {}, "got 255, expected -1"),
        (np.float16([2048]), [2049.0], {}, "got 2048.0"),
    ],
)
def test_check_cannot_pass_by_accident(report, actual, expected, options, message):
    with pytest.raises(CheckError, match=message):
        check(actual, expected, **options)
    assert report.failure.kind == "failed-check"


@pytest.mark.parametrize("tolerance", [{"atol": INF}, {"rtol": NAN}, {"atol": -1}])
def test_tolerance_must_be_finite(tolerance):
    with pytest.raises(ValueError, match="finite"):
        check([1.0], [2.0], **tolerance)


def test_passing_check_keeps_its_label_and_largest_error(report):
    result = np.array([1.0, 2.25, INF, NAN])
    check(result[:], [1, 2, INF, NAN], rtol=0.1, atol=0.05, equal_nan=True)
    [kept] = report.checks
    assert (kept.label, kept.passed, kept.max_error) == ("result[:]", True, 0.25)


def test_failure_gives_the_count_the_worst_and_a_picture():
    actual = np.zeros((3, 4))
    actual[1, 2:] = 1, 5
    with pytest.raises(CheckError) as caught:
        check(actual, np.zeros((3, 4)))
    assert "2 of 12 elements differ; the worst is at [1, 3]: got 5.0, expected 0.0" in str(
        caught.value
    )
    assert caught.value.picture.split("\n")[:3] == ["0 ....", "1 ..##", "2 ...."]


@pytest.mark.parametrize("seed", range(20))
def test_check_agrees_with_its_formula(seed):
    rng = np.random.default_rng(seed)
    expected = rng.standard_normal(rng.integers(1, 150_000))
    actual = expected + 1e-3 * rng.standard_normal(expected.size)
    rtol, atol = rng.uniform(0, 1e-3, 2)
    wrong = int((abs(actual - expected) > atol + rtol * abs(expected)).sum())
    with pytest.raises(CheckError, match=f": {wrong:,} of {expected.size:,} elements"):
        check(actual, expected, rtol, atol)


def test_emit_is_compact_and_limited(report):
    emit("owners", np.arange(MAX_VALUES, dtype="int32") % 32)
    assert len(report.emitted["owners"].data) < 30_000
    assert report.emitted["owners"].values()[30:34] == [30, 31, 0, 1]
    with pytest.raises(ValueError, match="may emit 1,048,576"):
        emit("more", [1])
    with pytest.raises(ValueError, match="emitted already"):
        emit("owners", [])
