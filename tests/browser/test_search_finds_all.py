"""Our search finds all that Sphinx's own does, on a site that is not about GPUs."""

import pytest
from support.project import Project

RESULTS = """(query) => Search._performSearch(...Search._parseQuery(query))
    .reverse().map(([page, title, anchor]) => [page, anchor, title])"""
API = """
API
===

.. py:module:: shop

.. py:class:: Cart

   .. py:method:: add_item(item)

      Puts a thing in.
"""


@pytest.fixture(scope="module")
def searches(browser, tmp_path_factory):
    """Return Sphinx's search page, and then ours."""
    notes = "".join(f"Slip {n}\n------\n\nMended ``Cart.add_item``.\n\n" for n in range(5))
    files = {f"p{n}.rst": f"Release {n}\n==========\n\n{notes}" for n in range(40)}
    files |= {"index.rst": "Shop\n====\n\n.. toctree::\n   :glob:\n\n   *\n", "reference.rst": API}
    pages = [browser.new_page(), browser.new_page()]
    for page, on in zip(pages, (False, True), strict=True):
        built = Project(tmp_path_factory.mktemp("shop")).write(files).build(tiledoc_search=on)
        page.goto((built.out / "search.html").as_uri())
        assert page.evaluate("'TILEDOC_SECTIONS' in window") == on
    yield pages
    for page in pages:
        page.close()


@pytest.mark.parametrize(
    "query", ["add_item", "Cart", "add_it", "slip", "mended", "release", "shop"]
)
def test_it_finds_every_place_that_sphinx_finds(searches, query):
    theirs, ours = (page.evaluate(RESULTS, query) for page in searches)
    places = {(page, place) for page, anchor, _ in ours for place in (anchor, "")}
    assert theirs and {(page, anchor) for page, anchor, _ in theirs} <= places


@pytest.mark.parametrize(
    ("query", "name"),
    [("add_item", "shop.Cart.add_item"), ("cart", "shop.Cart"), ("Cart.add", "shop.Cart.add_item")],
)
def test_a_python_name_comes_first(searches, query, name):
    assert searches[1].evaluate(RESULTS, query)[0][2] == name
