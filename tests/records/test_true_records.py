"""A record is one whole, notices all that its run depends on, and is never lost."""

import hashlib
import json
import os
import pickle
import random
import shutil
import subprocess
import sys
import zipfile
from dataclasses import replace
from pathlib import Path

import pytest
from support.batch import assert_failed, assert_passed, execute
from support.git import commit, git
from support.pages import kernel, page, run

from tiledoc import cli
from tiledoc.model.record import Bench, Failure, Record
from tiledoc.outputs.text import same_output
from tiledoc.project import pipeline
from tiledoc.project.planning import Request
from tiledoc.project.staleness import read_records
from tiledoc.project.storing import store
from tiledoc.records import archive, comparing
from tiledoc.records.folder import Records
from tiledoc.records.format import encode
from tiledoc.sphinx.build.reader import read_project

pytestmark = pytest.mark.usefixtures("host")

NEVER = {"tiledoc_execute": "never"}
RACE = Failure("fault", "racecheck: a race", instrument="sanitizer")


def rewrite(project, name, **fields):
    """Replace a record by one that differs in these fields, as another execution could."""
    folder = Records(project.path / "records")
    [record], _ = folder.load(name)
    folder.path(name, record.device.arch).write_bytes(encode(replace(record, **fields)))


def as_format_2(project, name, **inputs):
    path = project.path / "records" / name / "sm_90.json"
    stored = json.loads(path.read_bytes()) | {"format": 2}
    del stored["seal"], stored["inputs"]["wiring"], stored["inputs"]["libraries"]
    stored["inputs"] |= inputs
    path.write_text(json.dumps(stored))


def test_a_mixture_of_two_records_is_refused(project):
    project.write({"index.rst": page(run("r", "print(1)"))}).build("text")
    path = project.path / "records/r/sm_90.json"
    first = json.loads(path.read_bytes())
    project.edit("index.rst", "print(1)", "print(2)")
    project.build("text")
    second = json.loads(path.read_bytes())
    for seal in ({"seal": first["seal"]}, {"seal": second["seal"]}, {"seal": None}):
        path.write_text(json.dumps(first | {"inputs": second["inputs"]} | seal))
        built = project.build(**NEVER)
        assert built.states() == ["missing"] and "mixed with another in a merge" in built.errors


def test_the_sanitizer_s_failure_stands_until_the_sanitizer_passes(project):
    project.write({"index.rst": page(run("r"))}).build("text")
    read = read_project(project.path, project.path, project.path / "_build/read", {})
    [passed] = read_records(read).runs["r"].current
    rewrite(project, "r", state="failed", failure=RACE)
    built = project.build()
    assert (built.executed, built.states()) == ([], ["failed"])
    assert "tiledoc check --sanitize" in built.errors
    assert project.build(tiledoc_execute="always").states() == ["failed"]
    assert cli.main(["check", "--update", str(project.path), "-d", str(project.path / "_b")]) == 1
    by_chance = replace(passed, state="failed", failure=Failure("failed-check", "wrong"))
    assert store(read, read.runs["r"], by_chance).record.failure == RACE
    assert store(
        read, read.runs["r"], replace(passed, sections={"sanitized": ["racecheck"]})
    ).written
    assert project.build(**NEVER).states() == ["passed"]

    rewrite(project, "r", state="failed", failure=RACE, sections={})
    project.edit("index.rst", ":name: r", ":name: r\n   :no-sanitize: the race is the point")
    assert project.build().states() == ["passed"]


def test_a_library_that_differs_is_stale_and_an_absent_one_is_named(project):
    code = '#include <outer.h>\nextern "C" __global__ void k(int* x) { *x = kValue; }'
    files = {
        "index.rst": page(kernel("k", code), run("r", kernels="k"), run("apart")),
        "one/outer.h": "#include <inner.h>\n",
        "two/inner.h": "constexpr int kValue = 1;\n",
        "three/unused.h": "",
    }
    project.write(files, "tiledoc_libraries = {n: n for n in ('one', 'two', 'three')}")
    states = project.build().states()
    project.write({"three/unused.h": "// new", "one/outer.h": b"#include <inner.h>\r\n"})
    built = project.build(**NEVER)
    assert built.states() == states and "is stale" not in built.errors
    for _ in ("format 3", "format 2"):
        project.edit("two/inner.h", "1", "2")
        built = project.build(**NEVER)
        assert built.states() == ["stale", "passed"] and "the library two changed" in built.errors
        project.edit("two/inner.h", "2", "1")
        assert project.build(**NEVER).states() == states
        if _ == "format 3":
            as_format_2(project, "r")
    shutil.rmtree(project.path / "two")
    built = project.build(**NEVER)
    assert built.states() == states
    assert "used the headers of two (" in built.html("index")


def test_which_block_of_a_chain_uses_which_kernel_is_an_input(project):
    def chain(first, second):
        kernels = (kernel(name, f"f = {n}", "python") for n, name in enumerate(("zero", "one")))
        return page(*kernels, run("a", "pass", first), run("b", "assert f", second, continues="a"))

    assert project.write({"index.rst": chain("zero", "one")}).build().states()[1] != "failed"
    built = project.write({"index.rst": chain("one", "zero")}).build(**NEVER)
    assert built.states()[1] == "stale" and "which block uses which kernel" in built.errors


def test_data_is_given_and_hashed_byte_for_byte(project):
    files = {"t.csv": b"\xef\xbb\xbf1\r\n", "b.bin": bytes([200, 13, 10])}
    script = "print([open(name, 'rb').read() for name in ('t.csv', 'b.bin')])"
    project.write({"index.rst": page(run("r", script, data="t.csv b.bin")), **files}).build("text")
    [record], _ = Records(project.path / "records").load("r")
    assert record.stdout == f"{list(files.values())}\n"
    errors = project.write({"t.csv": b"1\n"}).build("text", **NEVER).errors
    assert "only the line endings or the byte-order mark of t.csv" in errors
    assert ".gitattributes" in errors


@pytest.mark.parametrize(
    ("data", "current"), [(b"\xef\xbb\xbf1\r\n", True), (b"\xc8\r\n", False), (b"\x01\r\n", False)]
)
def test_format_2_hashed_only_text_without_its_line_endings(project, data, current):
    project.write({"index.rst": page(run("r", data="d")), "d": data}).build("text")
    plain = data.removeprefix(b"\xef\xbb\xbf").replace(b"\r", b"")
    as_format_2(project, "r", files={"d": hashlib.sha256(plain).hexdigest()})
    assert project.build(**NEVER).states() == ["passed" if current else "stale"]


def test_a_run_cannot_read_a_file_that_its_record_would_not_notice(tmp_path):
    outside = tmp_path / "outside" / "w.txt"
    outside.parent.mkdir()
    outside.write_text("1\n")
    computed = f"import os, pathlib\npath = os.path.join({str(outside.parent)!r}, 'w.txt')\n"
    refused = {
        "open": f"{computed}open(path).read()",
        "pathlib": f"{computed}pathlib.Path(path).read_text()",
        "library": f"{computed}np.loadtxt(fname=path)",
        "in-c": f"{computed}np.fromfile(path)",
        "caught": f"{computed}try: open(path)\nexcept OSError: pass",
        "elsewhere": f"{computed}os.chdir(os.path.dirname(path))\nopen('w.txt')",
        "native": f"import ctypes\nctypes.CDLL(None).fopen(b{str(outside)!r}, b'r')",
    }
    fine = {
        "mentioned": f"print({str(outside)!r})",
        "its-own": "import tempfile\nwith tempfile.NamedTemporaryFile() as f: open(f.name).read()",
        "unpacked": (
            "import os, tempfile\nwith tempfile.NamedTemporaryFile() as f:\n"
            "    os.utime(f.name, (1e9, 1e9))\n    open(f.name).read()"
        ),
        "machine": "open('/proc/cpuinfo').read()",
        "installed": "open(np.__file__).read()",
    }
    scripts = {name: f"{text}\ncheck([1], [1])" for name, text in (refused | fine).items()}
    records = execute(tmp_path, [], scripts, on_cpu=True)
    for name in refused:
        assert_failed(records[name], "error", "w.txt, which is outside", ":data:")
    for name in fine:
        assert_passed(records[name])


@pytest.mark.parametrize(
    ("old", "new", "same"),
    [
        ("64\n", "128\n", False),
        ("tile 64\n", "tile 65\n", False),
        ("error 0.011\n", "error 0.012\n", False),
        ("time: 3\n", "time: 4\n", False),
        ("5 sums", "6 sums", False),
        ("took 1.0 ms\n", "took 9.0 ms\n", False),
        ("took 1.0 ms\n", "took 1.0 ms\nand more\n", False),
        ("n=64:  9.8 ms, 2,950 GB/s\n", "n=64: 10.1ms, 2,870 GB/s\n", True),
        ("n=64: 9.8 ms\n", "n=65: 9.8 ms\n", False),
        ("Time (ms): 0.123\n", "Time (ms): 0.131\n", True),
        ("612.4 TFLOP/s", "609.9 TFLOP/s", True),
    ],
)
def test_only_the_noise_of_printed_timings_is_ignored(old, new, same):
    assert same_output(old, new) == same


def test_a_new_result_replaces_the_record_unless_it_differs_by_noise(project, monkeypatch):
    script = "import os\nprint(os.environ['SAYS'])"
    project.write({"index.rst": page(run("r", script))})
    for says, shown in (("64 in 1.0 ms",) * 2, ("64 in 1.1 ms", "64 in 1.0 ms"), ("128",) * 2):
        monkeypatch.setenv("SAYS", says)
        assert f">{shown}</pre>" in project.build(tiledoc_execute="always").html("index")

    def timed(seconds):
        return replace(Record.blank(), benches=[Bench("b", seconds, [seconds] * 2, 7)])

    assert comparing.repeats(timed(1e-3), timed(1.05e-3))
    assert not comparing.repeats(timed(1e-3), timed(1.3e-3))


def test_prune_removes_only_what_git_can_give_back_or_the_user_names(project, capsys):
    project.write({"index.rst": page(*map(run, ("kept", "changed", "new", "named")))}).build("text")
    project.write({"index.rst": page()})
    prune = ["prune", str(project.path), "-d", str(project.path / "_build/read")]

    def left():
        return sorted(path.parent.name for path in project.path.glob("records/*/*.json"))

    assert cli.main(prune) == 0 and len(left()) == 4
    assert "kept 4 records that Git could not give back" in capsys.readouterr().out
    assert cli.main([*prune, "--name", "nmaed"]) == 2
    assert cli.main([*prune, "--name", "Named"]) == 0 and left() == ["changed", "kept", "new"]
    git(project.path, "init")
    git(project.path, "add", "records/kept", "records/changed")
    git(project.path, "commit", "-m", "two records")
    git(project.path, "add", "records/new")
    rewrite(project, "changed", stdout="newer")
    assert cli.main(prune) == 0 and left() == ["changed", "new"]


def test_what_cannot_be_read_or_written_is_a_plain_message(project, tmp_path, capsys):
    project.write({"index.rst": page(run("r"))})
    (project.path / "records/r/sm_90.json").mkdir(parents=True)
    errors = project.build("text").errors
    assert "this cannot be read: Is a directory" in errors and "could not be stored" in errors

    jobs = tmp_path / "jobs.zip"
    archive.write_jobs(jobs, [])
    with zipfile.ZipFile(jobs, "a") as packed:
        packed.writestr("jobs/r/sm_90", pickle.dumps(Path()).replace(b"pathlib", b"nowhere"))
    assert cli.main(["run", str(jobs)]) == 2 and "is damaged" in capsys.readouterr().err
    with zipfile.ZipFile(jobs, "a") as packed:
        packed.comment = packed.comment.partition(b"+")[0]
    assert cli.main(["run", str(jobs)]) == 2 and "pack it again" in capsys.readouterr().err


def test_a_writer_waits_for_another(project):
    project.write({"index.rst": page(run("r"))}).build("text")
    read = read_project(project.path, project.path, project.path / "_build/read", {})
    [record] = read_records(read).runs["r"].current
    code = (
        "import pathlib, sys, time; from tiledoc.support.files import locked\n"
        "with locked(pathlib.Path('records')):\n"
        "    print(flush=True); time.sleep(0.3); pathlib.Path('done').touch()"
    )
    with subprocess.Popen([sys.executable, "-c", code], cwd=project.path, stdout=-1) as other:
        other.stdout.readline()
        assert store(read, read.runs["r"], record, update=True).written
        assert (project.path / "done").exists()


class Team:
    """Edits, records, merges and prunes a project, and knows which inputs passed together.

    Each input has two versions, and a file of its own, so that Git merges edits with no conflict.
    """

    FILES = {  # noqa: RUF012
        "k.cu": '#include "k.cuh"\n#include <lib.h>\n__global__ void k() { VERSION; }',
        "k.cuh": "#define K VERSION",
        "lib/lib.h": "// VERSION",
        "first.py": "VERSION",
        "run.py": "import helper\nVERSION",
        "helper.py": "VERSION",
        "d.bin": "VERSION",
        "index.rst": page(
            kernel("k", "", file="k.cu"),
            run("first", "", "VERSION", file="first.py"),
            run("r", "", "k", file="run.py", data="d.bin", continues="first"),
        ),
    }

    def __init__(self, project, seed):
        self.project, self.root, self.random = project, project.path, random.Random(seed)
        project.write({}, "tiledoc_libraries = {'lib': 'lib'}\nextensions = ['tiledoc']")
        for name in self.FILES:
            self._write(name, 0)
        #: The inputs that have passed, and those whose race is known on this branch.
        self.passed, self.racy = set(), None
        git(self.root, "init", "-b", "main")
        self.record()

    def _write(self, name, version):
        words = {"index.rst": ("k", ""), "d.bin": ("\n", "\r\n")}.get(name, "01")
        self.project.write({name: self.FILES[name].replace("VERSION", words[version]).encode()})

    @property
    def inputs(self):
        return tuple((self.root / name).read_bytes() for name in self.FILES)

    def _read(self):
        return read_project(self.root, self.root, self.root / "_build", {})

    def _store(self, **fields):
        read = self._read()
        record = replace(Record.blank(), inputs=read.inputs["r"], **fields)
        record.device.arch = "sm_90"
        store(read, read.runs["r"], record)
        if not record.failure:
            self.passed.add(self.inputs)

    def edit(self):
        self._write(self.random.choice(list(self.FILES)), self.random.randrange(2))

    def record(self):
        self._store()
        self.racy = self.racy if self.racy == self.inputs else None

    def sanitize(self):
        self.racy = self.random.choice([None, self.inputs])
        self._store(
            **{"state": "failed", "failure": RACE}
            if self.racy
            else {"sections": {"sanitized": ["a"]}}
        )

    def merge(self):
        """Two branches each flip an input and record it. A conflict is resolved line by line."""
        commit(self.root)
        git(self.root, "branch", "-f", "other")
        self.racy = None
        names = self.random.sample(list(self.FILES), 2)
        for branch, name in zip(("other", "main"), names, strict=True):
            git(self.root, "checkout", branch)
            before = self.inputs
            self._write(name, 0)
            self._write(name, int(self.inputs == before))
            self.record()
            commit(self.root)
        if git(self.root, "merge", "other", "-X", self.random.choice(["ours", "theirs"])):
            git(self.root, "merge", "--abort")

    def prune(self):
        cli.main(["prune", "--stale", str(self.root), "-d", str(self.root / "_build")])
        self.racy = self.racy if self.racy == self.inputs else None

    def state(self):
        return pipeline.build(self._read(), Request()).results.statuses["r"].state


@pytest.mark.parametrize("seed", range(int(os.environ.get("TILEDOC_TEST_SEEDS", "1"))))
def test_a_run_holds_only_if_exactly_those_inputs_held_together(project, seed, remove_compilers):
    remove_compilers()
    team, done = Team(project, seed), []
    deeds = ["edit"] * 8 + ["record", "sanitize", "merge"] * 3 + ["prune"]
    for deed in team.random.sample(deeds, len(deeds)):
        done.append(deed)
        getattr(team, deed)()
        # These records have no checks, so a run that held is "unchecked".
        state = team.state()
        assert state != "unchecked" or team.inputs in team.passed, done
        if team.racy == team.inputs:
            assert state == "failed", done
        elif deed in ("record", "sanitize"):
            assert state == "unchecked", done
