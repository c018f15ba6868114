"""Runs with ``:device: cpu``, from end to end. Nothing here stands in for a worker or a device."""

import json
import subprocess
import sys
from pathlib import Path

import pytest
from support.pages import kernel, page, run

from tiledoc import cli

NEVER = {"tiledoc_execute": "never"}
CPU = {"device": "cpu"}
FILES = {
    "index.rst": page(
        kernel("twice", "def twice(x):\n    return 2 * x", "python"),
        run(
            "first",
            "x = np.loadtxt('d.txt')\ncheck(twice(x), [2, 4])",
            "twice",
            **CPU,
            data="d.txt",
        ),
        run("second", "print('sum', x.sum())\nassert x.size == 2", **CPU, continues="first"),
    ),
    "d.txt": "1\n2\n",
}


@pytest.fixture
def tiledoc(project, monkeypatch, capsys, tmp_path):
    monkeypatch.chdir(project.write(FILES, "tiledoc_gpus = ['sm_90']").path)
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    return lambda line: (cli.main(line.split()), "".join(capsys.readouterr()))


def test_a_run_is_executed_stored_shown_and_goes_stale(tiledoc, project):
    built = project.build()
    assert (built.executed, built.states(), built.warnings) == (
        ["first", "second"],
        ["passed"] * 2,
        [],
    )
    assert "sum 3.0" in built.html("index") and "Ran on a CPU" in built.html("index")
    assert json.loads(Path("records/first/cpu.json").read_bytes())["device"]["arch"] == "cpu"
    assert "tiledoc:" not in project.build().log

    script = built.out / "_downloads/tiledoc/second-example.py"
    done = subprocess.run([sys.executable, script], capture_output=True, text=True, timeout=120)
    assert done.returncode == 0 and "second passed on CPU" in done.stdout, done.stderr
    assert "[cpu]" in script.read_text() and "NVIDIA" not in script.read_text()

    built = project.write({"d.txt": "1\n3\n"}).build(**NEVER)
    assert built.states() == ["stale"] * 2 and "d.txt changed" in built.errors
    built = project.build()
    assert built.states() == ["failed"] * 2 and "1 of 2 elements differ" in built.errors
    project.write({"d.txt": "1\n2\n"}).build()
    project.edit("index.rst", ":device: cpu", ":device: GPU")
    assert project.build(**NEVER).states() != ["passed"] * 2


def test_the_commands_need_no_gpu(tiledoc, project):
    assert tiledoc("status")[0] == 1
    assert tiledoc("pack")[1].startswith("packed 2 runs for cpu")
    assert tiledoc("run jobs.zip --sanitize")[1].startswith("2 passed")
    assert tiledoc("merge . results.zip")[1].startswith("2 written, 0 unchanged, 0 refused")
    assert tiledoc("status")[0] == 0
    assert tiledoc("pack --outdated")[1].startswith("packed 0 runs")
    assert tiledoc("check")[1].startswith("2 passed")
    project.edit("index.rst", "x.size == 2", "x.size == 3")
    assert "second in results.zip is outdated" in tiledoc("merge . results.zip")[1]
    assert tiledoc("check --name second")[0] == 1
    project.write({"more.rst": page(run("on-gpu"))})
    assert tiledoc("pack")[0] == 2
    assert tiledoc("pack --gpu sm_90")[1].startswith("packed 3 runs for sm_90, cpu")


def test_what_needs_a_gpu_is_refused_at_its_line(project):
    mistakes = {
        "uses kernel k, which needs a GPU": run("a", kernels="k", **CPU),
        "uses run on-gpu, which needs a GPU": run("b", continues="on-gpu", **CPU),
        "cannot be profiled": run("c", profile="", **CPU),
        'expected gpu or cpu, not "tpu"': run("d", device="tpu"),
    }
    project.write({"index.rst": page(kernel("k"), run("on-gpu"), *mistakes.values())})
    warnings = project.build("text", **NEVER).warnings
    for words in mistakes:
        assert sum(words in each and each.startswith("index.rst:") for each in warnings) == 1
