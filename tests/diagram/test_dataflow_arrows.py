"""What a spec's steps read, write and guard, against the code; and diagrams that need no spec."""

import pytest
from support.dataflow import (
    KERNEL,
    SPEC,
    changed,
    data_of,
    draw,
    kernel,
    line_of,
    problems,
    results_of,
)

from tiledoc.cli import main
from tiledoc.diagram.kinds.dataflow.derive.draft import draft

SMALL = """
extern "C" __global__ void embed(const int* ids, const float* table, float* out) {
  int id = ids[threadIdx.x];
  float row = table[id];
  out[threadIdx.x] = row * row;
}
extern "C" __global__ void twice(const float* x, float* y, float* z) {
  const float* mine = x + threadIdx.x;
  float big = expf(mine[0]);
  float sum = expf(mine[0]) + 1;
  y[threadIdx.x] = big * sum;
}
extern "C" __global__ void count(const int* keys, int* totals) {
  int bins[16] = {};
  for (int i = 0; i < 99; ++i) bins[keys[i] & 15]++;
  totals[threadIdx.x] = bins[threadIdx.x & 15];
}
extern "C" __global__ void chase(float** rows, float* got) { got[0] = rows[1][2]; }
extern "C" __global__ void __launch_bounds__(64) relay(const float* in, float* sums, int n) {
  __shared__ float slot[32];
  if (threadIdx.x < 32) {
    for (int put = 0; put < n; ++put) {
      slot[threadIdx.x] = in[32 * put + threadIdx.x];
      asm volatile("bar.sync 1, 64;" ::: "memory");
      asm volatile("bar.sync 2, 64;" ::: "memory");
    }
  } else {
    float total = 0;
    for (int get = 0; get < n; ++get) {
      asm volatile("bar.sync 1, 64;" ::: "memory");
      total += slot[63 - threadIdx.x];
      asm volatile("bar.sync 2, 64;" ::: "memory");
    }
    sums[threadIdx.x - 32] = total;
  }
}
""".strip()


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    return results_of(tmp_path_factory.mktemp("cache"), kernel(), kernel(SMALL, name="small"))


def test_the_last_line_counts_the_arrows(results):
    assert "; all 15 arrows. Only stated: the" in draw(SPEC, results).evidence
    evidence = draw(changed(SPEC, ("lines: {marker: store}, ", "")), results).evidence
    assert "; 12 of 15 arrows. Only stated: 3 arrows; " in evidence


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("Copy A,", "Copy A, from: B,", 'from: "Copy A" does not read B; {} read A'),
        ("Copy B,", "Copy B, to: a,", 'to: "Copy B" does not write a; {} write b'),
        (
            "guards: [a, b]",
            "guards: [a, B]",
            'guards: "CTA barrier" does not guard B; {} guard a and b',
        ),
        (
            "step: Store,",
            "step: Store, from: ar,",
            'from: "Store" does not read ar; {} read registers from "Multiply"',
        ),
    ],
)  # fmt: skip
def test_a_false_arrow_warns_at_its_line_and_says_what_the_code_does(results, old, new, message):
    spec = changed(SPEC, (old, new))
    figure = draw(spec, results)
    assert (line_of(spec, new), message.format("in kernel warp, its lines")) in problems(figure)
    assert {line for line, _ in problems(figure)} <= {line_of(spec, new), line_of(spec, "Load B")}
    assert "disagrees" in figure.evidence


def written(entry, *rows):
    head = f"kind: dataflow\ntitle: T\nkernel: small\nentry: {entry}\nflow:\n"
    return head + "".join(f"  - {{{row}}}\n" for row in rows)


TRUE = {
    "the compiler shares a load and its arithmetic": written(
        "twice",
        "memory: global, holds: {name: x}",
        "step: Big, lines: float big, makes: big",
        "step: Sum, lines: float sum, from: x, makes: sum",
        "step: Store, lines: big * sum, from: [big, sum]",
        "memory: global, holds: {name: y}",
    ),
    "the compiler keeps an array in local memory": written(
        "count",
        "memory: global, holds: {name: keys}",
        "step: Count, lines: for (int i",
        "memory: registers, holds: {name: bins}",
        'step: Store, lines: "totals[threadIdx.x] ="',
        "memory: global, holds: {name: totals}",
    ),
    "a step selects only its last line": written(
        "embed",
        "memory: global, holds: [{name: ids}, {name: table}]",
        "step: Look up, lines: row * row, from: table, index: ids",
        "memory: global, holds: {name: out}",
    ),
    "an address cannot be followed": written(
        "chase",
        "memory: global, holds: {name: row, argument: none}",
        'step: Copy, lines: "got[0] ="',
        "memory: global, holds: {name: got}",
    ),
    "a step selects one of its two copies": changed(
        SPEC,
        ('      - {step: Copy B, lines: "b[i] = B[i]", ptx: [ld.global, st.shared]}\n', ""),
    ),
}


@pytest.mark.parametrize("spec", TRUE.values(), ids=TRUE)
def test_a_true_spec_gets_no_warning(results, spec):
    assert problems(draw(spec, results)) == []


def test_an_unused_parameter_is_never_written(results):
    spec = changed(next(iter(TRUE.values())), ("{name: y}", "{name: z}"))
    ((_, message),) = problems(draw(spec, results))
    assert message == 'to: "Store" does not write z; in kernel small, its lines write y'


def derived(results, name="warp", more=""):
    return draw(f"kind: dataflow\nkernel: {name}\n{more}", results)


def arrows(figure):
    return ["; ".join(effects) for *_, effects in data_of(figure)["lit"]]


def test_a_diagram_is_derived_with_the_names_and_lines_of_the_source(results):
    figure = derived(results)
    assert (figure.title, problems(figure)) == ("The dataflow of `warp_mma`", [])
    assert arrows(figure) == [
        "reads A; writes a", "reads B; writes b", "guards a, b", "reads a; writes ar",
        "reads b; writes br", "reads ar, br; writes dr", "reads dr; writes Out",
    ]  # fmt: skip
    steps = data_of(figure)["kernels"][0]["steps"]
    assert steps[3][0] == [line_of(KERNEL, "load_x4(ar")]
    assert figure.evidence == "Derived from the compiled code of `warp_mma` (CUDA C++, sm_80)."


def test_an_index_has_an_arrow_of_its_own(results):
    figure = derived(results, "small", "entry: embed")
    assert "reads table; indexes with id; writes row" in arrows(figure)
    assert " data-index>" in figure.html


def test_warps_with_jobs_of_their_own_are_framed(results):
    text = derived(results, "small", "entry: relay").text
    assert [line for line in text if " begins: " in line] == [
        "A role begins: Warp 0.",
        "A loop begins: For each `put`. While `put < n`.",
        "A role begins: Warp 1.",
        "A loop begins: For each `get`. While `get < n`.",
    ]


def test_what_is_unknown_is_said_to_be(results):
    figure = derived(results, "small", "entry: chase")
    assert arrows(figure) == ["reads unknown array; indexes with rows; writes got"]
    assert figure.evidence.endswith("The array is unknown for 1 instruction.")


def test_an_author_edits_some_steps_and_keeps_the_rest(results):
    edits = """\
steps:
  - {step: [Copy A to a, "Copy `B` to `b`"], merge: true, title: Stage <both>, note: Slowly.}
  - {lines: load_x2(br, hide: true}
operands: {operand: dr, name: sums}
"""
    figure = derived(results, more=edits)
    assert problems(figure) == []
    assert arrows(figure) == [
        "reads A, B; writes a, b", "guards a, b", "reads a; writes ar",
        "reads ar, b; writes sums", "reads sums; writes Out",
    ]  # fmt: skip
    assert "Stage &lt;both&gt;" in figure.html and "Slowly." in figure.html


@pytest.mark.parametrize(
    ("more", "message"),
    [
        ("steps: {step: Copy A to b, hide: true}", 'no step "Copy A to b"; did you mean'),
        ("steps: {lines: int lane, hide: true}", "no step in these lines; the steps are: Copy A"),
        ("steps: {loop: For each k, title: K}", 'no loop "For each k"'),
        ("steps: {title: T}", 'expected "step", "lines" or "loop"'),
        ("operands: {operand: a, name: b}", 'another operand is already called "b"'),
        ("entry: other", 'has no entry function "other"'),
        ("setup: {step: S}", '"setup" needs a "flow"'),
    ],
)
def test_a_mistaken_edit_warns_at_its_line(results, more, message):
    ((line, found),) = problems(derived(results, more=more))
    assert line == 3 and message in found


def test_with_no_compiled_code_there_is_a_note_and_no_warning(tmp_path):
    figure = derived(results_of(tmp_path, kernel(), compiled=False))
    assert problems(figure) == []
    assert figure.evidence == "This diagram could not be derived: there is no PTX of its kernel."


@pytest.mark.parametrize("entry", ["embed", "twice", "count", "chase", "relay"])
def test_a_draft_verifies_and_draws_the_same_arrows(results, entry):
    spec = draft(results.kernels["small"], results.binary("small"), results, entry)
    figure = draw(spec, results)
    assert problems(figure) == [] and figure.evidence.startswith("Verified: ")
    assert arrows(figure) == arrows(derived(results, "small", f"entry: {entry}"))


def test_the_command_drafts_a_spec_that_is_named_after_the_file(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "My_Tile.cu").write_bytes(b"\xef\xbb\xbf" + KERNEL.replace("\n", "\r\n").encode())
    assert main(["diagram", "--draft", "--kernel", "My_Tile.cu", "-o", "tile.yaml"]) == 0
    assert "\nkernel: my_tile\n" in (tmp_path / "tile.yaml").read_text("utf-8")
    assert main(["diagram", "tile.yaml", "--kernel", "My_Tile.cu"]) == 0
    assert "; all 15 arrows" in capsys.readouterr().out
    assert main(["diagram", "--draft"]) == 2
    assert "--draft needs one kernel" in capsys.readouterr().err


def test_show_dataflow_puts_a_figure_under_the_kernel(project):
    code = "\n".join(f"   {line}" for line in SMALL.split("\n")[:5])
    project.write(
        {"index.rst": f"T\n=\n\n.. kernel:: cuda\n   :name: e\n   :show: Dataflow\n\n{code}\n"}
    )
    built = project.build()
    assert built.warnings == [] and 'id="diagram-e-dataflow"' in built.html("index")
    assert "tiledoc-listings" not in built.html("index")
    assert "Gather from" in built.html("_diagrams/e-dataflow")
    project.edit("index.rst", "table[id]", "table[threadIdx.x] + id")
    assert "Gather from" not in project.build().html("_diagrams/e-dataflow")
