"""Reading, validating and laying out dataflow specs."""

import json
import random
import re

import jsonschema
import pytest
import yaml
from support.dataflow import CROWDED, SPEC, changed, data_of, draw, line_of, problems
from support.project import REPOSITORY

from tiledoc.diagram.figure import Diagram, read_spec
from tiledoc.diagram.kinds import NoProject
from tiledoc.diagram.kinds.dataflow.graph import Graph
from tiledoc.diagram.kinds.dataflow.shapes import parse_shape
from tiledoc.diagram.kinds.dataflow.spec import Dataflow
from tiledoc.diagram.kinds.dataflow.wiring import lay_out
from tiledoc.diagram.render.rendering import render
from tiledoc.diagram.spec import yaml_reader
from tiledoc.diagram.spec.schema import json_schema
from tiledoc.model.diagnostics import InputError
from tiledoc.model.source import Source

ALONE = NoProject()
HEAD = "kind: dataflow\ntitle: T\nkernel: k\nflow:\n"


def graph_of(text):
    return Graph(Dataflow.model_validate(yaml_reader.load(Source.clean(text, "/spec.yaml"))))


def names(values):
    return " ".join(value.operand.name for value in values)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("kind: dataflow", "kind: dataflwo", 'did you mean "dataflow"'),
        ("threads: 32", "threads: many", "threads: expected a valid integer"),
        ("threads: 32", "threads: 2e3", "less than or equal to 1024"),
        ("scope: One warp", "scoop: One warp", 'unknown key "scoop"; did you mean "scope"'),
        ("memory: shared", "memory: sharde", 'did you mean "shared"'),
        ("barrier: CTA", "barier: CTA", 'did you mean "barrier"'),
        ("  - {step: Store,", "  - Store\n  - {step: Keep,", "expected one of the keys"),
        ("shape: 8x16, type", "shape: 8x0, type", "expected sizes such as 16x16"),
        ("{name: br,", "{name: ar, note: again,", 'already holds an operand "ar"'),
        ("lines: __syncthreads()", "lines: 12-14", "not by number"),
        ("lines: {marker: store}", "lines: {through: x}", 'either "text" or "marker"'),
        ("ptx: bar.sync", "ptx: bar.sync 0, 32", "one instruction without operands"),
        ("{step: Store,", "{step: Store, from: dq,", 'no operand "dq"'),
        ("guards: [a, b]", "guards: [a, tile]", 'guards: no operand "tile"'),
        ("{step: Store,", "{step: Store, guards: a,", 'unknown key "guards"'),
        ("{step: Store,", "{step: Store, to: top,", 'goes under "makes"'),
        ("{step: Store,", "{step: Store, makes: dr,", 'name it with "to"'),
        ("by: All 32 lanes", "by: Lane: 0", "not valid YAML"),
        ("    by: All 32 lanes", "\tby: All 32 lanes", "indented with a tab"),
        ("ptx: bar.sync", "by: Nobody", '"by" is already given on line'),
        (
            "{name: b, shape: 8x16}",
            "{name: b}, {name: c}, {name: d}, {name: e}",
            "at most 4, not 5",
        ),
    ],
)
def test_a_mistake_is_reported_at_its_own_line(old, new, message):
    spec = changed(SPEC, (old, new))
    figure = draw(spec, ALONE)
    [(line, found)] = problems(figure)
    assert message in found
    assert line == line_of(SPEC, old)
    assert not figure.html


def test_a_pasted_no_break_space_separates_as_a_space_does():
    def load(text):
        return yaml_reader.load(Source.clean(text, "/spec.yaml"))

    gaps = list(re.finditer(r"(?m)(?:^|(?<=[:,-])) +", SPEC))
    assert gaps
    for gap in gaps:
        pasted = SPEC[: gap.start()] + "\xa0" * len(gap[0]) + SPEC[gap.end() :]
        assert load(pasted) == load(SPEC)
    assert load("title:\xa016\xa0KB") == {"title": "16\xa0KB"}


def test_values_are_read_as_typed():
    spec = HEAD + (
        "  - memory: Shared Memory\n"
        "    holds: [{name: no, shape: 1e3x16, type: null}, {name: 010, note: 16:1}]\n"
        "  - {step: Réduction à 1e3, by: yes, note: 0x10}\n"
    )
    figure = draw(spec + "threads: 1e3", ALONE)
    assert figure.text == (
        "1000 threads.",
        "Shared memory: `no` (1000 × 16 null) and `010` (16:1).",
        "Step 1: Réduction à 1e3 (yes). It reads `no` and `010`. 0x10.",
    )


@pytest.mark.parametrize(
    ("written", "sizes"),
    [
        *((text, "16 8") for text in ("16x8", "16 × 8", "16X8", "16*8", "(16, 8)", "16 x 8")),
        ("MxK", "M K"),
        ("nxk", "n k"),
        ("Mx64", "M 64"),
        ("max_len x 2*K", "max_len 2*K"),
        ("(4,)", "4"),
    ],
)
def test_shapes(written, sizes):
    assert parse_shape([written]) == sizes.split()


def test_a_file_as_windows_saves_it_gives_the_same_diagram(tmp_path):
    path = tmp_path / "spec.yaml"
    path.write_bytes(("\ufeff\n" + SPEC.replace("\n", "  \r\n")).encode())
    assert render(Diagram("spec", read_spec(path)), ALONE).html == draw(SPEC, ALONE).html


def test_limits(tmp_path):
    steps = [f"  - step: S{number}\n" for number in range(201)]
    assert not draw(HEAD + "".join(steps[:200]), ALONE).diagnostics
    assert problems(draw(HEAD + "".join(steps), ALONE)) == [
        (205, "the spec passes the limit of 200 steps")
    ]
    laughs = "".join(f"k{i + 1}: &a{i + 1} [{f'*a{i}, ' * 9}]\n" for i in range(30))
    assert "aliases expanded" in problems(draw(f"k0: &a0 [x]\n{laughs}", ALONE))[0][1]
    assert "no finished anchor" in problems(draw("flow: &a [*a]", ALONE))[0][1]
    nested = "  - " + "{loop: L, flow: [" * 3 + "{step: S}" + "]}" * 3
    assert problems(draw(HEAD + nested, ALONE)) == [(5, "loops nest at most 2 deep")]
    path = tmp_path / "large.yaml"
    path.write_text(SPEC + "#" * (256 << 10))
    with pytest.raises(InputError, match="limit of 256 KB"):
        read_spec(path)


def test_aliases_and_merges_within_the_limits_work():
    spec = HEAD + "  - &copy {step: Copy, by: All lanes}\n  - {<<: *copy, step: Again}"
    assert draw(spec, ALONE).text[-1] == "Step 2: Again (All lanes)."


def test_steps_pair_merge_and_pass_barriers():
    graph = graph_of(SPEC)
    assert [(names(work.reads), names(work.writes)) for work in graph.works] == [
        ("A", "a"), ("B", "b"), ("", ""), ("a", "ar"), ("b", "br"), ("ar br", "dr"),
        ("dr", "Out"),
    ]  # fmt: skip
    assert "".join(value.color for value in graph.values) == "ababab" + "dd"


def effects(rows):
    row = "  - {memory: registers, holds: {name: %s}}\n"
    text = HEAD + row % "x" + "".join(f"  - {{{step}}}\n" for step in rows) + row % "y"
    return [work.effects() for work in graph_of(text).works]


@pytest.mark.parametrize(
    ("keys", "claimed"),
    [
        ("", {}),
        (", guards: none", {}),
        (", guards: [y, x]", {"guards": ["y", "x"]}),
        (", from: x", {"guards": ["x"]}),
    ],
)
def test_a_barrier_guards_only_what_it_names(keys, claimed):
    assert effects(["step: S", f"barrier: B{keys}"])[1] == claimed
    assert effects([f"parallel: [{{step: S}}, {{fence: F{keys}}}]"])[1] == claimed


def test_steps_in_a_chain_claim_only_what_they_touch():
    reads, writes = {"reads": ["x"]}, {"writes": ["y"]}
    assert effects(["step: S", "step: T", "step: U"]) == [reads, {}, writes]
    for none in ("none", "None", "[]"):
        idle = f"step: T, from: {none}, to: {none}"
        assert effects(["step: S", idle]) == [reads | writes, {}]
        assert effects([f"step: S, to: {none}"]) == [reads]
    assert effects(["step: S, makes: top", "step: T"]) == [
        reads | {"writes": ["top"]},
        {"reads": ["top"]} | writes,
    ]


def test_splits_and_named_operands_reach_across_rows_and_loops():
    found = {w.action.title: (names(w.reads), names(w.writes)) for w in graph_of(CROWDED).works}
    assert found["Softmax"] == ("s bias", "p m")
    assert found["Weigh the values"] == ("p v", "Out")
    assert found["Store the maxima"] == ("m", "Max")
    assert found["Prefetch descriptors"] == ("", "Q")


def test_rows_that_cannot_be_paired_ask_for_names():
    rows = "  - {memory: global, holds: [{name: A}, {name: B}, {name: C}]}\n"
    rows += "  - parallel: [{step: S}, {step: T}]\n"
    [(line, message)] = problems(draw(HEAD + rows, ALONE))
    assert (line, message.endswith('steps "from"')) == (6, True)
    named = changed(rows, ("S}", "S, from: [A, B]}"), ("T}", "T, from: C}"))
    assert not draw(HEAD + named, ALONE).diagnostics


def random_rows(rng, names, depth=0):
    for _ in range(rng.randint(1, 5)):
        width, kind = rng.choice([1, 2, 4]), rng.choice("mmssbl"[: 6 - depth // 2])
        if kind == "m":
            yield {"memory": "shared", "holds": [{"name": n} for n in rng.sample(names, width)]}
        elif kind == "s":
            ends = [{k: rng.choice(names) for k in ("from", "to") if rng.random() < 0.3}] * width
            ends[0] = rng.choice([ends[0], {"makes": "top"}, {"from": "none", "to": "none"}])
            yield {"parallel": [{"step": "S", **end} for end in ends]}
        elif kind == "b":
            yield {"barrier": "B"}
        else:
            yield {"loop": "L", "flow": list(random_rows(rng, names, depth + 1))}


def test_no_wire_is_ever_broken():
    for seed in range(100):
        rng = random.Random(seed)
        first = {"memory": "global", "holds": [{"name": name} for name in "ABCD"]}
        flow = [first, *random_rows(rng, list("ABCD"))]
        loose = set()
        for band in lay_out(graph_of(HEAD + "  " + json.dumps(flow))):
            if not band.layer.nodes:
                assert {wire.x for wire in band.rails} == loose, seed
                continue
            if band.bends:
                assert {wire.x for wire in band.bends} == loose, seed
                loose = {wire.end for wire in band.bends}
            assert {cell.above.x for cell in band.cells if cell.above} == loose, seed
            assert sum(cell.width for cell in band.cells) == pytest.approx(100, abs=0.1)
            loose = {cell.below.x for cell in band.cells if cell.below}
        assert not loose, seed


def test_damaged_specs_never_raise():
    rng = random.Random(4)
    for _ in range(150):
        words = re.split(r"(\W)", rng.choice([SPEC, CROWDED]))
        words[rng.randrange(len(words))] = rng.choice(
            ["", "[]", "{}", "''", "x: y", "- ", "²", "`"]
        )
        figure = draw("".join(words), ALONE)
        assert figure.html or figure.diagnostics


def test_text_stays_text():
    figure = draw(changed(SPEC, ("Copy A", "'</script><img src=x> `<i>` {{7*7}}'")), ALONE)
    assert "&lt;/script&gt;&lt;img src=x&gt; <code>&lt;i&gt;</code> {{7*7}}" in figure.html
    assert "<img" not in figure.html
    assert len(data_of(figure)["lit"]) == 7


def test_the_schema_accepts_real_specs_and_finds_mistakes():
    validator = jsonschema.Draft202012Validator(json.loads(json_schema()))
    real = [path.read_text("utf-8") for path in (REPOSITORY / "diagrams").glob("*.yaml")]
    for text in [SPEC, CROWDED, *real]:
        validator.validate(yaml.load(text, yaml.CSafeLoader))
    for pair in (("scope:", "scoop:"), ("memory: shared", "memory: disk"), ("kernel: warp", "")):
        assert not validator.is_valid(yaml.safe_load(changed(SPEC, pair)))
