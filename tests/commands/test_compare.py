"""``tiledoc compare`` and ``--max-slowdown``. Code is really compiled, and timings are made up."""

import json
import shutil
from pathlib import Path

import pytest
from markdown_it import MarkdownIt
from support import kept
from support.git import commit, git
from support.pages import kernel, page, run
from support.records import bench, record, save

from tiledoc import cli
from tiledoc.model.record import Failure
from tiledoc.project import remeasuring

LABEL = "a<b> | *c* @d `e`"


@pytest.fixture
def tiledoc(project, monkeypatch, capsys, tmp_path):
    monkeypatch.chdir(project.path)
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    monkeypatch.setenv("GIT_CEILING_DIRECTORIES", str(tmp_path))
    monkeypatch.delenv("GITHUB_ACTIONS", raising=False)
    return lambda line: (cli.main(line.split()), *capsys.readouterr())


@pytest.fixture
def committed(project):
    project.write({"index.rst": page(run("copy", "print(1)"), run("same", "print(1)"))})
    for name in ("copy", "same"):
        save(project, record(bench(LABEL, 1e-3)), name)
    assert git(project.path, "init") == 0
    commit(project.path)
    return project


def test_a_slowdown_in_each_format(tiledoc, committed, monkeypatch):
    status, out, _ = tiledoc("compare --base HEAD --max-slowdown 10")
    assert status == 0
    assert out.endswith(": 0 of 2 records. More than 10% slower: 0 of 2 timings.\n")

    save(committed, record(bench(LABEL, 1.2e-3)))
    status, out, _ = tiledoc("compare --base HEAD")
    assert (status, out.split("\n")[:2]) == (
        0,
        ["copy on sm_90  index.rst:6", f"  time of {LABEL}: 1.00 ms → 1.20 ms (20.0% more time)"],
    )
    assert "same" not in out
    assert tiledoc("compare --base HEAD --max-slowdown 25%")[0] == 0
    assert tiledoc("compare --base HEAD --max-slowdown 10 --name same")[0] == 0

    monkeypatch.setenv("GITHUB_ACTIONS", "true")
    status, out, err = tiledoc("compare --base HEAD --max-slowdown 10 --json")
    (only,) = json.loads(out)["runs"]
    assert (status, only["name"], only["line"]) == (1, "copy", 6)
    assert only["changes"][0] | {"note": ""} == {
        "kind": "time",
        "subject": LABEL,
        "before": 1e-3,
        "after": 1.2e-3,
        "note": "",
        "slowdown": 20,
        "too_slow": True,
    }
    assert "index.rst:6: run copy is more than 10% slower on sm_90" in err

    out = tiledoc("compare --base HEAD --max-slowdown 10 --markdown")[1]
    html = MarkdownIt().enable("table").render(out)
    assert "<td>time of a&lt;b&gt; | *c* @\u200bd `e`</td>" in html
    assert "<strong>Too slow: 20.0% more time</strong>" in html and "::error" not in out


def test_a_run_whose_speed_is_unknown_does_not_pass(tiledoc, committed):
    def first_change():
        status, out, _ = tiledoc("compare --base HEAD --max-slowdown 10")
        return status, out.split("\n")[1].removeprefix("  state: ")

    failed = record()
    failed.state, failed.failure = "failed", Failure("error", "broke\nbadly")
    save(committed, failed)
    assert first_change() == (1, "passed → failed (broke)")
    Path("records/copy/sm_90.json").write_text("{")
    assert first_change()[0] == 1 and "passed → unreadable" in first_change()[1]
    git(committed.path, "checkout", "records")
    committed.edit("index.rst", "print(1)", "print(2)")
    assert first_change() == (1, "passed → stale (the run changed since it last ran)")
    shutil.rmtree("records")
    assert first_change() == (1, "passed → none")
    committed.write({"index.rst": page()})
    assert first_change() == (0, "passed → none")


def test_other_gpus_and_line_endings_raise_no_alarm(tiledoc, committed):
    save(committed, record(bench(LABEL, 5e-3), gpu="H200"))
    same = Path("records/same/sm_90.json")
    same.write_bytes(b"\xef\xbb\xbf" + same.read_bytes().replace(b"\n", b"\r\n"))
    status, out, _ = tiledoc("compare --base HEAD --max-slowdown 10")
    assert status == 0 and "GPU: H100 → H200" in out and "same" not in out
    assert out.endswith("0 of 1 timing. Not compared: 1 with another GPU.\n")


def test_bad_arguments(tiledoc, committed):
    for ref in ("nowhere", "--output=x", "HEAD:index.rst"):
        status, _, err = tiledoc(f"compare --base={ref}")
        assert status == 2 and f'cannot read the records of "{ref}"' in err
    assert "no effect without" in tiledoc("check --base HEAD")[2]
    for limit in ("-1", "nan", "ten"):
        with pytest.raises(SystemExit, match="2"):
            tiledoc(f"compare --base HEAD --max-slowdown={limit}")
    shutil.rmtree(".git")
    assert "cannot read the records" in tiledoc("compare --base HEAD")[2]


def test_resources_and_sass_of_the_functions_that_ran(tiledoc, project, host):
    code = """
        extern "C" __global__ void first(float* x, int n) {
          __shared__ float tile[32];
          tile[threadIdx.x] = x[threadIdx.x];
          __syncthreads();
          x[threadIdx.x] = tile[n];
        }
        extern "C" __global__ void second(float* x, int n) {
          for (int i = 0; i < n; ++i) x[i] *= x[n];
        }
    """
    runs = (run(name, kept.noting("k", name), "k") for name in ("first", "second"))
    project.write({"docs/index.rst": page(kernel("k", code), *runs)})
    Path("conf.py").rename("docs/conf.py")
    git(project.path, "init")
    assert tiledoc("check docs")[0] == 0
    commit(project.path)

    # This moves the lines of the other function, and renumbers its labels.
    project.edit("docs/index.rst", "tile[32];", "tile[64];\n     while (x[n] < 0) ++n;")
    assert tiledoc("check docs")[0] == 0
    (only,) = json.loads(tiledoc("compare docs --base HEAD --json")[1])["runs"]
    changes = {each["kind"]: (each["before"], each["after"]) for each in only["changes"]}
    assert (only["name"], changes["shared"]) == ("first", (128, 256))
    assert changes["sass"][0] <= changes["sass"][1]

    shutil.rmtree("docs/records/_code")
    assert "the new record lacks it" in tiledoc("compare docs --base HEAD")[1]


TIMED = """
    import os
    from tiledoc.execute.worker.state import state
    from tiledoc.model.record import Bench
    seconds = float(os.environ["MADE_UP"]) / 1000
    state.record.benches.append(Bench("ours", seconds, [seconds] * 2, 7))
"""


def test_check_measures_again_before_it_blames(tiledoc, project, monkeypatch):
    def check(options, *milliseconds):
        times, executed = iter(milliseconds), []

        def build(project, request):
            monkeypatch.setenv("MADE_UP", str(next(times)))
            executed.append(sorted(project.runs))
            return real(project, request)

        monkeypatch.setattr(remeasuring, "build", build)
        status, out, err = tiledoc(f"check --max-slowdown 10 {options}")
        assert executed == [["other", "timed"], *[["timed"]] * (len(milliseconds) - 1)]
        stored = json.loads(Path("records/timed/cpu.json").read_bytes())["benches"][0]["seconds"]
        return status, 1000 * stored, out + err

    real = remeasuring.build
    project.write(
        {"index.rst": page(run("timed", TIMED, device="cpu"), run("other", device="cpu"))}
    )
    assert check("", 1)[:2] == (0, 1)
    git(project.path, "init")
    commit(project.path)
    assert check("", 1.5, 1.02)[:2] == (0, 1)

    # An edited run is held to its stale record, which stays, so that the alarm does too.
    project.edit("index.rst", "import os", "import os  # edited")
    status, stored, said = check("--junit report.xml", 1.2, 1.3, 1.2)
    assert (status, stored) == (1, 1) and "1 too slow" in said
    assert "time of ours: 1.00 ms → 1.20 ms" in Path("report.xml").read_text()

    # A check without a limit accepts the slowdown, but the commit still has the old timing.
    assert tiledoc("check")[0] == 0
    assert check("", 1.2)[:2] == (0, 1.2)
    assert check("--base HEAD", 1.2, 1.2, 1.2)[0] == 1
