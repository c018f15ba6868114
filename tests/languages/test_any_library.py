"""Libraries that tiledoc has no hooks in. Their code comes from the driver."""

import pytest
from support.batch import assert_passed, execute, kernel

from tiledoc.instruments.control import CONTROL
from tiledoc.model.packages import versions

pytestmark = pytest.mark.gpu

COMPILE = """
import torch

@torch.compile
def scale(x):
    return 2 * x
"""
NUMBA = """
import numpy, torch
vars(numpy).setdefault("row_stack", numpy.vstack)  # Numba still uses what NumPy 2.5 removed.
from numba import cuda

@cuda.jit(lineinfo=True)
def twice(x, y):
    y[cuda.grid(1)] = 2 * x[cuda.grid(1)]

def scale(x):
    twice[4, 256](x, y := torch.zeros_like(x))
    return y
"""
JAX = """
import os
os.environ["XLA_PYTHON_CLIENT_PREALLOCATE"] = "false"
import jax, torch
"""
PALLAS = f"""{JAX}
from jax.experimental import pallas as pl

def twice(x, y):
    y[...] = 2 * x[...]

@jax.jit
def _scale(x):
    return pl.pallas_call(twice, out_shape=jax.ShapeDtypeStruct(x.shape, x.dtype))(x)

def scale(x):
    return torch.from_dlpack(_scale(jax.numpy.from_dlpack(x)).block_until_ready())
"""
JIT = f"""{JAX}
@jax.jit
def doubled(x):
    return 2 * x
"""
JIT_RUN = """import jax, numpy
x = jax.random.normal(jax.random.key(0), [1024])
numpy.testing.assert_allclose(doubled(x), jax.jit(lambda x: 2 * x)(x))"""
INLINE = '''
import os
from torch.utils.cpp_extension import load_inline

SOURCE = """
#include <ATen/ATen.h>
__global__ void unused(float* x) { *x = 0; }
__global__ void twice(const float* x, float* y) { y[threadIdx.x] = 2 * x[threadIdx.x]; }
at::Tensor scale(at::Tensor x) {
  auto y = at::zeros_like(x);
  twice<<<1, 1024>>>(x.data_ptr<float>(), y.data_ptr<float>());
  return y;
}
"""
head = "#include <torch/extension.h>\\nat::Tensor scale(at::Tensor x);"
scale = load_inline("tiledoc_test", head, SOURCE, functions="scale", no_implicit_headers=True).scale
'''
BUILT_IN = """
import torch

def scale(x):
    a = torch.eye(1024, device="cuda", dtype=torch.bfloat16)
    return (a @ a).float() @ (2 * x)
"""
CHECK = "import torch\nx = randn(1024, torch.float32)\ncheck(scale(x), 2 * x)\n"
PROFILED = f"{CHECK}with torch.profiler.profile() as p:\n    x.sum().item()\n"


def record_of(folder, package, text, run=CHECK):
    if not versions(package) or not versions("torch"):
        pytest.skip(f"needs {package} and PyTorch")
    own = kernel("own", text, language="python")
    return execute(folder, [own], {"run": run}, timeout=300)["run"]


@pytest.mark.parametrize(
    ("package", "text", "name"),
    [
        ("torch", COMPILE, "triton_poi_fused_mul"),
        ("numba", NUMBA, "twice"),
        ("jax", PALLAS, "twice"),
        ("ninja", INLINE, "twice"),
    ],
    ids=["compile", "numba", "pallas", "inline"],
)
def test_the_record_has_the_code_that_ran_and_a_control(tmp_path, package, text, name):
    assert_passed(record := record_of(tmp_path, package, text))
    # An autotuner launches it in several sizes.
    (launch,) = {launch.symbol: launch for launch in record.launches if launch.kernel}.values()
    assert launch.entry.startswith(name)
    for binary in record.binaries:
        ((entry,), (routine,)) = binary.entries, binary.sass
        assert entry.symbol == routine.symbol == launch.symbol and entry.registers
        assert any(each.text.startswith(("STG", "ST.")) for each in routine.instructions)
    assert record.binaries
    assert [each.outcome for each in CONTROL.of(record).silenced] == ["failed-check"]


def test_line_information_leads_back_to_the_module(tmp_path):
    (binary,) = record_of(tmp_path, "numba", NUMBA).binaries
    stores = [each for each in binary.sass[0].instructions if "ST" in each.text]
    assert 7 in {line for each in stores for line in each.origins}


def test_kernels_that_are_built_into_a_library_are_not_the_modules(tmp_path):
    assert_passed(record := record_of(tmp_path, "torch", BUILT_IN))
    assert record.launches and not record.binaries
    assert not any(launch.kernel for launch in record.launches)


def test_a_reference_from_the_same_compiler_does_not_spoil_the_control(tmp_path):
    assert_passed(record_of(tmp_path, "jax", JIT, JIT_RUN))


def test_pytorchs_profiler_still_works(tmp_path):
    run = f"{PROFILED}assert any('reduce_kernel' in event.name for event in p.events())"
    assert_passed(record := record_of(tmp_path, "numba", NUMBA, run))
    assert record.binaries[0].sass
