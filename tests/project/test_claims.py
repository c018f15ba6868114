"""The conditions of claims. The records are made up, but for the profiles, which an H100 made."""

import re

import pytest
from support.project import REPOSITORY
from support.records import bench, emitted, record

from tiledoc.model.diagnostics import InputError
from tiledoc.project.claims import judge
from tiledoc.project.results import Status
from tiledoc.records.folder import Records


def timed(seconds=1e-3, **device):
    return record(
        bench("ours", seconds, flops=5e11, bytes=2e9, baseline="peer<a[0] or b>"),
        bench("peer<a[0] or b>", 1.5e-3),
        bench("cold", 2e-3, cache="cold"),
        cycles=emitted(32, 1, 0, 12345, shape=[2, 2]),
        **device,
    )


STATUSES = {
    "a": Status("passed", current=[timed()]),
    "2-b": Status("passed", current=[timed(2e-3)]),
    "near": Status("passed", current=[timed(1.01e-3)]),
    "both": Status("passed", current=[timed(4e-3, gpu="A100", arch="sm_80"), timed()]),
    "h200": Status("passed", current=[timed(gpu="H200")]),
    "stale": Status("stale", outdated=["sm_90"]),
    "turn": Status("passed", current=Records(REPOSITORY / "tests/observed").load("turn")[0]),
}


@pytest.mark.parametrize(
    ("condition", "mark"),
    [
        ("a.ratio[ours] > 1.4", ""),
        ("a.ratio[ours] > 1.6", "false"),
        ("1.4× < a.ratio[ours] < 1.6x", ""),
        ("1 < a.ratio[ours] < 1.2", "false"),
        ("a.time[ours] < a.time[peer<a[0] or b>]", ""),
        ("A.Time[ OURS ]\n\t<\t1.1 MS AND a.time[ours] ≥ 900μs", ""),
        ("a.flops[ours] > 490 TFLOP/s and a.bytes[ours] < 2.1 TB/s", ""),
        ("a.flops[ours] > 190% * 2-b.flops[ours]", ""),
        ("a.flops[ours] > 2.1 × 2-b.flops[ours]", "false"),
        ("a.time[ours] / 2-b.time[ours] < 55%", ""),
        ("2-b.time[ours]-a.time[ours] > 0.9 ms", ""),
        ("-(a.time[ours] + 1 ms) / 2 < 0", ""),
        ("a.emitted[cycles[0, 0]] == 2 + 10 * 3", ""),
        ("a.emitted[cycles[1, 1]] == 12,345 and a.error[y] != 0", ""),
        ("a.emitted[cycles[0, 1]] * (0.1 + 0.2) == 0.3", ""),
        ("max(a.time[ours], near.time[ours]) < MIN(2-b.time[ours], 1 s)", ""),
        ("min(a.ratio[ours], 2-b.ratio[ours]) > 1", "false"),
        ("a.error <= 2.5e-1", ""),
        ("a.error < 2.5e-1", "false"),
        ("a.error > 1 and a.error > 2 or a.error > 0", ""),
        ("a.error > 1 and (a.error > 2 or a.error > 0)", "false"),
        ("turn.wavefronts_over_ideal[turn] > 2 and 0% < turn.occupancy[turn] <= 100%", ""),
        ("turn.occupancy[library, twice] > 100%", "false"),
        ("a.time[cold] > a.time[ours], mixed", ""),
        # The medians would decide each of these, but the quartiles allow both answers.
        ("a.time[ours] < near.time[ours]", "not shown"),
        ("a.time[ours] > near.time[ours]", "not shown"),
        ("a.ratio[ours] > 1.48", "not shown"),
        ("a.bytes[ours] > 1990 GB/s", "not shown"),
        ("a.time[ours] == 1 ms", "not shown"),
        ("a.time[ours] != 1.001 ms", "not shown"),
        ("a.ratio[ours] > 1.48 or a.error > 0", ""),
        ("a.ratio[ours] > 1.48 and a.error > 1", "false"),
        ("a.time[ours] < stale.time[ours]", "not measured"),
        ("both.ratio[ours] > 0.2", ""),
        ("both.ratio[ours] > 1", "holds only on H100"),
        ("both.ratio[ours] < 1", "holds only on A100"),
        ("both@sm_90.ratio[ours] > 1", ""),
        ("both@sm_90.time[ours] < both@sm_80.time[ours]", ""),
        ("both.time[ours] < 2-b.time[ours]", ""),
    ],
)
def test_verdicts(condition, mark):
    judgement = judge(condition, STATUSES)
    assert judgement.mark == mark
    assert bool(judgement.problem) == (mark not in ("", "not measured"))


def test_each_gpu_has_its_verdict_and_both_numbers():
    _, evidence, problem = judge("both.time[ours] < 2 * both.time[peer<a[0] or b>]", STATUSES)
    assert evidence.split("\n")[1:] == [
        "False on A100 (warm L2):",
        "✗ 4.00 ms < 3.00 ms",
        "Holds on H100 (warm L2):",
        "✓ 1.00 ms < 3.00 ms",
    ]
    assert re.fullmatch(r"is false on A100: .* 4.00 ms and 3.00 ms. It holds only on H100", problem)


def test_numbers_that_round_alike_are_told_apart():
    assert "are 0.25 and 0.2501" in judge("a.error > 0.2501", STATUSES).problem
    assert "are 0.99 ms to 1.01 ms and 1 ms" in judge("a.time[ours] < 1 ms", STATUSES).problem


@pytest.mark.parametrize(
    ("condition", "message"),
    [
        ("a.ratio[ours]", "is only a value"),
        ("a.error > 0 and a.error", "is only a value"),
        ("2 > 1", "uses no recorded value"),
        ("a.flops[ours] > 700", "as in 700 TFLOP/s"),
        ("turn.occupancy < 50", "as in 50%"),
        ("a.time[ours] < a.flops[ours]", "different units"),
        ("a.time[ours] + 1 > 0", "different units"),
        ("a.time[ours] * a.time[ours] > 0", "has no unit"),
        ("a.time[ours] < 5 minutes", '"minutes" is not a unit'),
        ("a.time[our] < 5 ms", 'did you mean "ours"'),
        ("stale.time < 5 ms or nowhere.time < 5 ms", 'no run is named "nowhere"'),
        ("a.device == 1", "not a number"),
        ("a.time[cold] > a.time[ours]", 'end with ", mixed"'),
        ("a.time[ours] < h200.time[ours]", "H100 and H200"),
        ("a.error / a.emitted[cycles[1, 0]] > 1", "which may be 0"),
        ("a.error < 1e999", "too large"),
        ("a.error * 1e300 * 1e300 > 1", "cannot be compared"),
        ("min(a.time[ours], 5) > 0", "different units"),
        ("min(a.error) > max", "cannot read"),
        ("a.error > max", "cannot read"),
        ("a.error > 0, 1", "cannot read"),
        ("a.error = 1", "cannot read"),
        ("a.error ** 2 > 0", "cannot read"),
        ("a.error > 0 # 1", "cannot read"),
        ("a.error[1 > 0", "cannot read"),
        ("(a.error > 0) + 1 > 0", "cannot read"),
        ("print(a.error) > 0", "expected RUN.QUANTITY[LABEL]"),
        ("not a.error > 0", "expected RUN.QUANTITY[LABEL]"),
        ("(" * 400 + "a.error > 0" + ")" * 400, "cannot read"),
        ("a.error > " + "1+" * 60 + "1", "at most 50 values"),
        ("a.error > " + "1" * 2000, "at most 1,000 characters"),
    ],
    ids=lambda text: text[:40],
)
def test_refuses(condition, message):
    with pytest.raises(InputError, match=re.escape(message)):
        judge(condition, STATUSES)
