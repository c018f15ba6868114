"""The tutorial's steps, and the snippets of the README and the manual."""

import re
import sys
import textwrap
import tomllib
from argparse import ArgumentParser
from importlib import import_module

import pytest
from support.project import REPOSITORY
from support.tutorial import example

from tiledoc import cli, languages

MANUAL = REPOSITORY / "docs" / "manual"
needs_compiler = pytest.mark.skipif(sys.platform != "linux", reason="compiling needs Linux")


@pytest.mark.parametrize("name", ["tutorial", "markdown"])
def test_one_record_serves_both_syntaxes(name, tmp_path):
    built = example(name, tmp_path / name).build(tiledoc_execute="never")
    assert built.warnings == []
    assert built.states() == ["passed"]


def test_without_a_record_the_only_warning_is_that_it_is_missing(tmp_path):
    built = example("tutorial", tmp_path / "p", recorded=False).build(tiledoc_execute="never")
    [warning] = built.warnings
    assert "run reverse is missing" in warning
    assert "One block reverses a tile" in built.html("_diagrams/reverse")


@needs_compiler
@pytest.mark.parametrize(
    ("old", "new", "blamed", "says"),
    [
        ("tile[256]", "tyle[256]", "= x[threadIdx.x];", 'identifier "tile" is undefined'),
        ("y[threadIdx.x]", "y[threadIdx.x / 2]", ".. kernel-run::", "run reverse is stale"),
        ("ld.shared", "ldmatrix", "ldmatrix", "ldmatrix"),
    ],
)
def test_break_it(old, new, blamed, says, tmp_path):
    tutorial = (MANUAL / "tutorial.rst").read_text(encoding="utf-8")
    assert all(f"``{text}``" in tutorial for text in (old, new, says))
    project = example("tutorial", tmp_path / "p")
    project.edit("index.rst", old, new)
    place = f"index.rst:{project.line_of('index.rst', blamed)}:"
    warnings = project.build(tiledoc_execute="never").warnings
    assert any(line.startswith(place) and says in line for line in warnings), warnings


@pytest.mark.gpu
def test_on_a_gpu_it_passes_and_the_wrong_index_fails_its_check(tmp_path):
    project = example("tutorial", tmp_path / "p", recorded=False)
    built = project.build()
    assert (built.warnings, built.states()) == ([], ["passed"])
    project.edit("index.rst", "y[threadIdx.x]", "y[threadIdx.x / 2]")
    built = project.build()
    assert built.states() == ["failed"]
    assert built.warnings[0].startswith(f"index.rst:{project.line_of('index.rst', 'check(')}:")


@pytest.fixture
def readme(project):
    text = (REPOSITORY / "README.md").read_text(encoding="utf-8")
    return project.write(
        {"index.rst": "Page\n====\n\n" + re.findall(r"(?s)```rst\n(.*?)```", text)[0]}
    )


def test_the_readme_page_lacks_only_its_record(readme):
    [warning] = readme.build(tiledoc_execute="never").warnings
    assert "run scale-1 is missing" in warning


@pytest.mark.gpu
def test_the_readme_page_passes(readme):
    assert readme.build().states() == ["passed"]


def test_the_readme_links_to_every_page_of_the_manual():
    text = (REPOSITORY / "README.md").read_text(encoding="utf-8")
    linked = set(re.findall(r"\(docs/manual/([\w.]+)\)", text))
    assert linked == {page.name for page in MANUAL.glob("*.rst")} - {"index.rst"}


def test_the_manual_has_every_option_of_kernels_and_runs():
    from tiledoc.sphinx.kernels.directive import KernelDirective
    from tiledoc.sphinx.runs.directive import RunDirective

    text = (MANUAL / "directives.rst").read_text(encoding="utf-8")
    sections = text.split("\nkernel-run\n---")
    added = [option for name in languages.names() for option in languages.get(name).options]
    known = [{*KernelDirective.options_known, *added}, set(RunDirective.parsers(RunDirective))]
    for options, section in zip(known, sections, strict=True):
        rows = "".join(re.findall(r"(?m)^   \* - (``:.*)", section))
        assert set(re.findall(r":([\w-]+):", rows)) == options


def test_the_manual_has_every_option_of_the_commands():
    known = set()
    for name in cli.COMMANDS:
        parser = ArgumentParser(add_help=False)
        import_module(f"tiledoc.commands.{name}").add_arguments(parser)
        known |= set(re.findall(r"--[\w-]+", parser.format_help()))
    terms = re.findall(r"(?m)^(``-.*)\n   ", (MANUAL / "commands.rst").read_text("utf-8"))
    assert set(re.findall(r"--[\w-]+", " ".join(terms))) == known


def test_the_manual_has_every_extra():
    project = tomllib.loads((REPOSITORY / "pyproject.toml").read_text("utf-8"))["project"]
    rows = re.findall(r"(?m)^   \* - (``.*)", (MANUAL / "install.rst").read_text("utf-8"))
    assert set(re.findall(r"[\w-]+", " ".join(rows))) == set(project["optional-dependencies"])


def test_the_manual_has_every_setting_and_its_examples_are_valid(project):
    text = (MANUAL / "settings.rst").read_text(encoding="utf-8")
    snippets = re.findall(r"code-block:: python\n\n((?:   .*\n)+)", text)
    listing = """
        def setup(app):
            names = [name for name in app.config.values if name.startswith("tiledoc_")]
            (app.srcdir / "settings").write_text(" ".join(names))
        """
    conf = "".join(map(textwrap.dedent, [*snippets, listing]))
    assert project.write({"index.rst": "Page\n====\n"}, conf).build().warnings == []
    settings = (project.path / "settings").read_text().split()
    assert sorted(re.findall(r"confval:: (\w+)", text)) == sorted(settings)
