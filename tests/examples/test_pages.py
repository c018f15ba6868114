"""Scripts and notebooks as pages, from end to end. They execute here, on the CPU."""

import base64
import hashlib
import io
import json
import re
import subprocess
import sys
import textwrap
import zipfile

import pytest
from support.notebooks import CONF, INDEX, code, markdown, notebook, produced, soup
from support.project import Project

NEVER = {"tiledoc_execute": "never"}
DOT = base64.b64decode(
    "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg=="
)
FIRST = '''\
"""
Adding up
=========

It adds <b>numbers</b>. See :ref:`sphx_glr_guide_more_book.ipynb`.

.. image:: with_page.png
.. image:: with_script.png
.. literalinclude:: helper.py
"""
from __future__ import annotations

import argparse
import pickle

import helper


def total(numbers: Unknown):
    """Add them."""
    return sum(numbers)  # All of them.


print("start")

# %%
# A section
# ---------

def later(x: Unknown): ...

numbers = [int(line) for line in open("numbers.txt")]
assert pickle.loads(pickle.dumps(total))(numbers) == helper.SIX
print("before")
display({"n": 3})
print("after")
total(numbers)

# %%
# Quiet.

total(numbers);

# %%
if __name__ == "__main__":
    argparse.ArgumentParser().parse_args()
    print("main")
    raise SystemExit(0)
'''
BOOK = notebook(
    markdown(
        "# A book\n\nIt costs $x^2$. ![dot](attachment:d.png) [Next](../fails.py)\n\n```\nopen",
        attachments={"d.png": {"image/png": base64.b64encode(DOT).decode()}},
    ),
    code("!touch made\nimport os\nos.path.exists('made')", outputs=[{"text": "STORED"}]),
    code("%%writefile made_here.py\nSEVEN = 7"),
    code("%env COLOUR=red\nimport made_here\nn = %time made_here.SEVEN\nn, os.environ['COLOUR']"),
    code("1 / 0", "raises-exception"),
    code("print('secret')", "remove-cell"),
    code("print('only output')", "remove-input"),
    markdown("See {ref}`nowhere`."),
)
FILES = {
    **INDEX,
    "guide/with_page.png": DOT,
    "../demos/README.rst": "Demos\n=====\n\nAll of them.\n",
    "../demos/first.py": FIRST,
    "../demos/helper.py": "# A helper.\nSIX = 6\n",
    "../demos/numbers.txt": "1\n2\n3\n",
    "../demos/with_script.png": DOT,
    "../demos/fails.py": "# %%\nprint('one')\n# %%\n# *Open\n\nprint('two')\n1 / 0\n# %%\n3\n",
    "../demos/more/README.md": "# More\n",
    "../demos/more/book.ipynb": BOOK,
}


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("site") / "docs").write(FILES, CONF)
    return project, project.build()


def download(built, name):
    """Find a download at the address that sphinx-gallery gives it."""
    folder = hashlib.md5(name.encode()).hexdigest()
    return built.out / "_downloads" / folder / name.rpartition("/")[2]


def test_each_cells_output_stands_under_it_in_order(site):
    _, built = site
    assert built.states("guide/first") == ["passed"]
    assert produced(built, "guide/first") == [
        ["start"],
        ["before", "{'n': 3}", "after", "6"],
        [],
        ["main"],
    ]


def test_a_failure_is_shown_in_its_cell_and_warnings_name_the_files_own_lines(site):
    project, built = site
    one, two, three = produced(built, "guide/fails")
    assert (one, two[0], three) == (["one"], "two", [])
    assert "at line 7" in two[1] and "were not executed" in two[1] and "ZeroDivision" in two[1]
    link = project.line_of("../demos/more/book.ipynb", "nowhere")
    places = [re.search(r"demos/(\S+:\d+): WARNING: (\w+)", w).groups() for w in built.warnings]
    assert sorted(places) == [
        ("fails.py:4", "Inline"),
        ("fails.py:7", "run"),
        (f"more/book.ipynb:{link}", "undefined"),
    ]


def test_a_notebook_is_executed_without_its_shell_lines_and_stored_outputs(site):
    _, built = site
    shell, written, timed, raised, hidden, bare = produced(built, "guide/more/book")
    assert (shell, written, timed[1], hidden, bare) == (
        ["False"],
        [],
        "(7, 'red')",
        [],
        ["only output"],
    )
    assert timed[0].startswith("Wall time") and raised == ["ZeroDivisionError: division by zero"]
    page = soup(built, "guide/more/book")
    assert page.select(".math") and not page.select(".mathjax_ignore .math")
    assert page.select_one("img[alt=dot]")
    assert "were not executed" in page.text and "STORED" not in page.text
    assert "secret" not in page.text and "print('only" not in page.text


def test_addresses_labels_and_the_index(site):
    project, built = site
    page = soup(built, "guide/first")
    assert page.select_one("#sphx-glr-guide-first-py") and page.select_one(
        "#sphx-glr-download-guide-first-py"
    )
    assert page.select_one('a[href^="more/book.html#sphx-glr"]').text == "A book"
    assert len(page.select(".body img")) == 2 and "A helper" in page.text
    cards = soup(built, "guide/index").select(".tiledoc-examples li")
    assert [(card.a["href"], card.strong.text) for card in cards] == [
        ("fails.html", "fails"),
        ("first.html", "Adding up"),
        ("more/book.html", "A book"),
    ]
    assert "It adds <b>numbers</b>." in cards[1].text and "Passed" in cards[1].text
    made = {path.name for path in project.path.iterdir()} - {"_build", "records"}
    assert made == {"conf.py", "index.rst", "guide"}
    assert [path.name for path in (project.path / "guide").iterdir()] == ["with_page.png"]


def test_the_downloads_work_without_tiledoc(site, tmp_path):
    _, built = site
    assert download(built, "guide/first.py").read_text() == FIRST
    names = zipfile.ZipFile(download(built, "guide/first.zip")).namelist()
    assert names == ["first.ipynb", "first.py", "helper.py", "numbers.txt"]
    cells = json.loads(download(built, "guide/first.ipynb").read_bytes())["cells"]
    assert cells[0]["source"][0] == "# Adding up\n"
    assert any('%%writefile "helper.py"\n' in cell["source"] for cell in cells)
    assert b"STORED" not in download(built, "guide/more/book.ipynb").read_bytes()
    script = download(built, "guide/more/book.py")
    done = subprocess.run(
        [sys.executable, "-"],
        input=script.read_text(),
        cwd=tmp_path,
        capture_output=True,
        text=True,
    )
    assert done.stdout == "ZeroDivisionError: division by zero\nsecret\nonly output\n"


@pytest.mark.corpus
def test_a_scripts_notebook_runs_in_jupyter(site, tmp_path):
    nbformat, nbclient = map(pytest.importorskip, ("nbformat", "nbclient"))
    archive = zipfile.ZipFile(download(site[1], "guide/first.zip"))
    archive.extract("numbers.txt", tmp_path)
    book = nbformat.read(io.StringIO(archive.read("first.ipynb").decode()), 4)
    nbformat.validate(book)
    del book.cells[-1]  # It exits.
    nbclient.execute(book, cwd=tmp_path)
    assert book.cells[-3].outputs[-1].data["text/plain"] == "6"


@pytest.mark.parametrize("builder", ["text", "latex", "singlehtml"])
def test_other_builders_show_the_output_too(site, builder):
    built = site[0].build(builder, **NEVER)
    files = [path for ending in ("txt", "tex", "html") for path in built.out.rglob(f"*.{ending}")]
    assert "only output" in "".join(path.read_text() for path in files)


def test_only_a_change_of_code_or_data_needs_executing_again(project):
    kept = {name: text for name, text in FILES.items() if "more" not in name and "fail" not in name}
    project.write(kept, CONF).edit("../demos/first.py", ":ref:", "")
    before = produced(project.build(), "guide/first")
    project.edit("../demos/first.py", "Adding up\n=========", "Summing\n=======\n\nNew words.")
    project.edit("../demos/first.py", '"""Add them."""', '"""Add\n\n    up."""\n\n    # Here.')
    project.edit("../demos/helper.py", "# A helper.", '"""New."""\n\n# Two\n# lines.')
    options = {"*": {"device": "cpu"}, "helper.py": None}
    built = project.build(jobs=2, tiledoc_example_options=options, **NEVER)
    assert (built.warnings, produced(built, "guide/first")) == ([], before)
    assert "Summing" in built.html("guide/index")

    project.write({"../demos/numbers.txt": "6\n"})
    built = project.build(tiledoc_example_options=options, **NEVER)
    assert built.states("guide/first") == ["stale"] and not any(produced(built, "guide/first"))
    assert "numbers.txt changed" in built.errors and "Out of date" in built.html("guide/index")


def test_a_crash_keeps_what_earlier_cells_printed(project):
    script = "# %%\nprint('one')\n# %%\nimport os\nos.abort()\n# %%\nprint(3)\n"
    built = project.write({**INDEX, "../demos/a.py": script}, CONF).build()
    one, two, three = produced(built, "guide/a")
    assert (one, three) == (["one"], []) and "killed by signal" in two[0]
    assert "a.py:5: WARNING" in built.errors


def test_files_that_are_not_run_say_so_and_bad_settings_are_located(project):
    files = {f"../demos/{name}.py": "# %%\nprint(undefined)\n" for name in ("a", "b", "c")}
    files |= {"../demos/d.ipynb": b"{", "guide/c.rst": ":orphan:\n\nOld\n===\n"}
    conf = """
    tiledoc_gpus = ["sm_90"]
    tiledoc_examples = {"guide": "../demos", "other": "absent"}
    tiledoc_example_options = {
        "a.py": {"arch": "sm_100a", "timeuot": 3},
        "b.py": {"execute": False},
    }
    """
    project.write(INDEX | files, conf)
    for built in (project.build(**NEVER), project.build(**NEVER)):
        assert built.states("guide/a") == ["not-run"] and "was not run" in built.html("guide/b")
        assert len(built.warnings) == 5
        for said in (
            r'conf.py:7: .*did you mean "timeout"',
            r"conf.py:5: .*cannot read the folder absent",
            r'a.py:2: .*"undefined", which is not defined',
            r"c.py:1: .*is made from c.rst",
            r"d.ipynb:1: .*not JSON",
        ):
            assert re.search(said, built.errors)


TRITON = '''\
"""
Kernels
=======
"""
import triton
import triton.language as tl

# %%
# The first.


@triton.jit
def fill(x):
    # Seven.
    tl.store(x, 7)


# %%
# The second has the same name.

first = fill


@triton.jit
def fill(x):
    tl.store(x + 1, 8)


# %%
# With no GPU to launch them, they are handed over as Triton's hook would do it.

from triton.backends.compiler import GPUTarget

from tiledoc.languages.python import running
from tiledoc.languages.triton import products

products.use_own_cache()
for function in (first, fill):
    source = triton.compiler.ASTSource(function, {"x": "*i32"})
    compiled = triton.compile(source, target=GPUTarget("cuda", 90, 32))
    running.keep(running.attributed(products.binary_of(compiled), function.fn))
'''


def stores(built, page):
    """For each cell, the source lines that its PTX listings link a store to."""
    found = []
    for cell in soup(built, page).select(".tiledoc-cell"):
        found.append([])
        for button in cell.select("[data-listing=ptx]"):
            script = (built.out / page).parent / button["data-src"].partition("?")[0]
            html = json.loads(re.search(r'detail: (".*")', script.read_text())[1])
            for line in re.findall(r'data-from="(\d+)">[^\n]*st\.global', html):
                found[-1].append(cell.select_one(f'[data-line="{line}"]').text.strip())
    return found


def test_each_cell_gets_the_listings_of_its_kernels_also_after_a_prose_edit(
    project, host, monkeypatch
):
    pytest.importorskip("triton")
    from tiledoc import languages

    monkeypatch.setattr(
        type(languages.get("triton")), "loader", type(languages.get("python")).loader
    )
    project.write({**INDEX, "../demos/a.py": TRITON}, 'tiledoc_examples = {"guide": "../demos"}')
    expected = [[], ["tl.store(x, 7)"], ["tl.store(x + 1, 8)"], []]
    built = project.build()
    assert (built.warnings, stores(built, "guide/a")) == ([], expected)
    project.edit("../demos/a.py", "    # Seven.", '    """It fills."""\n\n    # With\n    # seven.')
    built = project.build(**NEVER)
    assert (built.warnings, stores(built, "guide/a")) == ([], expected)


@pytest.mark.gpu
def test_a_triton_script_is_launched_checked_controlled_and_plotted(project):
    for library in ("torch", "triton", "matplotlib", "pandas"):
        pytest.importorskip(library)
    launching = """\
import torch

x = torch.zeros(2, dtype=torch.int32, device="cuda")
first[(1,)](x)
assert x[0] == 7

# %%
fill[(1,)](x)
assert x[1] == 8


@triton.testing.perf_report(triton.testing.Benchmark(["n"], [1, 2], "k", [0], ["a"], "p", {}))
def timing(n, k):
    return triton.testing.do_bench(lambda: fill[(n,)](x), warmup=1, rep=2)


timing.run(show_plots=True, print_data=True, save_path=".")
"""
    script = TRITON.partition("# With no GPU")[0] + launching
    project.write({**INDEX, "../demos/a.py": script}, 'tiledoc_examples = {"guide": "../demos"}')
    built = project.build()
    assert (built.warnings, built.states("guide/a")) == ([], ["passed"])
    assert stores(built, "guide/a") == [[], ["tl.store(x, 7)"], ["tl.store(x + 1, 8)"], [], []]
    plot, table = produced(built, "guide/a")[-1]
    assert plot.startswith("Plot:") and table.startswith("p:")


@pytest.mark.gpu
def test_a_script_is_warned_of_a_blind_comparison_but_not_of_a_guard(project):
    for library in ("torch", "triton"):
        pytest.importorskip(library)
    start = TRITON.partition("# With no GPU")[0] + "import torch\n"
    start += 'x = torch.zeros(2, dtype=torch.int32, device="cuda")\nfirst[(1,)](x)\n'
    scripts = {"a": "assert x.numel() == 2\n", "b": "assert torch.equal(x, x)\n"}
    files = {f"../demos/{name}.py": start + end for name, end in scripts.items()}
    built = project.write(INDEX | files, 'tiledoc_examples = {"guide": "../demos"}').build()
    assert built.states("guide/a") == built.states("guide/b") == ["unchecked"]
    (warning,) = built.warnings
    assert "b.py" in warning and "does nothing" in warning


@pytest.mark.parametrize(
    ("test", "state"),
    [
        ("x.shape[0] == x.shape[-1] and x.dtype == np.float64", "unchecked"),
        ("len(x.shape) == 1", "unchecked"),
        ("x[x > 0].shape == (2,)", "passed"),
        ("x.shape[0] == x.sum()", "passed"),
    ],
)
def test_a_gpu_scripts_test_of_a_layout_is_no_check(project, host, test, state):
    script = f'"""\nA\n=\n"""\nimport numpy as np\n\nx = np.ones(2)\nassert {test}\n'
    project.write({**INDEX, "../demos/a.py": script}, 'tiledoc_examples = {"guide": "../demos"}')
    built = project.build()
    assert (built.warnings, built.states("guide/a")) == ([], [state])


@pytest.mark.parametrize(
    "call",
    ["assert_equal([1, [2]], [1, [2]])", "assert_equal({}, {})", "assert_almost_equal(1, 1)"],
)
def test_numpys_tests_of_any_value_are_checks(project, call):
    script = f'"""\nA\n=\n"""\nimport numpy\n\nnumpy.testing.{call}\n'
    built = project.write({**INDEX, "../demos/a.py": script}, CONF).build()
    assert (built.warnings, built.states("guide/a")) == ([], ["passed"])


def test_a_timed_import_finds_its_module(project):
    book = notebook(markdown("# A"), code("%time from helper import N\nassert N == 1"))
    files = {**INDEX, "../demos/a.ipynb": book, "../demos/helper.py": "N = 1"}
    built = project.write(files, CONF).build()
    assert (built.warnings, built.states("guide/a")) == ([], ["passed"])


@pytest.mark.gpu
def test_a_script_with_only_guards_is_executed_once(project, tmp_path):
    for library in ("torch", "triton"):
        pytest.importorskip(library)
    script = TRITON.partition("# With no GPU")[0] + "import torch\n"
    script += 'x = torch.zeros(2, dtype=torch.int32, device="cuda")\nfirst[(1,)](x)\n'
    script += f"assert x.is_cuda\nopen({str(tmp_path / 'log')!r}, 'a', 1).write('once\\n')\n"
    project.write({**INDEX, "../demos/a.py": script}, 'tiledoc_examples = {"guide": "../demos"}')
    assert project.build().states("guide/a") == ["unchecked"]
    assert (tmp_path / "log").read_text() == "once\n"


@pytest.mark.gpu
def test_hooks_leave_the_launches_that_triton_times_alone(project):
    for library in ("torch", "triton"):
        pytest.importorskip(library)
    timing = """\
import itertools
import torch

x, sizes = torch.zeros(2, dtype=torch.int32, device="cuda"), itertools.count(1)
triton.testing.do_bench(fn=lambda: first[(next(sizes),)](x), warmup=1, rep=1)
fill[(99,)](x)
assert x.tolist() == [7, 8]
"""
    script = TRITON.partition("# With no GPU")[0] + timing
    project.write({**INDEX, "../demos/a.py": script}, 'tiledoc_examples = {"guide": "../demos"}')
    assert project.build().states("guide/a") == ["passed"]
    launches = json.loads(next(project.path.glob("records/guide-a/*")).read_text())["launches"]
    assert [each["grid"][0] for each in launches] == [1, 99]


@pytest.mark.gpu
def test_generated_kernels_are_listed_under_the_last_cell(project):
    pytest.importorskip("triton")
    script = (
        '"""\nA\n=\n"""\nimport torch\n\ntwice = torch.compile(lambda x: 2 * x)\n\n# %%\n'
        'x = torch.randn(99, device="cuda")\ntorch.testing.assert_close(twice(x), x + x)\n'
    )
    project.write({**INDEX, "../demos/a.py": script}, 'tiledoc_examples = {"guide": "../demos"}')
    built = project.build()
    assert (built.warnings, built.states("guide/a")) == ([], ["passed"])
    cells = soup(built, "guide/a").select(".tiledoc-cell")
    assert ["triton_poi_fused" in cell.text for cell in cells] == [False, True]


def test_fenced_code_in_a_scripts_prose_is_a_code_block(project):
    script = (
        '"""\nA\n=\n\nOne:\n```python\nf(\n    *x)\n```\nTwo.\n"""\n'
        "# %%\n# ```\n# [[T:0,\n#  T:1]]\n# ```\n#\n# :unknown:`role`\n"
    )
    project.write({**INDEX, "../demos/a.py": script}, 'tiledoc_examples = {"guide": "../demos"}')
    built = project.build()
    blocks = [each.text.strip() for each in soup(built, "guide/a").select(".highlight pre")]
    assert blocks == ["f(\n    *x)", "[[T:0,\n T:1]]"]
    (warning,) = built.warnings
    assert "a.py:18" in warning


def test_a_site_that_was_written_for_myst_nb_and_imports_its_own_package(project):
    files = {
        "index.rst": "Site\n====\n\n.. toctree::\n\n   books/a.ipynb\n",
        "books/a.ipynb": notebook(markdown("# A"), code("import own_library\nown_library.N")),
        "../src/own_library.py": "N = 1\n",
    }
    conf = f"""
    import sys
    sys.path.insert(0, {str(project.path.parent / "src")!r})
    tiledoc_examples = {{"books": "books"}}
    own = {{"device": "cpu", "packages": ["own_library"]}}
    tiledoc_example_options = {{"*": own, "index": None}}
    """
    built = project.write(files, conf).build()
    assert (built.warnings, produced(built, "books/a")) == ([], [["1"]])
    assert 'href="books/a.html"' in built.html("index")
    assert not (built.out / "books/index.html").exists()
    project.edit("../src/own_library.py", "1", "2")
    assert "own_library.py changed" in project.build(**NEVER).errors


def test_a_cell_that_floods_takes_nothing_from_the_later_ones(project):
    book = notebook(code("%%capture\nprint('x' * 200_000)"), code("print('kept')"), code("1 / 0"))
    files = {"../demos/a.ipynb": book, "../demos/b.py": "# %%\nprint('é' * 99_999)\n# %%\nprint(2)"}
    built = project.write(INDEX | files, CONF).build()
    quiet, kept, (failure,) = produced(built, "guide/a")
    assert (quiet, kept) == ([], ["kept"]) and "ZeroDivisionError" in failure
    (flood,), later = produced(built, "guide/b")
    assert flood == "é" * 32768 + " [output cut: these are the first 64 KB]" and later == ["2"]


def test_a_script_may_wrap_its_standard_output(project):
    script = """\
    # %%
    import io, sys
    sys.stdout.reconfigure(encoding="utf-8")
    sys.stdout = io.TextIOWrapper(sys.stdout.buffer)
    print("one")
    # %%
    print("two")
    """
    built = project.write({**INDEX, "../demos/a.py": script}, CONF).build()
    assert (built.warnings, produced(built, "guide/a")) == ([], [["one"], ["two"]])


def test_values_are_shown_as_in_jupyter(project):
    def offering(kind, body):
        return code(f"class V:\n  def __repr__(s): return 'V'\n  def _repr_{kind}_(s): {body}\nV()")

    book = notebook(
        offering("html", "return '<div><div>1</div><h3><b>2</b>3</h3>4</div><div><p>5</p></div>'"),
        offering("html", "raise NotImplementedError"),
        offering("png", "return b'JFIF' * 9"),
        code(
            "lambda: help(abs)  # With help() in it, the code keeps its comments.\n'é' ; # Quiet."
        ),
        code("6  # Shown;"),
    )
    built = project.write({**INDEX, "../demos/a.ipynb": book}, CONF).build()
    assert (built.warnings, produced(built, "guide/a")[1:]) == ([], [["V"], ["V"], [], ["6"]])
    assert ">1<b><br />2</b>3<br />4<p>5</p><" in built.html("guide/a")


def test_a_notebooks_title_may_follow_a_badge_or_code_but_is_never_a_comment(project):
    books = {
        "badge": notebook(markdown("A badge."), markdown("# Own\n\nWords."), code("1")),
        "setup": notebook(code("%matplotlib inline"), markdown("# Own"), code("1")),
        "comment": notebook(markdown("```python\n# Own\n```"), code("1")),
        "section": notebook(code("1"), markdown("## Own")),
    }
    built = project.write(
        INDEX | {f"../demos/{n}.ipynb": b for n, b in books.items()}, CONF
    ).build()
    assert built.warnings == []
    for name, title in zip(books, ["Own", "Own", "comment", "section"], strict=True):
        page = soup(built, f"guide/{name}")
        assert [heading.text[:-1] for heading in page.select(".body h1")] == [title]
        assert page.select_one(f"#sphx-glr-guide-{name}-ipynb") and page.select("h1 ~ .tiledoc-run")


def test_the_archive_follows_an_edit_that_leaves_the_record_current(project):
    files = {"../demos/a.py": '"""\nA\n=\n"""\nimport helper\n', "../demos/helper.py": "N = 1\n"}
    project.write(INDEX | files, CONF).build()
    (project.path / "../demos/helper.py").write_bytes(b"N = 1  \r\n")
    built = project.build(**NEVER)
    assert built.warnings == []
    assert zipfile.ZipFile(download(built, "guide/a.zip")).read("helper.py") == b"N = 1  \r\n"


def test_a_typed_table_in_a_scripts_prose_keeps_its_columns(project):
    tables = ["    K  speed\n  512  11.50\n16384   9.25", "| a | b |\n|---|---|\n| 1 | 2 |"]
    markup = ["Quoted::", tables[1], ".. code-block:: text", textwrap.indent(tables[0], "   ")]
    prose = textwrap.indent("\n\n".join([*tables, *markup]), "# ", lambda line: True)
    script = f'"""\nA\n=\n"""\n# %%\n{prose}\n'
    built = project.write({**INDEX, "../demos/a.py": script}, CONF).build()
    blocks = [each.text.rstrip() for each in soup(built, "guide/a").select(".highlight pre")]
    assert (built.warnings, blocks) == ([], [*tables, *reversed(tables)])


def test_a_line_that_is_written_over_shows_its_last_state(project):
    first = code(r'print("0%\r50%\r\r100%\r\nnext", end="\r")')
    book = notebook(markdown("# A"), first, code(r'print("\rwait\rdone")'))
    built = project.write({**INDEX, "../demos/a.ipynb": book}, CONF).build()
    assert produced(built, "guide/a") == [["100% next"], ["done"]]


@pytest.mark.parametrize("imports", ["import os, time", "from clock import time"])
def test_a_script_that_times_itself_is_executed_alone(project, tmp_path, imports):
    note = f"open({str(tmp_path / 'log')!r}, 'a', 1).write(__file__[-4])\n"
    script = f'"""\nA\n=\n"""\n{imports}\n{note}time.sleep(0.5)\n{note}'
    files = {f"../demos/{name}.py": script for name in "ab"} | {"../demos/clock.py": "import time"}
    conf = CONF + '\ntiledoc_example_options["clock.py"] = None'
    assert project.write(INDEX | files, conf).build().warnings == []
    assert (tmp_path / "log").read_text() in ("aabb", "bbaa")
