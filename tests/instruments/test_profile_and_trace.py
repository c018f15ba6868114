"""The profiler and the tracer on a GPU. The tracer's costs must be Nsight Compute's."""

import pytest
from support import observed, patterns, tirx_kernels
from support.batch import assert_passed, execute, kernel

from tiledoc.diagram.kinds.access.picture import element
from tiledoc.instruments.profile import PROFILER, counters
from tiledoc.instruments.trace import TRACER, traffic
from tiledoc.model.packages import find_tool

# Nsight Compute can fail while another process uses the GPU.
pytestmark = pytest.mark.gpu(alone=True)

WALK = """
    X, Y = randn((3, 2, 64), "float32"), output((2, 64), "float32")
    for rows in (1, 3):
        walk(X, Y, rows, grid=2, block=64)
    check(Y, X.sum(axis=0), atol=1e-5)
"""
TRITON = """
    import triton
    import triton.language as tl

    # Either way, a thread has one element.
    @triton.autotune([triton.Config({"SIZE": 32 * n}, num_warps=n) for n in (4, 8)], key=["n"])
    @triton.jit
    def every_second(x, y, n, SIZE: tl.constexpr):
        at = tl.program_id(0) * SIZE + tl.arange(0, SIZE)
        tl.store(y + at, tl.load(x + 2 * at, mask=at < n), mask=at < n)
"""
HOST = """
    __constant__ int step;
    __device__ int launches;
    __global__ void fill(float* y) {
      y[step * threadIdx.x] = 1;
      if (threadIdx.x == 0) ++launches;
    }
    void set_step(int value) { cudaMemcpyToSymbol(step, &value, sizeof value); }
    int count() {
      int value;
      cudaMemcpyFromSymbol(&value, launches, sizeof value);
      return value;
    }
    void chevrons(float* out) { fill<<<1, 32>>>(out); }
    void plain(float* out) {
      void* arguments[] = {&out};
      cudaLaunchKernel(fill, 1, 32, arguments);
    }
    void cooperative(float* out) {
      void* arguments[] = {&out};
      cudaLaunchCooperativeKernel(fill, 1, 32, arguments);
    }
    void configured(float* out) {
      cudaLaunchConfig_t config{1, 32};
      cudaLaunchKernelEx(&config, fill, out);
    }
    void several(float* out) { for (int value : {1, 8, 2}) set_step(value), chevrons(out); }
    int main() {
      float* out;
      cudaMalloc(&out, 1024);
      set_step(8);
      chevrons(out);
    }
"""
STRIDED = 'Y = cp.zeros(256, "float32")\nset_step(8)\n{}\nassert count() > 0'
#: Each makes the traced launch with a step of 8: the call, and the run's other fields.
HOST_RUNS = {
    "chevrons": ("chevrons(Y)", {}),
    "plain": ("plain(Y)", {}),
    "cooperative": ("cooperative(Y)", {}),
    "configured": ("configured(Y)", {}),
    "numbered": ("several(Y)", {"trace": ("fill#2",), "profile": ("fill#2",)}),
    "bench": ('bench("b", lambda: chevrons(Y))', {}),
    "per-thread": ("chevrons(Y)", {"kernels": ("per-thread",)}),
}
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
    sites, requests = TRACER.of(record).launches[0].contents()
    traced = sum(traffic.cost(sites[each.site], each).actual for each in requests)
    # Each of two warps reads 8 sectors of the table and 4 of each row, and writes 4.
    assert traced == 2 * (8 + 3 * 4 + 4)
    assert counters.value("sectors", PROFILER.of(record).launches) == 2 * traced


def test_a_launch_that_is_never_made_is_named(records):
    assert_passed(records["third"])
    for section in (PROFILER.of(records["third"]), TRACER.of(records["third"])):
        assert '"walk#3" made no launch' in section.problem


def test_a_block_outside_the_grid_is_refused(records):
    assert "walk has a grid of (2, 1, 1)" in TRACER.of(records["outside"]).problem


def test_the_checks_must_pass_on_the_rewritten_copy(records):
    assert_passed(records["differs"])
    assert TRACER.of(records["differs"]).launches == []
    assert "with its kernels rewritten, it failed" in TRACER.of(records["differs"]).problem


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
    (traced,), (profiled,) = TRACER.of(record).launches, PROFILER.of(record).launches
    assert traced.variant == profiled.variant == record.binaries[0].variant
    assert touched(traced, "x") == ((8, 4), [f"x[{2 * lane}]" for lane in range(32)])
    assert counters.value("sectors", [profiled]) == 250 + 125


def test_tirx_arguments_keep_their_own_names(tmp_path):
    pytest.importorskip("tvm_ffi", reason="TIRx is not installed")
    script = 'ranks(output((2, 128), "float32"), X=randn((2, 128)), a=2)'
    kernels = [kernel("ranks", tirx_kernels.CLUSTER, "sm_90", "tirx")]
    record = execute(tmp_path, kernels, {"ranks": (script, {"trace": ()})})["ranks"]
    assert touched(TRACER.of(record).launches[0], "Y") == (
        (4, 4),
        [f"Y[0, {n}]" for n in range(32)],
    )


@pytest.fixture(scope="module")
def host_records(tmp_path_factory):
    nvcc = {"settings": (("compiler", "nvcc"),)}
    kernels = [
        kernel("host", HOST, **nvcc),
        kernel("per-thread", HOST, options=("--default-stream=per-thread",), **nvcc),
    ]
    runs = HOST_RUNS | {
        "direct": ("fill(Y, grid=1, block=32)", {}),
        "main": ("main()", {}),
        "outside": ("chevrons(Y)", {"trace_block": (1, 0, 0)}),
    }
    scripts = {
        name: (STRIDED.format(call), {"kernels": ("host",), "trace": (), **fields})
        for name, (call, fields) in runs.items()
    }
    return execute(tmp_path_factory.mktemp("host"), kernels, scripts)


@pytest.mark.parametrize("name", [*HOST_RUNS, "direct"])
def test_a_whole_file_is_traced_with_the_variables_that_its_host_code_set(host_records, name):
    assert_passed(record := host_records[name])
    assert not TRACER.of(record).problem
    array = "y" if name == "direct" else "out"
    (traced,) = TRACER.of(record).launches
    assert touched(traced, array) == ((32, 4), [f"{array}[{8 * lane}]" for lane in range(32)])


def test_the_profile_of_host_code_is_of_the_same_launch(host_records):
    # One thread also reads and writes the count of launches.
    assert counters.value("sectors", PROFILER.of(host_records["numbered"]).launches) == 32 + 2


def test_memory_that_main_allocates_is_traced_without_a_name(host_records):
    (traced,) = TRACER.of(host_records["main"]).launches
    sites, requests = traced.contents()
    assert (32, 4) in [traffic.cost(sites[each.site], each)[:2] for each in requests]


def test_a_refusal_passes_through_host_code(host_records):
    assert "fill has a grid of (1, 1, 1)" in TRACER.of(host_records["outside"]).problem
