"""The seam for languages, tried with the manual's plug-in as a separately installed package."""

import os
import re
import subprocess
import sys
import tomllib
from collections import Counter
from pathlib import Path

import pytest
from support.project import REPOSITORY

from tiledoc import languages
from tiledoc.model.diagnostics import InputError

EXAMPLE = REPOSITORY / "examples/formula"
PACKAGE = REPOSITORY / "src/tiledoc"


def test_every_built_in_language_is_an_entry_point():
    project = tomllib.loads((REPOSITORY / "pyproject.toml").read_text("utf-8"))["project"]
    assert project["entry-points"][languages.GROUP] == languages._built_in()


def test_no_code_outside_its_folder_compares_a_language_by_name():
    names = "|".join(languages._built_in())
    branch = re.compile(rf"""language\w*\)? (==|!=|in|not in) [(\[{{]?["']({names})["']""")
    files = (path for path in PACKAGE.rglob("*.py") if "languages" not in path.parts)
    assert [path.name for path in files if branch.search(path.read_text("utf-8"))] == []


def test_no_two_modules_of_a_folder_differ_only_by_a_plural():
    paths = PACKAGE.rglob("*.py")
    singular = Counter((p.parent, re.sub(r"(?<=x)es$|s$", "", p.stem)) for p in paths)
    assert singular
    assert [name for name, count in singular.items() if count > 1] == []


def test_a_language_that_does_not_say_what_it_reads_is_refused(tmp_path, monkeypatch):
    text = (EXAMPLE / "tiledoc_formula/__init__.py").read_text("utf-8")
    (tmp_path / "careless.py").write_text(text.replace("def reads", "def other"), "utf-8")
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(languages, "_plugged_in", lambda: {"careless": "careless:LANGUAGE"})
    with pytest.raises(InputError, match=r"careless cannot be loaded.*abstract method.*reads"):
        languages.get("careless")


def build_with(plug_in, project, page):
    """In a fresh Python, which finds the plug-in by its entry point."""
    project.write({"index.rst": f"Formulas\n========\n\n{page}"})
    path = os.pathsep.join(filter(None, [str(plug_in), os.environ.get("PYTHONPATH")]))
    command = [sys.executable, "-m", "sphinx", "-q", "--no-color", ".", "_build"]
    done = subprocess.run(
        command, cwd=project.path, env=os.environ | {"PYTHONPATH": path}, capture_output=True
    )
    assert done.returncode == 0, done.stderr
    return done.stderr.decode()


@pytest.mark.install
def test_the_manuals_plug_in_compiles_lists_and_blames(project, tmp_path):
    uv = pytest.importorskip("uv", reason="the install tests use uv")
    pins = ["--build-constraints", REPOSITORY / "constraints/common.txt"]
    install = ["pip", "install", "--python", sys.executable, "--target", tmp_path / "site", *pins]
    subprocess.run([uv.find_uv_bin(), *install, EXAMPLE], check=True, capture_output=True)
    page = (EXAMPLE / "page.rst").read_text("utf-8")
    page += "\n.. kernel:: Formula\n\n   fine = x\n   wrong = y + 1\n"
    warnings = build_with(tmp_path / "site", project, page)

    line = project.line_of("index.rst", "wrong =")
    assert re.search(rf'index.rst:{line}: .*identifier "y" is undefined', warnings)
    listing = Path(project.path, "_build/_listings/index/powers.ptx.js").read_text("utf-8")
    assert re.findall(r'data-from=\\"(\d)\\">[^\n]{0,60}?mul\.f32', listing) == ["1", "2", "2"]
    assert 'language="formula"' in next(project.path.rglob("powers-example.py")).read_text("utf-8")


@pytest.mark.gpu
def test_the_manuals_plug_in_runs(project, tmp_path):
    # A GPU machine may have no package index, so the package's metadata is laid out here.
    info = tmp_path / "site/tiledoc_formula-1.0.dist-info"
    info.mkdir(parents=True)
    (info / "METADATA").write_text("Name: tiledoc-formula\nVersion: 1.0\n")
    points = tomllib.loads((EXAMPLE / "pyproject.toml").read_text())["project"]["entry-points"]
    lines = [f"{name} = {value}" for name, value in points[languages.GROUP].items()]
    (info / "entry_points.txt").write_text("\n".join([f"[{languages.GROUP}]", *lines]))
    (tmp_path / "site/tiledoc_formula").symlink_to(EXAMPLE / "tiledoc_formula")
    assert build_with(tmp_path / "site", project, (EXAMPLE / "page.rst").read_text("utf-8")) == ""
    assert 'data-tiledoc-state="passed"' in (project.path / "_build/index.html").read_text("utf-8")
