"""``output``, ``randn`` and ``bench``, and faults that only a GPU can have."""

import pytest
from support.batch import assert_failed, assert_passed, execute, kernel

from tiledoc.model.run import Expectation

pytestmark = pytest.mark.gpu

KERNELS = r"""
extern "C" __global__ void fill(void* y, int from, int to, unsigned char value) {
  for (int i = from; i < to; ++i) static_cast<unsigned char*>(y)[i] = value;
}
extern "C" __global__ void stray(float* y) { y[1ull << 40] = 1; }
extern "C" __global__ void spin(unsigned long long nanoseconds) {
  unsigned long long start, now;
  asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(start));
  do asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(now)); while (now - start < nanoseconds);
}
extern "C" __global__ void shout() { printf("%0200d\n", threadIdx.x); }
"""
ONE = "grid=1, block=1"
UNWRITTEN = "y = output(8, {0!r})\nfill(y, 0, 7 * y.itemsize, {1}, grid=1, block=1)\n"
UNWRITTEN += "check(y, np.full(y.nbytes, {1}, 'uint8').view(y.dtype), equal_nan=True)"
FILLED = [
    *((dtype, 0) for dtype in ("float64", "float32", "float16", "bfloat16", "float8_e5m2", "bool")),
    *((dtype, value) for dtype in ("int32", "uint8") for value in (0, 0xA5, 0x5A)),
]
SCRIPTS = {
    **{f"unwritten-{dtype}-{value}": UNWRITTEN.format(dtype, value) for dtype, value in FILLED},
    "fill-value": f"y = output(9, 'uint8')\nfill(y, 0, 9, 0xA5, {ONE})\ncheck(y, [0xA5] * 9)",
    "before": f"y = output(4, 'int32')\nfill(y, -4, 16, 0, {ONE})\ncheck(y, [0] * 4)",
    "after-unchecked": f"fill(output(3, 'uint8'), 0, 4, 0, {ONE})",
    "random-1": "print(randn(4), randn(4), sep='\\n')",
    "random-2": "print(randn(4), randn(4), sep='\\n')",
    "fault": f"y = output(1)\nstray(y, {ONE})\nprint('unreached')",
    "fault-caught": f"try:\n  stray(output(1), {ONE})\nexcept Exception:\n  pass",
    "fault-expected": (f"stray(output(1), {ONE})", {"expect": Expectation("fault", "illegal")}),
    "hang": (f"n = 20 * 10**9\nspin(n, {ONE})", {"timeout": 1.5}),
    "memory": "cp.empty(1 << 42, 'uint8')",
    "flood": "shout(grid=8, block=256)",
    "bench": f"""
        short, long = (lambda n=n: spin(n, {ONE}) for n in (100_000, 200_000))
        bench("short", short, flops=1e9, baseline=("long", long))
        emit("grid", cp.arange(6).reshape(2, 3))""",
}


@pytest.fixture(scope="module")
def records(tmp_path_factory):
    return execute(tmp_path_factory.mktemp("helpers"), [kernel("k", KERNELS)], SCRIPTS)


@pytest.mark.parametrize(("dtype", "value"), FILLED)
def test_unwritten_element_fails_whatever_is_expected(records, dtype, value):
    record = records[f"unwritten-{dtype}-{value}"]
    assert_failed(record, "failed-check", "1 of 8", "1 never written", "[7]", line=3)


def test_kernel_may_write_the_fill_value(records):
    assert_passed(records["fill-value"])


def test_write_outside_an_output_fails(records):
    assert_failed(records["before"], "failed-check", "before the start", "index -1", line=3)
    assert_failed(records["after-unchecked"], "failed-check", "past the end", "index 3")


def test_random_values_differ_and_repeat(records):
    first, second = records["random-1"].stdout.splitlines()
    assert first != second
    assert records["random-1"].stdout == records["random-2"].stdout


def test_fault_is_blamed_on_its_launch(records):
    assert_failed(records["fault"], "fault", "stray", "illegal memory access", line=2)
    assert_failed(records["fault-caught"], "fault")
    assert records["fault-expected"].state == "expected"
    assert [records[name].stdout for name in ("fault", "fault-caught")] == ["", ""]


def test_hanging_kernel_is_stopped(records):
    assert_failed(records["hang"], "timeout", "1.5 s", line=2)


def test_running_out_of_memory_is_reported(records):
    assert_failed(records["memory"], "error", "OutOfMemory", line=1)


def test_device_output_is_cut(records):
    assert records["flood"].stdout.endswith("the first 64 KB]\n")


def test_bench_keeps_both_sides(records):
    short, long = records["bench"].benches
    assert (short.label, short.baseline, short.flops, long.label) == ("short", "long", 1e9, "long")
    # The kernels spin for these times, so no honest measurement can be below them.
    assert 99e-6 < short.spread[0] <= short.seconds <= short.spread[1]
    assert long.seconds > 199e-6
    assert records["bench"].emitted["grid"].values() == [0, 1, 2, 3, 4, 5]


def test_runs_that_share_a_process_see_nothing_of_each_other(tmp_path):
    source = """
    __device__ int calls;
    extern "C" __global__ void count(int* y) { *y = ++calls; }
    extern "C" __global__ void beyond(const int* x, int* y) { *y = x[100]; }
    """
    script = f"""
        x, y = cp.zeros(1, "int32"), output(1, "int32")
        beyond(x, y, {ONE})
        check(y.get() == 77, [False])
        count(y, {ONE})
        check(y, [1])
        print(randn(1))
        x = None
        left = cp.full(128, 77, "int32")"""
    records = execute(tmp_path, [kernel("k", source)], dict.fromkeys("abcdefghijkl", script))
    for record in records.values():
        assert_passed(record)
    assert len({record.stdout for record in records.values()}) == 1
