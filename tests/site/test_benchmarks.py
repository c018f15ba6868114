"""The benchmark's projects build. Nothing here looks at the times."""

import pytest
from support.project import REPOSITORY


@pytest.fixture
def projects(monkeypatch):
    monkeypatch.syspath_prepend(REPOSITORY / "benchmarks")
    import projects

    return projects


def test_the_records_are_current_also_for_repeated_runs(projects, tmp_path):
    project = projects.Project(tmp_path / "p", "tiledoc", 11, recorded=True)
    project.build("-D", "tiledoc_execute=never")
    last = (project.out / "page_010.html").read_text(encoding="utf-8")
    assert last.count('data-tiledoc-state="passed"') == 4


def test_a_build_that_shows_no_results_is_not_timed(projects, tmp_path):
    project = projects.Project(tmp_path / "p", "tiledoc", 1)
    with pytest.raises(RuntimeError, match="shows 0 of 4 results"):
        project.build("-D", "tiledoc_execute=never", "-D", "suppress_warnings=tiledoc.missing")
