"""Pages, records and scripts from earlier releases keep working. See tests/released."""

import json
import runpy
import shutil
import subprocess
import sys

import pytest
from support.project import REPOSITORY, Project

from tiledoc import standalone
from tiledoc.compile.compiler import Compiler
from tiledoc.model.diagnostics import InputError
from tiledoc.project.inputs import Scanner

RELEASED = REPOSITORY / "tests/released"
SCRIPT = RELEASED / "tma-square-example.py"


def records(folder):
    return {p.relative_to(folder): p.read_bytes() for p in folder.rglob("*") if p.is_file()}


@pytest.fixture(scope="module")
def frozen(tmp_path_factory):
    project = Project(shutil.copytree(RELEASED / "format1", tmp_path_factory.mktemp("old") / "p"))
    return project, project.build()


def test_format_1_records_stay_current_and_are_not_rewritten(frozen):
    project, built = frozen
    assert built.warnings == []
    assert built.states() == ["passed"] * 5 + ["expected"]
    assert built.executed == []
    assert records(project.path / "records") == records(RELEASED / "format1/records")


def test_format_1_records_are_shown_whole(frozen):
    _, built = frozen
    page = built.html("index")
    for path in (RELEASED / "format1/records").glob("*/*.json"):
        record = json.loads(path.read_bytes())
        assert record["format"] == 1
        assert all(bench["label"] in page for bench in record["benches"])
        assert all(f"{tool} {number}" in page for tool, number in record["toolchain"].items())
    assert page.count("sanitizer clean") == 5
    assert page.count('data-listing="sass"') == 3
    assert page.count("<iframe") == 2


def test_a_released_script_still_compiles(tmp_path, monkeypatch):
    def compile_only(run, kernels):
        [compiled] = Compiler(tmp_path, Scanner(tmp_path)).compile([(kernels[0], "sm_90")])
        raise InputError(f"compiled {len(compiled.binary.entries)} entry for run {run.name}")

    monkeypatch.setattr(standalone, "run_once", compile_only)
    with pytest.raises(SystemExit, match="compiled 1 entry for run tma-square"):
        runpy.run_path(str(SCRIPT))


@pytest.mark.gpu
def test_a_released_script_still_passes():
    done = subprocess.run([sys.executable, SCRIPT], capture_output=True, text=True, timeout=120)
    assert done.returncode == 0, done.stdout + done.stderr
    assert "tma-square passed on " in done.stdout
