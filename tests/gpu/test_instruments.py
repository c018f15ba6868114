"""The profiler and the tracer on a GPU. The tracer's costs must be Nsight Compute's."""

import pytest
from support import observed, patterns, tirx_kernels
from support.batch import assert_passed, execute, kernel

from tiledoc.diagram.kinds.access.picture import element
from tiledoc.execute.instruments.wrapped import find_tool
from tiledoc.model import counters, traffic

pytestmark = pytest.mark.gpu

WALK = """
    X, Y = randn((3, 2, 64), "float32"), output((2, 64), "float32")
    for rows in (1, 3):
        walk(X, Y, rows, grid=2, block=64)
    check(Y, X.sum(axis=0), atol=1e-5)
"""
TRITON = """
    import triton
    import triton.language as tl

    @triton.autotune([triton.Config({"SIZE": size}) for size in (128, 256)], key=["n"])
    @triton.jit
    def every_second(x, y, n, SIZE: tl.constexpr):
        at = tl.program_id(0) * SIZE + tl.arange(0, SIZE)
        tl.store(y + at, tl.load(x + 2 * at, mask=at < n), mask=at < n)
"""
HOST = """
    __global__ void fill(float* y) { y[8 * threadIdx.x] = 1; }
    extern "C" void start(float* y) { fill<<<1, 32>>>(y); }
"""
BOTH = {"profile": (), "trace": ()}


@pytest.fixture(scope="module", autouse=True)
def _needs_ncu():
    if not find_tool("ncu"):
        pytest.skip("Nsight Compute is not installed")


@pytest.fixture(scope="module")
def records(tmp_path_factory):
    kernels = [kernel("patterns", patterns.SOURCE, "sm_90"), kernel("several", observed.KERNELS)]
    several = {"kernels": ("several",)}
    scripts = {
        "patterns": (patterns.SCRIPT, {"kernels": ("patterns",), **BOTH}),
        "second": (WALK, {**several, "profile": ("walk#2",), "trace": ("walk#2",)}),
        "third": (WALK, {**several, "profile": ("walk#3",), "trace": ("walk#3",)}),
        "outside": (WALK, {**several, "trace": (), "trace_block": (2, 0, 0)}),
        "differs": (
            f"{WALK}    from tiledoc.execute.worker.state import state\n"
            "    check(np.array(len(state.under)), np.array(0))",
            {**several, "trace": ()},
        ),
    }
    return execute(tmp_path_factory.mktemp("instruments"), kernels, scripts)


def touched(traced, name):
    """The cost of warp 0's first request to an argument, and the elements that it names."""
    sites, requests = traced.contents()
    for request in (each for each in requests if each.space == "global"):
        names = [element(a, traced.regions) for a in request.addresses if a is not None]
        if names[0].startswith(f"{name}["):
            return traffic.cost(sites[request.site], request)[:2], names
    raise AssertionError(f"no request touches {name}")


@pytest.mark.parametrize("name", patterns.PATTERNS)
def test_a_pattern_costs_what_nsight_compute_counts(records, name):
    record = records["patterns"]
    (routine,) = next(binary for binary in record.binaries if binary.ran).sass
    patterns.assert_agreement(record, routine.instructions, name)


def test_both_instruments_take_the_numbered_launch(records):
    record = records["second"]
    assert_passed(record)
    sites, requests = record.trace.launches[0].contents()
    traced = sum(traffic.cost(sites[each.site], each).actual for each in requests)
    # Each of two warps reads 8 sectors of the table and 4 of each row, and writes 4.
    assert traced == 2 * (8 + 3 * 4 + 4)
    assert counters.value("sectors", record.profile.launches) == 2 * traced


def test_a_launch_that_is_never_made_is_named(records):
    assert_passed(records["third"])
    for section in (records["third"].profile, records["third"].trace):
        assert '"walk#3" made no launch' in section.problem


def test_a_block_outside_the_grid_is_refused(records):
    assert "walk has a grid of (2, 1, 1)" in records["outside"].trace.problem


def test_the_checks_must_pass_on_the_rewritten_copy(records):
    assert_passed(records["differs"])
    assert records["differs"].trace.launches == []
    assert "with its kernels rewritten, it failed" in records["differs"].trace.problem


def test_triton_is_observed_in_the_configuration_that_its_autotuner_chose(tmp_path):
    pytest.importorskip("triton")
    script = """
        import torch
        x, y = randn(2000, torch.float32), output(1000, torch.float32)
        every_second[lambda given: (-(-1000 // given["SIZE"]),)](x, y, 1000)
        check(y, x[::2])
    """
    kernels = [kernel("tuned", TRITON, language="triton")]
    record = execute(tmp_path, kernels, {"tuned": (script, BOTH)})["tuned"]
    assert_passed(record)
    (traced,), (profiled,) = record.trace.launches, record.profile.launches
    assert traced.variant == profiled.variant == record.binaries[0].variant
    assert touched(traced, "x") == ((8, 4), [f"x[{2 * lane}]" for lane in range(32)])
    assert counters.value("sectors", [profiled]) == 250 + 125


def test_tirx_arguments_keep_their_own_names(tmp_path):
    pytest.importorskip("tvm_ffi", reason="TIRx is not installed")
    script = 'ranks(output((2, 128), "float32"), X=randn((2, 128)), a=2)'
    kernels = [kernel("ranks", tirx_kernels.CLUSTER, "sm_90", "tirx")]
    record = execute(tmp_path, kernels, {"ranks": (script, {"trace": ()})})["ranks"]
    assert touched(record.trace.launches[0], "Y") == ((4, 4), [f"Y[0, {n}]" for n in range(32)])


def test_host_code_is_profiled_but_not_traced(tmp_path):
    kernels = [kernel("host", HOST, settings=(("compiler", "nvcc"),))]
    record = execute(tmp_path, kernels, {"host": ('start(cp.zeros(256, "float32"))', BOTH)})["host"]
    assert counters.value("sectors_over_ideal", record.profile.launches) == 8
    assert "kernel host is launched by its own host code" in record.trace.problem
