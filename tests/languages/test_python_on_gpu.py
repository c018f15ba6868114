"""Kernels that their own libraries compile and launch. Each needs its library, or is skipped."""

from functools import cache

import pytest
from support.batch import assert_failed, assert_passed, execute, kernel

from tiledoc.instruments.trace import TRACER
from tiledoc.model.packages import versions

pytestmark = pytest.mark.gpu

TRITON = """
import triton
import triton.language as tl

@triton.autotune([triton.Config({"BLOCK": size}) for size in (64, 256)], key=["n"])
@triton.jit
def scale_kernel(x, y, n, BLOCK: tl.constexpr):
    i = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    tl.store(y + i, 2 * tl.load(x + i, mask=i < n), mask=i < n)

@triton.jit
def broken(x):
    tl.store(x + tl.arange(0, 3), 0.0)
"""
WRAPPER = """
def scale(x, y):
    assert x.shape == y.shape
    scale_kernel[lambda meta: (triton.cdiv(len(x), meta["BLOCK"]),)](x, y, len(x))
"""
NUMBA = """
import warnings
import numpy
vars(numpy).setdefault("row_stack", numpy.vstack)  # Numba still uses what NumPy 2.5 removed.
from numba import cuda
warnings.simplefilter("ignore")

@cuda.jit
def scale_kernel(x, y):
    i = cuda.grid(1)
    if i < len(x):
        y[i] = 2 * x[i]

def scale(x, y):
    scale_kernel[4, 256](x.detach(), y)
"""
CUTEDSL = """
from cutlass import cute

@cute.kernel
def scale_kernel(x: cute.Tensor, y: cute.Tensor):
    i = cute.arch.block_idx()[0] * 256 + cute.arch.thread_idx()[0]
    if i < x.shape[0]:
        y[i] = 2 * x[i]

@cute.jit
def scale(x, y):
    scale_kernel(x, y).launch(grid=(4, 1, 1), block=(256, 1, 1))
"""
CUTILE = """
import cuda.tile as ct
import torch

@ct.kernel
def scale_kernel(x, y, BLOCK: ct.Constant[int]):
    ct.store(y, (ct.bid(0),), 2 * ct.load(x, (ct.bid(0),), (BLOCK,)))

def scale(x, y, block=256):
    ct.launch(torch.cuda.current_stream(), (4,), scale_kernel, (x, y, block))
"""
TIRX = """
@T.function
def scale(X: T.Tensor((1000,), "float32"), Y: T.Tensor((1000,), "float32")):
    T.device_entry(launch=T.cuda.LaunchConfig(grid=4, block=256))
    i = 256 * T.cuda.block_idx("x") + T.cuda.thread_idx("x")
    if i < 1000:
        Y[i] = 2 * X[i]
"""
SETUP = "import torch\nx, y = randn(1000, torch.float32), output(1000, torch.float32)\n"
SCALE = f"{SETUP}scale(x, y)\ncheck(y, 2 * x)"
KERNELS = {
    "triton": [
        kernel("triton", TRITON, language="triton"),
        kernel("wrapper", WRAPPER, language="triton", continues=("triton",)),
    ],
    "numba": [kernel("numba", NUMBA, language="python")],
    "nvidia-cutlass-dsl": [kernel("cute", CUTEDSL, language="cutedsl")],
    "cuda-tile": [kernel("tile", CUTILE, language="cutile")],
    "apache-tvm-tirx": [kernel("tirx", TIRX, language="tirx")],
}
RUNS = {
    "triton": {
        "broken": f"{SETUP}broken[(1,)](x)",
        "refused": f"{SETUP}scale(x, y[1:])",
        "unchecked": f"{SETUP}scale(x, y)",
    },
    "cuda-tile": {"broken": f"{SETUP}scale(x, y, 3)", "traced": (SCALE, {"trace": ()})},
    "apache-tvm-tirx": {
        "own": f'{SETUP}tvm_tirx.compile(scale, target="cuda")(x, y)\ncheck(y, 2 * x)\n'
        "scale(y, x)\ncheck(x, 2 * y)"
    },
}


@pytest.fixture(scope="module")
def records(tmp_path_factory):
    """The records of one package's runs."""

    @cache
    def made(package):
        if not versions(package) or not versions("torch"):
            pytest.skip(f"needs {package} and PyTorch")
        runs = {"scale": SCALE, **RUNS.get(package, {})}
        return execute(tmp_path_factory.mktemp(package), KERNELS[package], runs)

    return made


def own_launches(record):
    return [launch for launch in record.launches if launch.kernel]


@pytest.mark.parametrize(
    ("package", "tool"),
    [
        ("triton", "Triton"),
        ("numba", "numba"),
        ("nvidia-cutlass-dsl", "CuTe DSL"),
        ("cuda-tile", "cuTile"),
    ],
)
def test_a_record_holds_the_launch_and_the_code_that_ran(records, package, tool):
    record = records(package)["scale"]
    assert_passed(record)
    (launch,) = own_launches(record)
    assert (launch.kernel, launch.entry) == (KERNELS[package][0].name, "scale_kernel")
    assert tool in record.toolchain
    (binary,) = record.binaries
    assert binary.ran
    assert binary.entries[0].symbol == launch.symbol
    assert binary.entries[0].registers > 0
    if package != "numba":
        assert [(arg.name, arg.shape) for arg in launch.args[:2]] == [("x", [1000]), ("y", [1000])]
        stores = [i for i in binary.sass[0].instructions if "STG" in i.text]
        lines = KERNELS[package][0].source.lines
        assert any("y" in lines[line - 1] for store in stores for line in store.origins)


def test_only_the_chosen_configuration_is_recorded(records):
    record = records("triton")["scale"]
    (launch,) = record.launches
    assert launch.grid[0] == -(-1000 // int(launch.tuned["BLOCK"]))
    assert f"BLOCK={launch.tuned['BLOCK']}" in record.binaries[0].variant


def test_candidates_with_a_hook_are_compiled_before_any_is_timed(tmp_path, records):
    records("triton")  # This skips the test where Triton is missing.
    text = TRITON.replace('{"BLOCK": size})', '{"BLOCK": size}, pre_hook=hook)').replace(
        "@triton.autotune",
        "events = []\n"
        "def hook(args): args['y'].zero_()\n"
        "def timer(call, quantiles): events.append('timed'); call(); return [1.0] * 3\n"
        "triton.knobs.runtime.jit_post_compile_hook = lambda **_: events.append('compiled')\n"
        "@triton.autotune",
    )
    own = kernel(
        "own", text.replace('key=["n"]', 'key=["n"], do_bench=timer') + WRAPPER, language="triton"
    )
    assert_passed(record := execute(tmp_path, [own], {"run": f"{SCALE}\nprint(*events)"})["run"])
    assert record.stdout.split() == ["compiled", "compiled", "timed", "timed"]


def test_errors_are_at_the_kernels_own_line(records):
    broken, refused = records("triton")["broken"], records("triton")["refused"]
    assert_failed(broken, "compile-error", "power of 2", line=12)
    assert_failed(refused, "failed-check", "AssertionError", line=2)
    assert (broken.failure.kernel, refused.failure.kernel) == ("triton", "wrapper")


def test_an_assert_in_a_wrapper_is_no_check(records):
    assert records("triton")["unchecked"].state == "unchecked"


def test_cutile_refuses_at_the_kernels_line(records):
    assert_failed(records("cuda-tile")["broken"], "compile-error", "power of", line=6)


def test_cutile_is_not_traced(records):
    assert_passed(record := records("cuda-tile")["traced"])
    assert "kernel tile is launched by a library" in TRACER.of(record).problem


def test_cutile_is_not_misled_by_the_toolkit_that_cuda_home_names(records, tmp_path, monkeypatch):
    records("cuda-tile")  # This skips the test where cuTile is missing.
    monkeypatch.setenv("CUDA_HOME", str(tmp_path))
    assert_passed(execute(tmp_path, KERNELS["cuda-tile"], {"scale": SCALE})["scale"])


def test_tirx_runs_through_tvms_own_api_and_through_ours(records):
    assert_passed(records("apache-tvm-tirx")["scale"])
    assert_passed(record := records("apache-tvm-tirx")["own"])
    assert {launch.kernel for launch in record.launches} == {"tirx"}
