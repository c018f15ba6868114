"""Plots and displayed values."""

import json

import pytest
from support.notebooks import CONF, INDEX, produced, soup
from support.pages import page, run

from tiledoc.outputs.values.inert_html import inert

DRAW = "import matplotlib.pyplot as plt\nplt.figure(figsize=(2, 1))\nplt.plot([1, 2], label='<a>')"
SCRIPT = f"""\
# sphinx_gallery_thumbnail_number = 2
# %%
{DRAW}
# sphinx_gallery_defer_figures
# %%
plt.title("First")
print("before")
plt.show()
plt.savefig("blank.png")
print("after")
plt.figure(figsize=(1, 1)).suptitle("Second")
# %%
class Table:
    def _repr_html_(self):
        return "<table onclick='go()'><tr><td>7</td></tr></table><script>go()</script>"

Table()
"""


def test_plots_of_directives_and_scripts_are_kept_with_the_same_bytes(project):
    pytest.importorskip("matplotlib")
    labelled = f"{DRAW}\nplt.xlabel('n')\nplt.ylabel('GB/s')\nplt.legend()"
    # The second run reaches Matplotlib without naming it, as Triton's perf_report does.
    runs = [run("a", labelled, device="cpu"), run("b", "import drawing", device="cpu")]
    files = {"index.rst": f"{INDEX['index.rst']}\n{page(*runs)}", "drawing.py": labelled}
    built = project.write({**files, "../demos/c.py": SCRIPT}, CONF).build()
    assert built.warnings == []
    first, second = soup(built, "index").select(".tiledoc-panel img")
    assert first["alt"] == "Plot: GB/s against n; with <a>." and first["src"] == second["src"]
    assert (built.out / first["src"]).read_bytes().startswith(b"\x89PNG")
    assert produced(built, "guide/c")[-3:] == [
        [],
        ["before", "Plot: First.", "after", "Plot: Second."],
        ["7"],
    ]
    assert "go()" not in str(soup(built, "guide/c").select(".tiledoc-produced"))
    plots = soup(built, "guide/c").select(".tiledoc-plots img")
    assert soup(built, "guide/index").select_one(".tiledoc-examples img")["src"] == plots[1]["src"]

    record = project.path / "records/guide-c/cpu.json"
    before = record.stat().st_mtime_ns
    assert project.build(tiledoc_execute="always").executed == ["a", "b", "guide-c"]
    assert record.stat().st_mtime_ns == before and len(json.loads(record.read_text())["plots"]) == 2


@pytest.mark.parametrize(
    ("html", "kept"),
    [
        ('<td colspan=2 rowspan="x" style="a" onclick="b">1', '<td colspan="2">1</td>'),
        ('<a href="javascript:go()">x</a><style>*{}</style>', "x"),
        ("</div></table><b>&lt;script&gt;<i>x</b>y", "<b>&lt;script&gt;<i>x</i></b>y"),
        ("<p>x<!--><script>go()</script>-->", None),
        ("<p>x</p><img src=x onerror=go()>", ""),
        ("<div id=plot></div><script>draw()</script>", ""),
    ],
)
def test_html_is_reduced_to_what_cannot_run(html, kept):
    assert "<script" not in inert(html) and kept in (None, inert(html))
