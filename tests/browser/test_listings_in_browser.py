"""Listings, opened from file:// as a reader with no server would."""

import pytest
from playwright.sync_api import expect
from support.listings import listings_project


@pytest.fixture(scope="module")
def address(tmp_path_factory):
    return (
        listings_project(tmp_path_factory.mktemp("listings")).build().out / "guide/page.html"
    ).as_uri()


@pytest.fixture
def page(browser, address):
    page = browser.new_page(viewport={"width": 1000, "height": 600})
    errors = []
    page.on("pageerror", lambda error: errors.append(error))
    page.goto(address)
    yield page
    page.close()
    assert errors == []


def open_listing(page, name):
    kernel = page.locator("#kernel-from-cuda")
    kernel.get_by_role("button", name=name).click()
    expect(kernel.locator("[data-from]:visible").first).to_be_visible()
    return kernel


def lit_source(kernel):
    return kernel.locator("[data-line].tiledoc-lit").evaluate_all(
        "l => l.map(e => +e.dataset.line)"
    )


def test_a_listing_loads_only_when_opened_and_closes_again(page):
    loaded = page.locator("script[src*=_listings]")
    expect(loaded).to_have_count(0)
    kernel = open_listing(page, "SASS")
    open_listing(page, "PTX")
    expect(kernel.locator(".tiledoc-listing:visible")).to_contain_text(["bar.sync"])
    kernel.get_by_role("button", name="PTX", expanded=True).click()
    expect(kernel.locator(".tiledoc-listing:visible")).to_have_count(0)
    open_listing(page, "SASS")
    expect(loaded).to_have_count(2)


def test_pointing_lights_up_both_ways(page):
    kernel = open_listing(page, "SASS")
    kernel.locator("[data-line='8']").hover()
    lit = kernel.locator("[data-from].tiledoc-lit")
    expect(lit).to_contain_text(["BAR.SYNC"])
    expect(lit).to_be_in_viewport()
    kernel.locator("[data-from]", has_text=", 2.5").hover()
    assert lit_source(kernel) == [3, 9]
    page.mouse.move(0, 0)
    expect(page.locator(".tiledoc-lit")).to_have_count(0)


def test_the_keyboard_lights_up_both_ways_and_follows_links(page):
    kernel = open_listing(page, "PTX")
    page.keyboard.press("Shift+Tab")
    for key in ("End", "ArrowUp", "ArrowUp", "ArrowUp"):
        page.keyboard.press(key)
    expect(kernel.locator("[data-from].tiledoc-lit")).to_contain_text(["bar.sync"])
    kernel.locator("[data-from]", has_text="ld.global").focus()
    assert lit_source(kernel) == [7]
    page.keyboard.press("Enter")
    assert page.url.endswith("page.html#ptx-ld.global")


@pytest.mark.parametrize("width", [360, 1400])
def test_a_listing_is_beside_the_kernel_where_it_fits(page, width):
    page.set_viewport_size({"width": width, "height": 700})
    page.add_style_tag(content="div.document, div.body { width: auto; max-width: none; }")
    kernel = open_listing(page, "PTX")
    source, listing = (block.bounding_box() for block in kernel.locator("pre").all())
    assert (listing["x"] >= source["x"] + source["width"]) == (width > 360)
    assert kernel.evaluate("e => e.scrollWidth <= e.clientWidth")
