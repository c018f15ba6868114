"""The pages of tests/cases, built as one site, give the outcomes that they state."""

import re
import shutil

import pytest
from support.project import REPOSITORY, Project

CASES = sorted(p for p in (REPOSITORY / "tests/cases").iterdir() if p.name != "README.md")


def stated(path, key):
    return re.findall(rf"(?m)^(?:\.\.|%) {key}: (.*)", path.read_text(encoding="utf-8"))


def build_twice(folder, mode):
    conf = f"tiledoc_execute = {mode!r}\n"
    if mode == "never":
        conf += "suppress_warnings = ['tiledoc.missing']"
    index = "Cases\n=====\n\n.. toctree::\n   :glob:\n\n   *\n"
    project = Project(folder).write({"index.rst": index}, conf)
    for path in CASES:
        shutil.copy(path, folder)
    return project.build(), project.build()


@pytest.fixture(scope="module")
def compiled(tmp_path_factory):
    return build_twice(tmp_path_factory.mktemp("cases"), "never")


@pytest.fixture(scope="module")
def executed(tmp_path_factory):
    return build_twice(tmp_path_factory.mktemp("cases"), "auto")


def assert_warnings(built, case):
    own = [line for line in built.warnings if line.startswith(f"{case.name}:")]
    assert bool(own) == (stated(case, "expect") == ["warning"]), built.errors
    for number, line in enumerate(case.read_text(encoding="utf-8").split("\n"), 1):
        if "BLAME" in line:
            assert any(warning.startswith(f"{case.name}:{number}:") for warning in own), own


@pytest.mark.parametrize("case", [c for c in CASES if not stated(c, "needs")], ids=lambda c: c.stem)
def test_case_without_a_gpu(compiled, case):
    assert_warnings(compiled[0], case)
    assert all(text in compiled[0].html(case.stem) for text in stated(case, "shows"))


def test_second_build_warns_alike(compiled):
    assert compiled[0].warnings == compiled[1].warnings != []


@pytest.mark.gpu
@pytest.mark.parametrize("case", CASES, ids=lambda case: case.stem)
def test_case_on_a_gpu(executed, case):
    for built in executed:
        assert_warnings(built, case)
        assert all(text in built.html(case.stem) for text in stated(case, "shows"))
        assert set(stated(case, "state")) <= set(built.states(case.stem))


@pytest.mark.gpu
def test_second_build_on_a_gpu_warns_alike(executed):
    assert executed[0].warnings == executed[1].warnings
    assert all(line.split(":")[0] in {case.name for case in CASES} for line in executed[0].warnings)
