"""Python values, held against the signature of a kernel that was really compiled."""

import struct

import numpy as np
import pytest
from support.batch import kernel

from tiledoc.compile.compiler import Compiler
from tiledoc.execute.errors import LaunchError
from tiledoc.execute.worker.launch.arguments import pack
from tiledoc.model.translation_unit import Unit

TYPES = ["float", "double", "int", "unsigned char", "bool", "size_t", "__half", "int2", "float*"]


@pytest.fixture(scope="module")
def entries(tmp_path_factory):
    text = "#include <cuda_fp16.h>\n"
    text += "".join(f"__global__ void f{n}({cpp} x) {{}}\n" for n, cpp in enumerate(TYPES))
    unit = Unit(kernel("k", text), "sm_80", typed=True)
    [compiled] = Compiler(tmp_path_factory.mktemp("cache")).compile([unit])
    return {TYPES[int(entry.name[1:])]: entry for entry in compiled.binary.entries}


@pytest.mark.parametrize(
    ("cpp", "value", "packed"),
    [
        ("float", 2.0, struct.pack("f", 2)),
        ("float", 2, struct.pack("f", 2)),
        ("double", np.float32(0.5), struct.pack("d", 0.5)),
        ("int", -3, struct.pack("i", -3)),
        ("int", 4.0, struct.pack("i", 4)),
        ("bool", True, b"\1"),
        ("size_t", 2**63, struct.pack("Q", 2**63)),
        ("__half", 1.5, struct.pack("e", 1.5)),
        ("int2", (1, 2), struct.pack("ii", 1, 2)),
        ("float*", None, bytes(8)),
    ],
)
def test_number_is_converted(entries, cpp, value, packed):
    assert pack(entries[cpp], [value]) == [packed]


@pytest.mark.parametrize(
    ("cpp", "value", "advice"),
    [
        ("int", 2**31, "whole number"),
        ("int", 0.5, "whole number"),
        ("int", float("nan"), "whole number"),
        ("unsigned char", -1, "from 0 to 255"),
        ("bool", 2, "from 0 to 1"),
        ("float", 1e39, "would become inf"),
        ("__half", 1e-9, "would become 0"),
        ("float", "2", "pass a number"),
        ("int2", 1, "tuple of 2"),
        ("float*", np.ones(3, "float32"), "host array"),
        ("float*", 0x1000, "pass an array"),
    ],
)
def test_value_that_does_not_fit_is_refused_by_name(entries, cpp, value, advice):
    with pytest.raises(LaunchError, match=rf"argument 1 \(x\).*{advice}"):
        pack(entries[cpp], [value])
