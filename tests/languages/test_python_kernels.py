"""Kernels that are Python modules, and blocks that continue one another. None needs a GPU."""

import json
import re

import pytest
from support.batch import kernel
from support.project import Project

from tiledoc.compile.compiler import Compiler
from tiledoc.languages.cubin import entries_of
from tiledoc.model.packages import versions

STEPS = """
Steps
=====

.. kernel:: python
   :name: helpers

   import scaling
   def twice(x):
       assert x.ndim == 1
       return scaling.FACTOR * x

.. kernel:: python
   :name: first
   :continues: Helpers

   def step(x):
       return twice(x) + 1

.. kernel:: python
   :name: second

   def step(x):
       return x - 1

.. kernel-run:: first

   x = step(np.arange(4.0))
   print("from the first run")
   check(x, np.array([1.0, 3, 5, 7]))

.. kernel-run:: second
   :continues: first

   y = step(x)
   assert y[0] == 0
   np.testing.assert_allclose(y, 2 * np.arange(4.0) + 1e-9, atol=1e-6)
   try:
       assert y[0] == 1
   except AssertionError:
       print("caught")

.. kernel-run::
   :name: only-wrapped
   :continues: helpers

   assert True
   twice(np.ones(2))

.. kernel-run:: helpers
   :name: refused

   twice(np.ones((2, 2)))

.. kernel-run::
   :name: refuted

   assert 1 + 1 == 3

.. kernel-run::
   :name: old-expectation
   :expect: error

   np.testing.assert_array_equal([1], [2])

.. kernel-run::
   :name: absent

   import tiledoc_has_no_such_package
"""
MISTAKES = """
Mistakes
========

.. kernel:: triton
   :name: typo

   import triton
   import triton.language as tl

   @triton.jit
   def fill(x):
       tl.store(x + offsets, 0.0)

.. kernel:: cutedsl

   def broken(:
       pass

.. kernel:: triton
   :signature: f(x: *fp33)

   x = 1

.. kernel:: cutile
   :name: hen
   :continues: egg

   x = 1

.. kernel:: cutile
   :name: egg
   :continues: hen

   y = 1

.. kernel:: cuda
   :name: base

   constexpr int N = 4;

.. kernel:: cuda
   :name: fine
   :continues: base

   __global__ void fine(int* y) { *y = N; }

.. kernel:: cuda
   :continues: fine

   __global__ void wrong(int* y) { *y = N + M; }

.. kernel:: python
   :continues: base

   z = 1

.. kernel-run:: typo

   fil[(1,)](0)
"""
SIGNATURES = """
Signatures
==========

.. kernel:: triton
   :name: dot
   :file: upstream.py
   :arch: sm_80, sm_100a
   :signature: dot(x: *float16, y: *fp32)
   :show: ttgir ptx

.. kernel:: triton
   :name: odd
   :file: upstream.py
   :signature: dot(x: *fp16, y: *fp32, N=2 * THREE)

.. kernel:: triton
   :file: upstream.py
   :signature: dot(x: *fp16, N=64)
"""
UPSTREAM = """\
import a_package_that_needs_a_gpu, triton
import triton.language as tl

DEVICE = triton.runtime.driver.active.get_active_torch_device()
THREE = 3

def configurations():
    assert triton.runtime.driver.active.get_current_target().backend == "cuda"
    return [triton.Config({"N": 128}, num_warps=8)]

@triton.jit
def square(N: tl.constexpr):
    return tl.arange(0, N)[:, None] * N + tl.arange(0, N)[None, :]

@triton.autotune(configurations(), key=[])
@triton.jit
def dot(x, y, N: tl.constexpr):
    tile = tl.load(x + square(N))
    tl.store(y, tl.sum(tl.dot(tile, tile)))

tile = a_package_that_needs_a_gpu.randn(DEVICE)
"""


def warned_at(project, built, file, text):
    place = f"{file}:{project.line_of(file, text)}:"
    return " ".join(warning for warning in built.warnings if warning.startswith(place))


def test_a_page_builds_its_example_in_steps(project, host):
    project.write({"index.rst": STEPS, "kernels/scaling.py": "FACTOR = 2"})
    built = project.build()
    assert built.states() == [
        "passed", "passed", "unchecked", "failed", "failed", "expected", "failed",
    ]  # fmt: skip
    assert "refused failed" in warned_at(project, built, "index.rst", "assert x.ndim")
    assert "assert 1 + 1 == 3" in warned_at(project, built, "index.rst", "assert 1 + 1")
    assert "install tiledoc_has_no" in warned_at(project, built, "index.rst", "import tiledoc_has")

    second = json.loads((project.path / "records/second/sm_90.json").read_text())
    assert second["stdout"] == "caught\n"
    kinds = [(check["kind"], check["line"]) for check in second["checks"]]
    assert kinds == [("assert", 2), ("numpy.testing.assert_allclose", 3)]
    assert "2 checks by assert and numpy.testing.assert_allclose" in built.html("index")

    project.edit("index.rst", "from the first run", "edited")
    states = project.build(tiledoc_execute="never").states()
    assert states[:3] == ["stale", "stale", "unchecked"]
    project.edit("kernels/scaling.py", "2", "3")
    assert project.build(tiledoc_execute="never").states()[2] == "stale"


def test_mistakes_are_found_with_no_gpu_and_no_library(project):
    project.write({"index.rst": MISTAKES}, conf='suppress_warnings = ["tiledoc.missing"]')
    built = project.build(tiledoc_execute="never")
    for text, words in {
        "x + offsets": 'the name "offsets" is not defined',
        "def broken(": "SyntaxError",
        "*fp33": 'did you mean "fp32"?',
        "N + M": '"M" is undefined',
        "fil[": 'did you mean "fill"?',
    }.items():
        assert words in warned_at(project, built, "index.rst", text), built.errors
    assert "hen continues egg continues hen" in built.errors
    assert "Python cannot continue base, in CUDA C++" in built.errors
    assert len(built.warnings) == 8, built.errors


@pytest.mark.skipif(not versions("triton"), reason="needs Triton")
def test_a_signature_compiles_one_function_of_a_file_that_needs_a_gpu(tmp_path):
    project = Project(tmp_path).write({"index.rst": SIGNATURES, "upstream.py": UPSTREAM})
    built = project.build(tiledoc_execute="never")
    assert "power of 2" in warned_at(project, built, "upstream.py", "return tl.arange")
    assert "dot also needs y: ..." in built.errors
    assert len(built.warnings) == 2, built.errors
    listed = "".join(path.read_text() for path in (built.out / "_listings").rglob("*.js"))
    assert "mma.sync" in listed
    assert "tcgen05.mma" in listed
    assert "N=128, num_warps=8" in built.html("index")


def test_the_guide_lists_one_triton_source_for_three_generations(site):
    listings = (site / "_listings/guides/languages").glob("six-triton*.ptx.js")
    found = {
        (re.search(r"sm_\d+a?", text)[0], re.search(r"mma\.sync|wgmma\.mma|tcgen05\.mma", text)[0])
        for text in (path.read_text() for path in listings)
    }
    assert found == {("sm_80", "mma.sync"), ("sm_90a", "wgmma.mma"), ("sm_100a", "tcgen05.mma")}


def test_a_cubin_states_the_resources_that_ptxas_reports(tmp_path):
    source = """
        __global__ void tile(float* y, int i) {
          __shared__ float shared[300];
          shared[threadIdx.x] = y[i];
          __syncthreads();
          y[0] = shared[i];
        }
        __global__ void stack(float* y, int i) {
          volatile float own[50];
          own[i] = y[0];
          y[1] = own[i + 1];
        }
        """
    targets = [(kernel("k", source), target) for target in ("sm_80", "sm_90", "sm_100a")]
    for compiled in Compiler(tmp_path).compile(targets):
        reported = {entry.symbol: entry[3:6] for entry in compiled.binary.entries}
        assert {e.symbol: e[3:6] for e in entries_of(compiled.binary.cubin)} == reported
