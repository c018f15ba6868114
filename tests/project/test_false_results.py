"""Ordinary mistakes that must not leave a false result, a lost record or a crash."""

import hashlib
import json
from dataclasses import replace
from xml.etree import ElementTree

import pytest
from support.pages import NOTHING, kernel, page, run

from tiledoc import cli
from tiledoc.languages.scanner import Scanner
from tiledoc.model.diagnostics import Location
from tiledoc.model.run import Run
from tiledoc.model.source import Source
from tiledoc.project.inputs import run_files
from tiledoc.records.folder import Records
from tiledoc.records.format import encode

pytestmark = pytest.mark.usefixtures("host")

NEVER = {"tiledoc_execute": "never"}


def test_passed_never_stands_under_another_kernel_of_the_same_name(project):
    included = kernel("filed", "", file="k.cu") + run("included", kernels="filed")
    files = {
        "index.rst": page(kernel("k", show="ptx"), run("first", kernels="k")),
        "other.rst": page(kernel("k", "NEVER_COMPILED", show="ptx"), run("second", kernels="k")),
        "shared.inc": included,
        **dict.fromkeys(("a/p.rst", "b/p.rst"), page(".. include:: ../shared.inc\n")),
        "a/k.cu": NOTHING,
        "b/k.cu": "NEVER_COMPILED",
    }
    built = project.write(files).build()
    states = [built.states(name) for name in ("index", "other", "a/p", "b/p")]
    assert states == [["passed"], ["failed"], ["failed"], ["failed"]]
    assert "is taken at" in built.errors and "find different files" in built.errors
    assert "tiledoc-listings" in built.html("index")
    assert "tiledoc-listings" not in built.html("other")


GOOD = run("r")
DROPPED = {
    "no-blank-line": GOOD.replace("r\n\n", "r\n"),
    "option-twice": GOOD.replace("   :name: r\n", "   :name: r\n" * 2),
    "misspelt": GOOD.replace("kernel-run", "kernel_run"),
    "missing-include": ".. include:: moved.inc\n",
    "missing-file": run("r", "", file="gone.py"),
    "in-unknown-directive": ".. tab-itm:: One\n\n   " + GOOD.replace("\n", "\n   "),
}


def test_a_dropped_run_fails_status_and_keeps_its_record(project, tmp_path):
    project.write({"index.rst": page(GOOD)}).build("text")
    where = [str(project.path), "-d", str(tmp_path / "doctrees")]
    for name, text in DROPPED.items():
        project.write({"index.rst": page(text)})
        assert (cli.main(["status", *where]), cli.main(["prune", *where])) == (1, 2), name
    project.write({"index.rst": page(), "m.md": "# M\n\n```{kernel-runs}\n:name: r\n\npass\n```\n"})
    assert (cli.main(["check", *where]), cli.main(["prune", *where])) == (1, 2)
    assert (project.path / "records/r/sm_90.json").exists()


def test_what_runs_is_what_was_hashed(project):
    script = (
        "import m\nprint(m.V, repr(m.TEXT), [open(n, 'rb').read() for n in ('t.csv', 'b.bin')])"
    )
    files = {
        "index.rst": page(run("r", script, data="t.csv b.bin")),
        "m.py": b'\r\nV = 1 + \\ \r\n  1\r\nTEXT = """a  \r\n\tb"""\r\n',
        "t.csv": b"\xef\xbb\xbf1\r\n",
        "b.bin": b"\x01\r\n",
    }
    project.write(files).build("text")
    said = json.loads((project.path / "records/r/sm_90.json").read_bytes())["stdout"]
    assert said == r"2 'a  \n\tb' [b'\xef\xbb\xbf1\r\n', b'\x01\r\n']" + "\n"
    assert "is stale" in project.write({"b.bin": b"\x01\n"}).build("text", **NEVER).errors


def test_format_1_stays_current_with_binary_data_that_it_hashed_as_text(project):
    project.write({"index.rst": page(run("r", data="b.bin")), "b.bin": b"\x01\r\n"}).build("text")
    records = Records(project.path / "records")
    [record], _ = records.load("r")
    record.inputs.files["b.bin"] = hashlib.sha256(b"\x01\n").hexdigest()
    record.layout = None
    records.path("r", "sm_90").write_bytes(encode(record))
    assert "is stale" in project.build("text", **NEVER).errors
    records.path("r", "sm_90").write_bytes(encode(replace(record, format=1)))
    before = records.path("r", "sm_90").read_bytes()
    built = project.build("text")
    assert (built.warnings, built.executed) == ([], [])
    assert records.path("r", "sm_90").read_bytes() == before
    assert "is stale" in project.write({"b.bin": b"\x02\r\n"}).build("text", **NEVER).errors


def test_a_long_chain_of_imports_is_followed(tmp_path):
    for n in range(1200):
        (tmp_path / f"m{n}.py").write_text(f"import m{n + 1}\n")
    first = Run("r", (), Source("import m0", "p"), Location("p", 1), folders=(tmp_path,))
    assert len(run_files(Scanner(tmp_path), first)) == 1200


def test_a_run_that_no_gpu_executes_may_use_only_defined_names(project):
    fine = "x = randn(4)\nnothing(grid=1, block=1)\ncheck(cp.sum(x), np.sum(kernels))"
    runs = [
        run("fine", fine, "k"),
        run("continued", "print(x)", "k", continues="fine"),
        run("starred", "from math import *\nprint(tau)", "k"),
        run("typos", "import helper\nnothng(grid=1, block=1)\nprint(undefined)", "k"),
    ]
    files = {"index.rst": page(kernel("k", arch="sm_100a"), *runs), "helper.py": "\nV = np.pi\n"}
    project.write(files, "tiledoc_gpus = ['sm_90']")
    for _ in range(2):
        typo, undefined, in_module = project.build().warnings
        assert typo.startswith(f"index.rst:{project.line_of('index.rst', 'nothng')}: ")
        assert 'did you mean "nothing"? [tiledoc.undefined]' in typo
        assert '"undefined"' in undefined and in_module.startswith("helper.py:2: ")
    script = (project.path / "_build/html/_downloads/tiledoc/fine-example.py").read_text()
    needs = "capability 10.0 (Blackwell, such as a B200). It has never been run."
    assert needs in " ".join(script.split())


def test_a_run_s_text_breaks_no_format_and_commands_no_ci(project, tmp_path, capsys, monkeypatch):
    script = r"""
        print("\x1b[32mok\x1b[0m\x07")
        raise ValueError("50%\r::notice::a\n  ::notice::b ##[group]c \udce9")"""
    conf = "project = version = copyright = 'p'"
    project.write({"index.rst": page(run("r", script))}, conf)
    epub = project.build("epub")
    assert "ok\\x07" in "".join(ElementTree.parse(epub.out / "index.xhtml").getroot().itertext())
    assert "\x1b" not in (project.build("latex", **NEVER).out / "p.tex").read_text()
    monkeypatch.setenv("GITHUB_ACTIONS", "true")
    report = tmp_path / "junit.xml"
    assert cli.main(["check", str(project.path), "-d", str(tmp_path), "--junit", str(report)]) == 1
    log = "\n".join([epub.errors, *capsys.readouterr()])
    assert not any(line.strip().startswith("::notice") for line in log.splitlines())
    assert "##[" not in log
    counts = {"name": "tiledoc", "tests": "1", "failures": "1", "errors": "0", "skipped": "0"}
    assert ElementTree.parse(report).find("testsuite").attrib == counts


def test_a_record_whose_array_is_cut_short_is_damaged(project):
    project.write({"index.rst": page(run("r", "emit('n', [1])"), ":measured:`r.emitted`")})
    project.build("text")
    path = project.path / "records/r/sm_90.json"
    data = json.loads(path.read_bytes())["emitted"]["n"]["data"]
    project.edit(path, data, data[:-5])
    [warning] = project.build("text", **NEVER).warnings
    assert "[tiledoc.record]" in warning


def test_an_old_version_shows_its_own_kernels(project, monkeypatch):
    """sphinx-multiversion builds a tag's pages with the newest conf.py, and names the tag's own."""
    project.write({"index.rst": page(kernel("k", "", file="k.cu")), "kernels/k.cu": "// new"})
    project.write({"tag/kernels/k.cu": "// old"})
    monkeypatch.setenv("SPHINX_MULTIVERSION_CONFDIR", str(project.path / "tag"))
    assert "// old" in (project.build("text").out / "index.txt").read_text()


def test_a_cache_that_cannot_be_written_is_only_mentioned(project, monkeypatch):
    monkeypatch.setenv("TILEDOC_CACHE", str(project.path / "index.rst" / "cache"))
    built = project.write({"index.rst": page(kernel("k"))}).build("text")
    assert "nothing is cached" in built.log and not built.warnings


def test_large_data_is_not_published(project):
    project.write({"index.rst": page(run("r", data="d.bin")), "d.bin": bytes(2_000_000)})
    script = project.build().out / "_downloads/tiledoc/r-example.py"
    assert "It passed on sm_90." in " ".join(script.read_text()[:900].split())
    built = project.build(tiledoc_download_limit=1)
    assert "no download, because its data takes 2.00 MB" in built.html("index")
    assert not script.exists() and not built.warnings
