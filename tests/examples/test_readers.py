"""Reading scripts and notebooks into cells, with no Sphinx."""

import textwrap

import pytest
from support.notebooks import code, markdown, notebook

from tiledoc.downloads.notebook import Markdown
from tiledoc.examples import gallery
from tiledoc.examples.document import Code, program_of
from tiledoc.examples.magics import as_plain_python
from tiledoc.model.diagnostics import InputError

SCRIPT = '''\
#!/usr/bin/env python
r"""
Café
====

Costs :math:`\\alpha`.
"""
x = 1  # One.

########################################
# Second
# ------
# sphinx_gallery_thumbnail_number = -1

text = """
# %%
# Not a cell.
"""
#%% A title for an editor
# Third.

def f():
\t"""Said."""
\t# sphinx_gallery_start_ignore
\ty = 2
\t# sphinx_gallery_end_ignore
\treturn y
'''


@pytest.fixture
def read(tmp_path):
    def read(content, name="a.py"):
        (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return gallery.read(tmp_path / name)

    return read


def test_a_script_is_split_at_both_separators_but_not_within_a_string(read):
    document = read(SCRIPT)
    starts = [(type(cell).__name__, *cell.lines[0]) for cell in document.cells]
    assert starts == [
        ("Prose", 3, "Café"),
        ("Code", 8, "x = 1  # One."),
        ("Prose", 11, "Second"),
        ("Code", 15, 'text = """'),
        ("Prose", 20, "Third."),
        ("Code", 22, "def f():"),
    ]
    assert document.settings == {"thumbnail_number": -1}
    assert document.code[-1].hidden == {2, 3, 4}
    source, cells, _ = program_of(document)
    assert (
        source.text == 'x = 1\ntext = """\n# %%\n# Not a cell.\n"""\ndef f():\n\ty = 2\n\treturn y'
    )
    assert [cell.end for cell in cells] == [1, 5, 8]
    assert source.at(8).line == 27


def test_line_endings_and_a_byte_order_mark_change_nothing(read):
    assert read(b"\xef\xbb\xbf" + SCRIPT.replace("\n", "\r\n").encode()) == read(SCRIPT)


def test_in_jupytexts_format_only_marked_cells_are_prose(read):
    document = read("# ---\n# jupyter: x\n# ---\n\n# %% [markdown]\n# # Hi\n\n# %%\n# Note.\nx = 1")
    assert (document.markup, [cell.text for cell in document.cells]) == (
        "md",
        ["# Hi", "# Note.\nx = 1"],
    )


@pytest.mark.parametrize(
    ("name", "content", "line", "said"),
    [
        (
            "a.py",
            "# %%\nx = 1\n# sphinx_gallery_start_ignore\ny = 2",
            3,
            "has no sphinx_gallery_end",
        ),
        ("a.py", "# %%\nx = 1\n# sphinx_gallery_line_numbers = yes", 3, "needs a Python literal"),
        ("a.py", b"# %%\n# caf\xe9", 2, "not UTF-8"),
        ("a.ipynb", '{\n"cells": [,]}', 2, "not JSON"),
        ("a.ipynb", '{"nbformat": 3}', None, "has format 3"),
        ("a.ipynb", '{"nbformat": 4, "cells": [7]}', None, "not a valid notebook"),
        ("a.ipynb", '{"nbformat": 4, "metadata": {"kernelspec": {"language": "R"}}}', None, "in R"),
    ],
)
def test_a_bad_file_is_refused_at_its_line(read, name, content, line, said):
    with pytest.raises(InputError, match=said) as caught:
        read(content, name)
    assert (caught.value.location and caught.value.location.line) == line


@pytest.mark.parametrize("indent", [1, None])
def test_a_notebooks_lines_are_those_of_its_file(read, indent):
    stored = [{"output_type": "display_data", "data": {"application/json": {"source": "x"}}}]
    data = notebook(markdown("Hi"), {"outputs": stored} | code("a = 1\nb = 2"), indent=indent)
    source = program_of(read(data, "a.ipynb")).source
    assert "b = 2" in data.decode().split("\n")[source.at(2).line - 1]


@pytest.mark.parametrize(
    ("written", "executed", "plain"),
    [
        ("!pip install \\\n  x\ny = 1", "y = 1", "# !pip install \\\n#   x\ny = 1"),
        ("if a:\n    %pip install x", "if a:\n    pass", "if a:\n    # %pip install x\n    pass"),
        ("%%bash\nrm x", "", "# %%bash\n# rm x"),
        ("%matplotlib inline\nlen?", "", "# %matplotlib inline\n# len?"),
        ("y = %time f(1)", "y = __magic__.time('f(1)')", "# y = %time f(1)\ny = f(1)"),
        ("%timeit -n 3 -r2 f()", "__magic__.timeit('f()')", "# %timeit -n 3 -r2 f()\nf()"),
        (
            "%%timeit a = 1\nf(a)",
            "__magic__.timeit('f(a)', 'a = 1')",
            "# %%timeit a = 1\na = 1\nf(a)",
        ),
        ("%%time\nf()", "__magic__.time_cell()\nf()", "# %%time\nf()"),
        ("y = (7\n%len(a))", "y = (7\n%len(a))", None),
        ('y = """\n!no\n"""', 'y = """\n!no\n"""', None),
    ],
)
def test_magics(read, written, executed, plain):
    document = read(notebook(code(written)), "a.ipynb")
    assert program_of(document).source.text == executed
    assert as_plain_python(document.code[0]) == (plain or written)


@pytest.mark.parametrize("written", ["%prun f()", "%%cython\nx", "files = !ls", "%%capture out\nx"])
def test_a_magic_that_cannot_be_honoured_is_never_passed_over(read, written):
    (cell,) = read(notebook(code(written)), "a.ipynb").cells
    assert isinstance(cell, Code) and cell.problem.location.line == cell.lines[0].number


def test_which_files_are_pages_and_in_which_order(tmp_path):
    page = '"""Hi"""'
    files = {"README.txt": "", "10-b.py": page, "2-a.py": "# %%", "util.py": "x = 1"}
    files |= {"__init__.py": page, "out.py": page, "bare/c.py": page, "n.ipynb": "{}"}
    files |= {"more/gallery_header.RST": "", "more/d.py": page, ".ipynb_checkpoints/n.ipynb": ""}
    for name, text in files.items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(text)
    patterns = {
        "*.py": {"arch": "sm_80", "Timeout": 5},
        "more/*": {"arch": "sm_90"},
        "out.py": None,
    }
    found = [
        each for part in gallery.find("g", tmp_path, patterns).walk() for each in part.examples
    ]
    assert [each.docname for each in found] == ["g/2-a", "g/10-b", "g/n", "g/more/d"]
    assert found[-1].options == {"arch": "sm_90", "timeout": 5}
    assert gallery.run_name("g/größe") != gallery.run_name("g/grüße")


def test_rest_becomes_markdown():
    rst = """
    =====
    Title
    =====

    .. _label:

    Use ``a`b``, :func:`~m.f`, :math:`a < b > c` and `this <https://example.org>`_, as in::

        x = `1`

    Part
    ----

    .. note:: Mind
       this.

    .. code-block:: python
       :linenos:

       y = 2
    """
    assert Markdown()(textwrap.dedent(rst)).split("\n\n") == [
        "# Title",
        "Use ``a`b``, `m.f`, $a < b > c$ and [this](https://example.org), as in:",
        "```\nx = `1`\n```",
        "## Part",
        "> **Note:** Mind\n> this.",
        "```python\ny = 2\n```",
    ]


def test_a_markdown_cell_may_have_blank_lines_or_be_a_string(read):
    document = read('# %% [md]\n# One\n\n# Two\n# %% [md]\n"""\n# Three\n"""\n# %%\n"four"')
    assert [(type(cell).__name__, cell.lines[0].number, cell.text) for cell in document.cells] == [
        ("Prose", 2, "One\n\nTwo"),
        ("Prose", 7, "# Three"),
        ("Code", 10, '"four"'),
    ]


def test_prose_that_only_starts_like_a_setting_is_kept(read):
    assert (
        read("# %%\n# sphinx_gallery_conf is gone.").cells[0].text == "sphinx_gallery_conf is gone."
    )


def test_an_indented_cell_does_not_join_the_block_above(read):
    book = notebook(code("for x in y:\n  pass"), code("") | {"source": "  if z:\n    f()"})
    assert program_of(read(book, "a.ipynb")).source.text == "for x in y:\n  pass\nif z:\n  f()"
