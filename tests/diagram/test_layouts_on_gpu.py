"""The layouts that are drawn for Triton's tensors, against which thread really holds what."""

import json

import pytest
from support.batch import assert_passed, execute, kernel

from tiledoc.languages.triton import layouts, ttgir

pytestmark = pytest.mark.gpu

#: Each thread writes ``256 * thread + register`` into each of its 16 registers of a 64 × 32 tile.
PROBE = """
from triton.experimental import gluon
from triton.experimental.gluon import language as gl

ASM = gl.constexpr("".join(
    f"mov.u32 ${{n}}, %tid.x; mad.lo.u32 ${{n}}, ${{n}}, 256, {{n}};" for n in range(16)
))
OPERANDS = gl.constexpr(",".join(["=r"] * 16 + ["r"] * 16))
MMA = gl.NVMMADistributedLayout([2, 0], [4, 1], [16, 8])
LAYOUT = gl.constexpr(gl.{layout})

@gluon.jit
def probe(out):
    rows = gl.arange(0, 64, gl.SliceLayout(1, LAYOUT))
    index = rows[:, None] * 32 + gl.arange(0, 32, gl.SliceLayout(0, LAYOUT))[None, :]
    owner = gl.inline_asm_elementwise(ASM, OPERANDS, [index], gl.int32, False, 16)
    gl.store(out + index, owner)
"""
RUN = """
import torch
out = torch.full((2048,), -1, dtype=torch.int32, device="cuda")
probe[(1,)](out, num_warps=4)
assert out.unique().numel() == 2048
print(out.tolist())
"""
LAYOUTS = {
    "blocked": "BlockedLayout([2, 4], [4, 8], [4, 1], [1, 0])",
    "wgmma": "NVMMADistributedLayout([3, 0], [4, 1], [16, 32, 16])",
    "operand": "DotOperandLayout(0, MMA, 2)",
}


@pytest.fixture(scope="module")
def records(tmp_path_factory):
    pytest.importorskip("triton")
    texts = {name: PROBE.format(layout=layout) for name, layout in LAYOUTS.items()}
    kernels = [kernel(name, text, "sm_90", "triton") for name, text in texts.items()]
    scripts = {name: (RUN, {"kernels": (name,)}) for name in LAYOUTS}
    return execute(tmp_path_factory.mktemp("layouts"), kernels, scripts)


@pytest.mark.parametrize("name", LAYOUTS)
def test_each_element_is_in_the_warp_lane_and_register_that_are_drawn(records, name):
    assert_passed(record := records[name])
    (binary,) = (binary for binary in record.binaries if binary.ran)
    (tensor,) = (each for each in ttgir.tensors(binary) if "inline_asm" in each.operation)
    owners = layouts.owners(layouts.bases(layouts.parse(tensor.layout), (64, 32)), (64, 32))
    places = zip(owners["warp"], owners["lane"], owners["reg"], strict=True)
    assert json.loads(record.stdout) == [256 * (32 * w + lane) + reg for w, lane, reg in places]
