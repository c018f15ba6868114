"""Sweeps, paces, ratios and stated values in charts."""

import re

import pytest
from support.figures import bench, draw, emitted, problems, record

from tiledoc.diagram.kinds.chart.axes import Scale
from tiledoc.model.diagnostics import InputError
from tiledoc.outputs.benches import _row
from tiledoc.project import measurements
from tiledoc.project.results import Status

SPEEDS = {"ours": 2, "cuDNN 9": 4}
RUN = record(
    benches=[
        bench(f"{name} {size}{mask}", 1, flops=speed * size * 1e9)
        for size in (4096, 1024, 2048, 8192)
        for mask in ("", " causal")
        for name, speed in SPEEDS.items()
    ]
)
HEAD = "kind: chart\ntitle: T\nrun: r\n"


def names(figure):
    return [row[0] for row in figure.table[1:]]


def legend(figure):
    return re.findall('<i class="marker"></i>([^<]+)</li>', figure.html)


def places(figure):
    return sorted({float(x) for x in re.findall(r'"point k0" style="left:([\d.]+)', figure.html)})


def test_a_pattern_makes_a_line_of_each_provider():
    figure = draw(HEAD + 'sweep: "{series} {x}"', r=RUN)
    assert (problems(figure), legend(figure)) == ([], ["ours", "cuDNN 9"])
    assert names(figure) == [f"{s} {n}" for s in SPEEDS for n in (1024, 2048, 4096, 8192)]
    assert figure.table[1][1] == "2.05 TFLOP/s"
    assert figure.evidence == "Measured on Test GPU (sm_90) by run `r`."


def test_sizes_that_double_are_evenly_spaced_unless_the_spec_objects():
    a, b, c, d = places(draw(HEAD + 'sweep: "ours {x}"', r=RUN))
    assert d - c == pytest.approx(b - a, abs=0.1)
    a, b, c, d = places(draw(HEAD + 'sweep: "ours {x}"\nlog: none', r=RUN))
    assert d - c == pytest.approx(4 * (b - a), abs=0.1)


def test_series_are_chosen_named_and_combined():
    figure = draw(HEAD + 'sweep: "{Series}  {x} CAUSAL"\nseries: [cudnn 9, ours]', r=RUN)
    assert (legend(figure), names(figure)[0]) == (["cuDNN 9", "ours"], "cuDNN 9 1024 causal")
    assert legend(draw(HEAD + 'sweep: "{series} {x}"\nseries: ours', r=RUN)) == ["ours"]
    several = HEAD + (
        "sweep:\n- ours {x}\n- {bench: 'ours {x}', run: other}\n"
        "- {bench: '{series} {x} causal', run: other, label: '{series}, masked'}"
    )
    figure = draw(several, r=RUN, other=RUN)
    assert (legend(figure), len(names(figure))) == (["ours", "ours, masked", "cuDNN 9, masked"], 12)
    figure = draw(several, r=RUN, other=Status("stale"))
    assert (problems(figure), legend(figure)) == ([], ["ours"])
    assert "Left out: run `other`" in figure.evidence
    assert names(draw(HEAD + 'type: bars\nsweep: "{series} 1024"', r=RUN))[1] == "cuDNN 9 1024"


@pytest.mark.parametrize(
    ("keys", "problem"),
    [
        ("sweep: {series}", ":4: sweep: put quotes around a pattern"),
        ("sweep: ours", ":4: sweep: expected a label with {series}, {x} or both"),
        ("sweep: ours {size}", ":4: sweep: expected a label with"),
        ("sweep: '{series} 1024'", ":4: sweep: a line needs {x}"),
        ("sweep: theirs {x}", ':4: run r has no bench like "theirs {x}"; it has "ours 4096"'),
        ("sweep: '{series} {x}'\nseries: our", ':5: the sweep has no series "our"; did you mean'),
        ("points: ours 1024\nseries: ours", ":5: series: this chooses among the lines"),
        ("type: lines", 'a chart needs "points" or a "sweep"'),
    ],
)
def test_a_mistaken_sweep_is_reported_at_its_line(keys, problem):
    (found,) = problems(draw(HEAD + keys, r=RUN))
    assert problem in found


def test_bursts_and_sustained_timings_are_labelled():
    loads = {"short": 0.001, "long": 0.1, "old": None}
    run = record(benches=[bench(n, 1e-4, flops=1e9, load_seconds=s) for n, s in loads.items()])
    one = draw(HEAD + "points: long", r=run)
    assert "of sustained timings" in one.html and "In a sustained timing" in one.text[1]
    mixed = draw(HEAD + "points: [short, old]\nbaseline: long", r=run)
    assert names(mixed) == ["short (burst)", "old", "long (sustained)"]
    assert not re.search("burst|sustained", draw(HEAD + "points: old", r=run).html)


METHODS = record(
    benches=[
        bench("cold", 1e-4, flops=1e9, load_seconds=0.001, cache="cold"),
        bench("long", 1e-4, flops=1e9, load_seconds=0.1, cache="cold"),
        bench("warm", 5e-5, flops=1e9, load_seconds=0.001),
        bench("old", 1e-4, flops=1e9),
        bench("paired", 1e-4, flops=1e9, load_seconds=0.001, cache="cold", baseline="long"),
    ]
)


def test_a_chart_says_whether_l2_was_cold():
    cold = draw(HEAD + "points: cold", r=METHODS)
    assert "of burst timings with a cold L2" in cold.html and "was flushed" in cold.text[2]
    old = draw(HEAD + "points: [warm, old]", r=METHODS)
    assert "with a warm L2" in old.html and not problems(old)


@pytest.mark.parametrize(
    ("keys", "labels"),
    [
        ("points: [cold, warm]", ["cold (cold L2)", "warm (warm L2)"]),
        ("points: cold\nbaseline: long", ["cold (burst)", "long (sustained)"]),
        (
            "points: long\nceilings: [{bench: warm}]",
            ["long (sustained, cold L2)", "warm (burst, warm L2)"],
        ),
        ("points: paired", ["paired"]),
    ],
)
def test_a_chart_mixes_methods_only_on_purpose(keys, labels):
    (found,) = problems(draw(HEAD + keys, r=METHODS))
    assert "mixes methods of timing" in found
    meant = draw(HEAD + keys + "\nmixed: true", r=METHODS)
    assert (problems(meant), names(meant)) == ([], labels)


@pytest.mark.parametrize(
    ("reference", "text", "method"),
    [
        ("r.flops[warm] / r.flops[cold]", "2.00×", "burst, warm L2 over burst, cold L2"),
        ("r.time[long] / r.time[cold]", "1.00×", "sustained, cold L2 over burst, cold L2"),
        ("r.ratio[paired]", "1.00×", "burst, cold L2 over sustained, cold L2"),
    ],
)
def test_a_ratio_mixes_methods_only_on_purpose(reference, text, method):
    statuses = {"r": Status("passed", current=[METHODS])}
    with pytest.raises(InputError, match="time both in one way"):
        measurements.read(measurements.parse(reference), statuses)
    meant = measurements.read(measurements.parse(reference + ",\n Mixed"), statuses)
    assert (meant.text, meant.method) == (text, method)


@pytest.mark.parametrize("seconds", [0.00999, 0.0735, 0.5, 1.0005, 18.3, 94.6])
def test_a_chart_rounds_as_the_prose_does(seconds):
    run = record(benches=[bench("a", seconds, flops=7e13, baseline="b"), bench("b", 1, flops=7e13)])
    _, (_, median, _, ratio) = draw(HEAD + "points: a", r=run).table
    statuses = {"r": Status("passed", current=[run])}
    quoted = [measurements.parse(f"r.{quantity}[a]") for quantity in ("flops", "ratio")]
    assert [median, ratio.split()[-1]] == [measurements.read(q, statuses).text for q in quoted]


def test_neither_chart_nor_panel_shows_a_harness_label():
    rival = "default, beside raster"
    run = record(benches=[bench("raster", 1, flops=1e12, baseline=rival), bench(rival, 1)])
    assert "beside raster" not in draw(HEAD + "points: raster\nversus: default", r=run).html
    rows = [_row(timed, run) for timed in run.benches]
    assert (rows[0]["ratio"], rows[1]["label"]) == ("1.00× default", "default")


def test_typed_values_are_not_called_measured_and_roofs_are_named():
    spec = HEAD + (
        "type: roofline\npoints: [{bench: ours 1024, x: 4}, {bench: ours 8192, x: 64}]\n"
        "ceilings: [{label: Peak, bench: cuDNN 9 8192}, {label: HBM, value: 2e12, metric: bytes}]"
    )
    for axes in ("", "\nlog: none"):
        figure = draw(spec + axes, r=RUN)
        assert figure.evidence.endswith(
            "`r`: the times. Only stated: every point’s x value and HBM."
        )
        assert re.findall('"wide roof[^>]*>([^<]*)', figure.html) == ["Peak", "HBM"]


@pytest.mark.parametrize(
    ("ticks", "labels"),
    [
        ([1024, 2048, 8192], "1024 2048 8192"),
        ([512, 4096, 16384, 1 << 20], "512 4Ki 16Ki 1Mi"),
        ([0, 5000, 10_000], "0 5k 10k"),
        ([100_000, 128_000, 2_000_000], "100k 128k 2M"),
    ],
)
def test_an_axis_writes_all_of_its_ticks_in_one_way(ticks, labels):
    assert " ".join(map(Scale(0, 1, False, ticks).text, ticks)) == labels


ERRORS = {"n": [[16, 64, 256]], "error": [[1e-7, 4e-7, 0.0]], "square": [[1, 2], [3, 4]]}


def of_arrays(keys):
    arrays = {name: emitted(rows, "float64") for name, rows in ERRORS.items()}
    return draw(f"kind: chart\ntitle: T\nrun: r\n{keys}", r=record(arrays))


def test_emitted_arrays_are_drawn_against_each_other():
    figure = of_arrays("arrays: error\nx: n\ny_label: Error\nceilings: {label: Limit, value: 1e-6}")
    assert problems(figure) == []
    assert figure.table == (
        ("Point", "Error"), ("error at 16", "1.00e-07"), ("error at 64", "4.00e-07"),
        ("error at 256", "0.00"), ("Limit", "1.00e-06"),
    )  # fmt: skip
    assert figure.evidence.endswith("by run `r`: the values. Only stated: Limit.")
    assert "quartiles" not in figure.html.partition("<script type")[0].partition("<body>")[2]


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ("arrays: error\nlog: y", '"error" holds 0, which a logarithmic axis cannot show'),
        ("arrays: square", '"square" has several axes'),
        ("arrays: eror", 'has no emitted array "eror"; did you mean'),
        ("points: a\narrays: error", 'a chart shows either benches or "arrays"'),
    ],
)
def test_arrays_that_cannot_be_drawn_warn_at_their_line(keys, message):
    (problem,) = problems(of_arrays(keys))
    assert problem.startswith("spec.yaml:4") and message in problem
