"""``bench`` times all of the work that a function starts, or refuses."""

import pytest
from support.batch import assert_failed, execute, kernel

pytestmark = pytest.mark.gpu(alone=True)

SPIN = r"""
extern "C" __global__ void spin(unsigned long long nanoseconds) {
  unsigned long long start, now;
  asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(start));
  do asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(now)); while (now - start < nanoseconds);
}
"""
PRELUDE = """
import time
side = cp.cuda.Stream(non_blocking=True)
def work(stream=cp.cuda.Stream.null, nanoseconds=200_000):
    with stream:
        spin(nanoseconds, grid=1, block=1)
"""
#: Each of these keeps the GPU busy for 200 µs.
TIMED = {
    "current": "bench('b', work)",
    "warm": "bench('b', work, cache='warm')",
    "warm-side": "bench('b', lambda: work(side), cache='warm')",
    "side": "bench('b', lambda: work(side))",
    "fresh": "bench('b', lambda: work(cp.cuda.Stream(non_blocking=True)))",
    "per-thread": "bench('b', lambda: work(cp.cuda.Stream.ptds))",
    "both": "bench('b', lambda: (work(nanoseconds=50_000), work(side)))",
    "called-on-side": "with side:\n  bench('b', work)",
    "baseline": "bench('b', work, baseline=('other', lambda: work(side)))",
    "synchronising": "bench('b', lambda: (work(side), cp.cuda.Device().synchronize()))",
}
IDLE = {
    "nothing": "bench('b', lambda: None)",
    "host": "bench('b', lambda: time.sleep(0.002))",
    "slow-host": "bench('b', lambda: time.sleep(0.06))",
    "waiting": "bench('b', cp.cuda.Device().synchronize)",
    "once": "import functools\nbench('b', functools.cache(work))",
    "idle-baseline": "bench('a', work, baseline=('b', lambda: np.ones(9)))",
}
OTHERS = {
    "tiny": "x = cp.ones(8)\ndef f():\n  with side: cp.multiply(x, x, out=x)\nbench('b', f)",
    "sustained": "bench('b', work, seconds=0.06, samples=1)",
    "slow": "bench('b', lambda: work(nanoseconds=10_000_000))",
    "slow-rival": "bench('b', work, baseline=('c', lambda: work(nanoseconds=6*10**7)), samples=2)",
    "misspelt": "bench('b', work, cache='hot')",
    "idle-often": "import contextlib\nfor n in range(20):\n"
    "  with contextlib.suppress(ValueError): bench(str(n), lambda: time.sleep(0.002))",
}


@pytest.fixture(scope="module")
def records(tmp_path_factory):
    scripts = {name: PRELUDE + text for name, text in (TIMED | IDLE | OTHERS).items()}
    return execute(tmp_path_factory.mktemp("timing"), [kernel("k", SPIN)], scripts)


@pytest.mark.parametrize("name", TIMED)
def test_no_stream_escapes_the_timing(records, name):
    assert records[name].benches, records[name].failure
    assert all(bench.spread[0] > 199e-6 for bench in records[name].benches)


def test_a_tiny_kernel_on_another_stream_is_timed(records):
    [bench] = records["tiny"].benches
    assert bench.seconds > 0.5e-6


@pytest.mark.parametrize("name", IDLE)
def test_a_function_that_starts_no_work_is_refused(records, name):
    assert_failed(records[name], "error", 'bench "b" starts no work')


def test_the_jitter_of_events_never_passes_for_work(records):
    assert (records["idle-often"].failure, records["idle-often"].benches) == (None, [])


def test_the_record_tells_a_burst_from_a_sustained_load(records):
    paces = [records[name].benches[0].pace for name in ("current", "sustained")]
    assert paces == ["burst", "sustained"]


def test_the_default_is_one_method_whatever_the_kernel(records):
    assert [bench.method for bench in records["slow"].benches] == ["burst, cold L2"]
    assert [bench.method for bench in records["slow-rival"].benches] == ["sustained, cold L2"] * 2


def test_the_record_says_whether_l2_was_flushed(records):
    assert [records[name].benches[0].cache for name in ("current", "warm")] == ["cold", "warm"]
    assert_failed(records["misspelt"], "error", 'is "cold" or "warm", not \'hot\'')
