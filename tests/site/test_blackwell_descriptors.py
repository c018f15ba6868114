"""No GPU here runs the Blackwell guide, so its CUDA is held against what TIRx generates."""

import itertools
import operator
import re

import pytest
from support.project import REPOSITORY

from tiledoc.compile.compiler import Compiler
from tiledoc.languages.scanner import Scanner
from tiledoc.model.diagnostics import Location
from tiledoc.model.kernel import Kernel
from tiledoc.model.source import Source
from tiledoc.ptx.reader import read

tirx_descriptors = pytest.importorskip("tvm_tirx.backend.cuda.cpp.descriptors")
tirx_layouts = pytest.importorskip("tvm_tirx.backend.cuda.layout")

GUIDE = (REPOSITORY / "docs/guides/blackwell_tensor_cores.rst").read_text(encoding="utf-8")
#: Swizzle widths in bytes, and TIRx's number for each.
SWIZZLES = {32: 1, 64: 2, 128: 3}
OPERATIONS = {
    "mov": int,
    "cvt": int,
    "add": operator.add,
    "and": operator.and_,
    "or": operator.or_,
    "shl": operator.lshift,
    "shr": operator.rshift,
    "setp.ne": operator.ne,
}


def guide_kernel(name):
    pattern = rf"^( *)\.\. kernel:: \w+\n *:name: {name}\n(?: *:.*\n)*((?:\1   .*\n|\n)+)"
    return re.search(pattern, GUIDE, re.MULTILINE)[2]


@pytest.fixture(scope="module")
def compile_text(tmp_path_factory):
    compiler = Compiler(tmp_path_factory.mktemp("cache"), Scanner(REPOSITORY))

    def compile_text(text, language="cuda"):
        source = Source.clean(text, "guide.rst")
        place, folders = Location("guide.rst", 1), (REPOSITORY / "kernels",)
        kernel = Kernel("guide", language, source, ("sm_100a",), place, folders)
        return compiler.compile([(kernel, "sm_100a")])[0]

    return compile_text


@pytest.fixture(scope="module")
def cuda(compile_text):
    return compile_text(guide_kernel("blackwell-tile")).binary.ptx


@pytest.fixture(scope="module")
def tirx():
    """Lowering it takes long, so this asks the cache that `make html` filled."""
    name = "blackwell-tile-tirx"
    source, folders = Source.clean(guide_kernel(name), "guide.rst"), (REPOSITORY / "kernels",)
    kernel = Kernel(name, "tirx", source, ("sm_100a",), source.at(1), folders)
    compiler = Compiler(REPOSITORY / "_build/doctrees/tiledoc", Scanner(REPOSITORY))
    return compiler.compile([(kernel, "sm_100a")])[0].binary.ptx


def multiplies(ptx, a=1024, b=17408):
    """A's, B's and the instruction's descriptor, and the accumulate flag, of each tcgen05.mma.

    Found by folding the PTX's constants, with the two tiles at the given shared addresses.
    """
    tiles = re.findall(r"\.shared \.align 1024 \.b8 (\w+)\[(\d+)\]", ptx)
    known = {symbol: {128 * 128: a, 64 * 128: b}[int(size)] for symbol, size in tiles}
    found = []
    for instruction in read(ptx).instructions:
        target, *sources = instruction.operands or [""]
        values = [int(x) if re.fullmatch(r"-?\d+", x) else known.get(x) for x in sources]
        name = next((n for n in OPERATIONS if instruction.mnemonic.startswith(f"{n}.")), None)
        if instruction.mnemonic.startswith("tcgen05.mma"):
            found.append((*values[:3], values[-1]))
        else:
            known[target] = OPERATIONS[name](*values) if name and None not in values else None
    return found


def load_addresses(ptx, thread, allocated=256):
    """The address that one thread passes to each tcgen05.ld, found by folding constants."""
    known, found = {"%tid.x": thread}, []
    for instruction in read(ptx).instructions:
        target, *sources = instruction.operands or [""]
        values = [int(x) if re.fullmatch(r"-?\d+", x) else known.get(x) for x in sources]
        name = next((n for n in OPERATIONS if instruction.mnemonic.startswith(f"{n}.")), None)
        if instruction.mnemonic.startswith("tcgen05.ld"):
            found.append(known[re.search(r"\[(%\w+)\]", instruction.operand_text)[1]])
        elif instruction.mnemonic.startswith("ld.shared"):  # Only the allocation's slot is read.
            known[target] = allocated
        elif instruction.mnemonic.startswith("shfl"):  # This makes a warp's index uniform.
            known[target.partition("|")[0]] = values[0]
        else:
            known[target] = OPERATIONS[name](*values) if name and None not in values else None
    return found


@pytest.mark.parametrize(("a", "b"), [(1024, 17408), (200 * 1024, 3072)])
def test_both_kernels_issue_the_same_four_multiplies(cuda, tirx, a, b):
    ours = multiplies(cuda, a, b)
    assert ours == multiplies(tirx, a, b)
    starts = [(of_a & 0x3FFF, of_b & 0x3FFF, adds) for of_a, of_b, _, adds in ours]
    assert starts == [(a // 16 + 2 * k, b // 16 + 2 * k, k > 0) for k in range(4)]


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("<128>(shared_address(b", "<64>(shared_address(b"),
        ("(a + k)", "(a + 2 * k)"),
        ("instruction(128, 64)", "instruction(64, 128)"),
        ("k > 0", "true"),
    ],
)
def test_a_wrong_operand_would_be_noticed(compile_text, tirx, old, new):
    wrong = compile_text(guide_kernel("blackwell-tile").replace(old, new))
    assert multiplies(wrong.binary.ptx) != multiplies(tirx)


@pytest.mark.parametrize(("title", "operand"), [("shared memory", 0), ("instruction", 2)])
def test_the_guides_tables_spell_what_tirx_generates(tirx, title, operand):
    generated = multiplies(tirx, a=0)[0][operand]
    pattern = rf"list-table:: The {title} descriptor.*``(0x\w+)``.*\n((?:   .*\n|\n)+)"
    caption, table = re.search(pattern, GUIDE).groups()
    fields = re.findall(r"\* - (\d+)\D\d+\n.*\n +- (\d+)\n", table)
    assert int(caption, 16) == generated
    assert sum(int(value) << int(low_bit) for low_bit, value in fields) == generated


@pytest.mark.parametrize("thread", [0, 33, 64, 127])
def test_each_warp_of_both_kernels_loads_its_own_lanes(cuda, tirx, thread):
    expected = [(thread // 32 * 32 << 16) + 256 + column for column in range(0, 64, 16)]
    assert load_addresses(cuda, thread) == load_addresses(tirx, thread) == expected


def assert_in_cpp(compile_text, conditions):
    head = '#include <cuda_fp16.h>\n#include "tcgen05.cuh"\n#include "tma.cuh"\n'
    body = "".join(f"static_assert({condition});\n" for condition in conditions)
    compiled = compile_text(f"{head}using namespace tiles;\n__global__ void f() {{\n{body}}}")
    assert compiled.binary, compiled.log


def test_the_header_encodes_every_swizzle_shape_and_format_as_tirx_does(compile_text):
    conditions = []
    for width, mode in SWIZZLES.items():
        base = tirx_descriptors.encode_smem_descriptor_base_uint64(1, 8 * width // 16, mode)
        conditions.append(f"tcgen05_descriptor<{width}>(4096) == {base + 256}ull")
    for m, n, kind in itertools.product((64, 128), range(16, 257, 16), ("float16", "bfloat16")):
        encoded = tirx_descriptors.encode_instr_descriptor_dense_uint32(
            m, n, 16, "float32", kind, kind, trans_a=False, trans_b=False
        )
        conditions.append(f"tcgen05_instruction({m}, {n}, Format::{kind}) == {encoded}u")
    assert_in_cpp(compile_text, conditions)


def test_the_header_swizzles_a_tile_as_tirx_does(compile_text):
    conditions = []
    for width, mode in SWIZZLES.items():
        shape = (16, width // 2)
        layout = tirx_layouts.mma_shared_layout("float16", mode, shape)
        for row, column in itertools.product(range(16), range(0, shape[1], 3)):
            offset = int(layout.apply(row, column, shape=shape)["m"])
            conditions.append(f"swizzled<{width}, half>({row}, {column}) == {offset}")
    assert_in_cpp(compile_text, conditions)
