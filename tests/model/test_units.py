"""How a record's numbers are worded: the pace of a timing, and an error beside its tolerance."""

import numpy as np
import pytest

from tiledoc.execute.worker.helpers.checking import check
from tiledoc.execute.worker.state import state
from tiledoc.execute.worker.timing.pacing import Sample, summarise
from tiledoc.model import units
from tiledoc.model.record import Bench, Check, Record
from tiledoc.model.text import printable


@pytest.mark.parametrize(
    ("busy", "idle", "count", "pace"),
    [
        (0.001, 0.0002, 32, "burst"),
        (0.014, 0.03, 12, "burst"),
        (0.1, 0.1, 10, "sustained"),
        # Short samples add up to a long load when nothing lies between them.
        (0.01, 0.0002, 32, "sustained"),
        (0.001, 0.0002, 500, "sustained"),
    ],
)
def test_pace_follows_from_the_load_that_was_measured(busy, idle, count, pace):
    bench = summarise("a", [Sample("a", 10, idle, busy, 0)] * count, warm_up=1)
    assert (bench.pace, bench.samples, bench.seconds) == (pace, count - 1, busy / 10)


def test_a_flush_is_load_but_no_part_of_the_time():
    bench = summarise("a", [Sample("a", 1000, 0.1, 0.01, 0, flushing=0.09)])
    assert (bench.seconds, bench.pace) == (1e-5, "sustained")


def test_pace_of_format_1_is_known_only_from_one_long_call():
    assert Bench("a", 0.001, [0.001, 0.001], 31).pace == ""
    assert Bench("a", 0.2, [0.2, 0.2], 7).pace == "sustained"


def test_share_is_of_each_element_s_own_tolerance(monkeypatch):
    monkeypatch.setattr(state, "record", Record.blank())
    monkeypatch.setattr(state, "guards", [])
    check([1001.8, 0.012, 0.0], [1000.0, 0.0, 0.0], rtol=2**-8, atol=np.array([0.016, 0.016, 0]))
    assert units.largest_error(state.record.checks) == (
        "largest error 1.8, at most 75% of the tolerance"
    )


@pytest.mark.parametrize(
    ("dtype", "rtol", "atol", "share", "words"),
    [
        ("bfloat16", 2**-8, 0.016, 0.99, "as expected from rounding to bfloat16"),
        ("float16", 2**-10, 0, 1.0, "as expected from rounding to float16"),
        ("float8_e4m3fn", 2**-4, 0, 0.9, "as expected from rounding to float8_e4m3fn"),
        ("float32", 2**-8, 0.016, 0.99, "at most 99% of the tolerance"),
        ("bfloat16", 0.05, 0.016, 0.99, "at most 99% of the tolerance"),
        ("bfloat16", 2**-8, 1.0, 0.99, "at most 99% of the tolerance"),
        ("bfloat16", 2**-8, 0.016, 0.1, "at most 10% of the tolerance"),
    ],
)
def test_only_the_last_bit_is_put_down_to_rounding(dtype, rtol, atol, share, words):
    assert units.tolerance_used([Check("c", 1, True, [4], dtype, rtol, atol, 1.0, share)]) == words


def test_rounding_does_not_hide_how_close_another_check_came():
    rounded = Check("c", 1, True, [4], "bfloat16", 2**-8, 0, 1.0, 0.99)
    loose = Check("d", 2, True, [4], "float32", 0, 0.5, 0.45, 0.9)
    assert units.tolerance_used([rounded, loose]).endswith("90% of the tolerance in the others")


def test_share_of_format_1_is_not_guessed():
    old = Check("c", 1, True, [4], "float32", 0.004, 0.016, 1.8)
    assert units.largest_error([old]) == "largest error 1.8, within the tolerance"


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        ("\x1b[1;32mok\x1b[0m\tdone é", "ok\tdone é"),
        ("\x1b]8;;file:///a\x1b\\link\x1b]8;;\x07", "link"),
        ("10%\r50%\r\nend", "10%\n50%\nend"),
        ("\x00\x07\x1b\udce9", r"\x00\x07\x1b\udce9"),
    ],
)
def test_output_becomes_printable(text, shown):
    assert printable(text) == printable(shown) == shown
