"""Lowering TIRx: errors at the page's line, accidents that stay in their kernel, and plans."""

import textwrap

import pytest
from support import tirx_kernels
from support.batch import kernel
from support.project import Project

from tiledoc.compile.compiler import Compiler
from tiledoc.languages.tirx import Tirx
from tiledoc.languages.tirx.plan import Pointer, TensorMap, evaluate

HEAD = """\
@T.function
def f(X: T.Tensor((4, 32), "float32")):
    T.device_entry(launch=T.cuda.LaunchConfig(grid=1, block=32))
    r = T.alloc_local((4,), "float32", layout="default")
    X[0, 0] = 1
"""
#: Each kernel has one line marked ``# here``; the warning must be there and say this.
MISTAKES = {
    "syntax": (HEAD + "    X[0, 1] = = 2  # here", "SyntaxError"),
    "name": (HEAD + "    X[0, 1] = nope  # here", "name 'nope' is not defined"),
    "rank": (HEAD + "    X[0] = 2  # here", "RuntimeError: Destination X is 2-dimensional"),
    "statement": (HEAD + "    del r  # here", "Unsupported statement"),
    "opcode": (
        HEAD + '    T.cuda.tile.apply(T.ptx["ld.globl.f32"], r, X)  # here',
        "KeyError: 'globl' is not a valid modifier",
    ),
    "atom": (
        HEAD + '    T.cuda.tile.apply(T.ptx["ld.global.v2.f32"], r, X.sub[0, :4])  # here',
        "ld.global.v2.f32: dst: expected trailing atom shape (2,), got (4,) [",
    ),
    "ewise": (
        "@T.function(private=True)\ndef same(x: T.int32) -> T.int32:\n    return x\n"
        + HEAD
        + "    T.cuda.tile.ewise(same, r, r)  # here",
        "dtype must match",
    ),
    "generated": (
        HEAD + '    X[0, 1] = T.call_extern("absent", X[0, 0], ty="float32")  # here',
        'in the CUDA that TIRx generated: identifier "absent" is undefined',
    ),
    "assembler": (
        HEAD + "    T.ptx.fence.proxy.async_.shared__cta()  # here",
        "sm_90",
    ),
    "import": (
        "import math\nimport helper  # here",
        "ZeroDivisionError: division by zero (in helper.py:2)",
    ),
    "exit": ("import sys\nsys.exit(3)  # here", "SystemExit"),
    "empty": ("size = 4  # here", "found no TIRx kernel"),
    "launch": (
        HEAD.replace("block=32))", "block=32, cooperative=True))").replace("):\n", "):  # here\n"),
        "remove cooperative",
    ),
    "no-launch": (
        "@T.function\ndef f(x: T.int32):  # here\n    T.device_entry()\n    T.cuda.cta_sync()",
        "T.device_entry needs launch=",
    ),
}
ACCIDENTS = {
    "crash": ("import ctypes\nctypes.string_at(0)", "killed by signal 11"),
    "quit": ("import os\nos._exit(0)", "ended the process early"),
    "hang": ("import time\ntime.sleep(600)", "time limit"),
}
FLOOD = 'for _ in range(100):\n    print("x" * 1_000_000)\n' + HEAD


def directive(name, text):
    body = textwrap.indent(text.replace("# here", f"# here: {name}."), "   ")
    return f".. kernel:: tirx\n   :name: {name}\n   :show: cuda\n\n{body}\n\n"


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("tirx"))
    texts = {name: text for name, (text, _) in (ACCIDENTS | MISTAKES).items()}
    page = "".join(directive(*item) for item in {**texts, "flood": FLOOD, "good": HEAD}.items())
    markdown = f"---\norphan: true\n---\n# M\n\n```{{kernel}} tirx\n\n{MISTAKES['atom'][0]}\n```\n"
    project.write(
        {
            "index.rst": f"Page\n====\n\n{page}",
            "other.md": markdown,
            "kernels/helper.py": "size = 4\nbroken = size / 0\n",
        }
    )
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(Tirx, "compile_seconds", 20)
        patch.setenv("TILEDOC_CACHE", str(project.path / "_build" / "cache"))
        return project, project.build(tiledoc_execute="never")


def warning_at(built, page, text):
    project, result = built
    place = f"{page}:{project.line_of(page, text)}: "
    found = [warning for warning in result.warnings if warning.startswith(place)]
    assert found, result.errors
    return found[0]


@pytest.mark.parametrize("name", MISTAKES)
def test_a_mistake_is_a_warning_at_its_line(built, name):
    assert MISTAKES[name][1] in warning_at(built, "index.rst", f"# here: {name}.")


def test_markdown_lines_are_right_too(built):
    assert "expected trailing atom shape" in warning_at(built, "other.md", "# here")


@pytest.mark.parametrize("name", ACCIDENTS)
def test_an_accident_is_a_warning_within_its_kernel(built, name):
    project, result = built
    first = project.line_of("index.rst", f":name: {name}") - 1
    (warning,) = [line for line in result.warnings if ACCIDENTS[name][1] in line]
    assert first <= int(warning.split(":")[1]) <= first + 5


def test_a_crash_is_reported_without_the_backtrace_of_tvm(built):
    _, result = built
    (warning,) = [line for line in result.warnings if "killed by signal" in line]
    assert warning.endswith("killed by signal 11 (Segmentation fault) [tiledoc.compile]")


def test_the_other_kernels_still_compile(built):
    project, result = built
    pages = [warning.split(":")[:2] for warning in result.warnings]
    flood = project.line_of("index.rst", ":name: flood") - 1
    assert max(int(line) for page, line in pages if page == "index.rst") < flood
    assert len(result.errors + result.log) < 100_000


@pytest.fixture(scope="module")
def binaries(tmp_path_factory):
    texts = {"tma": tirx_kernels.TMA, "ranks": tirx_kernels.CLUSTER, "two": tirx_kernels.STAGES}
    requests = [(kernel(name, text, "sm_90", "tirx"), "sm_90") for name, text in texts.items()]
    answers = Compiler(tmp_path_factory.mktemp("cache")).compile(requests)
    assert [answer.log for answer in answers] == [""] * 3
    return {name: answer.binary for name, answer in zip(texts, answers, strict=True)}


def test_a_descriptor_is_planned_innermost_first(binaries):
    (launch,) = binaries["tma"].host.plans[0].launches
    (descriptor,) = [argument for argument in launch.arguments if isinstance(argument, TensorMap)]
    assert (descriptor.parameter, evaluate(descriptor.offset_bytes, {})) == ("X", 64 * 32 * 4)
    assert (descriptor.dims, descriptor.strides_bytes) == ((32, 64), (128,))
    assert descriptor.box == (32, 16)


def test_cluster_shared_memory_and_symbolic_grid(binaries):
    (plan,) = binaries["ranks"].host.plans
    (launch,) = plan.launches
    assert [parameter.name for parameter in plan.parameters] == ["Y", "a", "X"]
    assert launch.arguments == (Pointer("X"), Pointer("Y"), "a")
    assert (launch.grid, launch.cluster, launch.shared) == (("n", 1, 1), (2, 1, 1), 128 * 128 * 4)


def test_a_module_with_a_helper_two_launches_and_strides(binaries):
    (plan,) = binaries["two"].host.plans
    assert plan.name == "stages"
    assert [parameter.strides for parameter in plan.parameters] == [("pitch", 1), ()]
    assert [launch.block[0] for launch in plan.launches] == [8, 4]
    assert {launch.symbol for launch in plan.launches} == {
        e.symbol for e in binaries["two"].entries
    }


@pytest.mark.parametrize(
    ("generated", "written"),
    [
        ("tvm_builtin_cuda_cta_sync();", "T.cuda.cta_sync()"),
        ("if (((int)threadIdx.x) == 0) {", "if lane == 0:"),
        ("for (int r = 0; r < 16; ++r) {", "for r in range(16):"),
    ],
)
def test_generated_lines_lead_back_to_the_kernel(binaries, generated, written):
    binary, source = binaries["tma"], tirx_kernels.TMA.strip().split("\n")
    lines = zip(binary.stages[0].text.split("\n"), binary.origins, strict=True)
    assert {source[n - 1].strip() for line, n in lines if line.strip() == generated} == {written}
    assert "tiledoc_line" not in binary.stages[0].text


def test_lowering_ignores_the_cuda_runtime_that_a_driver_brings(tmp_path):
    runtime = (
        'import tvm_ffi\ntvm_ffi.register_global_func("ffi.Module.create.cuda", lambda *a: 1 / 0)\n'
    )
    [compiled] = Compiler(tmp_path).compile(
        [(kernel("k", runtime + HEAD, language="tirx"), "sm_80")]
    )
    assert compiled.binary, compiled.log
