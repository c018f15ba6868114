"""kernel-excerpt and kernel-diff."""

import html
import random
import re
import textwrap

import pytest
from support.project import Project

from tiledoc.listings.comparing import MAX_COMPARED_LINES, Row, compare, pick
from tiledoc.model.diagnostics import InputError, Location
from tiledoc.model.kernel import Kernel
from tiledoc.model.source import Source

OLD = """\
/* Doubles
   a <b> vector. */
template <class T>
__device__ T twice(T x) {
  return x + x;
}

extern "C" __global__ void scale(float* x, int n) {
  // Every element.
#pragma unroll
  for (int i = 0; i < n; ++i) {
    x[i] = twice(x[i]);
  }
  x[0] = 0;
  x[1] = 1;
}
"""
NEW = OLD.replace("x[1] = 1;", "x[1] = n < 2;")


def kernel(text, language="cuda"):
    return Kernel("k", language, Source.clean(text, "k.cu"), (), Location("k.cu", 1))


@pytest.mark.parametrize(
    ("parts", "lines"),
    [
        (["T twice("], [1, 2, 3, 4, 5, 6]),
        (["for(int i"], [9, 10, 11, 12, 13]),
        (["x[0] ... x[1]"], [14, 15]),
        (["x[1]", "return"], [5, 15]),
        (["T twice(", "void scale"], list(range(1, 17))),
    ],
)
def test_a_part_is_a_statement_with_what_introduces_it(parts, lines):
    assert pick(kernel(OLD), parts) == lines


def test_python_parts_keep_their_decorators():
    text = "import a\n\n@cache\ndef f(x):\n    return x\n\ny = 1"
    assert pick(kernel(text, "tirx"), ["def f"]) == [3, 4, 5]
    text = "y = f(\n    1,\n)\n@tune(\n    [1, 2],\n)\n@jit\ndef f(x):\n    return x"
    assert pick(kernel(text, "triton"), ["def f"]) == [4, 5, 6, 7, 8, 9]


def test_unchanged_lines_fold():
    rows = compare(kernel(OLD), kernel(NEW), (), 1)
    assert rows == [Row("fold", 13), Row(" ", 14), Row("-", 15), Row("+", 15), Row(" ", 16)]


def test_indents_count_only_in_python():
    old, new = "if a:\n  b\nc", "if a:\n  b\n  c"
    assert Row("+", 3) in compare(kernel(old, "tirx"), kernel(new, "tirx"), (), 3)
    with pytest.raises(InputError, match="do not differ"):
        compare(kernel(old), kernel(new), (), 3)


def test_long_sources_are_refused():
    with pytest.raises(InputError, match="select some"):
        compare(kernel("a;\n" * (MAX_COMPARED_LINES + 1)), kernel("b;"), (), 3)


@pytest.mark.parametrize("seed", range(20))
def test_a_difference_turns_the_old_text_into_the_new(seed):
    draw = random.Random(seed)
    old = draw.choices("abcdefgh", k=40)
    new = [draw.choice("abxy") if draw.random() < 0.1 else line for line in old] + ["z"]
    made, used = [], 0
    for mark, line in compare(kernel("\n".join(old)), kernel("\n".join(new)), (), seed % 4):
        count = {"fold": line, "+": 0}.get(mark, 1)
        made += {"+": [new[line - 1]], "-": []}.get(mark, old[used : used + count])
        used += count
    assert (made, used) == (new, len(old))


def blocks(built, page):
    found = re.findall(r"<pre>(.*?)</pre>", built.html(page), re.DOTALL)
    return [html.unescape(re.sub("<.*?>", "", block)).strip("\n") for block in found]


def test_pages_follow_a_kernel_on_another_page_and_a_file(project):
    index = """
        Home
        ====

        .. toctree::

           source
           more

        .. kernel-excerpt:: Scale
           :parts:
              return
              x[0]

        .. kernel-diff:: scale new.cu
           :context: 0
           :caption: The change
           :name: change

        See :numref:`change`.
    """
    source = "Source\n======\n\n.. kernel:: cuda\n   :name: scale\n   :hide-code:\n\n"
    more = "# More\n\n```{kernel-excerpt} new.cu\n:parts: x[1]\n```\n"
    files = {
        "index.rst": index,
        "source.rst": source + textwrap.indent(OLD, "   "),
        "more.md": more,
        "kernels/new.cu": b"\xef\xbb\xbf" + NEW.replace("\n", "\r\n").encode(),
    }
    built = project.write(files, "numfig = True").build()
    assert built.warnings == []
    difference = "@@ 14 unchanged lines @@\n-   x[1] = 1;\n+   x[1] = n < 2;\n  }"
    assert blocks(built, "index") == ["return x + x;\n// ...\nx[0] = 0;", difference]
    assert blocks(built, "more") == ["x[1] = n < 2;"]
    assert "Listing 1" in built.html("index")
    assert "diff.css" in built.html("index")
    assert "diff.css" not in built.html("more")
    assert "+   x[1] = n < 2;" in (project.build("text").out / "index.txt").read_text()

    project.edit("source.rst", "x + x", "2 * x")
    project.edit("kernels/new.cu", "n < 2", "n < 3")
    built = project.build()
    assert blocks(built, "index")[0].startswith("return 2 * x;")
    assert blocks(built, "more") == ["x[1] = n < 3;"]


MISTAKES = {
    ".. kernel-excerpt::": "needs a kernel's name or a file",
    ".. kernel-excerpt:: absent": 'no kernel is named "absent"',
    ".. kernel-excerpt:: olde.cu": 'did you mean "old.cu"',
    ".. kernel-excerpt:: old.cu\n   :parts: nowhere": 'holds "nowhere"',
    ".. kernel-excerpt:: old.cu\n   :parts: twice": "2 lines",
    ".. kernel-excerpt:: old.cu\n   :parts: x[0] ... return": 'holds "return"',
    ".. kernel-excerpt:: old.cu\n\n   x[0]": "takes no body",
    ".. kernel-diff:: old.cu": "the old one first",
    ".. kernel-diff:: old.cu old.cu": "do not differ",
}


def test_mistakes_warn_at_their_line_on_every_build(tmp_path):
    page = "Home\n====\n\n" + "\n\n".join(MISTAKES)
    project = Project(tmp_path).write({"index.rst": page, "old.cu": OLD})
    lines = [n for n, line in enumerate(page.split("\n"), 1) if line.startswith("..")]
    for _ in range(2):
        warnings = {int(text.split(":")[1]): text for text in project.build().warnings}
        assert sorted(warnings) == lines
        for line, message in zip(lines, MISTAKES.values(), strict=True):
            assert message in warnings[line]
