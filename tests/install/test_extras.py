"""Every install that the manual offers works, at the versions that a new user gets today.

None of these tests uses our constraints, which would hide a conflict or a newer release.
"""

import os
import re
import shutil
import sys
import tomllib

import pytest
from support import installs
from support.installs import Environment, call, uv
from support.project import REPOSITORY

from tiledoc.model.packages import CUPTI_FOR_CUDA_12

pytestmark = [pytest.mark.install, pytest.mark.skipif(sys.platform != "linux", reason="Linux only")]
clone, wheel = installs.clone, installs.wheel

CUDA, WHOLE, TRITON = "compile CUDA kernels", "compile whole CUDA files", "compile Triton"
#: Each set of extras, and what ``tiledoc doctor`` must find it able to do. For these three
#: abilities, it compiles a kernel.
OFFERED = {
    "compile": [CUDA, "list SASS"],
    "compile-cu12": [CUDA, "list SASS"],
    "compile,tirx": [CUDA],
    "cpu": [],
    "triton": [TRITON],
    "headers,browser,examples": ["document headers", "test diagrams"],
    "gpu": [CUDA, "see libraries' launches"],
    "gpu-cu12": [CUDA, "see libraries' launches"],
    "gpu,nvcc,cutedsl,cutile": [CUDA, WHOLE, "compile CuTe DSL", "compile cuTile"],
    "gpu,torch,cutile": [CUDA, "compile cuTile"],
    "gpu,nvcc,torch,triton": [CUDA, WHOLE, TRITON],
    "gpu-cu12,torch,triton": [CUDA, TRITON],
}
#: For the extras that ``tiledoc doctor`` compiles nothing with, programs that need no GPU.
PROGRAMS = {
    "gpu": "import cupy, ml_dtypes, cupti.cupti",
    "gpu-cu12": "import cupy, ml_dtypes, cupti.cupti",
    "cpu": "import tiledoc.execute.worker.host",
    "torch": "import torch",
    "tirx": f"""
from pathlib import Path
from support.batch import kernel
from tiledoc.compile.compiler import Compiler
text = Path("{REPOSITORY}/kernels/languages/matmul_tirx.py").read_text()
matmul = kernel("k", text, language="tirx", folders=(Path("{REPOSITORY}/kernels"),))
[(binary, problems)] = Compiler(Path()).compile([(matmul, "sm_80")])
assert binary and binary.cubin, problems
""",
    "cutedsl": """
import cutlass.cute as cute
@cute.kernel
def kernel():
    cute.printf("seven")
@cute.jit
def launch():
    kernel().launch(grid=(1, 1, 1), block=(1, 1, 1))
cute.compile(launch, options="--gpu-arch sm_90a")
""",
    "cutile": """
import cuda.tile as ct
from cuda.tile import compilation as c
@ct.kernel
def twice(x):
    ct.store(x, (0,), 2 * ct.load(x, (0,), (16,)))
layout = {"stride_lower_bound_incl": 0, "alias_groups": (), "may_alias_internally": False}
array = c.ArrayConstraint(ct.float32, 1, index_dtype=ct.int32, **layout)
signature = c.KernelSignature([array], c.CallingConvention.cutile_python_v1())
c.export_kernel(twice, [signature], "k.cubin", gpu_code="sm_90", output_format="cubin")
""",
}
#: Compilers and headers, which must all be of one release of CUDA.
MATCHED = re.compile(r"nvidia-(?:cuda-(crt|nvrtc|runtime|nvcc)|(nvvm))(?:-cu12)?==(\d+\.\d+)")


def test_the_list_has_every_extra_and_every_set_that_the_manual_names():
    project = tomllib.loads((REPOSITORY / "pyproject.toml").read_text("utf-8"))["project"]
    tried = [set(extras.split(",")) for extras in OFFERED]
    assert set().union(*tried) == project["optional-dependencies"].keys()
    for page in [REPOSITORY / "README.md", *(REPOSITORY / "docs/manual").glob("*.rst")]:
        for extras in re.findall(r'"(?:\.|\S*tiledoc\S*?)\[([\w,-]+)\]', page.read_text("utf-8")):
            assert any(set(extras.split(",")) <= each for each in tried), (page.name, extras)


@pytest.mark.parametrize("extras", OFFERED)
def test_a_set_of_extras_resolves_to_one_release_of_cuda(extras):
    options = ["--python", sys.executable, *(f"--extra={extra}" for extra in extras.split(","))]
    pinned = call(uv.find_uv_bin(), "pip", "compile", "pyproject.toml", *options, cwd=REPOSITORY)
    releases = {first or second: release for first, second, release in MATCHED.findall(pinned)}
    if "cutile" in extras and "nvcc" not in extras:  # These two are then only for cuTile's use.
        del releases["nvcc"], releases["nvvm"]
    assert len(set(releases.values())) == (1 if CUDA in OFFERED[extras] else 0), releases


@pytest.fixture
def install(wheel, tmp_path):
    """Some of these environments take gigabytes, so each is removed after its test."""
    yield lambda extras, *more: Environment(tmp_path / "venv", f"{wheel}[{extras}]", *more)
    shutil.rmtree(tmp_path / "venv", ignore_errors=True)


def abilities(environment):
    report = call(environment.bin / "tiledoc", "doctor", cwd=environment.folder)
    return [" ".join(line.split()) for line in report.split("\n")]


@pytest.mark.corpus
@pytest.mark.parametrize("extras", OFFERED)
def test_a_set_of_extras_installs_and_compiles(extras, install, tmp_path):
    environment = install(extras)
    if "gpu-cu12" in extras:
        environment.pip(*CUPTI_FOR_CUDA_12.split()[1:])
    lines = abilities(environment)
    for ability in OFFERED[extras]:
        assert any(line.startswith(f"yes {ability} ") for line in lines), "\n".join(lines)
    (tmp_path / "support").symlink_to(REPOSITORY / "tests/support")
    for extra in PROGRAMS.keys() & extras.split(","):
        (tmp_path / "program.py").write_text(PROGRAMS[extra])
        call(environment.bin / "python", "program.py", cwd=tmp_path)


@pytest.mark.corpus
def test_cutile_works_beside_nvcc_and_pytorch_from_a_folder(install, tmp_path, monkeypatch):
    environment = install("gpu,nvcc,torch,cutile")
    tools = environment.folder / "tileiras"
    environment.pip("install", "--target", tools, "cuda-toolkit[nvcc,nvvm,tileiras]")
    monkeypatch.setenv("PATH", f"{os.environ['PATH']}:{tools}/nvidia/cu13/bin")
    assert any(line.startswith(f"yes {WHOLE}") for line in abilities(environment))
    (tmp_path / "program.py").write_text(PROGRAMS["cutile"])
    call(environment.bin / "python", "program.py", cwd=tmp_path)


@pytest.mark.corpus
@pytest.mark.parametrize("triton", ["triton==3.6.0", "triton"])
def test_the_oldest_and_the_newest_triton_compile_signatures_and_our_guides(triton, install):
    python = install("triton", triton, "pytest", "numpy").bin / "python"
    report = call(python, "-m", "pytest", "tests/languages/test_triton.py", cwd=REPOSITORY)
    assert "skipped" not in report


@pytest.mark.corpus
def test_doctor_refuses_an_older_triton(install):
    environment = install("triton")
    environment.pip("install", "triton==3.5.1")
    refusal = "no compile Triton triton 3.5.1 is installed, but tiledoc needs 3.6 or later"
    assert any(line.startswith(refusal) for line in abilities(environment))
