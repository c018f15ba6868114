"""Many cubins in one call of nvdisasm give what a call for each would."""

import re

import pytest
from support.batch import kernel

from tiledoc.compile import nvdisasm
from tiledoc.compile.compiler import Compiler

BRANCHING = """
__noinline__ __device__ float far(float x) { return 1 / x; }
extern "C" __global__ void first(float* x, int n) {
  for (int i = threadIdx.x; i < n; i += 32) x[i] = x[i] > 0 ? far(x[i]) : 900900;
}
extern "C" __global__ void second(int* x) { *x = __shfl_sync(*x, *x, 0); }
"""
PRINTING = 'extern "C" __global__ void talk() { printf("%d", threadIdx.x); }'


def by_address(functions):
    """The two ways number their labels differently."""
    for symbol, rows in functions.items():
        places = {label: str(row.address) for row in rows for label in row.labels}
        for row in rows:
            text = re.sub(r"\.L_x_\d+", lambda label, places=places: places[label[0]], row.text)
            yield symbol, row.address, text, bool(row.labels), row.ptx_line


@pytest.mark.parametrize("target", ["sm_80", "sm_100a"])
def test_a_batch_equals_single_calls(tmp_path, target):
    kernels = [kernel("talk", PRINTING), kernel("branching", BRANCHING)]
    binaries = [each.binary for each in Compiler(tmp_path).compile([(k, target) for k in kernels])]
    assert nvdisasm.functions_of(binaries[1])
    batched = nvdisasm.disassemble_all([binaries[0], binaries[1], binaries[1]])
    assert batched[1] == batched[2] and any(row.labels for row in batched[1]["first"])
    for binary, found in zip(binaries, batched, strict=False):
        assert list(by_address(found)) == list(by_address(nvdisasm.disassemble(binary.cubin)))
