"""Installs tiledoc as its users do, outside the checkout, and builds a new project with it."""

import re
import sys
import zipfile
from pathlib import Path

import pytest
from packaging.requirements import Requirement
from support import installs
from support.examples import heading_commands
from support.installs import PINS, Environment, call, uv
from support.project import REPOSITORY
from support.tutorial import example

from tiledoc.downloads.wheel import publish
from tiledoc.languages.cuda.shims import HEADERS

pytestmark = pytest.mark.install
clone, wheel = installs.clone, installs.wheel

CONF = 'extensions = ["tiledoc"]\nexclude_patterns = ["_build"]\n'
GPU_PACKAGES = re.compile(r"cuda|cupy|nvidia|tvm")


def text_of(site, page):
    return (site / f"{page}.html").read_text(encoding="utf-8")


@pytest.fixture(scope="module")
def base(wheel, tmp_path_factory):
    """The wheel with no extra, on the oldest Sphinx that it accepts."""
    folder = tmp_path_factory.mktemp("base")
    pins = re.sub(r"(?m)^(sphinx|docutils)==.*", "", (PINS / "common.txt").read_text())
    (folder / "pins.txt").write_text(pins)
    return Environment(folder / "venv", wheel, "sphinx==8.2.3", "-c", folder / "pins.txt")


def test_the_wheel_has_every_file_of_the_package(base):
    def files(package):
        found = (path.relative_to(package) for path in package.rglob("*") if path.is_file())
        return {path for path in found if "__pycache__" not in path.parts}

    where = call(base.bin / "python", "-c", "import tiledoc as t; print(t.__file__)", cwd=base.bin)
    installed = Path(where.strip()).parent
    assert installed.is_relative_to(base.folder.resolve())
    assert files(installed) == files(REPOSITORY / "src" / "tiledoc")


def test_the_base_install_has_no_cuda_and_builds_from_records(base, tmp_path):
    assert not GPU_PACKAGES.search(re.sub(r"@.*", "", base.pip("freeze")))
    project = example("tutorial", tmp_path / "project")
    site = base.build(project)
    assert 'data-tiledoc-state="passed"' in text_of(site, "index")
    assert "_diagrams/reverse.html" in text_of(site, "index")
    assert "not verified" not in text_of(site, "_diagrams/reverse").lower()
    assert (site / "_diagrams" / "embed.js").exists()
    assert "passed" in call(base.bin / "tiledoc", "status", ".", cwd=project.path)


def test_a_site_publishes_a_wheel_like_the_one_that_built_it(base, wheel, tmp_path):
    def summary(path):
        with zipfile.ZipFile(path) as archive:
            [info] = (name for name in archive.namelist() if name.endswith("/METADATA"))
            needs = re.findall("Requires-Dist: (.*)", archive.read(info).decode())
            return sorted(archive.namelist()), set(map(Requirement, needs))

    from_install = base.build(example("tutorial", tmp_path / "project")) / "_downloads/tiledoc"
    publish(from_checkout := tmp_path)
    assert summary(from_install / wheel.name) == summary(wheel)
    assert summary(from_checkout / wheel.name) == summary(wheel)
    install, _ = heading_commands(from_install / "reverse-example.py")
    pins = ["-c", PINS / "common.txt", "-c", PINS / "cuda13.txt"]
    call(uv.find_uv_bin(), *install, "--dry-run", "--python", base.folder, *pins, cwd=from_install)


@pytest.mark.parametrize("platform", ["aarch64-apple-darwin", "x86_64-pc-windows-msvc"])
def test_the_base_install_has_wheels_for(platform, clone):
    options = ["--only-binary", ":all:", "--python-platform", platform, "--no-header"]
    options += ["--python", sys.executable, "-c", PINS / "common.txt", "--no-annotate"]
    needed = call(uv.find_uv_bin(), "pip", "compile", "pyproject.toml", *options, cwd=clone)
    assert "sphinx==" in needed
    assert not GPU_PACKAGES.search(needed)


COMPILED = """
    :orphan:

    Compiled
    ========

    .. kernel:: cuda
       :name: halves
       :arch: sm_90a
       :show: ptx sass

       #include <cstdint>
       #include <cuda_fp16.h>
       #include <cuda/std/type_traits>
       __global__ void halves(__half* x, uint32_t n) { x[n] = __hadd(x[0], x[1]); }

    .. kernel:: ptx
       :name: nothing
       :show: sass

       .version 8.0
       .target sm_80
       .address_size 64
       .visible .entry nothing() { ret; }
    """


@pytest.mark.skipif(sys.platform != "linux", reason="compiling needs Linux")
def test_a_git_url_with_the_cuda_12_extra_compiles_and_verifies(clone, tmp_path):
    pins = ["-c", PINS / "common.txt", "-c", PINS / "cuda12.txt"]
    url = f"tiledoc[compile-cu12] @ git+{clone.as_uri()}"
    environment = Environment(tmp_path / "venv", url, *pins)
    project = example("tutorial", tmp_path / "project").write({"compiled.rst": COMPILED})
    site = environment.build(project)
    assert 'data-tiledoc-state="passed"' in text_of(site, "index")
    assert "not verified" not in text_of(site, "_diagrams/reverse").lower()
    assert "HADD2" in (site / "_listings/compiled/halves.sass.js").read_text("utf-8")
    assert "NVRTC 12." in call(environment.bin / "tiledoc", "doctor", cwd=tmp_path)


@pytest.mark.skipif(sys.platform != "linux", reason="compiling needs Linux")
def test_the_newest_compilers_that_the_extra_allows_take_habitual_headers(wheel, project, tmp_path):
    """Our pins would hide a header that a newer CCCL has moved."""
    environment = Environment(tmp_path / "venv", f"{wheel}[compile]", "-c", PINS / "common.txt")
    includes = "".join(f"   #include <{name}>\n" for name in HEADERS)
    body = "__global__ void k(uint* x) { std::swap(x[0], x[1]); *x = std::min(x[2], 9u); }"
    page = f"Habits\n======\n\n.. kernel:: cuda\n   :show: ptx\n\n{includes}   {body}\n"
    site = environment.build(project.write({"index.rst": page, "conf.py": CONF}))
    assert "min.u32" in next(site.rglob("*.ptx.js")).read_text("utf-8")
