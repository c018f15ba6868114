"""Pages and records from earlier releases keep working. See tests/released."""

import json
import shutil

import pytest
from support.project import REPOSITORY, Project

RELEASED = REPOSITORY / "tests/released"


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
    paths = list((RELEASED / "format1/records").glob("*/*.json"))
    assert len(paths) == 6
    for path in paths:
        record = json.loads(path.read_bytes())
        assert record["format"] == 1
        assert all(bench["label"] in page for bench in record["benches"])
        assert all(f"{tool} {number}" in page for tool, number in record["toolchain"].items())
    assert page.count("sanitizer clean") == 5
    assert page.count('data-listing="sass"') == 3
    assert page.count("<iframe") == 2
