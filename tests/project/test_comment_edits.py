"""A record stays current when only comments change, and its line numbers follow the code."""

import pytest
from support.pages import kernel, page, run

from tiledoc.languages.comments import bare_cpp, bare_python
from tiledoc.listings.generated import from_header, ptx_lines, sass_lines
from tiledoc.model.source import Source
from tiledoc.project.pipeline import build
from tiledoc.project.planning import Request
from tiledoc.sphinx.build.reader import read_project

NEVER = {"tiledoc_execute": "never"}


@pytest.mark.parametrize(
    ("bare", "before", "after", "same"),
    [
        (bare_python, "x = 1", '"""Doc."""\n\n# Why.\nx = 1  # One.', True),
        (bare_python, "def f():\n  pass", 'def f():\n  """Doc.\n\n  More."""', True),
        (bare_python, 'x = "# a"', 'x = "# b"', False),
        (bare_python, 'x = """a\nb"""', 'x = """a\n\nb"""', False),
        (bare_python, "if a:\n  f'{g()}'\n  b", "if a:\n  b", False),
        (bare_python, '"""A."""\nprint(__doc__)', '"""B."""\nprint(__doc__)', False),
        (bare_python, "def f():\n  'A'\nf.__doc__", "def f():\n  'B'\nf.__doc__", False),
        (bare_cpp, "int a;\nint b;", "/* A\n * B */\nint a;  // It's a.\n\n/* B */ int b;", True),
        (bare_cpp, 'f("//a");', 'f("//b");', False),
        (bare_cpp, 'f(\'"\', "//a");', 'f(\'"\', "//b");', False),
        (bare_cpp, "f(1'0, \"'//a\");", "f(1'0, \"'//b\");", False),
        (bare_cpp, 'R"(" //a)"', 'R"(" //b)"', False),
        (bare_cpp, "// a\nint b;", "// a \\\nint b;", False),
        (bare_cpp, "#define A \\\n\nb", "#define A \\\nb", False),
        (bare_cpp, "#define A\nb", "#define A /*\n*/ b", False),
    ],
)
def test_what_counts_as_the_same_code(bare, before, after, same):
    assert (list(bare(before).values()) == list(bare(after).values())) == same


def test_listings_and_checks_follow_the_code_with_no_compiler(project, host, remove_compilers):
    cuda = '#include "k.cuh"\n__global__ void k(int* x) {\n  seven(x);\n}'
    blocks = kernel("k", "", file="k.cu", show="sass"), run("k", "", "k", file="run.py")
    header = "__device__ inline void seven(int* x) {\n  x[0] = 7;\n}"
    files = {"k.cu": cuda, "k.cuh": header, "run.py": "x = 1\nassert x == 1"}
    assert project.write({"index.rst": page(*blocks), **files}).build().states() == ["passed"]
    remove_compilers()
    project.edit("k.cu", "  seven", "  // Store\n  // it.\n\n  seven")
    project.edit("k.cuh", "__device__", "/* The value. */\n__device__")
    project.edit("run.py", "assert", "# Check it.\nassert")
    built = project.build(**NEVER)
    assert (built.states(), built.warnings) == (["passed"], [])
    results = build(
        read_project(*[project.path] * 2, project.path / "_read", {}), Request()
    ).results
    assert [check.line for check in results.statuses["k"].current[0].checks] == [3]
    binary = results.binaries("k")[0]
    lines = [*ptx_lines(binary), *sass_lines(binary)]
    stores = [line for line in lines if "st.global" in line.text or "STG" in line.text]
    assert [line.origins for line in stores] == [(6,), (6,)]
    in_header = from_header(stores, binary, Source.read(project.path / "k.cuh"))
    assert [line.origins for line in in_header] == [(3,), (3,)]

    project.edit("k.cuh", "7", "8")
    assert project.build(**NEVER).states() == ["stale"]


def test_a_failure_stands_only_while_no_line_has_moved(project):
    failing = run("a", "# Why.\nx = 0\n1 / x", device="cpu", expect="error")
    assert project.write({"index.rst": page(failing)}).build().states() == ["expected"]
    project.edit("index.rst", "# Why.", "# Because.")
    assert project.build(**NEVER).states() == ["expected"]
    project.edit("index.rst", "# Because.", "# Two\n   # lines.")
    assert project.build(**NEVER).states() == ["stale"]
