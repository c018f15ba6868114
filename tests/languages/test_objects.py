"""``:object:``: a kernel that lives in a package, and a record that depends on what was loaded."""

import json
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from support.pages import kernel, page, run

from tiledoc.listings.generated import ptx_lines
from tiledoc.model import packages
from tiledoc.project.pipeline import build
from tiledoc.project.planning import Request
from tiledoc.sphinx.build.reader import read_project

NEVER = {"tiledoc_execute": "never"}
CONF = "import os, sys\nsys.path.insert(0, os.path.abspath(os.path.dirname(__file__) + '/../src'))"
OPS = """\
import functools

from .constants import FACTOR


@functools.cache
def scale(x):
    return FACTOR * x


def never():
    from shop import unused
"""
PACKAGE = {
    "../src/shop/__init__.py": "from .ops import scale as times\n\n__version__ = '1.2'\n",
    "../src/shop/ops.py": OPS,
    "../src/shop/constants.py": "FACTOR = 2\n",
    "../src/shop/plugin_a.py": "A = 1\n",
    "../src/shop/unused.py": "B = 1\n",
}


def test_a_record_depends_on_the_code_that_was_loaded_and_on_nothing_else(project):
    body = "assert scale(3) == 6\nimport importlib\nimportlib.import_module('shop.plugin_' + 'a')"
    blocks = kernel("k", "", "python", object="shop.times"), run("k", body, "k", device="cpu")
    built = project.write({"index.rst": page(*blocks), **PACKAGE}, CONF).build()
    assert (built.warnings, built.states()) == ([], ["passed"])
    assert "@functools" in built.html("index") and "never" not in built.html("index")
    loaded = json.loads((project.path / "records/k/cpu.json").read_text())["loaded"]
    assert list(loaded) == [f"shop/{n}.py" for n in ("__init__", "constants", "ops", "plugin_a")]

    script = built.out / "_downloads/tiledoc/k-example.py"
    assert "package shop 1.2" in script.read_text() and "FACTOR = 2" not in script.read_text()
    paths = os.pathsep.join([str(project.path.parent / "src"), *sys.path])
    done = subprocess.run(
        [sys.executable, script], env={"PYTHONPATH": paths}, capture_output=True, text=True
    )
    assert "k passed" in done.stdout

    project.edit("../src/shop/unused.py", "1", "2")
    project.edit("../src/shop/ops.py", "    return", "    # Twice.\n    return")
    built = project.build(**NEVER)
    assert built.states() == ["passed"] and "Twice" in built.html("index")
    project.edit("../src/shop/plugin_a.py", "1", "2")
    assert "shop/plugin_a.py changed" in project.build(**NEVER).errors
    project.edit("../src/shop/constants.py", "2", "None")
    assert "src/shop/ops.py:9: WARNING: run k failed" in project.build().errors


def test_a_record_depends_on_the_data_that_the_package_read(project):
    ops = "from pathlib import Path\n\nHERE = Path(__file__).parent\n\n\ndef scale(x):\n"
    ops += "    (HERE / 'cache').write_text((HERE / 'data/factor.txt').read_text())\n"
    ops += "    return x * int((HERE / 'cache').read_text())\n"
    blocks = kernel("k", "", "python", object="shop.times")
    blocks += run("k", "assert scale(3) == 6", "k", device="cpu")
    files = {"../src/shop/ops.py": ops, "../src/shop/data/factor.txt": "2\n"}
    built = project.write({"index.rst": page(blocks), **PACKAGE, **files}, CONF).build()
    assert (built.warnings, built.states()) == ([], ["passed"])
    (project.path.parent / "src/shop/cache").unlink()
    project.write({"../src/shop/data/factor.txt": b"2\r\n"})
    assert project.build(**NEVER).states() == ["passed"]
    project.write({"../src/shop/data/factor.txt": "3\n"})
    assert "shop/data/factor.txt changed" in project.build(**NEVER).errors


def with_compiled_code(project):
    """Give the package a library. Any will do, as only its being loaded matters."""
    loading = "import ctypes\nctypes.CDLL(__file__.replace('constants.py', '_C.so'))\nFACTOR = 2\n"
    body = "assert scale(3) == 6"
    blocks = kernel("k", "", "python", object="shop.times"), run("k", body, "k", device="cpu")
    library = Path(np.random._sfc64.__file__).read_bytes()
    files = {"../src/shop/constants.py": loading, "../src/shop/_C.so": library}
    project.write({"index.rst": page(*blocks), **PACKAGE, **files}, CONF)


@pytest.mark.parametrize("loads", [True, False])
def test_compiled_code_stands_for_its_sources_in_the_repository(project, loads):
    with_compiled_code(project)
    sources = ("../csrc/ops.cu", "../tests/try.cu", "own.cu")
    project.write(dict.fromkeys(sources, "int a;\n") | ({} if loads else PACKAGE))
    for command in (["init", "-q"], ["add", "."]):
        subprocess.run(["git", *command], cwd=project.path.parent, check=True)
    assert project.build().states() == ["passed"]
    (project.path.parent / "src/shop/_C.so").unlink()
    project.write({sources[0]: b"int a;\r\n", **dict.fromkeys(sources[1:], "int b;\n")})
    assert project.build(**NEVER).states() == ["passed"]
    built = project.write({sources[0]: "int b;\n"}).build(**NEVER)
    assert ("the compiled code of shop changed" in built.errors) == loads


def test_compiled_code_from_elsewhere_stands_for_its_version(project, monkeypatch):
    with_compiled_code(project)
    about = "Metadata-Version: 2.1\nName: shop\nVersion: 1.2+cu130\n"
    project.write({"../src/shop-1.2.dist-info/METADATA": about})
    assert project.build().states() == ["passed"]
    for version, state in [("1.2+cpu", "passed"), ("1.3", "stale")]:
        known = packages.installed() | {"shop": version}
        monkeypatch.setattr(packages, "installed", lambda known=known: known)
        assert project.build(**NEVER).states() == [state]


def test_it_works_in_a_docstring(project):
    blocks = kernel("k", "", "python", object="shop.ops.scale")
    blocks += run("k", "assert scale(1) == 2", "k", device="cpu")
    files = {"index.rst": page(".. automodule:: shown"), "../src/shown.py": f'"""\n{blocks}"""'}
    built = project.write(PACKAGE | files, f"{CONF}\nextensions += ['sphinx.ext.autodoc']").build()
    assert (built.warnings, built.states()) == ([], ["passed"])


def test_mistakes_are_reported_at_the_directive(project):
    wrong = {
        'did you mean "scale"': kernel("a", "", "python", object="shop.ops.scal"),
        'no package "shoop"': kernel("b", "", "python", object="shoop.f"),
        "cannot go with a body": kernel("c", "x = 1", "python", object="shop.ops.scale"),
        "cannot name a CUDA C++ kernel": kernel("d", "", object="shop.ops.scale"),
        'loop defines no "f"': kernel("e", "", "python", object="shop.loop.f"),
    }
    files = {"index.rst": page(*wrong.values()), "../src/shop/loop.py": "from .loop import f"}
    warnings = project.write(PACKAGE | files, CONF).build(**NEVER).warnings
    for said, warning in zip(wrong, warnings, strict=True):
        assert warning.startswith("index.rst:") and said in warning


FILL = """\
import triton
import triton.language as tl


@triton.jit
def fill(x):
    one = 1
    tl.store(x + one, 7)
"""
#: With no GPU to launch the kernel, this hands it over as Triton's hook would.
HAND_OVER = """
import triton
from tiledoc.languages.python import running
from tiledoc.languages.triton import products
products.use_own_cache()
target = triton.backends.compiler.GPUTarget("cuda", 90, 32)
compiled = triton.compile(triton.compiler.ASTSource(fill, {"x": "*i32"}), target=target)
running.keep(running.attributed(products.binary_of(compiled), fill.fn))
"""
LAUNCH = """
import torch
x = torch.zeros(2, dtype=torch.int32, device="cuda")
fill[(1,)](x)
assert x[1] == 7
"""


@pytest.mark.parametrize("language", ["python", pytest.param("triton", marks=pytest.mark.gpu)])
def test_listings_count_from_the_functions_first_decorator(project, request, language):
    pytest.importorskip("triton")
    if language == "python":
        request.getfixturevalue("host")
    body = HAND_OVER if language == "python" else LAUNCH
    blocks = kernel("k", "", language, object="shop.fills.fill"), run("k", body, "k")
    project.write({"index.rst": page(*blocks), "../src/shop/fills.py": FILL, **PACKAGE}, CONF)
    assert project.build().warnings == []
    results = build(
        read_project(*[project.path] * 2, project.path / "_read", {}), Request()
    ).results
    lines = ptx_lines(results.binaries("k")[0])
    assert [line.origins for line in lines if "st.global" in line.text] == [(4,)]
