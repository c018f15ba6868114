"""What a downloaded script hands to the pipeline."""

import re
import runpy
import shutil

import pytest
from support.examples import AWKWARD, TABLE, WEIGHTS, heading_commands, portable_project

from tiledoc import standalone
from tiledoc.compile.compiler import Compiler
from tiledoc.languages.scanner import Scanner
from tiledoc.model.diagnostics import InputError
from tiledoc.project.inputs import run_files

SCRIPT = "_downloads/tiledoc/random-example.py"


@pytest.fixture(scope="module")
def examples(tmp_path_factory):
    project = portable_project(tmp_path_factory.mktemp("examples"))
    built = project.build()
    assert built.warnings == []
    return project, built


def unpack(script, monkeypatch, inspect):
    """Runs a script as far as the GPU, and returns what ``inspect`` makes of it there."""
    seen = []

    def stop(run, kernels):
        seen.append(inspect(run, kernels))
        raise InputError(f"{kernels[0].source.at(3)}: stopped")

    monkeypatch.setattr(standalone, "run_once", stop)
    with pytest.raises(SystemExit) as exit_:
        runpy.run_path(str(script))
    return seen[0], str(exit_.value)


def test_each_run_links_to_its_script(examples):
    _, built = examples
    links = re.findall(r'href="([^"]+)" download=', built.html("index"))
    assert links[::2] == [SCRIPT, "_downloads/tiledoc/wrong-example.py"]
    assert links[1::2] == [link.replace(".py", ".ipynb") for link in links[::2]]
    assert all((built.out / link).is_file() for link in links)


def test_a_script_holds_what_the_example_reaches_and_no_more(examples):
    project, built = examples
    script = (built.out / SCRIPT).read_text("utf-8")
    assert str(project.path) not in script
    assert "Nothing includes" not in script
    assert "\n  y[threadIdx.x] = N * scale(w[threadIdx.x]) + OFFSET + BIAS;\n" in script


def test_a_script_compiles_alone_and_brings_its_files_back(examples, tmp_path, monkeypatch):
    script = shutil.copy(examples[1].out / SCRIPT, tmp_path)
    (tmp_path / "bias.cuh").write_text("#error a neighbour of the script\n")
    (tmp_path / "math").mkdir()
    (tmp_path / "math/scale.cuh").write_text("#error a neighbour of the script\n")

    def inspect(run, kernels):
        scanner = Scanner(tmp_path)
        [compiled] = Compiler(tmp_path / "cache", scanner).compile([(kernels[0], "sm_80")])
        paths = run_files(scanner, run) | scanner.includes(kernels[0])
        assert not any(path.is_relative_to(examples[0].path) for path in paths.values())
        return run, compiled, {name: path.read_bytes() for name, path in paths.items()}

    (run, compiled, files), message = unpack(script, monkeypatch, inspect)
    assert [entry.name for entry in compiled.binary.entries] == ["weigh<2>"]
    assert (files["weights.bin"], files["tables/some rows.csv"]) == (
        WEIGHTS,
        TABLE,
    )
    assert files["factor.cuh"].decode().startswith(AWKWARD)
    assert b'"""What weigh<2> computes."""' in files["helpers/reference.py"]
    assert run.timeout == 30

    lines = (tmp_path / "random-example.py").read_text("utf-8").split("\n")
    assert lines[run.source.at(1).line - 1] == "from helpers.reference import expected"
    line = next(n for n, text in enumerate(lines, 1) if text.startswith("template <int N>"))
    assert message == f"random was not run: {script}:{line}: stopped"


def test_a_script_keeps_the_expected_failure(examples, monkeypatch):
    script = examples[1].out / "_downloads/tiledoc/wrong-example.py"
    expect, _ = unpack(script, monkeypatch, lambda run, kernels: run.expect)
    assert expect == ("failed-check", "")


def test_a_script_follows_edits_beyond_its_page(tmp_path):
    project = portable_project(tmp_path)
    project.build()
    project.edit("vendor/bias.cuh", "BIAS 4", "BIAS 44")
    project.edit("guide/kernels.rst", "-DOFFSET=3", "-DOFFSET=33")
    script = (project.build().out / SCRIPT).read_text("utf-8")
    assert "BIAS 44" in script and "-DOFFSET=33" in script


def test_a_run_that_cannot_run_has_no_link(project):
    built = project.write({"index.rst": ".. kernel-run:: absent\n\n   pass\n"}).build()
    assert built.states() == ["failed"]
    assert "download=" not in built.html("index")


CARRIED = """
.. kernel:: python
   :name: wrapped

   import tools.fast

.. kernel-run:: wrapped

   pass

.. kernel-run::
   :name: indirect

   import tools
"""


def test_a_script_asks_for_what_the_modules_that_it_carries_import(project):
    files = {
        "index.rst": CARRIED,
        "kernels/tools/__init__.py": "from . import slow\nFOLDERS = __path__\n",
        "kernels/tools/slow.py": "def reference():\n    import torch\n",
        "kernels/tools/fast.py": "from cuda import tile\n",
    }
    conf = 'tiledoc_execute = "never"\nsuppress_warnings = ["tiledoc.missing"]'
    built = project.write(files, conf).build()
    assert built.warnings == []  # Every package has a `__path__`.
    for name, extras in {"indirect": "[gpu,torch]", "wrapped": "[gpu,torch,cutile]"}.items():
        script = built.out / f"_downloads/tiledoc/{name}-example.py"
        assert heading_commands(script)[0][-1].endswith(extras)
        assert ("gpu-cu12" in script.read_text("utf-8")) == ("cutile" not in extras)
