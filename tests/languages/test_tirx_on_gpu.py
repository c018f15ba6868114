"""TIRx functions bring their own launches."""

import pytest
from support import tirx_kernels
from support.batch import assert_failed, assert_held, execute, kernel

pytestmark = pytest.mark.gpu

RUNS = {
    "descriptor": """
        X, Y = randn((128, 32)), output((64, 32), "float32")
        lower_half(X, Y)
        check(Y, X[64:])
    """,
    "cluster": """
        for n in (2, 6):
            X, Y = randn((n, 128)), output((n, 128), "float32")
            ranks(Y, X=X, a=2)
            check(Y, 2 * X[:, ::-1] + cp.arange(n, dtype="float32")[:, None] % 2)
    """,
    "stages": """
        X, Y = randn((4, 20))[:, :8], output((4, 8), "float32")
        stages(X, Y)
        check(Y, 2 * X + (cp.arange(8) == 0))
    """,
}
WRONG_SHAPE = """
    X, Y = randn((2, 128)), output((4, 128), "float32")
    ranks(Y, 2, X)
"""


@pytest.fixture(scope="module")
def records(tmp_path_factory):
    pytest.importorskip("tvm_ffi", reason="TIRx is not installed")
    texts = {"tma": tirx_kernels.TMA, "ranks": tirx_kernels.CLUSTER, "two": tirx_kernels.STAGES}
    kernels = [kernel(name, text, "sm_90", "tirx") for name, text in texts.items()]
    return execute(tmp_path_factory.mktemp("tirx"), kernels, {**RUNS, "shape": WRONG_SHAPE})


@pytest.mark.parametrize("name", RUNS)
def test_launch(records, name):
    assert_held(records[name])


def test_a_wrong_shape_fails_at_the_call(records):
    assert_failed(records["shape"], "error", "(2, 128)", "(4, 128)", line=2)
