import re

import pytest
from support.pages import kernel, page

LONG = (
    "// note\n" * 1498
    + """__global__ void sum(int* x) {
#pragma unroll
  for (int i = 0; i < 250; ++i) x[32 * i + threadIdx.x] *= x[i];
}"""
)


def test_tex_gets_long_code_in_pieces_and_loses_no_line(project):
    options = {"show": "ptx", "caption": "Sums", "linenos": "", "emphasize_lines": "1400"}
    own = ".. code-block:: text\n\n" + "   line\n" * 900
    built = project.write({"index.rst": page(kernel("k", LONG, **options), own)}).build("latex")
    assert built.warnings == []
    tex = next(built.out.glob("*.tex")).read_text("utf-8")
    *ours, theirs = re.findall(r"(?s)\\begin\{sphinxVerbatim\}(.*?)\n\\end\{sphinxVerbatim\}", tex)
    assert theirs.count("\n") == 900
    assert max(piece.count("\n") for piece in ours) <= 600
    source = [piece for piece in ours if "numbers=left" in piece]
    assert sum(piece.count("\n") for piece in source) == 1502
    assert re.findall(r"firstnumber=(\d+)", tex) == ["1", "600", "1200"]
    assert re.findall(r"hllines=\{, (\d+),", tex) == ["201"]
    assert tex.count("sphinxSetupCaptionForVerbatim") == 1
    assert "".join(ours).count("st.global") == 250


@pytest.mark.parametrize(
    "code",
    [
        "template <class T> __global__ void fill(T* x) { *x = 1; }",
        "__device__ float square(float x) { return x * x; }",
    ],
)
def test_a_kernel_that_compiles_to_nothing_says_so(project, code):
    project.write({"index.rst": page(kernel("k", code, show="ptx sass"))})
    for built in (project.build(), project.build()):
        [warning] = built.warnings
        assert warning.startswith("index.rst:6: ") and "k compiles to no code" in warning
        assert "compiles to no code" in built.html("index")
        assert "data-listing" not in built.html("index")


def test_an_option_that_cannot_take_effect_says_why(project, monkeypatch):
    monkeypatch.setattr("tiledoc.languages.triton._version", lambda: "")
    module = kernel("plain", "def twice(x):\n    return 2 * x", "python", show="ptx")
    code = "import triton\n@triton.jit\ndef fill(y):\n    pass"
    stated = kernel("stated", code, "triton", show="ptx", signature="fill(y: *fp32)")
    html = project.write({"index.rst": page(module, stated)}).build().html("index")
    assert "Listings appear" not in html
    assert "was not compiled, because triton is not installed" in html
    assert re.search(r":show:[^<]*Python", html) or re.search(r"Python[^<]*:show:", html)
