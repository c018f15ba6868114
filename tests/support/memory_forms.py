"""The PTX ISA's forms of memory instruction, and what the tracer should make of each."""

from typing import NamedTuple

ALL, ODD, EVEN = range(32), range(1, 32, 2), range(0, 32, 2)


class Access(NamedTuple):
    """Each of the lanes gives ``offset + step * lane`` bytes into ``X``, ``table`` or ``tile``."""

    operation: str
    width: int
    array: str
    offset: int = 64
    lanes: range = ALL
    step: int = 32


def load(width, array, *where):
    return [Access("load", width, array, *where)]


def store(width, array, *where):
    return [Access("store", width, array, *where)]


def atomic(width, array, *where):
    return [Access("atomic", width, array, *where)]


def matrices(operation, count):
    return [Access(f"matrix {operation}", 16, "tile", 64, range(8 * count))]


def copy(width, reading=ALL):
    return [Access("copy out", width, "X", 64, reading), Access("copy in", width, "tile")]


#: ``g`` points into X. ``s``, ``short``, ``long`` and the generic ``any`` point into the tile.
#: ``odd`` is true in odd lanes, where ``size`` is 4. These forms execute on sm_90.
TRACED = {
    "ld.global.u8 a, [g+3]": load(1, "X", 67),
    "ld.global.nc.L1::no_allocate.L2::128B.v4.f32 {a, b, c, d}, [g+-16]": load(16, "X", 48),
    "ld.global.L2::cache_hint.v2.b64 {u, v}, [g], policy": load(16, "X"),
    "ld.global.b128 wide, [g]": load(16, "X"),
    "ld.acquire.gpu.global.s16 h, [ g + 2*4 ]": load(2, "X", 72),
    "ld.volatile.f64 u, [g+(1<<3)]": load(8, "X", 72),
    "ld.global.u64 u, [table+8]": load(8, "table", 8, ALL, 0),
    "ld.u64 u, [table]": load(8, "table", 0, ALL, 0),
    "ldu.global.v2.u32 {a, b}, [table+16]": load(8, "table", 16, ALL, 0),
    "ld.shared.v2.b32 {a, b}, [long]": load(8, "tile"),
    "ld.shared.u32 a, [short]": load(4, "tile"),
    "ld.shared::cta.u32 a, [s+0x10]": load(4, "tile", 80),
    "ld.volatile.shared.u32 a, [tile+4]": load(4, "tile", 4, ALL, 0),
    "ld.u32 a, [tile+8]": load(4, "tile", 8, ALL, 0),
    "ld.v4.u16 {h, h1, h2, h3}, [any]": load(8, "tile"),
    "ld.shared .v2 .u32 {a, b}, [s]": load(8, "tile"),
    "ld.u32.shared a, [s]": load(4, "tile"),
    # A register in braces hides the variable, or the predicate, that has its name.
    "{ .reg .b64 table; mov.b64 table, g; ld.u32 a, [table]; }": load(4, "X"),
    "{ .reg .b32 odd; mov.b32 odd, size; cp.async.ca.shared.global [s], [g], 4, odd; }": copy(
        4, ODD
    ),
    "@odd st.global.wt.v2.f32 [g], {a, b}": store(8, "X", 64, ODD),
    "@!odd st.shared::cta.u8 [s+1], a": store(1, "tile", 65, EVEN),
    "st.release.gpu.b128 [g], wide": store(16, "X"),
    "st.mmio.relaxed.sys.global.u32 [g], a": store(4, "X"),
    "st.u16 [any+2], h": store(2, "tile", 66),
    "atom.global.cas.b16 h, [g], h1, h2": atomic(2, "X"),
    "atom.global.exch.b128 wide, [g], wide": atomic(16, "X"),
    "atom.global.add.noftz.bf16x2 a, [g], b": atomic(4, "X"),
    "atom.global.add.v4.f32 {a, b, c, d}, [g], {a, b, c, d}": atomic(16, "X"),
    "atom.global.max.noftz.v2.f16x2 {a, b}, [g], {c, d}": atomic(8, "X"),
    "atom.acq_rel.cta.shared.inc.u32 _, [s], 7": atomic(4, "tile"),
    "atom.add.u32 a, [any], 1": atomic(4, "tile"),
    "red.relaxed.gpu.add.u64 [g], u": atomic(8, "X"),
    "red.global.add.noftz.v4.bf16 [g], {h, h1, h2, h3}": atomic(8, "X"),
    "red.shared.min.s32 [s], a": atomic(4, "tile"),
    "ldmatrix.sync.aligned.m8n8.x1.shared::cta.b16 {a}, [s]": matrices("load", 1),
    "ldmatrix.sync.aligned.m8n8.x2.trans.b16 {a, b}, [any]": matrices("load", 2),
    "ldmatrix.sync.aligned.x4.m8n8.shared.b16 {a, b, c, d}, [long]": matrices("load", 4),
    "stmatrix.sync.aligned.m8n8.x2.trans.shared.b16 [s], {a, b}": matrices("store", 2),
    "cp.async.ca.shared::cta.global [s], [g], 4": copy(4),
    "cp.async.ca.shared.global [s], [g], 8, odd": copy(8, EVEN),
    "cp.async.ca.shared.global.L2::64B [s], [g], 8, !odd": copy(8, ODD),
    "cp.async.cg.shared.global [long], [g], 020, 8": copy(16),
}
#: These are only assembled, because they need sm_100 or a variable with ``.unified``. What
#: CUDA 13.0 makes of these cache hints is an illegal instruction on an H100, traced or not.
TRACED_ELSEWHERE = {
    "cp.async.cg.shared.global.L2::cache_hint [s], [g], 16U, policy": copy(16),
    "cp.async.cg.shared.global.L2::cache_hint [s], [g], 0x10, size, policy": copy(16, ODD),
    "ld.global.v8.f32 {a, b, _, _, c, d, _, _}, [g]": load(32, "X"),
    "st.global.L2::evict_last.v4.b64 [g], {u, v, u, v}": store(32, "X"),
    "ld.global.u32 a, [g].unified": load(4, "X"),
}
_DONE = "mbarrier::complete_tx::bytes"
_EIGHT = "{a, b, c, d, a, b, c, d}"
#: The reader is told that these are not traced.
NAMED = (
    "ld.shared.u32 a, tile[2]",
    "st.shared.u32 tile[a+1], b",
    "ld.shared::cluster.u32 a, [s]",
    "st.shared::cluster.u32 [s], a",
    "atom.shared::cluster.add.u32 a, [s], 1",
    "red.shared::cluster.add.u32 [s], 1",
    f"st.async.weak.shared::cluster.{_DONE}.u32 [s], a, [s+8]",
    "st.async.release.gpu.global.u32 [g], a",
    f"red.async.relaxed.cluster.{_DONE}.add.u32 [any], a, [any+8]",
    "st.bulk.weak.shared::cta [s], 64, 0",
    "multimem.ld_reduce.global.add.u32 a, [g]",
    "multimem.st.global.u32 [g], a",
    "multimem.red.global.add.u32 [g], a",
    "prefetch.global.L2 [g]",
    "prefetchu.L1 [g]",
    "applypriority.global.L2::evict_normal [g], 128",
    "discard.global.L2 [g], 128",
    "cp.async.ca.shared.global [s], [g], 2*4",
    "cp.async.mbarrier.arrive.noinc.shared.b64 [s]",
    f"cp.async.bulk.shared::cluster.global.{_DONE} [s], [g], 16, [s+16]",
    "cp.async.bulk.global.shared::cta.bulk_group [g], [s], 16",
    "cp.reduce.async.bulk.global.shared::cta.bulk_group.add.u32 [g], [s], 16",
    "cp.async.bulk.prefetch.L2.global [g], 16",
    f"cp.async.bulk.tensor.2d.shared::cluster.global.{_DONE} [s], [g, {{a, b}}], [s+16]",
    "cp.reduce.async.bulk.tensor.1d.global.shared::cta.add.bulk_group [g, {a}], [s]",
    "cp.async.bulk.prefetch.tensor.1d.L2.global [g, {a}]",
    "tensormap.replace.tile.rank.global.b1024.b32 [g], 1",
    "tensormap.cp_fenceproxy.global.shared::cta.tensormap::generic.release.gpu.sync.aligned"
    " [g], [s], 128",
    "mbarrier.init.shared.b64 [s], 32",
    "mbarrier.arrive.expect_tx.shared::cta.b64 u, [s], 16",
    "mbarrier.try_wait.parity.b64 odd, [any], 0",
    f"clusterlaunchcontrol.try_cancel.async.shared::cta.{_DONE}.b128 [s], [s+16]",
    "tex.1d.v4.u32.s32 {a, b, c, d}, [u, {a}]",
    "tld4.r.2d.v4.u32.f32 {a, b, c, d}, [u, {a, b}]",
    "suld.b.1d.b32.trap {a}, [u, {b}]",
    "sust.b.1d.b32.trap [u, {b}], {a}",
    "sured.b.add.1d.u32.trap [u, {b}], a",
    "ldmatrix.sync.aligned.m16n16.x1.trans.shared.b8 {a, b}, [s]",
    "ldmatrix.sync.aligned.m8n16.x1.shared.b8x16.b4x16_p64 {a}, [s]",
    "stmatrix.sync.aligned.m16n8.x1.trans.shared.b8 [s], {a}",
    "wmma.load.c.sync.aligned.row.m16n16k16.global.f16 {a, b, c, d}, [g]",
    f"wmma.store.d.sync.aligned.row.m16n16k16.shared.f32 [s], {_EIGHT}",
    "wgmma.mma_async.sync.aligned.m64n8k16.f32.f16.f16 {a, b, c, d}, u, v, 1, 1, 1, 0, 0",
    "tcgen05.alloc.cta_group::1.sync.aligned.shared::cta.b32 [s], 32",
    "tcgen05.ld.sync.aligned.32x32b.x1.b32 {a}, [b]",
    "tcgen05.cp.cta_group::1.128x256b [a], u",
    "tcgen05.mma.cta_group::1.kind::f16 [a], u, v, b, odd",
    "tcgen05.commit.cta_group::1.mbarrier::arrive::one.b64 [any]",
)
#: These touch neither global nor shared memory.
UNRELATED = (
    "ld.const.u32 a, [fixed]",
    "ld.param::entry.u64 u, [X]",
    "st.local.u32 [16], a",
    "mov.u32 a, tile[1]",
    "cp.async.commit_group",
    "cp.async.wait_all",
    "cp.async.bulk.wait_group.read 0",
    "wgmma.fence.sync.aligned",
)
_HEAD = """.version {version}
.target {target}
.address_size 64
.global .align 16 .u64 table[4], other[2];
.const .u32 fixed;
.visible .entry forms(.param .u64 X) {{ // ld.global.u32 a, [g];
.shared .align 128 .b32 tile[512];
.reg .b16 h, h1, h2, h3, short; .reg .b32 a, b, c, d, s, size; .reg .pred odd;
.reg .b64 g, long, any, u, v, policy; .reg .b128 wide;
mov.u32 a, %tid.x; mad.lo.u32 b, a, 32, 64; and.b32 c, a, 1; mov.u32 d, 0;
setp.eq.u32 odd, c, 1; mul.lo.u32 size, c, 4;
ld.param.u64 g, [X]; cvt.u64.u32 u, b; add.u64 g, g, u; mov.u64 v, 0; mov.b128 wide, {{u, v}};
mov.u32 s, tile; add.u32 s, s, b; cvt.u16.u32 short, s; cvt.u64.u32 long, s;
cvta.shared.u64 any, long; mov.b32 {{h, h1}}, d; mov.b32 {{h2, h3}}, d;
createpolicy.fractional.L2::evict_last.b64 policy;
"""
FIRST_LINE = _HEAD.count("\n") + 1


def kernel_of(forms, target, version="8.3"):
    """A kernel for one warp, with one form on each line from `FIRST_LINE` on."""
    lines = (form if form.endswith("}") and form[0] == "{" else f"{form};" for form in forms)
    body = "".join(f"at{number}: {line}\n" for number, line in enumerate(lines))
    return f"{_HEAD.format(version=version, target=target)}{body}cp.async.wait_all; ret; }}"
