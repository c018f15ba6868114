"""Downloaded scripts, each run by a fresh Python in an otherwise empty folder."""

import os
import shutil
import subprocess
import sys
import sysconfig
from pathlib import Path

import pytest
from support.examples import TABLE, heading_commands, portable_project

pytestmark = pytest.mark.gpu


@pytest.fixture(scope="module")
def examples(tmp_path_factory):
    return portable_project(tmp_path_factory.mktemp("examples")).build().out


def download(site, name, folder):
    return Path(shutil.copy(site / f"_downloads/tiledoc/{name}-example.py", folder))


def python(script):
    command = [sys.executable, script.name]
    return subprocess.run(command, cwd=script.parent, capture_output=True, text=True, timeout=120)


@pytest.mark.parametrize(
    ("language", "name"), [("cuda", "warp-mma"), ("ptx", "tiled-matmul"), ("tirx", "warp-mma-tirx")]
)
def test_a_script_from_the_guides_passes(site, tmp_path, language, name):
    if language == "tirx":
        pytest.importorskip("tvm_tirx")
    script = download(site, name, tmp_path)
    assert f'language="{language}"' in script.read_text("utf-8")
    done = python(script)
    assert done.returncode == 0, done.stdout + done.stderr
    assert f"{name} passed on " in done.stdout
    assert list(tmp_path.iterdir()) == [script]


def test_headers_modules_and_data_travel_inside(examples, tmp_path):
    done = python(download(examples, "random", tmp_path))
    assert done.returncode == 0, done.stdout + done.stderr
    assert "weighted: passed" in done.stdout and repr(TABLE) in done.stdout


def test_the_heading_works_with_no_network_and_no_tiledoc(examples, tmp_path):
    script = download(examples, "random", tmp_path)
    shutil.copy(next(examples.glob("_downloads/tiledoc/*.whl")), tmp_path)
    # A new environment that borrows CuPy. An editable tiledoc stays behind, as .pth files do.
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", tmp_path / "venv"], check=True)
    [packages] = tmp_path.glob("venv/lib/*/site-packages")
    (packages / "borrowed.pth").write_text(sysconfig.get_path("purelib"))
    install, run = heading_commands(script)
    clean = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
    python = tmp_path / "venv/bin/python"
    offline = ["--no-deps", "--no-index", "--ignore-installed"]
    pip = [sys.executable, "-m", install[0], "--python", python, *install[1:], *offline]
    for command in (pip, [python, *run[1:]]):
        done = subprocess.run(command, cwd=tmp_path, env=clean, capture_output=True, text=True)
        assert done.returncode == 0, done.stdout + done.stderr
    assert "random passed on " in done.stdout and (packages / "tiledoc").is_dir()


def test_an_edit_that_breaks_the_kernel_fails_at_the_line_of_the_check(examples, tmp_path):
    script = download(examples, "random", tmp_path)
    text = script.read_text("utf-8")
    script.write_text(text.replace("BIAS 4", "BIAS 5"), "utf-8")
    done = python(script)
    line = text.count("\n", 0, text.index("check(y")) + 1
    assert done.returncode == 1
    assert f"random-example.py:{line}: " in done.stdout


def test_a_failure_on_purpose_is_a_success(examples, tmp_path):
    done = python(download(examples, "wrong", tmp_path))
    assert done.returncode == 0 and "wrong failed on purpose" in done.stdout
