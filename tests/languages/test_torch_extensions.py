"""Files that are compiled as PyTorch extensions."""

import os
from pathlib import Path

import pytest
from support.batch import assert_failed, assert_passed, execute, kernel

from tiledoc import languages
from tiledoc.compile.compiler import Compiler
from tiledoc.execute.errors import LaunchError
from tiledoc.instruments.control import CONTROL
from tiledoc.instruments.profile import INSTRUMENT as PROFILER
from tiledoc.instruments.trace import TRACER
from tiledoc.languages.cuda.whole import pytorch

TORCH = (("compiler", "torch"),)
FILE = """
#include <c10/cuda/CUDAStream.h>
#include <torch/extension.h>

__global__ void scale_kernel(const float* x, float* y, float gain) {
  y[threadIdx.x] = gain * x[threadIdx.x];
}
__global__ void negate_kernel(float* x) { x[threadIdx.x] = -x[threadIdx.x]; }

void scale(torch::Tensor x, torch::Tensor y, double gain) {
  TORCH_CHECK(x.numel() == y.numel(), "the sizes differ");
  scale_kernel<<<1, x.numel(), 0, c10::cuda::getCurrentCUDAStream()>>>(
      x.data_ptr<float>(), y.data_ptr<float>(), gain);
}
void negate(torch::Tensor x) { negate_kernel<<<1, x.numel()>>>(x.data_ptr<float>()); }

PYBIND11_MODULE(TORCH_EXTENSION_NAME, m) {
  m.def("scale", &scale, py::arg("x"), py::arg("y"), py::arg("gain") = 2.0);
  m.attr("WIDTH") = 64;
}
TORCH_LIBRARY(mine, m) { m.def("negate(Tensor(a!) x) -> ()", &negate); }
"""
SETUP = "import torch\nx, y = randn(WIDTH, torch.float32), output(WIDTH, torch.float32)\n"
SCALE = f"{SETUP}scale(x, y)\ncheck(y, 2 * x)"
RUNS = {
    "module": SCALE,
    "operator": f"{SETUP}y.copy_(x)\ntorch.ops.mine.negate(y)\ncheck(y, -x)\n"
    "negate(y)\ncheck(y, x)",
    "direct": f"{SETUP}scale_kernel(x, y, 3.0, grid=1, block=WIDTH)\ncheck(y, 3 * x)",
    "graph": f"{SETUP}with torch.cuda.graph(graph := torch.cuda.CUDAGraph()):\n    scale(x, y)\n"
    "graph.replay()\ncheck(y, 2 * x)",
    "timed": (f'{SCALE}\nbench("scale", lambda: scale(x, y))', {"profile": ()}),
    "traced": (SCALE, {"trace": ()}),
    "throws": f"{SETUP}scale(x, y[1:])",
    "refused": "import torch\nx = randn(4096, torch.float32)\nscale(x, x)",
    "blind": f"{SETUP}scale(x, y)\ncheck(x, x.clone())",
}


@pytest.fixture(scope="module")
def records(tmp_path_factory):
    if missing := languages.get("cuda").missing(
        extension := kernel("ext", FILE, "sm_90", settings=TORCH)
    ):
        pytest.skip(f"needs {missing}")
    return execute(tmp_path_factory.mktemp("extension"), [extension], RUNS)


@pytest.mark.gpu
@pytest.mark.parametrize(
    ("run", "entry"),
    [
        ("module", "scale_kernel"),
        ("operator", "negate_kernel"),
        ("direct", "scale_kernel"),
        ("graph", "scale_kernel"),
    ],
)
def test_a_run_calls_what_the_file_defines(records, run, entry):
    assert_passed(record := records[run])
    assert [(launch.entry, launch.block) for launch in record.launches] == [(entry, [64, 1, 1])]
    assert [(s.function, s.outcome) for s in CONTROL.of(record).silenced] == [
        (entry, "failed-check")
    ]
    assert record.binaries[0].ran and entry in record.binaries[0].ptx


@pytest.mark.gpu
def test_instruments_see_its_launches(records):
    assert_passed(records["timed"])
    assert PROFILER.of(records["timed"]).launches
    assert [each.entry for each in TRACER.of(records["traced"]).launches] == ["scale_kernel"]


@pytest.mark.gpu
def test_its_mistakes_do_not_pass(records):
    assert_failed(records["throws"], "error", "the sizes differ", line=3)
    assert_failed(records["refused"], "error", "kernel ext left a CUDA error")
    assert records["blind"].state == "unchecked"


@pytest.mark.gpu
def test_it_does_not_load_into_another_pytorch():
    from tiledoc.languages.cuda.whole import extension
    from tiledoc.languages.cuda.whole.exports import Program
    from tiledoc.model.binary import Binary

    program = Program(b"", (), (), "PyTorch 1.0 on Python 3.6")
    with pytest.raises(LaunchError, match=r"compiled for PyTorch 1\.0 .* pack it with the same"):
        list(extension.functions(Binary("ext", "sm_90", b"", "", (), "", "", host=program)))


@pytest.mark.parametrize("settings", [(), (("compiler", "nvcc"),)])
def test_the_other_compilers_name_the_cure(tmp_path, settings):
    source = kernel("ext", FILE, settings=settings)
    (compiled,) = Compiler(tmp_path).compile([(source, "sm_90")])
    assert compiled.problems[0].line == 1
    assert '":compiler: torch"' in compiled.log


def test_without_pytorch_it_is_not_compiled_and_other_whole_files_are(tmp_path, monkeypatch):
    monkeypatch.setattr(pytorch, "find_spec", lambda name: None)
    extension = kernel("ext", FILE, settings=TORCH)
    assert "PyTorch" in languages.get("cuda").missing(extension)
    compiler = Compiler(tmp_path)
    assert not compiler.supports(extension)
    assert compiler.supports(kernel("whole", FILE, settings=(("compiler", "nvcc"),)))


@pytest.mark.corpus
def test_it_compiles_with_no_gpu(tmp_path):
    if missing := pytorch.missing():
        pytest.skip(f"needs {missing}")
    (compiled,) = Compiler(tmp_path).compile([(kernel("ext", FILE, settings=TORCH), "sm_90")])
    assert {entry.name for entry in compiled.binary.entries} == {"scale_kernel", "negate_kernel"}
    assert b"PyInit_ext" in compiled.binary.host.library


@pytest.mark.corpus
@pytest.mark.parametrize("file", os.environ.get("EXTENSIONS", "").split())
def test_a_given_file_compiles_as_it_is(tmp_path, file):
    """``make corpus EXTENSIONS="a.cu b.cu"`` tries files of your own."""
    path = Path(file).absolute()
    options = tuple(f"-U{macro}" for macro in pytorch.MACROS)
    given = kernel("ext", path.read_text(), settings=TORCH, options=options, folders=(path.parent,))
    (compiled,) = Compiler(tmp_path).compile([(given, "sm_90")])
    assert compiled.binary and compiled.binary.entries, compiled.log
