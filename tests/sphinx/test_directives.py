"""What authors write in ``kernel`` and ``kernel-run``, rightly and wrongly."""

import codecs

import pytest
from support import pages
from support.pages import kernel, page, run

from tiledoc.compile.compiler import Compiler

BROKEN = "__global__ void f(int* y) {\n  *y = undeclared;\n}"
WITH_HOST = """#include <iostream>

// The kernel.
__global__ void one(int* y) { *y = 1; }

int main() { one<<<1, 1>>>(nullptr); }
"""
NEVER = "tiledoc_execute = 'never'\nsuppress_warnings = ['tiledoc.missing']"
MISTAKES = {
    "option": (kernel("a", archh="sm_80"), ":archh:", '"arch"'),
    "target": (kernel("a", arch="hopper"), ":arch:", "such as sm_80"),
    "listing": (kernel("a", show="sas"), ":show:", '"sass"'),
    "language": (kernel("a", language="cdua"), "cdua", '"cuda"'),
    "file": (kernel("a", "", file="on.cu"), "kernel::", '"one.cu"'),
    "name": (kernel("../up"), ":name:", "cannot be a name"),
    "duplicate": (kernel("a") + kernel("A", language="CUDA"), "CUDA", "is taken at"),
    "kernel": (kernel("scale") + run("r", kernels="scal"), "kernel-run", '"scale"'),
    "timeout": (run("r", timeout="soon"), ":timeout:", "expected seconds"),
    "expect": (run("r", expect="fualt"), ":expect:", '"fault"'),
    "data": (run("r", data="one.c"), "kernel-run", '"one.cu"'),
    "syntax": (run("r", "x = 1\ny = (2"), "y = (2", "SyntaxError"),
    "compile": (kernel("a", BROKEN), "undeclared", "undeclared"),
    "pasted": (kernel("a", "__global__\xa0void f() {}"), "void f", "no-break space"),
    "no-error": (kernel("a", expect="compile-error"), "kernel::", "but it compiles"),
}


@pytest.mark.parametrize("name", MISTAKES)
def test_mistake_is_located_on_every_build(project, name):
    text, place, advice = MISTAKES[name]
    project.write({"index.rst": page(text), "kernels/one.cu": pages.NOTHING}, NEVER)
    for _ in range(2):
        [warning] = project.build().warnings
        assert warning.startswith(f"index.rst:{project.line_of('index.rst', place)}:")
        assert advice in warning


def test_missing_file_is_found_once_it_exists(project):
    project.write({"index.rst": page(kernel("a", "", file="late.cu"))}, NEVER)
    assert project.build().warnings
    assert not project.write({"kernels/late.cu": pages.NOTHING}).build().warnings


def test_host_code_is_named_and_can_be_left_out(project):
    files = {"index.rst": page(kernel("a", "", file="app.cu")), "kernels/app.cu": WITH_HOST}
    [warning] = project.write(files, NEVER).build().warnings
    assert warning.startswith("kernels/app.cu:")
    assert "host code" in warning
    part = kernel("a", "", file="app.cu", start_at="The kernel", end_before="int main")
    assert not project.write({"index.rst": page(part)}).build().warnings


def test_error_in_a_header_saved_on_windows_names_its_line(project):
    header = codecs.BOM_UTF8 + f"// café\n\n{BROKEN}\n".replace("\n", "\r\n").encode()
    files = {"index.rst": page(kernel("a", '#include "a.cuh"')), "kernels/a.cuh": header}
    [warning] = project.write(files, NEVER).build().warnings
    assert warning.startswith("kernels/a.cuh:4:")
    assert "kernel a" in warning


def test_error_in_an_included_page_names_its_line(project):
    files = {
        "index.rst": page(".. include:: part.inc\n   :start-after: .. start\n"),
        "part.inc": f"Left out.\n\n.. start\n\n{kernel('a', BROKEN)}",
    }
    [warning] = project.write(files, NEVER).build().warnings
    assert warning.startswith(f"part.inc:{project.line_of('part.inc', 'undeclared')}:")


def test_cached_error_moves_with_its_kernel(project):
    project.write({"index.rst": page(kernel("a", BROKEN))}, NEVER).build()
    built = project.write({"index.rst": page("One.\n\nTwo.\n\n", kernel("a", BROKEN))}).build()
    assert "compiling" not in built.log
    assert built.warnings[0].startswith(f"index.rst:{project.line_of('index.rst', 'undeclared')}:")


def test_myst_and_rest_share_a_record(project, host):
    code = "for n in 1, 2:\n\tcheck([n], [n])"
    markdown = (
        f"# Page\n\n```{{kernel}} cuda\n:name: a\n\n{pages.NOTHING}\n```\n\n"
        f"```{{kernel-run}} a\n{code}\n```\n"
    )
    assert project.write({"index.md": markdown}).build().executed == ["a"]
    (project.path / "index.md").unlink()
    built = project.write(
        {"index.rst": page(kernel("a"), run("a", code.expandtabs(), "a"))}
    ).build()
    assert (built.executed, built.states(), built.warnings) == ([], ["passed"], [])


def test_expected_failures_must_occur(project, host):
    text = page(
        kernel("broken", BROKEN),
        run("compiles-not", kernels="broken", expect="Compile error"),
        run("differs", "check([1], [2])", expect="failed-check"),
        run("holds", expect="failed-check"),
        run("otherwise", "1 / 0", expect="fault"),
    )
    built = project.write({"index.rst": text}).build()
    assert built.states() == ["expected", "expected", "failed", "failed"]
    assert "Fails on purpose" in built.html("index")
    assert [line.split()[3] for line in built.warnings] == ["holds", "otherwise"]


def test_run_for_another_gpu_says_that_it_was_not_run(project, host, monkeypatch):
    text = page(kernel("next", arch="sm_100a"), run("next", kernels="next"))
    built = project.write({"index.rst": text}, "tiledoc_gpus = ['sm_90']").build()
    assert (built.states(), built.warnings) == (["compiled"], [])
    assert "compiled for sm_100a, not run" in built.html("index")

    monkeypatch.setattr(Compiler, "supports", lambda self, kernel: False)
    built = project.build()
    assert (built.states(), built.warnings) == (["not-run"], [])


def test_short_names_yield_to_another_extension(project):
    conf = f"""{NEVER}
def setup(app):
    from docutils.parsers.rst.directives.admonitions import Note
    app.add_directive("kernel", Note)
"""
    text = page(".. kernel:: Theirs.\n\n", kernel("a").replace("kernel::", "tiledoc:kernel::"))
    built = project.write({"index.rst": text}, conf).build()
    assert not built.warnings
    assert 'id="kernel-a"' in built.html("index")
    assert "admonition note" in built.html("index")
