"""Tensors of PyTorch and JAX in the helpers, and the assertions that count as checks."""

from importlib.util import find_spec

import pytest
from support.batch import assert_failed, assert_passed, execute, kernel

pytestmark = [pytest.mark.gpu, pytest.mark.skipif(not find_spec("torch"), reason="needs PyTorch")]

SOURCE = """
#include <cuda.h>
#include <cuda_bf16.h>
__global__ void twice(const nv_bfloat16* x, nv_bfloat16* y) {
  y[threadIdx.x] = x[threadIdx.x] + x[threadIdx.x];
}
__global__ void bytes(const unsigned char* x, unsigned char* y) { y[threadIdx.x] = x[threadIdx.x]; }
__global__ void mapped(const __grid_constant__ CUtensorMap map) {}
"""
RUNS = {
    "tensors": """
        import torch
        x = torch.randn(64, device="cuda", dtype=torch.bfloat16, requires_grad=True)
        y = output(64, torch.bfloat16)
        with torch.cuda.stream(torch.cuda.Stream()):
            twice(x, y, grid=1, block=64)
        check(y, 2 * x)
        check(y.view(8, 8).T, (2 * x).view(8, 8).T.float().cpu())
        small = randn((8, 8), torch.float8_e4m3fn)
        same = output((8, 8), torch.float8_e4m3fn)
        bytes(raw(small), raw(same), grid=1, block=64)
        check(same.T, small.float().T)
        emit("small", small)
        emit("x", x)
        mapped(tensor_map(x.view(8, 8), (8, 8)), grid=1, block=1)
        torch.testing.assert_close(y.float(), 2 * x.float() + 1e-6)
        cp.testing.assert_allclose(cp.ones(3), np.ones(3))
        assert torch.equal(y, 2 * x)
        """,
    "seeded": """
        import torch
        emit("x", torch.randn(64, device="cuda", dtype=torch.bfloat16))
        """,
    "past-the-end": """
        import torch
        y = output(8, "float32")
        wide = cp.ndarray(9, "float32", y.data)
        torch.as_tensor(wide, device="cuda").fill_(1)
        torch.testing.assert_close(torch.as_tensor(y, device="cuda").cpu(), torch.ones(8))
        """,
    "strided": """
        import torch
        x = torch.zeros(128, device="cuda", dtype=torch.bfloat16)
        twice(x[::2], x, grid=1, block=64)
        """,
    "unwritten": """
        import torch
        torch.testing.assert_close(output(4, torch.float16), torch.zeros(4, device="cuda").half())
        """,
    "jax": """
        import os
        os.environ["XLA_PYTHON_CLIENT_PREALLOCATE"] = "false"
        import jax.numpy as jnp
        x, y = jnp.arange(64, dtype=jnp.bfloat16), output(64, "bfloat16")
        twice(x, y, grid=1, block=64)
        check(y, 2 * x)
        """,
}


@pytest.fixture(scope="module")
def records(tmp_path_factory):
    return execute(tmp_path_factory.mktemp("pytorch"), [kernel("k", SOURCE, "sm_90")], RUNS)


def test_every_helper_takes_tensors(records):
    record = records["tensors"]
    assert_passed(record)
    assert [(arg.dtype, arg.shape) for arg in record.launches[0].args] == [("bfloat16", [64])] * 2
    assert record.emitted["small"].shape == [8, 8]
    assert "PyTorch" in record.toolchain


def test_each_assertion_counts_once_and_says_its_kind(records):
    close, allclose, plain = records["tensors"].checks[3:]
    assert (close.kind, close.label, close.atol) == (
        "torch.testing.assert_close",
        "y.float()",
        1e-5,
    )
    assert 0 < close.max_error < 2e-6
    assert (allclose.kind, plain.kind) == ("cupy.testing.assert_allclose", "assert")


def test_random_tensors_repeat(records):
    assert records["seeded"].emitted["x"] == records["tensors"].emitted["x"]


def test_an_outputs_guards_see_what_pytorch_writes(records):
    assert_failed(records["past-the-end"], "failed-check", "past the end")
    assert_failed(records["unwritten"], "failed-check", "not close", line=2)


def test_advice_is_in_pytorchs_own_words(records):
    assert_failed(records["strided"], "error", ".contiguous()", line=3)


@pytest.mark.skipif(not find_spec("jax"), reason="needs JAX")
def test_a_jax_array_is_launched_on_and_checked(records):
    assert_passed(records["jax"])
