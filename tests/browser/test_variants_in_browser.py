"""Choosing a variant: by pointer and keyboard, on a phone, in the address, and within a figure."""

import re

import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect
from support import pages, varied
from support.project import Project

PROSE = "It takes :measured:`tile(TILE=32, PAD=0).emitted[wavefronts]` wavefronts.\n\n"
FILL = pages.run("fill", "print(1)", "fill", vary="SIZE = 64, 128, 65536", invalid=varied.TOO_LARGE)


@pytest.fixture(scope="module")
def out(tmp_path_factory):
    files = {
        "index.rst": varied.page(PROSE, varied.FIGURE, invalid=varied.INVALID),
        "code.rst": pages.page(varied.LISTED, FILL, ".. kernel-excerpt:: fill\n"),
    }
    project = Project(tmp_path_factory.mktemp("varied"))
    built = project.write(files, 'suppress_warnings = ["tiledoc.missing"]').build()
    assert built.warnings == []
    return built.out


@pytest.fixture
def page(browser):
    with browser.new_context(viewport={"width": 360, "height": 700}, has_touch=True) as context:
        errors = []
        context.on("weberror", lambda error: errors.append(error.error))
        yield context.new_page()
        assert errors == []


def choice(page, name, value):
    return page.get_by_role("radiogroup", name=name).get_by_role("radio", name=value, exact=True)


def chosen_in(frame):
    return frame.locator(".variants [aria-current]")


def test_a_choice_changes_the_panel_the_chart_the_figure_and_the_address(page, out):
    loaded = []
    page.on("request", lambda request: loaded.append(request.url))
    page.goto((out / "index.html").as_uri())
    panel, figure = page.locator(".tiledoc-panel"), page.frame_locator("iframe")
    expect(chosen_in(figure)).to_have_text(["16", "0"])
    assert not [url for url in loaded if "--" in url.rpartition("/")[2]]
    steps = page.evaluate("history.length")

    page.get_by_text("Checks and toolchain").tap()
    choice(page, "PAD", "1").tap()
    expect(panel).to_contain_text("tile 16, pad 1")
    choice(page, "TILE", "16").focus()
    page.keyboard.press("ArrowRight")
    expect(panel).to_contain_text("tile 32, pad 1")
    expect(panel.locator("details")).to_have_attribute("open", "")
    expect(page.locator("tr[aria-current] th")).to_have_text(["32", "1"])
    expect(chosen_in(figure)).to_have_text(["32", "1"])
    expect(page.locator(".tiledoc-download")).to_contain_text("tile--pad-1--tile-32-example.py")
    assert page.url.endswith("?tile.TILE=32&tile.PAD=1")
    assert page.evaluate("document.documentElement.scrollWidth") <= 360
    found = Axe().run(page, context=".tiledoc-variants")
    assert found.violations_count == 0, found.generate_report()

    page.keyboard.press("ArrowRight")
    expect(panel).to_contain_text(re.compile("Fails on purpose.*a warp has 32 lanes", re.DOTALL))
    figure.get_by_role("link", name="16").press("Enter")
    expect(panel).to_contain_text("tile 16, pad 1")
    expect(choice(page, "TILE", "16")).to_be_checked()
    expect(figure.get_by_role("link", name="16")).to_be_focused()
    assert page.evaluate("history.length") == steps

    page.locator(".tiledoc-measured a").tap()
    expect(panel).to_contain_text("tile 32, pad 0")
    page.locator("tr", has_text="32").filter(has_text="Passed").last.tap()
    expect(panel).to_contain_text("tile 32, pad 1")
    page.reload()
    expect(panel).to_contain_text("tile 32, pad 1")
    page.goto(f"{(out / 'index.html').as_uri()}?tile.TILE=7&tile.PAD=1")
    expect(panel).to_contain_text("tile 16, pad 1")


def test_an_open_listing_follows_the_choice(page, out):
    page.goto((out / "code.html").as_uri())
    for button in page.get_by_role("button", name="PTX").all():
        button.click()
    listings = page.locator(".tiledoc-listing")
    expect(listings).to_contain_text(["tile[256]"] * 2)
    choice(page, "SIZE", "65536").check()
    expect(page.locator("#kernel-fill")).to_contain_text("this kernel does not compile")
    expect(listings).to_have_count(0)
    choice(page, "SIZE", "128").check()
    expect(listings).to_contain_text(["tile[512]"] * 2)
    expect(page.locator("#kernel-fill")).to_contain_text("This code is for SIZE = 128.")
    page.locator('#kernel-fill [data-line="1"]').press("ArrowDown")
    expect(page.locator('#kernel-fill [data-line="2"]')).to_be_focused()


def test_a_variant_that_cannot_be_loaded_is_not_shown_as_chosen(page, out, serve):
    page.route("**/*.variant*", lambda route: route.abort())
    page.goto(f"{serve(out)}/index.html")
    choice(page, "PAD", "1").click()
    expect(page.get_by_role("status")).to_contain_text("could not be loaded")
    expect(choice(page, "PAD", "0")).to_be_checked()
    page.unroute("**/*.variant*")
    choice(page, "PAD", "1").click()
    expect(page.locator(".tiledoc-panel")).to_contain_text("tile 16, pad 1")


def test_a_figure_on_another_site_has_its_own_controls(page, out, serve, tmp_path):
    figures = f"{serve(out)}/_diagrams"
    (tmp_path / "index.html").write_text(
        f'<script src="{figures}/embed.js"></script>'
        f'<iframe data-tiledoc src="{figures}/banks.html" width="100%"></iframe>'
    )
    page.goto(serve(tmp_path))
    figure = page.frame_locator("iframe")
    figure.get_by_role("link", name="64").press("Enter")
    expect(chosen_in(figure)).to_have_text(["64", "0"])
    expect(figure.locator(".evidence")).to_contain_text("fails on purpose")
    expect(figure.get_by_role("link", name="64")).to_be_focused()


def test_without_scripts_there_is_a_table(browser, out):
    with browser.new_context(java_script_enabled=False) as context:
        page = context.new_page()
        page.goto((out / "index.html").as_uri())
        expect(page.locator(".tiledoc-choices")).to_be_hidden()
        expect(page.locator(".tiledoc-overview tbody tr:visible")).to_have_count(6)
        expect(page.locator(".tiledoc-overview")).to_contain_text("a warp has 32 lanes")
