"""Helper routines, excerpts and launches, as a page's listings show them."""

from types import SimpleNamespace

from bs4 import BeautifulSoup
from support import pages
from support.listings import listed_lines

from tiledoc.instruments.interface import machine_code
from tiledoc.model.binary import Binary, Routine, Sass

DIVIDE = """
#include "lib/half.cuh"
__device__ __noinline__ float twice(float x) { return x * 2.5f; }
extern "C" __global__ void divide(float* x, float y) {
  extern __shared__ float tile[];
  tile[0] = half_of(x[1]) / y;
  __syncthreads();
  x[0] = twice(tile[threadIdx.x]);
}
"""
HALF = """

// Nothing but a comment.

__device__ inline float half_of(float x) {
  return __fsqrt_rz(x);
}
"""
EXCERPTS = {
    "own": "kernel-excerpt:: divide\n      :parts: __syncthreads",
    "file": "kernel-excerpt:: divide.cu\n      :parts: __syncthreads",
    "header": "kernel-excerpt:: lib/half.cuh\n      :parts: half_of",
    "comment": "kernel-excerpt:: lib/half.cuh\n      :parts: // Nothing",
    "namesake": "kernel-excerpt:: other/half.cuh",
}
LAUNCH = """
    from tiledoc.execute.worker.state import state
    from tiledoc.model.record import Launch
    state.record.launches.append(Launch("divide", "divide", [1] * 3, [32, 1, 1], 2048, None, []))
    check([1], [1])
"""
FILES = {
    "index.rst": pages.page(
        pages.kernel("divide", "", file="divide.cu", show="ptx sass"),
        *(f".. container:: {name}\n\n   .. {text}\n\n" for name, text in EXCERPTS.items()),
    ),
    "elsewhere.rst": pages.page(f".. container:: own\n\n   .. {EXCERPTS['own']}\n"),
    "kernels/divide.cu": DIVIDE,
    "kernels/lib/half.cuh": HALF,
    "kernels/other/half.cuh": HALF,
}


def sass(built, selector, page="index"):
    holder = BeautifulSoup(built.html(page), "html.parser").select_one(selector)
    button = holder.select_one("[data-listing=sass]")
    return button and listed_lines(built.out / button["data-src"].partition("?")[0])


def origins(lines, text):
    return {found for line, found in lines if text in line}


def test_listings_of_a_kernel_and_its_excerpts(project, host):
    built = project.write(FILES).build()
    assert built.warnings == []
    lines = sass(built, "#kernel-divide")
    routines = {}
    for text, found in lines:
        if text.startswith("// "):
            own = routines[text] = set()
        own.add(found)
    helpers = [title for title in routines if "compiler's own routine __cuda_" in title]
    assert any("div" in title for title in helpers)
    assert all(routines[title] == {""} for title in helpers)
    assert "2" in routines["// _Z5twicef"] and "5" in origins(lines, "CALL")
    assert sass(built, ".own") == sass(built, ".file") == sass(built, ".own", "elsewhere") == lines
    assert origins(sass(built, ".header"), "BAR.SYNC") == {""}
    assert "4" in origins(sass(built, ".header"), "MUFU.RSQ")
    assert sass(built, ".comment") is sass(built, ".namesake") is None
    assert "dynamic shared memory set at launch" in built.html("index")

    # Neither the kernel's page nor the excerpt's is edited, and both must follow.
    built = project.write({"run.rst": pages.page(pages.run("go", LAUNCH, "divide"))}).build()
    assert "2,048 B dynamic shared memory" in built.html("index")
    assert "The code that ran" in built.html("elsewhere")
    project.edit("run.rst", "2048", "4096")
    assert "4,096 B dynamic shared memory" in project.build().html("index")
    assert "BAR.SYNC" not in (project.build("text").out / "elsewhere.txt").read_text("utf-8")


def test_a_profile_charges_no_line_for_a_helper():
    code = Sass(0, "CALL", (), 9, (5,)), Sass(16, "RET", ("$__internal_0_$__cuda_div",), 9, (5,))
    binary = Binary("k", "sm_90", b"", "", (), "", "", sass=(Routine("f", code),))
    launch = SimpleNamespace(kernel="k", variant="", symbol="f")
    assert [each.origins for each in machine_code(launch, [binary])] == [(5,), ()]
