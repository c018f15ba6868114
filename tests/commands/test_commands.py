"""The ``tiledoc`` command, with the NumPy worker in place of a GPU."""

import json
import zipfile
from pathlib import Path
from xml.etree import ElementTree

import pytest
from support.git import commit, git
from support.pages import kernel, page, run

from tiledoc import cli
from tiledoc.execute import devices
from tiledoc.model import packages

FILES = {
    "index.rst": page(kernel("k"), run("first", kernels="k"), run("second", "check([2], [2])")),
    "more/other.rst": page(
        run("third"), kernel("next", arch="sm_100a"), run("next", kernels="next")
    ),
}


@pytest.fixture
def tiledoc(project, host, monkeypatch, capsys, tmp_path):
    project.write(FILES, "tiledoc_gpus = ['sm_90']")
    monkeypatch.chdir(project.path)
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    monkeypatch.delenv("GITHUB_ACTIONS", raising=False)
    monkeypatch.delenv("GITHUB_WORKSPACE", raising=False)

    def call(line):
        status = cli.main(line.split())
        return status, *capsys.readouterr()

    return call


def recorded():
    return sorted(path.parent.name for path in Path().glob("records/*/*.json"))


@pytest.mark.parametrize("command", cli.COMMANDS)
def test_help(command, capsys):
    with pytest.raises(SystemExit, match="0"):
        cli.main([command, "--help"])
    assert "Exit status" in capsys.readouterr().out


def test_status_fails_until_all_are_current(tiledoc, project):
    def states():
        status, out, _ = tiledoc("status . --json")
        return status, [each["state"] for each in json.loads(out)["runs"]]

    assert states() == (1, ["missing", "missing", "missing", "compiled"])
    assert tiledoc("check")[0] == 0
    assert states() == (0, ["passed", "passed", "passed", "compiled"])
    project.edit("index.rst", "[2], [2]", "[3], [3]")
    assert states() == (1, ["passed", "stale", "passed", "compiled"])


def test_check_selects_by_name_or_page(tiledoc):
    assert tiledoc("check --name FIRST")[:2] == (0, "1 passed\n")
    assert tiledoc("check --page more/other.rst")[0] == 0
    assert recorded() == ["first", "third"]
    status, _, err = tiledoc("check --name secnod")
    assert status == 2
    assert '"second"' in err


def test_check_reports_a_failure_everywhere(tiledoc, project, monkeypatch):
    monkeypatch.setenv("GITHUB_ACTIONS", "true")
    project.edit("index.rst", "check([2], [2])", "print('<&' + chr(27)); check([2], [3])")
    line = project.line_of("index.rst", "[3]")
    status, out, err = tiledoc("check --junit report.xml")
    assert status == 1
    assert f"index.rst:{line}: run second failed" in err
    assert f"::error file=index.rst,line={line}," in out
    suite = ElementTree.parse("report.xml").find("testsuite")
    assert [suite.get(name) for name in ("tests", "failures", "skipped")] == ["4", "1", "1"]
    assert suite.findtext("*/system-out").startswith("<&")


def test_check_rewrites_records_only_when_asked(tiledoc, project):
    project.edit(
        "index.rst", "check([2], [2])", "import os; print(1e9 + os.getpid(), 'ns'); check([2], [2])"
    )
    path = Path("records/second/sm_90.json")
    tiledoc("check --name second")
    before = path.read_bytes()
    tiledoc("check --name second")
    assert path.read_bytes() == before
    tiledoc("check --name second --update")
    assert path.read_bytes() != before


def test_check_never_passes_by_skipping(tiledoc, monkeypatch):
    status, _, err = tiledoc("check --name next")
    assert status == 2
    assert "no selected run suits" in err

    def none(cache=None):
        raise devices.NoGPUError("this machine has no NVIDIA GPU")

    monkeypatch.setattr(devices, "find_gpus", none)
    assert tiledoc("check") == (
        2,
        "",
        "tiledoc: reading pages\ntiledoc: error: cannot execute: this machine has no NVIDIA GPU\n",
    )


def test_pack_shards_and_merge(tiledoc):
    assert tiledoc("pack --gpu sm_90")[:2] == (0, "packed 3 runs for sm_90 into jobs.zip\n")
    assert tiledoc("run jobs.zip --shard 1/2")[1].startswith("2 passed")
    assert tiledoc("run jobs.zip --shard 2/2")[1].startswith("1 passed")
    assert recorded() == []
    status, out, _ = tiledoc("merge . results-2-of-2.zip results-1-of-2.zip results-2-of-2.zip")
    assert (status, out) == (0, "3 written, 0 unchanged, 0 refused\n")
    assert tiledoc("status")[0] == 0
    assert tiledoc("pack --gpu sm_90 --outdated")[1].startswith("packed 0 runs")


def test_run_refuses_jobs_for_another_gpu(tiledoc):
    tiledoc("pack --gpu sm_100")
    status, _, err = tiledoc("run jobs.zip")
    assert status == 2
    assert "is for sm_100, but this machine has sm_90" in err


def test_merge_refuses_outdated_damaged_and_straying_results(tiledoc, project):
    tiledoc("pack --gpu sm_90")
    tiledoc("run jobs.zip")
    Path("cut.zip").write_bytes(Path("results.zip").read_bytes()[:500])
    with zipfile.ZipFile("results.zip") as good, zipfile.ZipFile("stray.zip", "w") as stray:
        stray.writestr("records/../up/sm_90.json", good.read("records/first/sm_90.json"))
    project.edit("index.rst", "[2], [2]", "[3], [3]")

    status, out, err = tiledoc("merge . cut.zip stray.zip jobs.zip results.zip")
    assert (status, out) == (1, "2 written, 0 unchanged, 4 refused\n")
    for refusal in ("cut.zip is damaged", "not a record under records/", "second in results.zip"):
        assert refusal in err
    assert recorded() == ["first", "third"]
    assert not Path("up").exists()


def test_only_prune_removes_records(tiledoc, project):
    tiledoc("check")
    project.edit("index.rst", "[2], [2]", "[3], [3]")
    project.edit("more/other.rst", "third", "fourth")
    project.build(tiledoc_execute="never")
    git(project.path, "init")
    commit(project.path)
    assert tiledoc("prune --stale --dry-run")[1].endswith("would remove 2 of 3 records\n")
    assert recorded() == ["first", "second", "third"]
    tiledoc("prune")
    assert recorded() == ["first", "second"]
    tiledoc("prune --stale")
    assert recorded() == ["first"]


def test_prune_spares_the_record_of_a_mistyped_directive(tiledoc, project):
    tiledoc("check")
    project.edit("index.rst", ":name: second", ":nmae: second")
    assert tiledoc("prune")[0] == 2
    assert "second" in recorded()


def test_doctor_says_what_is_there_and_what_to_install(project, monkeypatch, capsys):
    def none(cache=None):
        raise devices.NoGPUError("this machine has no NVIDIA GPU")

    monkeypatch.setattr(devices, "find_gpus", none)
    assert cli.main(["doctor", str(project.path)]) == 0
    lines = [" ".join(line.split()) for line in capsys.readouterr().out.split("\n")]
    assert any(line.startswith("yes compile CUDA kernels NVRTC") for line in lines)
    assert any(line.startswith("yes compile whole CUDA files nvcc") for line in lines)
    assert any(line.startswith("no execute runs") and "cupy-cuda13x" in line for line in lines)


@pytest.mark.parametrize(
    ("present", "verdict", "advice"),
    [
        ({"triton": "3.5.1"}, "compile Triton triton 3.5.1 is installed, but", '"triton>=3.6"'),
        ({}, "execute runs", '"cupy-cuda13x>=14"'),
        ({"cuda-bindings": "12.9.4"}, "execute runs", '"cupy-cuda12x>=14"'),
        ({"cuda-bindings": "12.9.4"}, "execute runs", "--no-deps cupti-python"),
        (
            {"cuda-tile": "1.9.0", "nvidia-cuda-tileiras": "13.5.7", "nvidia-cuda-nvcc": "13.2.8"},
            "compile cuTile its compiler",
            "--target",
        ),
    ],
)
def test_doctors_advice_fits_what_is_installed(
    present, verdict, advice, monkeypatch, capsys, tmp_path
):
    def none(cache=None):
        raise devices.NoGPUError("this machine has no NVIDIA GPU")

    for name in list(packages.installed()):
        monkeypatch.delitem(packages.installed(), name)
    for name, version in present.items():
        monkeypatch.setitem(packages.installed(), name, version)
    monkeypatch.setattr(devices, "find_gpus", none)
    monkeypatch.setattr("shutil.which", lambda *args, **options: None)
    cli.main(["doctor", str(tmp_path)])
    lines = [" ".join(line.split()) for line in capsys.readouterr().out.split("\n")]
    assert any(line.startswith(f"no {verdict}") and advice in line for line in lines), lines
