"""Layouts that are read from Triton's compiled code."""

import itertools
import re
import runpy

import pytest
from support.dataflow import draw, kernel, problems

from tiledoc.languages.triton import layouts
from tiledoc.model.binary import Binary, Stage
from tiledoc.project.compilation import Built
from tiledoc.project.results import Results
from tiledoc.ptx.dataflow import analyse
from tiledoc.ptx.dataflow.ssa import offset_in

SOURCE = """\
def f(x):
    a = tl.load(x + offsets)
    d = tl.dot(a, b)
    top = tl.max(d, 1)
    pass
    total = tl.sum(top * top)"""
#: Each line of TTGIR, after the kernel's line that it came from.
TTGIR = """\
0 #blocked = #ttg.blocked<{sizePerThread = [1, 2], threadsPerWarp = [4, 8], warpsPerCTA = [2, 1], order = [1, 0]}>
0 #mma = #ttg.nvidia_mma<{versionMajor = 2, versionMinor = 0, warpsPerCTA = [1, 2], instrShape = [16, 8]}>
0 #shared = #ttg.swizzled_shared<{vec = 8, perPhase = 4, maxPhase = 2, order = [1, 0]}>
2 %a_0 = tt.addptr %x, %i : tensor<16x16x!tt.ptr<f16>, #blocked>, tensor<16x16xi32, #blocked>
2 %a_1 = tt.load %a_0 : tensor<16x16x!tt.ptr<f16>, #blocked>
2 %a_2 = ttg.local_alloc %a_1 : (tensor<16x16xf16, #blocked>) -> !ttg.memdesc<16x16xf16, #shared, #smem>
2 %a_3 = ttg.local_load %a_2 : !ttg.memdesc<16x16xf16, #shared, #smem> -> tensor<16x16xf16, #ttg.dot_op<{opIdx = 0, parent = #mma, kWidth = 2}>>
3 %d = tt.dot %a_3, %b, %z : tensor<16x16xf16, #ttg.dot_op<{opIdx = 0, parent = #mma, kWidth = 2}>> -> tensor<16x16xf32, #mma>
4 %top = "tt.reduce"(%d) <{axis = 1 : i32}> ({
4 %m = arith.maxnumf %p, %q : f32
4 }) : (tensor<16x16xf32, #mma>) -> tensor<16xf32, #ttg.slice<{dim = 1, parent = #mma}>>
6 %sq = arith.mulf %top, %top : tensor<16xf32, #ttg.slice<{dim = 1, parent = #mma}>>
0 %total = "tt.reduce"(%sq) <{axis = 0 : i32}> ({
6 }) : (tensor<16xf32, #ttg.slice<{dim = 1, parent = #mma}>>) -> f32"""  # noqa: E501


def drawn(keys, language="triton"):
    origins, lines = zip(*(line.split(" ", 1) for line in TTGIR.split("\n")), strict=True)
    stage = Stage("ttgir", "\n".join(lines), tuple(map(int, origins)))
    binary = Binary(
        "k", "sm_80", b"cubin", "", (), "Triton 3.6", "k.py", stages=(stage,), variant="f"
    )
    built = Built(binaries={"k": {"sm_80": binary}})
    results = Results({"k": kernel(SOURCE, language, "k")}, built=built)
    return draw(f"kind: layout\ntitle: T\nkernel: k\n{keys}", results)


@pytest.mark.parametrize(
    ("keys", "row", "cells", "words"),
    [
        ("lines: tl.dot", 9, "lane/warp: 4/0 4/0 5/0 5/0 6/0 6/0 7/0 7/0 4/1", "`tt.dot`"),
        ("lines: tl.load", 1, "lane/warp: 4/0 4/0 5/0 5/0 6/0 6/0 7/0 7/0 4/0", "copy in 2 warps"),
        ("lines: tl.load\nop: load", 5, "lane/warp: 8/1 8/1 9/1 9/1", "is `blocked<{size"),
        ("lines: tl.load\nop: local_alloc", 4, "bank: 4 4 5 5 6 6 7 7 0 0", "in shared memory"),
        ("lines: tl.max", 0, "lane/warp: 0/0 4/0 8/0", "copy in 4 lanes of 2 warps"),
    ],
)
def test_a_line_gives_the_layout_of_its_tensor(keys, row, cells, words):
    figure = drawn(keys)
    assert problems(figure) == []
    assert figure.table[1 + row][1].startswith(cells) and words in figure.text[0]
    assert figure.evidence == "Read from the compiled code of `f` (Triton 3.6, sm_80)."


def test_a_tile_is_not_named_for_the_scalar_that_it_is_reduced_to():
    assert drawn("lines: tl.max").text[0].startswith("top has ")
    assert drawn("lines: tl.sum").text[0].startswith("The tile has ")


@pytest.mark.parametrize(
    ("keys", "language", "line", "message"),
    [
        ("lines: pass", "triton", 4, "page.rst:105 has no tensor"),
        ("lines: tl.dot\nop: load", "triton", 5, 'no "load", only tt.dot'),
        ("tiles: {lines: tl.dot, shape: 8x8}", "triton", 4, "the compiler gives this"),
        ("lines: tl.dot", "tirx", 3, "only Triton and Gluon"),
    ],
)
def test_a_mistake_warns_at_its_line(keys, language, line, message):
    ((found, text),) = problems(drawn(keys, language))
    assert found == line and message in text


def test_the_bases_are_those_that_triton_computes():
    pytest.importorskip("triton")
    from triton._C.libtriton import gluon_ir, ir
    from triton.experimental.gluon import language as gl

    context = ir.context()
    ir.load_dialects(context)
    builder = gluon_ir.GluonOpBuilder(context)
    orders, warps = ([1, 0], [0, 1]), ([4, 1], [4, 2], [8, 1])
    blocked = [
        gl.BlockedLayout(*keys)
        for keys in itertools.product(([1, 1], [2, 8]), ([4, 8], [1, 32]), warps, orders)
    ]
    mma = [gl.NVMMADistributedLayout([2, 0], w, [16, 8]) for w in (*warps, [1, 4], [2, 2])]
    mma += [gl.NVMMADistributedLayout([3, 0], w, [16, n, 16]) for w in warps for n in (8, 64)]
    operands = [
        gl.DotOperandLayout(index, parent, width)
        for index, parent, width in itertools.product((0, 1), mma, (1, 2, 4))
        if not (index and parent.version[0] == 3)
    ]
    shapes = [[16, 8], [1, 32], [64, 64], [128, 256]]
    cases = list(itertools.product([*blocked, *mma, *operands], shapes))
    for axis, parent, size in itertools.product((0, 1), [*blocked, *mma, *operands], (4, 256)):
        cases.append((gl.SliceLayout(axis, parent), [size]))
    for layout, shape in cases:
        attribute = layout._to_ir(builder)
        theirs = builder.to_linear_layout(attribute, shape)
        expected = {
            n: list(map(tuple, getattr(theirs, f"{n}_bases"))) for n in ("reg", "lane", "warp")
        }
        kind = builder.get_distributed_ty(builder.get_half_ty(), shape, attribute)
        text = re.search(r"#ttg\.\w+<\{.*\}>", str(kind))[0]
        assert layouts.bases(layouts.parse(text), shape) == expected, (text, shape)


STORE = """
from triton.experimental import gluon
from triton.experimental.gluon import language as gl

@gluon.jit
def store(out, R: gl.constexpr, C: gl.constexpr, SHARED: gl.constexpr):
    own: gl.constexpr = gl.BlockedLayout([1, 1], [4, 8], [8, 4], [1, 0])
    rows, columns = gl.arange(0, R, gl.SliceLayout(1, own)), gl.arange(0, C, gl.SliceLayout(0, own))
    index = rows[:, None] * C + columns[None, :]
    tile = gl.allocate_shared_memory(gl.int32, [R, C], SHARED, index)
    gl.store(out + index, tile.load(own))
"""


@pytest.mark.corpus
def test_shared_offsets_are_those_that_triton_stores_to(tmp_path, monkeypatch):
    """Triton gives no bases for these. So a kernel stores each index, and its PTX says where."""
    triton = pytest.importorskip("triton")
    from triton.backends.compiler import GPUTarget
    from triton.experimental.gluon import language as gl
    from triton.experimental.gluon._runtime import GluonASTSource

    monkeypatch.setenv("TRITON_CACHE_DIR", str(tmp_path))
    (tmp_path / "store.py").write_text(STORE)
    function = runpy.run_path(str(tmp_path / "store.py"))["store"]
    swizzled = [(1, 1, 1, [1, 0]), (4, 2, 4, [1, 0]), (2, 1, 8, [0, 1]), (8, 1, 8, [1, 0])]
    cases = [(gl.SwizzledSharedLayout(*keys), (32, 32)) for keys in swizzled]
    for size, turned, shape in itertools.product(
        (0, 32, 128), (False, True), ((64, 64), (512, 64))
    ):
        cases.append((gl.NVMMASharedLayout(size, 32, 2, turned), shape[:: -1 if turned else 1]))
    for layout, (rows, columns) in cases:
        constants = {"R": rows, "C": columns, "SHARED": layout}
        signature = {"out": "*i32", **dict.fromkeys(constants, "constexpr")}
        source = GluonASTSource(function, signature, constants)
        code = triton.compile(source, GPUTarget("cuda", 80, 32), {"num_warps": 32}).asm
        flow, stored = analyse(code["ptx"], "store"), {}
        for op in (op for op in flow.work if re.fullmatch(r"st.shared(::cta)?.b32", op.mnemonic)):
            (starts,), (indices,) = (flow.integers.operand(op, at).values for at in (0, 1))
            offset = offset_in(op.operands[0])
            stored |= {i: (start + offset) // 4 for i, start in zip(indices, starts, strict=True)}
        attribute = re.search(r"#shared = (.*)", code["ttgir"])[1]
        bases = layouts.bases(layouts.parse(attribute), (rows, columns))
        offsets = layouts.owners(bases, (rows, columns))["offset"]
        assert stored == dict(enumerate(offsets)), attribute
