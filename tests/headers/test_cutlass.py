"""The header reference on real input: two folders of CUTLASS, beside Doxygen."""

import shutil

import pytest
from bs4 import BeautifulSoup
from support.project import Project

pytestmark = pytest.mark.corpus


@pytest.fixture(scope="module")
def peers(benchmark):
    return benchmark("headers_peers")


@pytest.fixture(scope="module")
def built(peers, tmp_path_factory):
    conf = f"tiledoc_headers = {list(map(str, peers.SAMPLE))}\n"
    conf += f"tiledoc_include_roots = [{str(peers.CUTLASS)!r}]"
    index = "CUTLASS\n=======\n\n.. toctree::\n\n   api/index\n"
    return Project(tmp_path_factory.mktemp("cutlass")).write({"index.rst": index}, conf).build()


@pytest.mark.skipif(not shutil.which("doxygen"), reason="Doxygen is not installed")
def test_it_finds_what_doxygen_finds(peers, tmp_path):
    library = peers.load(peers.SAMPLE, tmp_path / "cache")
    counts = peers.recall(
        library, peers.doxygen_declarations(peers.run_doxygen(peers.SAMPLE, tmp_path))
    )
    assert counts["function"][1] > 1000
    for kind, (found, total, missing) in counts.items():
        assert found >= 0.99 * total, (kind, missing)


def test_it_builds_with_no_warning(built):
    assert built.warnings == []


@pytest.mark.parametrize("name", ["arch/mma.h", "gemm/warp/mma_tensor_op.h"])
def test_page_has_its_parts(built, name):
    page = BeautifulSoup(built.html(f"api/file/cutlass/{name}"), "html.parser")
    assert len(page.select(".tdh-graph")) == 2
    assert all(1 < len(graph.select(".tdh-box")) < 40 for graph in page.select(".tdh-graph"))
    assert page.select(".tdh-crumbs a") and page.select(".tdh-device")
    assert {"Template parameters"} < {label.get_text() for label in page.select(".tdh-label")}


def test_listing_is_densely_linked(built):
    page = BeautifulSoup(built.html("api/source/cutlass/gemm/warp/mma_tensor_op.h"), "html.parser")
    assert sum(link.get_text().isidentifier() for link in page.select(".tdh-listing a")) >= 400
