"""kernel-result. The records here are made up, for a run that has no kernel."""

import pytest
from support import pages
from support.records import bench, record, save


def quoting(project, argument):
    files = {
        "index.rst": pages.page(f".. kernel-result:: {argument}\n"),
        "runs.rst": pages.page(pages.run("copy", "print(1)")),
    }
    save(project.write(files, 'tiledoc_execute = "never"'), record(bench("ours", 1e-3)))
    return project


def test_it_shows_the_panel_of_another_page_and_follows_its_record(project):
    built = quoting(project, "Copy").build()
    assert (built.warnings, built.states()) == ([], ["passed"])
    assert "1.00 ms" in built.html("index")
    assert "1.00 ms" in (project.build("text").out / "index.txt").read_text("utf-8")
    save(project, record(bench("ours", 2e-3)))
    assert "2.00 ms" in project.build().html("index")
    project.edit("runs.rst", "print(1)", "print(2)")
    built = project.build()
    assert built.states() == ["stale"]
    assert "2.00 ms" not in built.html("index")


@pytest.mark.parametrize(
    ("argument", "says"), [("kopy", 'no run is named "kopy"'), ("", "takes the name of one run")]
)
def test_every_build_reports_a_mistake_at_its_line(project, argument, says):
    line = quoting(project, argument).line_of("index.rst", "kernel-result")
    for _ in range(2):
        [warning] = project.build().warnings
        assert warning.startswith(f"index.rst:{line}:") and says in warning


def test_it_takes_one_variant_of_a_varied_run(project):
    run = pages.run("tile", "print('side', SIDE)", device="cpu", vary="SIDE = 8, 16")
    quotes = ".. kernel-result:: tile(SIDE=16)\n\n.. kernel-result:: tile\n"
    built = project.write({"index.rst": pages.page(quotes), "runs.rst": pages.page(run)}).build()
    assert "side 16" in built.html("index") and "side 8" not in built.html("index")
    [warning] = built.warnings
    assert "run tile is varied" in warning
