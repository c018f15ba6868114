"""reST and examples in a header's comments, and the ways to find an entry."""

import pytest
from bs4 import BeautifulSoup
from support import pages
from support.project import Project

CONF = r"""
tiledoc_headers = ["include"]
tiledoc_header_aliases = {"see_guide{1}": r":ref:`\1 <guide>`"}
rst_prolog = ".. |warp| replace:: 32 lanes"
html_theme = "furo"
"""
SUM = r"""#pragma once
namespace lib {
//! @rst
//! Adds the ``lanes`` of *one* warp. It has |warp|, as @see_guide{the guide} says.
//!
//! Picture
//! +++++++
//!
//! .. image:: lanes.svg
//!
//! It differs from :cpp:func:`twice` for lane<sub>0</sub>.
//! @endrst
//! @return As in :ref:`guide`, \f$ \sum_i x_i \f$
__device__ inline float sum(float x) { return x; }

/** \verbatim embed:rst:leading-asterisk
 *  Doubles a value.
 *
 *  .. kernel:: cuda
 *     :name: in-comment
 *
 *     #include "sum.cuh"
 *     __global__ void f(float* y) { *y = lib::twice(*y); }
 *
 *  .. kernel-run:: in-comment
 *
 *     print(1)
 *  \endverbatim */
__device__ inline float twice(float x) { return 2 * x; }
__device__ inline int twice(int x) { return 2 * x; }
}
"""
MMA = "template <int N, class T> struct Mma;\nstruct MmaPolicy {};\n" + "".join(
    f"/// Multiplies {name}.\ntemplate <> struct Mma<{n}, T{n}> {{}};\n"
    for n, name in enumerate("bf16 f16 tf32 s8 u8 s4 u4".split())
)
KERNEL = '#include "include/sum.cuh"\n__global__ void g(float* y) {{ *y = lib::{}(*y); }}'
FILES = {
    "index.rst": pages.page(
        ".. toctree::\n\n   api/index\n\n.. _guide:\n\nGuide\n-----\n\n.. symbol:: lib::sum\n\n",
        pages.kernel("old", KERNEL.format("sum")),
        pages.kernel("new", KERNEL.format("twice")),
        ".. kernel-diff:: old new\n",
    ),
    "include/sum.cuh": SUM,
    "include/copy.h": '#include "sum.cuh"\n/// \\copydoc lib::sum\nfloat total(float x);\n',
    "include/mma_sm80.h": MMA,
    "include/lanes.svg": '<svg xmlns="http://www.w3.org/2000/svg" width="9" height="9"/>',
}
PLAIN = {
    "index.rst": pages.page(".. toctree::\n\n   api/index\n"),
    "include/a.h": "/// @rst\n/// Says *this*.\n/// @endrst\n/// \\f$n^2\\f$\nint f(int x);",
}
PLAIN_CONF = 'tiledoc_headers = ["include"]\nversion = "1"\n'


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("rst")).write(FILES, CONF)
    built = project.build(tiledoc_execute="never", nitpicky=True)
    assert [line for line in built.warnings if "tiledoc.missing" not in line] == []
    return built


def soup(built, page):
    return BeautifulSoup(built.html(page), "html.parser")


@pytest.mark.parametrize("page", ["api/file/sum.cuh", "api/file/copy.h", "index"])
def test_rst_works_wherever_the_comment_is_shown(built, page):
    entry, folder = soup(built, page).select_one(".tdh-entry"), (built.out / page).parent
    assert "It has 32 lanes, as the guide says." in entry.get_text()
    assert entry.select_one(".rubric").get_text() == "Picture"
    assert (folder / entry.img["src"]).is_file() and entry.select(".math") and entry.sub
    guide, twice = (link["href"] for link in entry.select(".tdh-rst a"))
    assert guide.endswith("#guide") and "#lib.twice" in twice
    assert (folder / twice.partition("#")[0]).exists()


def test_rst_gives_the_brief(built):
    briefs = [dd.get_text() for dd in soup(built, "api/namespace/lib").select(".tdh-summary dd")]
    assert briefs[:2] == ["Adds the lanes of one warp.", "Doubles a value."]


def test_example_has_its_panel_in_the_entry(built):
    entry = soup(built, "api/file/sum.cuh").select(".tdh-entry")[1]
    assert entry.select("#kernel-in-comment") and entry.select(".tiledoc-panel")


def test_entries_and_files_list_their_kernels(built):
    page = soup(built, "api/file/sum.cuh")
    uses = [[a.get_text() for a in e.select(".tdh-uses a")] for e in page.select(".tdh-entry")]
    assert uses == [["old"], ["in-comment", "new"], ["in-comment", "new"]]
    assert "3 kernels" in page.select_one("#included-by").get_text()


def test_overloads_and_diffs_are_linked(built):
    page = soup(built, "index")
    assert "twice" in [link.get_text() for link in page.select("#kernel-new a[href]")]
    assert {"sum", "twice"} <= {link.get_text() for link in page.select(".tiledoc-diff a[href]")}


def test_sidebar_marks_the_file_and_leaves_out_empty_indexes(built):
    sidebar = soup(built, "api/file/copy.h").select_one(".sidebar-tree")
    assert sidebar.select_one(".current-page").get_text() == "copy.h"
    assert "Topics" not in sidebar.get_text() + soup(built, "api/index").article.get_text()
    assert "copy.h" not in soup(built, "index").select_one(".sidebar-tree").get_text()


def test_search_and_filter_find_a_specialisation(built, browser, serve):
    page, address, errors = browser.new_page(), serve(built.out), []
    page.route("https://**", lambda route: route.abort())
    page.on("pageerror", lambda error: errors.append(error))
    for query, first in (("Mma bf16 sm80", "Mma<0, T0>"), ("Mma", "Mma"), ("copy.h", "copy.h")):
        page.goto(f"{address}/search.html?q={query}")
        assert page.locator("ul.search a").first.inner_text() == first
    page.goto(f"{address}/api/file/copy.h.html?highlight=sum")
    page.wait_for_selector(".highlighted", state="attached")
    page.goto(f"{address}/api/file/mma_sm80.h.html")
    page.get_by_text("7 specialisations").click()
    page.fill(".tdh-filter input", "TF32 sm80")
    assert page.locator(".tdh-specialisations > li:visible code").all_inner_texts() == [
        "Mma<2, T2>"
    ]
    page.close()
    assert not errors


def test_warnings_name_the_line_of_the_header(project):
    header = "\n/// @rst\n/// Fine.\n///\n/// .. nosuch::\n///\n/// :ref:`gone`\n///\n"
    header += "/// .. image:: late.svg\n/// @endrst\n/// \\odd\nint f();"
    project.write({**PLAIN, "include/a.h": header}, PLAIN_CONF)
    built = project.build(tiledoc_header_warnings=True)
    lines = sorted(int(line.removeprefix("include/a.h:").split(":")[0]) for line in built.warnings)
    assert lines == [5, 7, 9, 11]
    project.write({"include/late.svg": FILES["include/lanes.svg"]})
    assert soup(project.build(), "api/file/a.h").select(".tdh-entry img")


@pytest.mark.parametrize(
    ("builder", "pattern", "wanted"),
    [("latex", "*.tex", r"\sphinxstyleemphasis{this}"), ("text", "api/file/*", "Says *this*.")],
)
def test_builders_without_html_show_the_text(project, builder, pattern, wanted):
    built = project.write(PLAIN, PLAIN_CONF).build(builder)
    text = next(built.out.glob(pattern)).read_text("utf-8")
    assert not built.warnings
    assert wanted in text and "n^2" in text and "int f(int x)" in text


def test_build_folder_in_the_source_and_a_damaged_cache_are_harmless(project):
    project.write(PLAIN, PLAIN_CONF + "exclude_patterns = []").build()
    for path in project.path.glob("_build/doctrees/tiledoc/headers/*"):
        path.write_bytes(b"")
    project.edit("include/a.h", "*this*", "*that*")
    built = project.build()
    assert not built.warnings and "<em>that</em>" in built.html("api/file/a.h")


def test_cache_that_cannot_be_written_is_harmless(project):
    project.write({**PLAIN, "_build/doctrees/tiledoc/headers": "a file, not a folder"}, PLAIN_CONF)
    assert "<em>this</em>" in project.build().html("api/file/a.h")


def test_missing_extra_is_a_warning_on_every_build(project, monkeypatch):
    monkeypatch.setattr("tiledoc.headers.reference._EXTRA", ("no_such_parser",))
    project.write(PLAIN, PLAIN_CONF)
    for _ in range(2):
        [warning] = project.build().warnings
        assert warning.startswith("conf.py:3:") and "no_such_parser" in warning


def test_latin1_byte_does_not_cost_a_kernel_its_compile(project):
    files = {
        "k.cu": b'// \xa9\n#include "k.cuh"\n__global__ void f(int* y) { *y = kOne; }',
        "k.cuh": b"constexpr int kOne = 1;  // \xe9\n",
        "index.rst": pages.page(".. kernel:: cuda\n   :file: k.cu\n   :show: ptx\n"),
    }
    built = project.write(files).build()
    assert not built.warnings and "registers" in built.html("index")
