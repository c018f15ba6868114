"""Listings, opened from file:// as a reader with no server would."""

from pathlib import Path
from urllib.parse import urlsplit
from urllib.request import url2pathname

import pytest
from playwright.sync_api import expect
from support.kept import recorded_project
from support.listings import EXCERPTS, listings_project


@pytest.fixture(scope="module")
def address(tmp_path_factory):
    built = listings_project(tmp_path_factory.mktemp("listings"), EXCERPTS).build()
    return (built.out / "guide/page.html").as_uri()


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


@pytest.mark.parametrize(
    ("excerpt", "line", "instruction"),
    [("of-kernel", 8, "BAR.SYNC"), ("of-diff", 8, "BAR.SYNC"), ("of-header", 2, "MUFU.RSQ")],
)
def test_an_excerpt_leads_to_its_instructions_and_back(page, excerpt, line, instruction):
    holder = page.locator(f".{excerpt}")
    holder.get_by_role("button", name="SASS").click()
    found = holder.locator("[data-from]", has_text=instruction).first
    expect(found).to_be_attached()
    holder.locator(f"[data-line='{line}']").hover()
    expect(found).to_have_class("tiledoc-lit")
    found.hover()
    assert lit_source(holder) == [line]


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


@pytest.mark.parametrize(("width", "beside"), [(360, False), (820, False), (1400, True)])
def test_a_listing_is_beside_the_kernel_only_where_it_cuts_no_line(page, width, beside):
    page.add_style_tag(content="div.document, div.body { width: auto; max-width: none; }")
    kernel = open_listing(page, "PTX")
    page.set_viewport_size({"width": width, "height": 700})
    page.evaluate("new Promise(requestAnimationFrame)")
    source, listing = (block.bounding_box() for block in kernel.locator("pre").all())
    assert (listing["x"] >= source["x"] + source["width"]) == beside
    assert kernel.evaluate("e => e.scrollWidth <= e.clientWidth")
    if width > 360:
        assert kernel.locator("pre").first.evaluate("e => e.scrollWidth <= e.clientWidth")


@pytest.mark.parametrize(("name", "main"), [("PTX", "st.shared"), ("SASS", "STS")])
def test_choosing_a_line_shows_its_main_instruction_and_not_its_set_up(page, name, main):
    page.set_viewport_size({"width": 360, "height": 200})
    kernel = open_listing(page, name)
    kernel.locator("[data-line='7']").focus()
    pane = kernel.locator(".tiledoc-listing pre").bounding_box()
    line = kernel.locator("[data-from].tiledoc-lit", has_text=main).bounding_box()
    assert pane["y"] <= line["y"] <= pane["y"] + pane["height"] - line["height"]


def test_a_page_saved_with_an_open_listing_starts_closed(page, address):
    open_listing(page, "PTX")
    saved = Path(url2pathname(urlsplit(address).path)).with_name("saved.html")
    saved.write_text(page.content(), "utf-8")
    page.goto(saved.as_uri())
    expect(open_listing(page, "PTX").locator(".tiledoc-listing")).to_have_count(1)


def test_the_reader_can_switch_targets_with_a_listing_open(page, tmp_path):
    page.goto((recorded_project(tmp_path).path / "_build/html/index.html").as_uri())
    shown, origin = (
        page.locator(".tiledoc-listing:visible"),
        page.locator(".tiledoc-origin:visible"),
    )
    page.get_by_role("button", name="PTX").click()
    expect(shown).to_contain_text("sqrt.rz")
    expect(origin).to_contain_text("The code that ran, compiled for sm_90")
    page.get_by_label("Compiled version").select_option("sm_80")
    expect(shown).to_contain_text("rcp.rz")
    expect(origin).to_contain_text("Compiled for sm_80")
    expect(page.get_by_role("button", name="PTX")).to_have_attribute("aria-expanded", "true")
