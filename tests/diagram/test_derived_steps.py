"""The steps of a derived diagram: their order, their number and their lines."""

import re

import pytest
from support.dataflow import data_of, draw, kernel, line_of, problems, results_of

from tiledoc.diagram.kinds.dataflow.derive.draft import draft
from tiledoc.model.binary import Binary, Entry, Param, Stage
from tiledoc.project.compilation import Built
from tiledoc.project.results import Results

CUDA = r"""
__device__ void fetch(float* to, const float* from) {
  asm volatile("cp.async.ca.shared.global [%0], [%1], 4; cp.async.commit_group;"
               :: "r"((unsigned)__cvta_generic_to_shared(to)), "l"(from) : "memory");
}
__device__ void wait() { asm volatile("cp.async.wait_group 0;" ::: "memory"); }
extern "C" __global__ void pipeline(const float* x, float* y, int n) {
  __shared__ float ring[2][32];
  int t = threadIdx.x;
  fetch(&ring[0][t], x + t);
  wait();
  __syncthreads();
  float sum = 0;
  for (int i = 0; i < n; ++i) {
    sum += ring[i % 2][31 - t];
    fetch(&ring[(i + 1) % 2][t], x + 32 * i + 32 + t);
    wait();
    __syncthreads();
  }
  y[t] = sum;
}
extern "C" __global__ void first_apart(const float* x, float* y, float* z, int n) {
  __shared__ float ring[2][32];
  int t = threadIdx.x;
  fetch(&ring[0][t], x + t);
  wait();
  z[t] = ring[0][t];
  for (int i = 1; i < n; ++i) {
    fetch(&ring[i % 2][t], x + 32 * i + t);
    wait();
    y[32 * i + t] = ring[i % 2][t];
  }
}
extern "C" __global__ void staged(const float* x, float* y, int n) {
  __shared__ float tile[64];
  float sum = 0, next;
  for (int i = 0; i < n; ++i) {
#pragma unroll
    for (int k = 0; k < 4; ++k) {
      if (k == 3) {
        __syncthreads();
        tile[threadIdx.x] = next;
        __syncthreads();
      }
      if (k == 0) next = x[64 * i + threadIdx.x];
      sum += tile[k];
    }
  }
  y[threadIdx.x] = sum;
}
__device__ float get(const float* from) { return *from; }
extern "C" __global__ void ahead(const float* x, float* y, int n) {
  __shared__ float tile[64];
  float next = get(x + threadIdx.x);
  for (int i = 1; i < n; ++i) {
    __syncthreads();
    tile[threadIdx.x] = next;
    __syncthreads();
    next = get(x + 64 * i + threadIdx.x);
    y[64 * i + threadIdx.x] = tile[63 - threadIdx.x];
  }
}
extern "C" __global__ void lagging(const float* x, float* y, float last) {
#pragma unroll
  for (int i = 0; i < 4; ++i) {
    y[i] = last;
    last = x[i];
  }
}
extern "C" __global__ void escape(const float* c, int* turns) {
  float z = 0, k = c[threadIdx.x];
  int n = 0;
#pragma unroll 1
  for (; n < 100; ++n) {
    z = z * z + k;
    if (z > 2) break;
  }
  turns[threadIdx.x] = n;
}
extern "C" __global__ void counted(const float* x, float* y, int n) {
  float v = 0;
  for (int i = 0; i < n; v = x[i++]) {
    y[i] = v * v;
  }
}
""".strip()


def function(name, parameters, statements):
    body = "".join(f"  {statement}\n" for statement in statements)
    return f'\nextern "C" __global__ void {name}({parameters}) {{\n{body}}}'


CUDA += function(
    "stamped",
    "float* y, long long* stamps",
    (line for n in range(7) for line in (f"stamps[{n}] = clock64();", f"y[{n}] *= y[{n + 9}];")),
)
CUDA += function(
    "jobs",
    "const int* table, float* y",
    (line for n in range(7) for line in (f"int j{n} = table[{n}];", f"y[j{n}] += 1;")),
)
CUDA += function(
    "wide",
    ", ".join(f"const float* x{n}, float* y{n}" for n in range(14)),
    (f"y{n}[0] = x{n}[0];" for n in range(14)),
)


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    return results_of(tmp_path_factory.mktemp("cache"), kernel(CUDA, name="k"))


def derived(results, entry):
    return draw(f"kind: dataflow\nkernel: k\nentry: {entry}", results)


def arrows(figure):
    return ["; ".join(effects) for *_, effects in data_of(figure)["lit"]]


ORDERS = {
    # Its prologue is drawn in its loop, which therefore starts with the copy.
    "pipeline": [
        "reads x; writes ring", "guards ring", "reads ring; writes sum", "reads sum; writes y",
    ],
    # The first copy stays before the loop, where another step needs it.
    "first_apart": [
        "reads x; writes ring", "guards ring", "reads ring; writes z",
        "reads x; writes ring", "guards ring", "reads ring; writes y",
    ],
    # The statement that is written first executes in the last turn of an unrolled loop.
    "staged": [
        "reads x; writes next", "reads tile; writes sum", "guards tile", "reads next; writes tile",
        "guards tile", "reads sum; writes y",
    ],
    # A load that also fills the pipeline comes first, as a copy does.
    "ahead": [
        "reads x; writes next", "guards tile", "reads next; writes tile", "guards tile",
        "reads tile; writes y",
    ],
    # A value from an earlier turn moves nothing, even where the loop is unrolled.
    "lagging": ["reads last; writes y", "reads x; writes last"],
}  # fmt: skip


@pytest.mark.parametrize("entry", ORDERS)
def test_a_step_follows_what_feeds_it_in_the_same_turn(results, entry):
    assert arrows(derived(results, entry)) == ORDERS[entry]


@pytest.mark.parametrize(("entry", "what"), [("pipeline", "copies"), ("ahead", "loads")])
def test_a_step_says_that_it_starts_before_its_loop(results, entry, what):
    assert f"The first {what} start before the loop." in derived(results, entry).html


def test_time_stamps_are_one_step_in_a_long_diagram(results):
    found = arrows(derived(results, "stamped"))
    assert found.count("writes stamps") == 1 and found.count("reads y; writes y") == 7


def test_lookups_in_one_table_are_one_step_in_a_long_diagram(results):
    first, *others = arrows(derived(results, "jobs"))
    assert first == "reads table; writes j0, j1, j2, j3"
    assert len(others) == 10 and others[1] == "reads y; indexes with j1; writes y"


def test_neighbours_merge_only_until_twelve_steps_are_left(results):
    *apart, last = arrows(derived(results, "wide"))
    assert apart == [f"reads x{n}; writes y{n}" for n in range(11)]
    assert last == "reads x11, x12, x13; writes y11, y12, y13"


def test_a_count_of_turns_depends_on_the_data_that_ends_the_loop(results):
    assert arrows(derived(results, "escape"))[-2:] == [
        "reads z; writes condition",
        "reads condition; writes turns",
    ]
    spec = """\
kind: dataflow
title: T
kernel: k
entry: escape
flow:
  - {memory: global, holds: {name: c}}
  - {step: Count, lines: {text: float z = 0, through: break}, makes: n}
  - {step: Store, lines: "turns[threadIdx.x] =", from: n}
  - {memory: global, holds: {name: turns}}
"""
    assert "Verified: all 4 arrows" in draw(spec, results).evidence


def test_a_loop_counter_does_not_name_what_its_line_loads(results):
    assert arrows(derived(results, "counted"))[0] == "reads x; writes x values"


@pytest.mark.parametrize("entry", re.findall(r"__global__ void (\w+)", CUDA))
def test_its_draft_verifies(results, entry):
    spec = draft(results.kernels["k"], results.binary("k"), results, entry)
    figure = draw(spec, results)
    assert problems(figure) == [] and figure.evidence.startswith("Verified: ")


def compiled(source, language, body, names):
    """Results for PTX that is written by hand. ``@3`` stands for a ``.loc`` of line 3."""
    body = re.sub(r"@(\d+)", r".loc 1 \1 1", body)
    ptx = f""".version 8.7
.target sm_80
.address_size 64
.visible .entry f({", ".join(f".param .u64 .ptr f_param_{n}" for n in range(len(names)))}) {{
  .reg .b64 {", ".join(names)}; .reg .f32 v<9>;
  {"".join(f"ld.param.u64 {name}, [f_param_{n}];" for n, name in enumerate(names))}
  {body}
  ret;
}}
.file 1 "k"
.file 2 "library"
"""
    entry = Entry("f", "f", tuple(Param(name, "u64", 8) for name in names))
    head = Stage("ttgir", "tt.func public" + "".join(f" %{name}: " for name in names), (0,))
    binary = Binary("k", "sm_80", b"cubin", ptx, (entry,), "By hand", "k", stages=(head,))
    built = Built(binaries={"k": {"sm_80": binary}})
    return Results({"k": kernel(source, language, "k")}, built=built)


HELPED = """\
def grow(x):
    return tl.exp2(x)

def f(A, B, Y, Z):
    a = tl.load(A)
    b = tl.load(B)
    big = grow(a)
    bigger = grow(b)
    tl.store(Y, big)
    tl.store(Z, bigger)"""
#: Triton gives an instruction only its innermost line.
HELPED_PTX = """
@5 ld.global.f32 v0, [A]; @6 ld.global.f32 v1, [B];
@2 ex2.approx.f32 v2, v0; ex2.approx.f32 v3, v1;
@9 st.global.f32 [Y], v2; @10 st.global.f32 [Z], v3;"""


def test_each_call_of_a_python_helper_has_its_own_step():
    figure = derived(compiled(HELPED, "triton", HELPED_PTX, "ABYZ"), "f")
    assert arrows(figure) == [
        "reads A; writes a", "reads B; writes b", "reads a; writes big", "reads b; writes bigger",
        "reads big; writes Y", "reads bigger; writes Z",
    ]  # fmt: skip
    assert data_of(figure)["kernels"][0]["steps"][3][0] == [2, line_of(HELPED, "grow(b)")]


def test_a_helper_whose_calls_cannot_be_told_apart_still_follows_what_feeds_it():
    source = HELPED.replace("big = grow(a)", "big = grow(a, b)").replace("grow(b)", "grow(b, a)")
    source = source.replace("bigger", "big")
    found = arrows(derived(compiled(source, "triton", HELPED_PTX, "ABYZ"), "f"))
    assert found[2] == "reads a, b; writes results" and len(found) == 5


@pytest.mark.parametrize(("lines", "count"), [("grow(a)", 0), ("tl.load(A)", 1)])
def test_an_instruction_of_a_python_helper_counts_for_the_lines_that_call_it(lines, count):
    spec = f"kind: dataflow\ntitle: T\nkernel: k\nflow:\n  - {{step: S, lines: {lines}, ptx: ex2}}"
    assert len(problems(draw(spec, compiled(HELPED, "triton", HELPED_PTX, "ABYZ")))) == count


def test_an_unrolled_call_into_a_library_keeps_its_own_line():
    source = """\
__global__ void f(float* A, float* B, float* Y) {
  for (int i = 0; i < 2; ++i) {
    copy(A, a);
    copy(B, b);
    Y[i] = a * b;
  }
}"""
    # The second turn names its caller only by a position in the library, which both calls have.
    inner = ".loc 2 7 1, function_name inner, inlined_at 2 9 1\n"
    call = "@{0} .loc 2 9 1, function_name copy, inlined_at 1 {0} 1\n" + inner
    turn = "{} ld.global.f32 v0, [A]; {} ld.global.f32 v1, [B];"
    turn += "@5 mul.f32 v2, v0, v1; st.global.f32 [Y], v2;"
    body = turn.format(call.format(3), call.format(4)) + turn.format(inner, inner)
    figure = derived(compiled(source, "cuda", body, "ABY"), "f")
    assert [lines for lines, *_ in data_of(figure)["kernels"][0]["steps"]] == [[3], [4], [5]]
