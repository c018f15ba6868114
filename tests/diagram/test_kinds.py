"""What each kind makes of a spec. The records here are made in memory, for a "Test GPU"."""

import json
import re
from dataclasses import replace

import pytest
from support import wavefronts
from support.figures import bench, draw, emitted, problems, record, stamps

from tiledoc.diagram.kinds.banks.conflicts import Reads, cost, offsets
from tiledoc.diagram.kinds.banks.spec import BanksSpec, Layout
from tiledoc.diagram.spec.formula import evaluate
from tiledoc.project.results import Status

LANES = [[0, 0, 1, 1], [2, 2, 3, 3]]
PROBE = record({"lanes": emitted(LANES)})
LAYOUT = """
    kind: layout
    title: Pairs
    run: probe
    tiles:
      - name: A
        shape: 2x4
        emitted: {lane: lanes}
        formula:
          lane: 2 * row + col // 2
"""
BANKS = "kind: banks\ntitle: Banks\nshape: [32, 32]\n"
TIMELINE = """
    kind: timeline
    title: Roles
    run: probe
    phases: [wait, work]
    waits: wait
    traces: {emitted: stamps, tracks: [producer, consumer]}
"""
STAMPS = stamps([(0, 1), (100, 0), (400, None)], [(50, 0), (150, 1), (750, None)])
CHART = """
    kind: chart
    title: Speeds
    run: probe
    baseline: peer
    points:
      - slow
      - {bench: fast, run: other}
"""
SPEEDS = record(benches=[bench("slow", 4, flops=8e12), bench("peer", 1, flops=8e12)])
FAST = record(benches=[bench("fast", 0.5, flops=8e12)])


def test_a_figure_says_where_its_data_came_from():
    both = draw(LAYOUT, probe=PROBE)
    idle = draw(LAYOUT, probe=replace(PROBE, library_launched=False))
    assert idle.evidence.startswith("Computed by run `probe`, with no GPU launch recorded.")
    assert "Test GPU" not in idle.html and "Measured" not in idle.html
    assert not both.diagnostics
    measured = "Measured on Test GPU (sm_90) by run `probe`."
    assert both.evidence == f"{measured} The formula agrees in every element."
    assert draw(LAYOUT.split("        formula")[0], probe=PROBE).evidence == measured
    partly = draw(LAYOUT + "          reg: col % 2", probe=PROBE)
    assert partly.evidence.endswith("Computed only: reg of A.")
    alone = LAYOUT.replace("run: probe", "").replace("emitted: {lane: lanes}", "")
    assert draw(alone).evidence == "Computed from a formula, not measured."


def test_a_wrong_formula_is_caught_at_the_first_element_that_differs():
    figure = draw(LAYOUT.replace("2 * row", "3 * row"), probe=PROBE)
    assert problems(figure) == [
        "spec.yaml:9: the formula and the run first differ in lane of A at row 1, col 0: the GPU "
        "gave 2, the formula 3 (4 of 8 elements differ); mend either one"
    ]
    assert 'class="evidence" data-standing="contradicted"' in figure.html
    assert figure.table[2] == ("A row 1", "lane: 2 2 3 3")


@pytest.mark.parametrize(
    "status",
    [
        Status("stale", outdated=["sm_90"]),
        Status("missing"),
        Status("compiled"),
        Status("failed", current=[replace(PROBE, state="failed")]),
        Status("expected", current=[replace(PROBE, state="expected")]),
    ],
    ids=lambda status: status.state,
)
def test_only_a_current_passing_record_is_shown_as_measured(status):
    figure = draw(LAYOUT, probe=status)
    assert figure.evidence.startswith("Computed from a formula, not measured: run `probe`")
    for spec in (LAYOUT.split("        formula")[0], TIMELINE, CHART):
        figure = draw(spec, probe=status, other=status)
        assert figure.evidence.startswith("Nothing measured")
        assert "Test GPU" not in figure.html and not figure.table and not figure.diagnostics


def test_the_newest_architecture_that_all_runs_share_is_used():
    def on_both(one):
        return Status(
            "passed", current=[record(benches=one.benches, device="Old", arch="sm_80"), one]
        )

    old = record(benches=FAST.benches, device="Old", arch="sm_80")
    assert "on Old (sm_80) by" in draw(CHART, probe=on_both(SPEEDS), other=old).evidence
    runs = {"probe": on_both(SPEEDS), "other": on_both(FAST)}
    assert "on Test GPU (sm_90) by" in draw(CHART, **runs).evidence
    assert "on Old (sm_80) by" in draw(CHART + "    arch: SM_80", **runs).evidence


@pytest.mark.parametrize(
    ("spec", "old", "new", "problem"),
    [
        (LAYOUT, "run: probe", "run: prob", ':3: no run is named "prob"; did you mean "probe"?'),
        (LAYOUT, "lanes}", "lane}", ':7: run probe has no emitted array "lane"; did you mean'),
        (LAYOUT, "2x4", "4x2", ':7: run probe emitted "lanes" with shape (2, 4), not (4, 2)'),
        (LAYOUT, "2x4", "512x256", ":6: shape: expected at most 65,536 elements"),
        (LAYOUT, "2 * row", "2 * m", ':9: lane: unknown name "m"'),
        (LAYOUT, "name: A", "label: warp", ':5: label: the tile has no value "warp"'),
        (LAYOUT, "run: probe", "", ':7: emitted: name its run with "run:"'),
        (LAYOUT, "title: Pairs", "title: P\n    product: yes", ":3: product: expected 3 tiles"),
        (BANKS, "[32, 32]", "[32, 128]", ":3: shape: expected at most 64 rows of 256 bytes"),
        (BANKS + "layouts: [swizle64]", "", "", 'did you mean "swizzle64"?'),
        (
            BANKS + "layouts:\n- {name: x, formula: 4 * col}",
            "",
            "",
            ":5: x: row 0, col 0 and row 1",
        ),
        (
            BANKS + "layouts:\n- {name: x, pad: 2}",
            "",
            "",
            "multiple of 4, but row 1, col 0 is at 130",
        ),
        (
            BANKS + "accesses:\n- {name: x, col: 2 * lane}",
            "",
            "",
            ":5: col: expected 0 to 31, but lane 16",
        ),
        (TIMELINE, "[wait, work]", "[wait]", ":6: stamps: begins phase 1 in row 0"),
        (TIMELINE, ", consumer", "", ":6: tracks: expected a name for each of 2 rows, not 1"),
        (TIMELINE, "waits: wait", "stop: wrok", ':5: stop: "wrok" is not among the phases'),
        (TIMELINE, "{emitted", "{hide: loader, emitted", ':6: hide: no track "loader"'),
        (TIMELINE, "{emitted", "{hide: [producer, consumer], emitted", "leave nothing of this"),
        (TIMELINE, "{emitted", "{rename: {wrok: a}, emitted", ':6: rename: "wrok" is not among'),
        (LAYOUT, "name: A", "fragment: a", ':5: fragment: the tile has no value "reg"'),
        (TIMELINE, "waits: wait", "waits: wiat", ':5: waits: "wiat" is not among the phases'),
        (CHART, "- slow", "- slwo", ':6: run probe has no bench "slwo"; did you mean "slow"?'),
        (CHART, "title: Speeds", "title: S\n    metric: bytes", 'bench "peer" states no bytes'),
        (CHART, "title: Speeds", "title: S\n    type: lines", ':7: a point of a line needs an "x"'),
    ],
    ids=lambda value: value[:30].strip(),
)
def test_mistakes_are_reported_at_their_line(spec, old, new, problem):
    probe = record({"lanes": emitted(LANES), "stamps": STAMPS}, SPEEDS.benches)
    (found,) = problems(draw(spec.replace(old, new), probe=probe, other=FAST))
    assert problem in found


def test_a_damaged_array_is_not_drawn():
    figure = draw(LAYOUT, probe=record({"lanes": replace(emitted(LANES), data="AAAA")}))
    assert 'damaged array "lanes"' in problems(figure)[0]
    assert figure.evidence.startswith("Computed")


def test_wavefronts_of_the_usual_layouts():
    assert draw(BANKS).table == (
        ("Layout", "row", "column", "ldmatrix"),
        ("none", "1 wavefront", "32 wavefronts", "32 wavefronts"),
        ("padded", "1 wavefront", "4 wavefronts", "4 wavefronts"),
        ("32 B swizzle", "4 wavefronts", "4 wavefronts", "4 wavefronts"),
        ("64 B swizzle", "2 wavefronts", "4 wavefronts", "4 wavefronts"),
        ("128 B swizzle", "1 wavefront", "4 wavefronts", "4 wavefronts"),
    )


def test_broadcasts_wide_reads_and_reads_that_cannot_be_made():
    figure = draw(
        BANKS
        + """layouts:
- none
- {name: odd, pad: 4}
- {name: XOR, formula: 128 * row + 4 * (col ^ row % 2 * 3)}
accesses:
- {name: same word, row: 0}
- {name: float2, row: lane // 16, col: lane % 16 * 2, bytes: 8}
- {name: float4, row: lane // 8 * 2, col: lane % 8 * 4, bytes: 16}"""
    )
    assert figure.table[1:] == (
        ("none", "1 wavefront", "2 wavefronts", "4 wavefronts"),
        ("odd", "1 wavefront", "misaligned", "misaligned"),
        ("XOR", "1 wavefront", "misaligned", "4 wavefronts"),
    )


def test_a_wide_broadcast_takes_fewer_wavefronts_unless_it_is_an_ldmatrix():
    names = {"double": 8, "float4": 16, "ldmatrix": 16}
    accesses = ", ".join(f"{{name: {name}, row: 0, bytes: {size}}}" for name, size in names.items())
    figure = draw(f"{BANKS}layouts: [none]\naccesses: [{accesses}]")
    assert figure.table[1] == ("none", "1 wavefront", "2 wavefronts", "4 wavefronts")


@pytest.mark.parametrize("form", wavefronts.FORMS)
def test_traces_and_banks_figures_count_the_wavefronts_that_an_h100_did(form):
    table = json.loads(wavefronts.TABLE.read_text())
    wavefronts.assert_agreement(form, table)
    operation, width, lanes, _ = wavefronts.FORMS[form]
    # A banks figure shows only reads, in which every lane takes part.
    spec = BanksSpec.model_construct(shape=[1, 8192], element_bytes=1)
    for addresses, (counted, _) in zip(wavefronts.requests(form), table[form], strict=True):
        if "load" in operation and lanes == 32 and None not in addresses:
            assert cost(spec, range(8192), Reads(addresses, width, operation)).passes == counted


def test_a_timeline_adds_up_its_phases_and_states_its_overhead():
    figure = draw(TIMELINE, probe=record({"stamps": STAMPS}))
    assert figure.table[1:] == (("producer", "300", "100"), ("consumer", "100", "600"))
    assert figure.text[0] == "The trace: 750 cycles, 36% waiting."
    assert "about 10 cycles" in figure.text[1] and "5.0% of a track" in figure.text[1]


def test_a_resource_is_idle_while_no_track_uses_it():
    first = [(0, 0), (100, 1), (400, 0), (600, 1), (700, None)]
    second = [(0, 0), (150, 1), (200, 0), (400, 1), (500, 0), (1000, None)]
    spec = TIMELINE + "    resource: {name: unit, phase: work}\n"
    figure = draw(spec, probe=record({"stamps": stamps(first, second)}))
    assert figure.text[0] == "The trace: 1,000 cycles, unit idle for 50%."
    assert figure.table[0] == ("Cycles in", "wait", "work", "idle")
    assert figure.table[-1] == ("unit", "0", "500", "500")
    assert figure.html.count('<i class="idle"') == 3


def test_a_timeline_is_cut_renamed_and_divided_into_units():
    loop = [(100 + 50 * n, (n + 1) % 2) for n in range(8)]
    run = record({"stamps": stamps([(0, 0), (900, None)], [(0, 0), *loop, (500, 2), (900, None)])})
    spec = TIMELINE.replace("work]", "work, store]").replace("{emitted", "{hide: producer, emitted")
    spec += "    start: work\n    stop: store\n    unit: {name: tile, phase: work, every: 2}\n"
    figure = draw(spec, probe=run)
    assert figure.text[0] == "The trace: 2 tiles in 400 cycles, 200 each, 50% waiting."
    assert figure.table[1:] == (("consumer", "200", "200"),)
    figure = draw(spec.replace("{hide", "{rename: {wait: loop, work: loop}, hide"), probe=run)
    assert figure.table == (("Cycles in", "loop"), ("consumer", "400"))
    assert figure.html.count("data-p=") == 1


def test_a_banks_figure_states_each_rule_and_each_is_true():
    text = " ".join(draw(BANKS).text)
    assert "is a wavefront" in text and "is at byte `144 * row + 4 * col`" in text
    for width, key in zip((32, 64, 128), re.findall(r"`c XOR \((.*?)\)`", text), strict=True):
        spec = BanksSpec.model_construct(shape=[16, width // 16], element_bytes=16)
        stated = f"{width} * r + 16 * (c ^ ({key}))"
        swizzled = offsets(spec, Layout(name="", swizzle=width))
        assert swizzled == evaluate(stated, "rc", spec.shape)


def test_a_layout_shows_its_formula_and_draws_32_columns_whole():
    figure = draw(LAYOUT, probe=PROBE)
    assert "Formula of A: <code>lane = 2 * row + col // 2</code>" in figure.html
    broad = draw("kind: layout\ntitle: T\ntiles: {shape: 24x32, formula: {lane: col}}")
    assert broad.html.count("<td class=") == 24 * 32 and 'class="map"' not in broad.html


def test_stamps_that_are_cut_short_or_disordered():
    cut = stamps([(0, 1), (100, 0)], [])
    assert "until the stamps run out" in draw(TIMELINE, probe=record({"stamps": cut})).text[0]
    backwards = stamps([(0, 1), (100, None)], [(90, 1), (80, None)])
    assert "backwards in row 1" in problems(draw(TIMELINE, probe=record({"stamps": backwards})))[0]
    many = stamps([(at, at % 2) for at in range(5002)], [])
    assert "at most 5,000 spans" in problems(draw(TIMELINE, probe=record({"stamps": many})))[0]


def test_a_chart_gives_medians_quartiles_and_ratios():
    assert draw(CHART, probe=SPEEDS, other=FAST).table == (
        ("Bench", "Median", "Quartiles", "vs peer"),
        ("slow", "2.00 TFLOP/s", "1.60–2.50", "2.00 ÷ 8.00 = 0.25×"),
        ("fast", "16.0 TFLOP/s", "12.8–20.0", "16.0 ÷ 8.00 = 2.00×"),
        ("peer", "8.00 TFLOP/s", "6.40–10.0", ""),
    )
    times = draw(CHART + "    metric: seconds", probe=SPEEDS, other=FAST)
    assert times.table[2] == ("fast", "0.500 s", "0.400–0.625", "1.00 ÷ 0.500 = 2.00×")


def test_a_ratio_is_to_the_bench_timed_in_alternation():
    paired = [bench("fast", 0.5, flops=8e12, baseline="peer"), bench("peer", 1.5, flops=8e12)]
    figure = draw(CHART, probe=SPEEDS, other=record(benches=paired))
    assert figure.table[2][3] == "16.0 ÷ 5.33 = 3.00×"
    assert "<b>16.0</b> ÷ 5.33 = 3.00×" in figure.html


def test_a_chart_leaves_out_just_its_stale_points():
    figure = draw(CHART, probe=SPEEDS, other=Status("stale"))
    assert [row[1] for row in figure.table[1:3]] == ["2.00 TFLOP/s", "no current record"]
    assert figure.evidence.endswith("Left out: run `other` has changed since it was recorded.")


@pytest.mark.parametrize("arch", ["sm_90", "sm_80"])
def test_a_chart_that_mixes_devices_warns(arch):
    figure = draw(
        CHART, probe=SPEEDS, other=record(benches=FAST.benches, device="Other", arch=arch)
    )
    (problem,) = problems(figure)
    assert problem.startswith(f"spec.yaml:7: this chart mixes devices: Other ({arch}) in run other")
    assert figure.evidence.startswith("This chart mixes devices.")
    assert figure.table[2][0] == f"fast on Other ({arch})"
