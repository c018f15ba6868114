"""Environments in which tiledoc is installed as its users install it."""

import os
import shutil
import subprocess
import sys

import pytest

from support.project import REPOSITORY

uv = pytest.importorskip("uv", reason="the install tests use uv")

PINS = REPOSITORY / "constraints"


def call(*command, cwd):
    """With nothing that could lead back to the checkout or its caches."""
    leaks = ("PYTHONPATH", "TILEDOC_CACHE", "VIRTUAL_ENV", "CUDA_HOME", "CUDA_PATH", "GIT_")
    kept = ("GIT_SSL",)
    environment = {
        name: value
        for name, value in os.environ.items()
        if name.startswith(kept) or not name.startswith(leaks)
    }
    done = subprocess.run(command, cwd=cwd, env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


class Environment:
    def __init__(self, folder, *requirements):
        self.folder, self.bin = folder, folder / "bin"
        call(uv.find_uv_bin(), "venv", "--python", sys.executable, folder, cwd=folder.parent)
        self.pip("install", "--build-constraints", PINS / "common.txt", *requirements)

    def pip(self, *arguments):
        return call(uv.find_uv_bin(), "pip", *arguments, "--python", self.folder, cwd=self.folder)

    def build(self, project):
        options = ["-W", "-n", "-D", "tiledoc_execute=never", ".", "_build/html"]
        call(self.bin / "sphinx-build", *options, cwd=project.path)
        return project.path / "_build" / "html"


@pytest.fixture(scope="module")
def clone(tmp_path_factory):
    """A repository of the package as it now stands, committed or not."""
    folder = tmp_path_factory.mktemp("clone")
    shutil.copytree(REPOSITORY / "src", folder / "src")
    for name in ("pyproject.toml", "README.md", "LICENSE", ".gitignore"):
        shutil.copy(REPOSITORY / name, folder)
    settings = ["user.name=test", "user.email=test@example.invalid", "commit.gpgsign=false"]
    git = ["git", *(word for setting in settings for word in ("-c", setting))]
    for command in (["init"], ["add", "."], ["commit", "-m", "Snapshot"]):
        call(*git, *command, cwd=folder)
    return folder


@pytest.fixture(scope="module")
def wheel(clone, tmp_path_factory):
    """Built from the source archive, so that this is complete too."""
    folder = tmp_path_factory.mktemp("dist")
    pins = ["--build-constraints", PINS / "common.txt"]
    call(uv.find_uv_bin(), "build", "--python", sys.executable, *pins, "-o", folder, cwd=clone)
    [built] = folder.glob("*.whl")
    return built
