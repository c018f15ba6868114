"""Whatever is done to a project, an incremental build and ``status`` agree with a clean build."""

import json
import os
import random
import re
import shutil
from pathlib import Path
from unittest import mock

import pytest
from support.pages import kernel, page, run
from support.project import Project

from tiledoc import cli

pytestmark = pytest.mark.usefixtures("host")

PAGES = ("index", "a", "b")
SHARED = run("shared", "import helper\ncheck(helper.VALUE, helper.VALUE + VERSION)")
#: ``VERSION`` is 0 in each file's first version, for which the project has records.
FILES = {
    "index.rst": page(kernel("k", "", file="k.cu"), run("own", "check(VERSION, VERSION)")),
    "a.rst": page(run("filed", "", "k", file="run.py"), ".. include:: shared.inc\n"),
    "b.rst": page("Prose VERSION.\n\n", run("data", data="d.txt"), ".. include:: shared.inc\n"),
    "shared.inc": SHARED,
    "kernels/k.cu": '#include "k.cuh"\nextern "C" __global__ void k(int* x) { *x = VERSION; }\n',
    "kernels/k.cuh": "constexpr int kVersion = VERSION;\n",
    "kernels/run.py": "check(VERSION, VERSION)\n",
    "kernels/helper.py": "VALUE = VERSION\n",
    "kernels/d.txt": "VERSION\n",
}
NEVER = {"tiledoc_execute": "never"}


@pytest.fixture
def recorded(project, remove_compilers, monkeypatch):
    project.write({name: text.replace("VERSION", "0") for name, text in FILES.items()})
    project.edit("conf.py", ', "myst_parser"', "")
    assert project.build().warnings == []
    remove_compilers()  # Whether a record is current never depends on them, and they are slow.
    monkeypatch.delenv("TILEDOC_CACHE", raising=False)
    return project


class Mischief:
    """Each public method does something that a person, a tool or a power cut does to a project."""

    def __init__(self, project, seed):
        self.project, self.root, self.random = project, project.path, random.Random(seed)

    def _write(self, name, path):
        path.write_text(FILES[name].replace("VERSION", str(self.random.randrange(2))))
        return path

    def _searched(self):
        return self.random.choice([name for name in FILES if name.startswith("kernels/")])

    def edit(self):
        name = self.random.choice(list(FILES))
        self._write(name, self.root / name)

    def copy_an_older_file_over(self):
        name = self.random.choice(list(FILES))
        os.utime(self._write(name, self.root / name), (1e9, 1e9))

    def hide_a_file(self):
        name = self._searched()
        os.utime(self._write(name, self.root / name.removeprefix("kernels/")), (1e9, 1e9))

    def move_a_file(self):
        far = self.root / self._searched()
        near = self.root / far.name
        source, target = (near, far) if near.exists() else (far, near)
        source.replace(target)

    def build_one_page(self):
        self.project.build(only=[f"{self.random.choice(PAGES)}.rst"], **NEVER)

    def fail_to_write_the_pages(self):
        def refuse(path, *args, **kwargs):
            if path.suffix == ".html":
                raise PermissionError("read-only")
            return write_text(path, *args, **kwargs)

        write_text = Path.write_text
        with mock.patch.object(Path, "write_text", refuse):
            self.project.build(**NEVER)

    def build_another_format(self):
        self.project.build("text", **NEVER)

    def damage_the_cache(self):
        for path in (self.root / "_build/doctrees/tiledoc").rglob("*"):
            if path.is_file() and self.random.random() < 0.5:
                path.write_bytes(path.read_bytes()[: self.random.randrange(50)])


def shown(built):
    """The body of each page, and the warnings."""
    bodies = [re.search(r'(?s)role="main">.*?sphinxsidebar', built.html(p))[0] for p in PAGES]
    return bodies, built.warnings


@pytest.mark.parametrize("seed", range(int(os.environ.get("TILEDOC_TEST_SEEDS", "1"))))
def test_an_incremental_build_equals_a_clean_one(recorded, seed, tmp_path, capsys):
    mischief = Mischief(recorded, seed)
    deeds = [name for name in vars(Mischief) if not name.startswith("_")]
    changes, builds = deeds[:4], deeds[4:]
    for turn, build in enumerate(mischief.random.sample(builds, len(builds))):
        # Only what is built after a change, and before the next whole build, can hide that change.
        done = [*mischief.random.choices(changes, k=4), build]
        for deed in done:
            getattr(mischief, deed)()
        copy = tmp_path / str(turn) / recorded.path.name
        shutil.copytree(recorded.path, copy, ignore=shutil.ignore_patterns("_build"))
        clean = Project(copy).build(**NEVER)
        assert shown(recorded.build(**NEVER)) == shown(clean), done

        cli.main(["status", str(recorded.path), "--json", "-d", str(tmp_path / "status")])
        told = {each["name"]: each["state"] for each in json.loads(capsys.readouterr().out)["runs"]}
        order = ("own", "filed", "shared", "data", "shared")
        assert [told[name] for name in order] == [s for p in PAGES for s in clean.states(p)], done
    assert "writing output... [" not in recorded.build(**NEVER).log
