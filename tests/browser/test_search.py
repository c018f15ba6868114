"""Searches the built site as a reader would."""

import pytest
from playwright.sync_api import expect

#: A query, where its guide teaches it, and the name of its reference entry.
TAUGHT = [
    ("ldmatrix", "warp_matrix", "ldmatrix"),
    ("LDMATRIX.sync.aligned.m8n8.x4.shared.b16", "warp_matrix", "ldmatrix"),
    ("ldmat", "warp_matrix", "ldmatrix"),
    ("stmatrix", "warp_matrix#a-packed-result-stmatrix", "stmatrix"),
    ("mma", "warp_matrix", "mma.sync"),
    ("wgmma", "hopper_wgmma", "wgmma.mma_async"),
    ("wgmma.fence", "hopper_wgmma#fence-commit-wait", "wgmma.fence"),
    ("cp.async", "async_copies#copy-commit-wait", "cp.async"),
    ("cp.async.bulk.tensor", "tma", "cp.async.bulk.tensor"),
    ("TMA", "tma", "cp.async.bulk.tensor"),
    ("mbarrier", "tma#how-an-mbarrier-counts", "mbarrier.init"),
    ("tcgen05.mma", "blackwell_tensor_cores", "tcgen05.mma"),
    ("tensor memory", "blackwell_tensor_cores#tensor-memory", "tcgen05.alloc"),
    ("swizzling", "tma#swizzles", "cp.async.bulk.tensor"),
    ("proxy fence", "tma#proxy-fences", "fence.proxy.async"),
    ("how do I avoid bank conflicts?", "data_movement#bank-conflicts", "ld"),
    ("warp specialization", "gemm/specialised", "setmaxnreg"),
]
#: The addresses of the first results, as the search page would list them.
RESULTS = """(query) => Search._performSearch(...Search._parseQuery(query))
    .reverse().slice(0, 3).map(([page, , anchor]) => page + anchor)"""


@pytest.fixture(scope="module")
def page(browser, site):
    page = browser.new_page()
    page.goto((site / "search.html").as_uri())
    yield page
    page.close()


@pytest.mark.parametrize(("query", "guide", "entry"), TAUGHT)
def test_the_guide_comes_first_and_then_the_entry(page, query, guide, entry):
    first, second, *_ = page.evaluate(RESULTS, query)
    assert (first if "#" in guide else first.partition("#")[0]) == f"guides/{guide}"
    assert second.endswith(f"#ptx-{entry}")


def test_every_instruction_finds_its_entry(page):
    entries = page.evaluate("TILEDOC_SECTIONS.entries")
    assert "ldmatrix" in entries
    for name, entry in entries.items():
        assert "{page}#{anchor}".format(**entry) in page.evaluate(RESULTS, name)[:2], name


def test_a_settings_name_finds_the_setting_and_nonsense_finds_nothing(page):
    assert page.evaluate(RESULTS, "tiledoc_gpus")[0].endswith("#confval-tiledoc_gpus")
    for query in ("zzzqqq", "((", "the", "hasOwnProperty"):
        assert not any("guides/" in found for found in page.evaluate(RESULTS, query))


def test_a_result_leads_to_its_section(browser, site, serve):
    page = browser.new_page()
    page.goto(f"{serve(site)}/search.html?q=coalescing")
    first = page.locator("#search-results li").first
    expect(first).to_contain_text("Data movement \u203a Coalescing (")
    first.locator("a").click()
    page.wait_for_url("**/data_movement.html#coalescing")
    page.close()
