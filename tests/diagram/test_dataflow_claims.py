"""A dataflow against its compiled kernel and its recorded launches."""

import functools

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

from tiledoc.diagram.kinds.dataflow.mnemonics import matches, named_in
from tiledoc.listings.finder import Finder
from tiledoc.model.diagnostics import InputError, Location
from tiledoc.model.record import Argument, Device, Inputs, Launch, Record
from tiledoc.model.run import Run
from tiledoc.model.source import Source
from tiledoc.project.results import Status

PTX = """\
.version 8.0
.target sm_80
.address_size 64
.visible .entry double(.param .u64 p) {
  .reg .b64 a;
  .reg .f32 x;
  ld.param.u64 a, [p];
  ld.global.f32 x, [a];  // not ld.shared.f32
  /* atom.global.add.f32 x, [a], x; */
  add.f32 x, x, x;
  st.global.f32
      [a], x;
}
"""
TIRX = """\
@T.function
def reverse(X: T.Tensor((32,), "float32"), Y: T.Tensor((32,), "float32")):
    T.device_entry(launch=T.cuda.LaunchConfig(grid=1, block=32))
    lane = T.cuda.lane_id()
    tile = T.alloc_shared((32,), "float32")
    tile[lane] = X[lane]
    T.cuda.cta_sync()
    Y[lane] = tile[
        31 - lane]
"""


@pytest.fixture(scope="module")
def compile_(tmp_path_factory):
    return functools.partial(results_of, tmp_path_factory.mktemp("cache"))


@pytest.fixture
def results(compile_):
    return compile_(kernel())


def flow(*steps, head=""):
    rows = "".join(f"  - {{step: S, {step}}}\n" for step in steps)
    return f"kind: dataflow\ntitle: T\nkernel: warp\nflow:\n{rows}{head}"


def with_launches(results, *launches, state="passed"):
    """``launches`` are the shapes of A, B and Out, with the block."""
    recorded = [
        Launch("warp", "warp_mma", [1], block, 0, None, [
            Argument("A", "float16", a), Argument("B", "float16", b),
            Argument("Out", "float32", out),
        ])
        for a, b, out, block in launches
    ]  # fmt: skip
    inputs, device = Inputs("", {}, {}), Device("Test GPU", "sm_90")
    record = Record(1, state, inputs, device, {}, recorded, [], "", {}, [])
    results.runs["demo"] = Run("demo", ("warp",), Source("", ""), Location("", 1))
    results.statuses["demo"] = Status(state, current=[record])
    return results


TILE = ([16, 16], [8, 16], [16, 8], [16, 2, 1])


def test_a_true_spec_says_what_was_verified(results):
    figure = draw(SPEC, with_launches(results, TILE))
    assert problems(figure) == []
    assert figure.evidence == (
        "Verified: 7 instructions in the steps’ own lines (CUDA C++, sm_80); all 15 arrows; "
        "the thread count and the shape and type of `A`, `B` and `Out`, against a launch on "
        "Test GPU. Only stated: the shape and type of `a`, `b`, `ar`, `br` and `dr`."
    )
    assert len(figure.html.encode()) < 40_000


def test_a_changed_shape_in_the_spec_is_caught(results):
    figure = draw(changed(SPEC, ("m16n8k16", "m16n8k8")), results)
    [(line, message)] = problems(figure)
    assert line == line_of(SPEC, "m16n8k16")
    assert "m16n8k8 is not in the compiled PTX" in message
    assert "page.rst:120 compiles to mma.sync.aligned.m16n8k16" in message
    assert 'data-standing="contradicted"' in figure.html
    assert "Verified" not in figure.html


def test_a_changed_shape_in_the_kernel_is_caught(compile_):
    shorter = changed(KERNEL, ("m16n8k16", "m16n8k8"), ("%5,%6,%7}, {%8,%9}", "%5}, {%8}"))
    [(line, message)] = problems(draw(SPEC, compile_(kernel(shorter))))
    assert line == line_of(SPEC, "m16n8k16")
    assert "compiles to mma.sync.aligned.m16n8k8" in message


def test_swapped_instructions_are_caught(results):
    swapped = changed(SPEC, ("x.x4", "x.xx"), ("x.x2", "x.x4"), ("x.xx", "x.x2"))
    found = problems(draw(swapped, results))
    assert [line for line, _ in found] == [line_of(SPEC, "Load A"), line_of(SPEC, "Load B")]
    assert all("not from this step's lines" in message for _, message in found)


@pytest.mark.parametrize(
    "step",
    [
        "ptx: stmatrix.x4",
        "ptx: wgmma.fence",
        "note: Uses `cp.async`.",
        "lines: __syncthreads, ptx: {cuda: bar.warp.sync}",
    ],
)
def test_comments_prove_nothing_and_prose_counts(results, step):
    [(line, message)] = problems(draw(flow(step), results))
    assert (line, "is not in the compiled PTX" in message) == (5, True)


def test_an_instruction_in_a_title_is_held_to_the_steps_lines(results):
    for title, wrong in (("Load by ldmatrix.x4", 0), ("Load by ldmatrix.x2", 1), ("m16n8k16", 1)):
        assert len(problems(draw(changed(SPEC, ("Load A", title)), results))) == wrong


def test_a_step_with_no_lines_shows_those_of_its_instruction(results):
    figure = draw(flow("ptx: bar.sync"), results)
    assert "1 instruction in the kernel" in figure.evidence
    assert data_of(figure)["kernels"][0]["steps"] == [[[line_of(KERNEL, "__sync")], 0]]


def test_calls_are_followed_and_other_entries_left_out(compile_):
    text = """
        __device__ __noinline__ void count(int* n) { atomicAdd(n, 1); }
        extern "C" __global__ void first(int* n) {
          count(n);
          __syncthreads();
        }
        extern "C" __global__ void second(int* n) { __threadfence(); }
    """
    results = compile_(kernel(text))
    assert not problems(draw(flow("lines: count(n), ptx: atom.add"), results))
    assert problems(draw(flow("lines: __syncthreads, ptx: atom.add"), results))
    assert problems(draw(flow("ptx: bar.sync", head="entry: second"), results))
    [(line, message)] = problems(draw(flow("ptx: bar.sync", head="entry: frist"), results))
    assert (line, message.endswith('did you mean "first"?')) == (6, True)


def test_ptx_kernels(compile_):
    results = compile_(kernel(PTX, "ptx"))
    assert not problems(draw(flow("lines: '[a], x', ptx: st.global.f32"), results))
    wrong = flow("lines: add.f32 x, ptx: st.global", "ptx: ld.shared", "ptx: atom")
    assert [line for line, _ in problems(draw(wrong, results))] == [5, 6, 7]


def test_tirx_steps_are_held_to_their_own_lines(compile_):
    results = compile_(kernel(TIRX, "tirx"))
    true = flow("lines: = X, ptx: st.shared", "lines: 31 - lane, ptx: ld.shared")
    figure = draw(true, results)
    assert (problems(figure), "own lines (TIRx" in figure.evidence) == ([], True)
    assert data_of(figure)["kernels"][0]["steps"] == [[[6], 0], [[8, 9], 0]]
    swapped = flow("lines: = X, ptx: ld.shared", "lines: 31 - lane, ptx: st.shared")
    assert [line for line, _ in problems(draw(swapped, results))] == [5, 6]


def test_with_no_compiler_nothing_is_called_verified(compile_):
    figure = draw(SPEC, compile_(kernel(), compiled=False))
    assert problems(figure) == []
    assert figure.evidence.startswith("This diagram is not verified. Instructions not verified")
    assert 'data-standing="unverified">' in figure.html
    assert data_of(figure)["kernels"][0]["steps"][2] == [[line_of(KERNEL, "__sync")], 0]


def test_an_unknown_kernel_is_reported(results):
    found = problems(draw(changed(SPEC, ("kernel: warp", "kernel: warb")), results))
    assert found == [(3, 'no kernel is named "warb"; did you mean "warp"?')]


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("threads: 32", "threads: 64", "with 32 threads"),
        ("scope: One warp", "scope: One CTA · 128 threads", "scope says 128"),
        ("8x16, type: f16", "16x8, type: f16", "B is 16 × 8 here, but run demo passes 8 × 16"),
        ("type: f16", "type: bf16", "B is bf16 here, but run demo passes float16"),
        ("{name: Out,", "{name: Output,", 'no array argument "Output"; did you mean "Out"'),
        ("shape: 16x8,", "shape: N x N,", "Out is N × N here"),
    ],
)
def test_the_launch_must_agree(results, old, new, message):
    [(line, found)] = problems(draw(changed(SPEC, (old, new)), with_launches(results, TILE)))
    assert (line, message in found) == (line_of(SPEC, old), True)


def test_symbols_bind_across_operands_and_any_one_launch_will_do(results):
    with_launches(results, ([32, 16], [8, 16], [32, 8], [64]), TILE)
    symbolic = changed(SPEC, ("16x16, type", "M x K, type"), ("shape: 16x8,", "shape: M x 8,"))
    assert not problems(draw(symbolic, results))
    assert "with K = 16" in problems(draw(changed(symbolic, ("M x 8", "16 x K")), results))[0][1]
    tile = changed(SPEC, ("{name: Out, shape: 16x8", "{name: Part, argument: none, shape: 2x2"))
    assert not problems(draw(tile, results))


def test_a_failed_run_verifies_nothing(results):
    figure = draw(SPEC, with_launches(results, TILE, state="failed"))
    assert "Only stated: the thread count; the shape and type of `A`, `B`," in figure.evidence


def test_arguments_that_were_not_seen_are_only_stated(results):
    [launch] = with_launches(results, TILE).statuses["demo"].current[0].launches
    launch.symbol, launch.args = "warp_mma", launch.args[:1]
    figure = draw(SPEC, results)
    assert problems(figure) == []
    assert "type of `A`, against a launch" in figure.evidence
    assert "Only stated: the shape and type of `B`," in figure.evidence


def shared(operand):
    return changed(SPEC, ("{name: a, shape: 16x16}", operand), ("guards: [a, b]", "guards: b"))


@pytest.mark.parametrize(
    ("operand", "message"),
    [
        ("nosuch, shape: 3x3, type: int8", "no such name, and its shared arrays take 256, 512"),
        ("a, shape: 3x3, type: int8", "or 9 bytes, but kernel warp declares it with 512"),
        ("a, shape: 16x16, type: f32", "or 1,024 bytes, but kernel warp declares it with 512"),
        ("A tile, shape: 64x64, type: f16", "has 768 bytes of shared memory"),
    ],
)
def test_a_shared_operand_must_fit_the_binary(results, operand, message):
    [(line, found)] = problems(draw(shared(f"{{name: {operand}}}"), results))
    assert (line, message in found) == (line_of(SPEC, "{name: a,"), True)


@pytest.mark.parametrize(
    ("operand", "confirmed"),
    [
        ("a, shape: 16x16, type: half", True),
        ("a, shape: 8x16, type: half, per: stage", False),
        ("a, shape: 16x15, type: half", False),
        ("a, shape: M x K, type: half", False),
        ("left, shape: 16x16, type: half", False),
    ],
)
def test_only_a_whole_named_array_has_its_size_confirmed(results, operand, confirmed):
    figure = draw(shared(f"{{name: {operand}}}"), results)
    assert (problems(figure), "the bytes of" in figure.evidence) == ([], confirmed)


def test_dynamic_shared_memory_is_held_against_the_launch(compile_):
    text = changed(
        KERNEL,
        ("__shared__ __align__(16) short a[256],", "extern __shared__ short a[]; __shared__ short"),
    )
    spec, results = shared("{name: a, shape: 16x16, type: half}"), compile_(kernel(text))
    assert not problems(draw(spec, results))
    with_launches(results, TILE)
    assert "has 256 bytes of shared memory" in problems(draw(spec, results))[0][1]
    results.statuses["demo"].current[0].launches[0].shared = 512
    assert not problems(draw(spec, results))


def test_a_tirx_signature_is_checked_with_no_launch(compile_):
    results = compile_(kernel(TIRX, "tirx"))
    spec = flow(
        head="  - {memory: global, holds: [{name: X, shape: 32, type: f32}, {name: Z, shape: 2}]}"
    )
    spec += "\nthreads: 32"
    assert draw(spec, results).evidence == (
        "Verified: the thread count and the shape and type of `X`, against the kernel’s signature. "
        "Only stated: the shape of `Z`."
    )
    for old, new, message in (
        ("shape: 32", "shape: 64", "X is 64 here, but reverse takes 32"),
        ("f32", "f16", "X is f16 here, but reverse takes float32"),
        ("threads: 32", "threads: 64", "launches reverse with 32 threads"),
    ):
        assert message in problems(draw(changed(spec, (old, new)), results))[0][1]


def test_long_code_is_cut_to_keep_the_file_small(compile_):
    lines = "\n".join(f"x = f(x, {n}) < {n} ? a_long_name[{n}] : {n}.0f;" for n in range(400))
    steps = [f"lines: {{text: 'x, {n})', through: 'x, {n + 39})'}}" for n in range(0, 400, 40)]
    figure = draw(flow(*steps), compile_(kernel(lines), compiled=False))
    assert len(figure.html.encode()) < 40_000
    shown, more = data_of(figure)["kernels"][0]["steps"][0]
    assert len(shown) >= 6
    assert len(shown) + more == 40


@pytest.mark.parametrize(
    ("claim", "mnemonic", "same"),
    [
        ("ldmatrix.x4.m8n8", "ldmatrix.sync.aligned.m8n8.x4.shared.b16", True),
        ("ld", "ldmatrix.sync.aligned.m8n8.x4.shared.b16", False),
        ("mma", "tcgen05.mma.cta_group::1.kind::f16", False),
        ("tcgen05.ld.x1", "tcgen05.ld.sync.aligned.32x32b.x16.b32", False),
        ("tcgen05.wait", "tcgen05.wait::ld.sync.aligned", True),
        ("tcgen05.wait::st", "tcgen05.wait::ld.sync.aligned", False),
        ("cp.async", "cp.async.bulk.shared::cta.global", False),
        ("cp.async.bulk.global.shared", "cp.async.bulk.shared::cta.global", False),
        ("ld.shared::cta", "ld.shared.f32", True),
        ("bar.sync", "bar.warp.sync", False),
        ("cvt.f32.f16", "cvt.rn.f16.f32", False),
        ("mma.f32.f32.f32", "mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32", False),
    ],
)
def test_matching(claim, mnemonic, same):
    assert matches(claim, mnemonic) is same


def test_ordinary_prose_names_no_instruction():
    assert named_in("Add B.T to threadIdx.x, e.g. as in mma.cuh. Then fence.") == []


BLOCKS = """\
int a = 1;  // @first
#pragma unroll
for (int i = 0; i < 4; ++i) {
  f("}");
}
if (a)
  g();
else {
  h(a,
    2);
}
// @rest of it
g();
k();

m();  // k();
"""


@pytest.mark.parametrize(
    ("keys", "lines"),
    [
        ({"text": "a=1"}, (1, 1)),
        ({"text": "for (int i"}, (3, 5)),
        ({"text": "if (a)"}, (6, 11)),
        ({"text": "2);"}, (9, 10)),
        ({"text": "k()"}, (14, 14)),
        ({"text": "g()", "after": "h(a"}, (13, 13)),
        ({"text": "int a", "through": "for ("}, (1, 5)),
        ({"marker": "first"}, (1, 1)),
        ({"marker": "rest"}, (12, 14)),
    ],
)
def test_selecting_lines(keys, lines):
    found = Finder(kernel(BLOCKS)).select(**keys)
    assert (found[0], found[-1]) == lines


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"text": "g()"}, "2 lines of kernel warp hold .*page.rst:107, page.rst:113"),
        ({"text": "int a = 2"}, 'the nearest is "int a = 1;'),
        ({"marker": "fir"}, "no comment with @fir"),
    ],
)
def test_lines_that_cannot_be_selected(keys, message):
    with pytest.raises(InputError, match=message):
        Finder(kernel(BLOCKS)).select(**keys)
