"""Stepping through an access figure, and reading a profile's margin, on a phone and by keyboard."""

import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect
from support import observed

from tiledoc.diagram.export import overflow

VIEWS = '[{run: turn, lines: "tile[x][y]"}, {run: walk, lines: "sum += X["}]'


@pytest.fixture(scope="module")
def out(tmp_path_factory):
    more = observed.figure("pair", compare=VIEWS)
    built = observed.write(tmp_path_factory.mktemp("observed"), more).build()
    assert not built.warnings
    return built.out


@pytest.fixture
def page(browser):
    with browser.new_context(viewport={"width": 360, "height": 700}) as context:
        yield context.new_page()


def test_the_script_draws_what_the_build_drew(browser, page, out):
    address = (out / "_diagrams/pair.html").as_uri()
    parts = ".row, .ruler, .verdict, tr"
    with browser.new_context(java_script_enabled=False) as context:
        still = context.new_page()
        still.goto(address)
        drawn = still.locator(parts).all_text_contents()
    page.goto(address)
    assert page.locator(parts).all_text_contents() == drawn


def test_warps_requests_and_lanes_are_reached_by_keyboard(page, out):
    page.goto((out / "_diagrams/pair.html").as_uri())
    page.get_by_role("slider", name="Warp").press("ArrowRight")
    for _ in range(2):
        page.get_by_role("button", name="Next request").press("Enter")
    expect(page.locator(".costs")).to_have_text("turn: 32 wavefronts · walk#2: 4 sectors")
    first, second = page.locator(".picture").all()
    first.press("ArrowRight")
    # In its third turn warp 1 has column 17, and lane 1 has row 1.
    expect(page.locator("#readout")).to_contain_text(
        "Lane 1 reads word 49, which holds tile[1, 17]Bank 17, in wavefront 2"
    )
    second.press("End")
    expect(page.locator("#readout")).to_contain_text("Lane 31 reads X[2, 1, 63]")
    page.get_by_role("combobox").select_option(index=1)
    expect(page.locator(".verdict").first).to_have_text("4 sectors which is the ideal")
    page.get_by_role("slider", name="Warp").press("End")
    expect(page.locator(".verdict").last).to_have_text("No such request was traced in warp 7")
    assert overflow(page) == []
    found = Axe().run(page)
    assert found.violations_count == 0, found.generate_report()


def test_a_line_opens_to_its_counts_and_the_sass_loads_on_request(page, out):
    page.goto((out / "index.html").as_uri())
    profile = page.locator("#run-turn .tiledoc-profile").first
    line = profile.locator("details", has=page.locator("summary .tiledoc-waste"))
    line.locator("summary").press("Enter")
    expect(line.locator("p")).to_contain_text("4,194,304 wavefronts, where 131,072 would be ideal")
    profile.get_by_text("All of its SASS").press("Enter")
    wasteful = profile.locator(".tiledoc-sass .tiledoc-line", has=page.locator(".tiledoc-waste"))
    expect(wasteful.first).to_contain_text("32.0× the ideal wavefronts")
    expect(wasteful.first).to_contain_text("LDS")
    assert profile.evaluate("element => element.scrollWidth <= element.clientWidth")
