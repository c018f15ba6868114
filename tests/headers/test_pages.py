"""The reference pages of a small library."""

import codecs
import io
import posixpath
import sys

import pytest
from bs4 import BeautifulSoup
from sphinx.util.inventory import InventoryFile
from support import pages
from support.project import Project

from tiledoc.headers.render.include_picture import why_unavailable

CONF = 'tiledoc_headers = ["kernels/lib"]\ntiledoc_include_roots = ["kernels"]\n'
SHAPE = r"""/// \file
/// \brief Shapes.
#pragma once
#include "lib/tile.cuh"
#if 0
#include "lib/absent.h"
#endif

/// \defgroup sizes Sizes of things

namespace lib {
/// A size, **in elements**. It is not <script>alert(1)</script>.
/// \ingroup sizes
template <int M> struct Shape { static constexpr int kM = M; };
template <> struct Shape<0> {};
}
"""
TILE = """#pragma once
#include "lib/shape.h"

namespace lib {
template <int M> struct Shape;
/// Sets a tile to zero.
template <class T> __device__ void clear(T* tile) { T::unknown(Shape<4>{}); }
__device__ inline void clear(int* tile, int count) {}
}
"""
GUIDE = pages.page(
    ".. toctree::\n\n   api/index\n\n",
    "See :symbol:`Shape` in :header-file:`shape.h`.\n\n.. symbol:: lib::clear\n\n",
    pages.kernel("k", '#include "lib/tile.cuh"\n__global__ void f(int* y) { lib::clear(y, 1); }'),
)
FILES = {
    "index.rst": GUIDE,
    "kernels/lib/shape.h": SHAPE.replace('#include "lib/tile.cuh"\n', '#include "lib/apart.hpp"\n'),
    "kernels/lib/tile.cuh": TILE,
    "kernels/lib/apart.hpp": "#pragma once\n/// Used by nothing.\nconstexpr int kApart = 1;\n",
}


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    built = Project(tmp_path_factory.mktemp("headers")).write(FILES, CONF).build()
    assert not built.warnings
    return built


def soup(built, page):
    return BeautifulSoup(built.html(page), "html.parser")


def links(element, text):
    return [link["href"] for link in element.select("a[href]") if link.get_text().strip() == text]


def test_source_folder_is_left_alone(built):
    assert {path.name for path in built.out.parents[1].iterdir()} == {
        *("conf.py", "index.rst", "kernels", "_build")
    }


def test_file_page(built):
    page = soup(built, "api/file/lib/shape.h")
    assert page.select_one(".tdh-crumbs").get_text(" ", strip=True).startswith("Files / lib /")
    graphs = [{box["data-file"] for box in g.select(".tdh-box")} for g in page.select(".tdh-graph")]
    assert {"lib/shape.h", "lib/apart.hpp"} <= graphs[0]
    assert graphs[1] == {"lib/shape.h", "lib/tile.cuh"}
    primary, special = page.select(".tdh-entry:not(.tdh-member)")
    assert links(primary, "Shape<0>")[0].endswith(special["id"])
    assert links(special, "lib::Shape")[0].endswith(primary["id"])
    assert primary.strong.get_text() == "in elements"
    assert not primary.select("script")


def test_listing_links_what_is_certain(built):
    listing = soup(built, "api/source/lib/tile.cuh").select_one(".tdh-listing")
    assert listing.select("#L1") and listing.select("#L9")
    assert "shape.h.html#" in links(listing, "Shape")[-1]
    assert links(listing, "unknown") == []


def test_guide_links_into_the_reference(built):
    page = soup(built, "index")
    assert links(page, "Shape")[0].startswith("api/file/lib/shape.h.html#")
    assert "api/file/lib/shape.h.html" in links(page, "shape.h")[0]
    assert "Sets a tile to zero." in page.select_one(".tdh-entry").get_text()
    assert links(page.select_one("#kernel-k"), "clear")[0].startswith("api/file/lib/tile.cuh.html#")


def test_symbols_are_in_the_indexes_search_and_inventory(built):
    assert "Sizes of things" in built.html("api/topic/sizes")
    assert all("Shape" in built.html(f"api/{page}") for page in ("classes", "namespace/lib"))
    assert "lib::Shape" in (built.out / "searchindex.js").read_text()
    data = io.BytesIO((built.out / "objects.inv").read_bytes())
    assert "lib::Shape" in InventoryFile.load(data, "", posixpath.join)["header:class"]


def test_edit_rewrites_only_the_pages_that_it_affects(project):
    def written():
        out = project.build().out / "api"
        return {path.name: path.stat().st_mtime_ns for path in out.glob("file/lib/*")}

    project.write(FILES, CONF)
    first = written()
    assert written() == first
    project.edit("kernels/lib/apart.hpp", "by nothing", "by nobody")
    assert [name for name, time in written().items() if time != first[name]] == ["apart.hpp.html"]
    project.edit("kernels/lib/shape.h", "A size,", "An extent,")
    assert "An extent" in project.build().html("api/source/lib/tile.cuh")


def test_include_cycle_and_windows_files_are_harmless(project):
    files = {**FILES, "index.rst": pages.page(), "kernels/lib/shape.h": SHAPE}
    clean = project.write(files, CONF + "suppress_warnings = ['toc']").build()
    before = clean.html("api/file/lib/shape.h")
    saved = codecs.BOM_UTF8 + SHAPE.replace("\n", "\r\n").encode()
    built = project.write({"kernels/lib/shape.h": saved}).build(fresh=True)
    assert clean.warnings == built.warnings == []
    assert built.html("api/file/lib/shape.h") == before


def test_graphs_are_left_out_until_graphviz_can_load(project, monkeypatch):
    with monkeypatch.context() as patch:
        project.write({"slim/pygraphviz.py": "raise ImportError('libgobject-2.0.so.0')"})
        patch.syspath_prepend(project.path / "slim")
        patch.delitem(sys.modules, "pygraphviz", raising=False)
        why_unavailable.cache_clear()
        built = project.write(FILES, CONF).build()
    why_unavailable.cache_clear()
    assert not built.warnings
    assert "graphs are left out" in built.log
    assert links(soup(built, "api/file/lib/shape.h"), "lib/tile.cuh")
    assert soup(project.build(), "api/file/lib/shape.h").select(".tdh-graph")


def test_problems_are_located_on_every_build(project):
    project.write(FILES, CONF)
    project.edit("index.rst", ":symbol:`Shape`", ":symbol:`Shap`")
    project.write({"kernels/lib/odd.h": "int fine;\n\nODD 3 void lost();\n"})
    for _ in range(2):
        role, header = sorted(project.build().warnings)
        assert role.startswith(f"index.rst:{project.line_of('index.rst', 'Shap`')}:")
        assert '"Shape"' in role
        assert header.startswith("kernels/lib/odd.h:3:")
