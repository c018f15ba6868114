"""A new instrument or output needs only a module of its own, and a name in its registry."""

import json
import os

import pytest
from support.pages import page, run
from support.project import REPOSITORY

from tiledoc import instruments, outputs
from tiledoc.sphinx.runs import directive

TOYS = REPOSITORY / "tests" / "support" / "toys"


@pytest.fixture(autouse=True)
def toys(monkeypatch):
    for registry, name in ((instruments, "repeater"), (outputs, "remarks")):
        monkeypatch.setattr(registry, "__path__", [*registry.__path__, str(TOYS)])
        monkeypatch.setattr(registry, "NAMES", (*registry.NAMES, name))
        registry.every.cache_clear()
    monkeypatch.setenv("PYTHONPATH", str(REPOSITORY / "tests"), prepend=os.pathsep)
    yield
    instruments.every.cache_clear()
    outputs.every.cache_clear()


def test_an_output_is_produced_stored_and_shown(project):
    project.write({"index.rst": page(run("r", 'remark("a < b")\ncheck([1], [1])', device="cpu"))})
    assert project.build().warnings == []
    assert json.loads((project.path / "records/r/cpu.json").read_text())["remarks"] == ["a < b"]
    built = project.build(fresh=True)
    assert built.executed == [] and "Remark: a &lt; b" in built.html("index")


@pytest.mark.usefixtures("host")
def test_an_instrument_observes_on_request_and_can_doubt_a_run(project, monkeypatch):
    # The directive read the registry when it was imported.
    options = instruments.every()[-1].options
    monkeypatch.setattr(directive, "_INSTRUMENT_OPTIONS", options)
    monkeypatch.setitem(directive.RunDirective.options_known, "repeat", options["repeat"])
    varying = "import os\nprint(os.getpid())\ncheck([1], [1])"
    runs = run("plain"), run("steady", repeat=2), run("varying", varying, repeat=2)
    project.write({"index.rst": page(*runs)})
    for built in (project.build(), project.build(fresh=True)):
        assert built.states() == ["passed", "passed", "unchecked"]
        assert built.html("index").count("2 of 2 repeats printed the same.") == 1
        assert ["varying is unchecked" in warning for warning in built.warnings] == [True]
    assert built.executed == []
