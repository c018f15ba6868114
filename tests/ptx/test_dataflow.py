"""The dataflow analysis, on PTX that is written by hand."""

import pytest

from tiledoc.ptx.dataflow import TooLargeError, analyse, closure

HEAD = """\
.version 8.7
.target sm_90a
.address_size 64
.shared .align 16 .b8 s[1024], t[1024], full[16];
.extern .shared .align 16 .b8 buffer[];
{functions}
.visible .entry k(.param .u64 a, .param .u64 b, .param .u64 c, .param .u64 n) .reqntid 32 {{
  .reg .b64 A, B, C, N, d<9>; .reg .b32 i, S, T, D, r<9>; .reg .f32 f<9>; .reg .pred p;
  ld.param.u64 A, [a]; ld.param.u64 B, [b]; ld.param.u64 C, [c]; ld.param.u64 N, [n];
  mov.u32 i, %tid.x; shl.b32 i, i, 2;
  mov.u32 S, s; mov.u32 T, t; mov.u32 D, buffer; add.u32 D, D, i;
"""


def flow_of(body, functions="", pointers=(0, 1, 2)):
    return analyse(f"{HEAD.format(functions=functions)}{body}\nret; }}", "k", (), pointers)


def named(arrays):
    def name(array):
        own = array.symbol or ("tmem" if array.is_known else "?")
        return own + (f"#{array.tile}" if array.tile else "")

    return ",".join(sorted(map(name, arrays)))


def moves(flow):
    """Each write as "what its data was read from > where it goes"."""

    def origins(op):
        return {array for other in closure([op], flow.sources) for array in flow.reads(other)}

    return [
        f"{named(origins(op))} > {named(flow.writes(op))}" for op in flow.work if flow.writes(op)
    ]


TMA = "cp.async.bulk.tensor.1d.shared::cluster.global.mbarrier::complete_tx::bytes"
MOVES = {
    "a register that is used again": (
        "ld.global.f32 f0, [A]; st.shared.f32 [S], f0; ld.global.f32 f0, [B];"
        "st.global.f32 [C], f0;",
        ["a > s", "b > c"],
    ),
    "inline assembly that reuses a name": (
        "{ .reg .f32 x; ld.global.f32 x, [A]; mov.f32 f0, x; }"
        "{ .reg .f32 x; mov.f32 x, 1.0; st.global.f32 [B], x; } st.global.f32 [C], f0;",
        [" > b", "a > c"],
    ),
    "a guarded load keeps the old value": (
        "setp.eq.u64 p, N, 0; ld.global.f32 f0, [A]; @p ld.global.f32 f0, [B];"
        "st.global.f32 [C], f0;",
        ["a,b > c"],
    ),
    "a choice of pointers": (
        "setp.eq.u64 p, N, 0; selp.b64 d0, A, B, p; ld.global.v2.f32 {f0, f1}, [d0];"
        "st.global.f32 [C], f1;",
        ["a,b > c"],
    ),
    "a size that is added to a pointer": (
        "add.u64 d0, N, A; ld.global.f32 f0, [d0]; atom.global.add.f32 f1, [C], f0;",
        ["a,c > c"],
    ),
    "two sizes that are added together first": (
        "ld.global.u64 d1, [B]; add.u64 d0, N, d1; add.u64 d0, A, d0; ld.global.f32 f0, [d0];"
        "st.global.f32 [C], f0;",
        ["a > c"],
    ),
    "a pointer from memory": (
        "ld.global.u64 d0, [A]; ld.global.f32 f0, [d0]; st.global.f32 [C], f0;",
        ["? > c"],
    ),
    "a shuffle": (
        "ld.global.b32 r0, [A]; shfl.sync.bfly.b32 r1|p, r0, 1, 31, -1; st.global.b32 [C], r1;",
        ["a > c"],
    ),
    "asynchronous copies": (
        f"cp.async.cg.shared.global [S], [A], 16; {TMA} [T], [B, {{i}}], [full];",
        ["a > s", "b > t"],
    ),
    "matrices": (
        "ldmatrix.sync.aligned.m8n8.x2.shared.b16 {r0, r1}, [S]; ld.global.b32 r2, [B];"
        "mma.sync.aligned.m16n8k8.row.col.f16.f16.f16.f16 {r3, r4}, {r0, r1}, {r2}, {r5, r6};"
        "stmatrix.sync.aligned.m8n8.x2.shared.b16 [T], {r3, r4};",
        ["b,s > t"],
    ),
    "descriptors and an accumulator": (
        "shr.u32 r0, S, 4; cvt.u64.u32 d0, r0; or.b64 d0, d0, 0x10000; bfe.u32 r1, T, 4, 14;"
        "cvt.u64.u32 d1, r1; ld.global.f32 f0, [A];"
        "wgmma.mma_async.sync.aligned.m64n8k16.f32.f16.f16 {f0, f1, f2, f3}, d0, d1, 1, 1, 1, 0, 0;"
        "st.global.f32 [C], f0;",
        ["a,s,t > c"],
    ),
    "tensor memory": (
        "cvt.u64.u32 d0, S; cvt.u64.u32 d1, T;"
        "tcgen05.mma.cta_group::1.kind::f16 [r0], d0, d1, r1, p;"
        "tcgen05.ld.sync.aligned.32x32b.x1.b32 {r2}, [r0]; st.global.b32 [C], r2;",
        ["s,t > tmem", "tmem > c"],
    ),
    "two tiles of a buffer": (
        "cp.async.ca.shared.global [D], [A], 4; cp.async.ca.shared.global [D+128], [B], 4;"
        "ld.shared.f32 f0, [D+128]; st.global.f32 [C], f0;",
        ["a > buffer#1", "b > buffer#2", "buffer#2 > c"],
    ),
    "a tile whose offset is unknown": (
        "cvt.u32.u64 r0, N; add.u32 r0, D, r0; cp.async.ca.shared.global [D], [A], 4;"
        "cp.async.ca.shared.global [r0], [B], 4; ld.shared.f32 f0, [D]; st.global.f32 [C], f0;",
        ["a > buffer", "b > buffer", "buffer > c"],
    ),
}


@pytest.mark.parametrize(("body", "expected"), MOVES.values(), ids=MOVES)
def test_data_is_followed_from_array_to_array(body, expected):
    assert moves(flow_of(body)) == expected


def test_an_address_with_two_possible_bases_is_unknown():
    body = "add.u64 d0, N, A; ld.global.f32 f0, [d0]; st.global.f32 [C], f0;"
    assert moves(flow_of(body, pointers=())) == ["? > c"]


def test_an_index_is_told_from_data():
    flow = flow_of(
        "ld.global.u32 r0, [A]; mad.wide.u32 d0, r0, 4, B; ld.global.f32 f0, [d0];"
        "st.global.f32 [C], f0;"
    )
    (gather,) = (op for op in flow.work if named(flow.reads(op)) == "b")
    behind = closure(flow.indices(gather), flow.sources)
    assert moves(flow) == ["b > c"]
    assert named({array for op in behind for array in flow.reads(op)}) == "a"


def test_a_call_is_followed_unless_it_is_recursive():
    function = """.func (.param .f32 y) f(.param .u64 x) { .reg .b64 q; .reg .f32 v;
      ld.param.u64 q, [x]; ld.global.f32 v, [q]; %s st.param.f32 [y], v; ret; }"""
    call = "{ .param .u64 in; .param .f32 out; st.param.u64 [in], %s; call (out), f, (in);"
    body = call % "B" + "ld.param.f32 f0, [out]; } st.global.f32 [C], f0;"
    flow = flow_of(body, function % "")
    assert (moves(flow), flow.opaque) == (["b > c"], [])
    assert len(flow_of(body, function % (call % "q" + "}")).opaque) == 1


COPY_S, COPY_T = (
    f"cp.async.cg.shared.global [{to}], [A], 16; cp.async.commit_group;" for to in "ST"
)
USE = "ld.shared.f32 f0, [%s]; st.global.f32 [C], f0;"
WAIT = "mbarrier.try_wait.parity.shared.b64 p, [full+%d], 0;"
GUARDS = {
    "each barrier has its own array": (
        f"st.shared.f32 [S], f0; bar.sync 0; {USE % 'S'} st.shared.f32 [T], f0; bar.sync 0;"
        + USE % "T",
        ["s|", "t|"],
    ),
    "a loop reads and then writes again": (
        f"L: st.shared.f32 [S], f0; bar.sync 0; {USE % 'S'} bar.sync 0; setp.eq.u64 p, N, 0;"
        "@p bra L;",
        ["s|", "|s"],
    ),
    "a wait leaves the latest groups pending": (
        f"{COPY_S} {COPY_T} cp.async.wait_group 1; {USE % 'S'} cp.async.wait_group 0; {USE % 'T'}",
        ["s|", "t|"],
    ),
    "an mbarrier has the copies that report to it": (
        f"{TMA} [S], [A, {{i}}], [full]; {TMA} [T], [B, {{i}}], [full+8]; {WAIT % 8} {WAIT % 0}",
        ["t|", "s|"],
    ),
}


@pytest.mark.parametrize(("body", "expected"), GUARDS.values(), ids=GUARDS)
def test_a_barrier_guards_what_was_written_or_read_before_it(body, expected):
    guards = sorted(flow_of(body).guards.items(), key=lambda item: item[0].index)
    assert [f"{named(guard.written)}|{named(guard.read)}" for _, guard in guards] == expected


def test_calls_that_multiply_are_refused():
    functions = ".func f0 { ret; }" + "".join(
        f".func f{n + 1} {{ {'mov.u32 x, 0;' * 500} call f{n}; call f{n}; ret; }}"
        for n in range(40)
    )
    with pytest.raises(TooLargeError, match="50,000 instructions"):
        flow_of("call f40;", functions)
