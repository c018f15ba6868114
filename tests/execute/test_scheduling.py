"""How jobs are shared among GPUs and among processes. The workers have NumPy and no GPU."""

import os

import pytest

from tiledoc.execute import devices, pool
from tiledoc.execute.devices import Gpu
from tiledoc.model.arch import target_for
from tiledoc.model.diagnostics import Location
from tiledoc.model.job import Job
from tiledoc.model.record import Inputs
from tiledoc.model.run import Run
from tiledoc.model.source import Source
from tiledoc.project.execution import workers
from tiledoc.support.cache import Cache
from tiledoc.support.supervisor import Task

pytestmark = pytest.mark.usefixtures("host")

PLAIN = "check(np.arange(3).sum(), 3)"


def execute(scripts, *selectors):
    gpus = [Gpu(f"GPU {selector}", "sm_90", selector) for selector in selectors]
    runs = (Run(name, (), Source(text, "/p"), Location("/p", 1)) for name, text in scripts.items())
    jobs = [Job(run, Inputs("", {}, {}), "sm_90", (), {}) for run in runs]
    with workers(gpus, ["sm_90"], lambda message: None) as run:
        done = [(job.run.name, record) for job, record in run(jobs)]
    assert sorted(name for name, _ in done) == sorted(scripts)
    return dict(done)


def test_each_job_runs_once_on_the_gpu_that_its_record_names():
    script = "import os\nprint(os.environ['CUDA_VISIBLE_DEVICES'], end='')"
    scripts = {f"r{n}": script for n in range(6)} | {"crash": "import os\nos._exit(3)"}
    records = execute(scripts, "2", "GPU-5e1f", "0")
    assert records.pop("crash").failure.kind == "crash"
    assert all(record.device.name == f"GPU {record.stdout}" for record in records.values())
    assert sorted(r.stdout for r in records.values()) == ["0", "0", "2", "2", *["GPU-5e1f"] * 2]


def test_plain_runs_share_processes_and_others_do_not(monkeypatch):
    monkeypatch.setattr(pool, "MAX_SLOTS", 1)
    monkeypatch.setattr(pool, "WORKER", "support.telling_worker:execute")
    scripts = {f"plain{n}": f"print({n})\n{PLAIN}" for n in range(4)}
    scripts |= {"imports": f"import math\n{PLAIN}", "patches": f"np.answer = 42\n{PLAIN}"}
    scripts |= {"names": "mine = 1", "sees": "print(mine)"}
    records = execute(scripts, "0")
    process = {name: record.toolchain["process"] for name, record in records.items()}
    assert len({process[f"plain{n}"] for n in range(4)}) == 1
    assert [records[f"plain{n}"].stdout for n in range(4)] == ["0\n", "1\n", "2\n", "3\n"]
    assert all(list(process.values()).count(process[name]) == 1 for name in ("imports", "patches"))
    assert process["names"] == process["sees"]
    assert "NameError" in records["sees"].failure.message


def test_a_run_that_lacked_memory_is_tried_once_more_with_no_other_beside_it(tmp_path):
    start = f"import time, pathlib\nfolder = pathlib.Path({str(tmp_path)!r})\n"
    holds = "(folder / 'held').touch()\ntime.sleep(0.5)\n(folder / 'held').unlink()"
    needs = """
if not (folder / 'tried').exists():
    while not (folder / 'held').exists():
        time.sleep(0.01)
    (folder / 'tried').touch()
if (folder / 'held').exists():
    raise MemoryError('out of memory')"""
    records = execute({"holds": start + holds, "needs": start + needs}, "0")
    assert (tmp_path / "tried").exists() and records["needs"].failure is None


def test_only_a_lack_of_memory_earns_a_second_try_and_none_earns_a_third(tmp_path):
    failures = {
        "cupy": "raise MemoryError('Out of memory allocating 512 bytes')",
        "runtime": "raise RuntimeError('cudaErrorMemoryAllocation')",
        "cublas": "raise RuntimeError('CUBLAS_STATUS_ALLOC_FAILED')",
        "other": "raise RuntimeError('no such file')",
        "check": "check(1, 2, label='out of memory')",
    }
    start = "with open({!r}, 'a') as tries:\n    tries.write('x')\n"
    scripts = {name: start.format(str(tmp_path / name)) + line for name, line in failures.items()}
    records = execute(scripts, "0")
    assert [len((tmp_path / name).read_text()) for name in failures] == [2, 2, 2, 1, 1]
    assert {record.state for record in records.values()} == {"failed"}
    assert "Out of memory" in records["cupy"].failure.message


def test_large_tasks_and_outcomes_can_cross_without_blocking():
    def steps(gpu):
        sizes = []
        for _ in range(3):
            (outcome,) = yield [Task(bytes(2_000_000), 60, function="builtins:bytearray")]
            sizes.append(len(outcome.value))
        return sizes

    with pool.Pool("builtins:len", [Gpu("GPU", "sm_90", "0")]) as workers:
        assert list(workers.drive([steps] * 4)) == [[2_000_000] * 3] * 4


def test_gpus_are_found_again_when_their_order_changes(monkeypatch, tmp_path):
    monkeypatch.undo()
    monkeypatch.setattr(devices.Path, "glob", lambda self, pattern: [self / "nvidia0"])
    monkeypatch.setattr(devices, "find_spec", lambda module: True)
    monkeypatch.setattr(devices, "_probe", lambda: [os.environ["CUDA_DEVICE_ORDER"]])
    for order in ("FASTEST_FIRST", "PCI_BUS_ID"):
        monkeypatch.setenv("CUDA_DEVICE_ORDER", order)
        assert devices.find_gpus(Cache(tmp_path)) == [order]


@pytest.mark.parametrize(
    ("target", "suited"),
    [("sm_100f", [100, 103]), ("sm_103f", [103]), ("sm_110f", [101, 110]), ("sm_120f", [120, 121])],
)
def test_a_family_target_suits_just_its_family(target, suited):
    gpus = (90, 100, 101, 103, 110, 120, 121)
    assert [gpu for gpu in gpus if target_for([target], f"sm_{gpu}")] == suited
