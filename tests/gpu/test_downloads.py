"""Downloaded scripts, each run by a fresh Python in an otherwise empty folder."""

import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from support.examples import TABLE, portable_project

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
