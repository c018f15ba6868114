"""Opens every page of the built site on a phone-sized screen."""

import re
from collections import Counter
from functools import cache
from html import unescape
from html.parser import HTMLParser
from pathlib import Path
from urllib.parse import unquote, urljoin, urlsplit

import pytest
from bs4 import BeautifulSoup
from playwright.sync_api import expect
from support.project import REPOSITORY

PHONE = {"width": 360, "height": 740}
SURVEY = Path(__file__).with_name("survey.js").read_text("utf-8")


@cache
def anchors(path):
    found = {"", "top"}
    parser = HTMLParser()
    parser.handle_starttag = lambda tag, attributes: found.add(dict(attributes).get("id"))
    parser.feed(path.read_text("utf-8"))
    return found


def leads_somewhere(site, address):
    parts = urlsplit(address)
    path = site / unquote(parts.path).lstrip("/")
    path = path / "index.html" if path.is_dir() else path
    return path.is_file() and (not parts.fragment or unquote(parts.fragment) in anchors(path))


@pytest.fixture(scope="module")
def origin(site, serve):
    return serve(site)


@pytest.fixture(scope="module")
def visits(site, origin, browser):
    """For each page, its survey and what the browser reported while it loaded."""
    page = browser.new_page(viewport=PHONE)
    errors, requests = [], []
    page.on("console", lambda message: message.type == "error" and errors.append(message.text))
    page.on("pageerror", lambda error: errors.append(str(error)))
    page.on("request", lambda request: requests.append(request.url))
    # Such a request is a failure, and is never sent.
    page.route(re.compile(f"^(?!{re.escape(origin)}/)"), lambda route: route.abort())
    found = {}
    # Header pages come from three templates, so every fourth stands for the others.
    left_out = set(headers := sorted(site.glob("reference/headers/*/**/*.html"))) - {*headers[::4]}
    for path in sorted(set(site.rglob("*.html")) - left_out):
        name = path.relative_to(site).as_posix()
        if not name.startswith(("_static/", "_diagrams/thumbnails/")):
            page.goto(f"{origin}/{name}")
            survey = page.evaluate(SURVEY)
            found[name] = survey | {"errors": errors[:], "loads": survey["loads"] + requests}
            del errors[:], requests[:]
    page.close()
    assert {"index.html", "guides/tma.html", "reference/instructions/wgmma.html"} <= found.keys()
    return found


def test_no_page_logs_an_error(visits):
    assert {name: visit["errors"] for name, visit in visits.items() if visit["errors"]} == {}


def test_no_page_scrolls_sideways(visits):
    assert {
        name: visit["overflow"] for name, visit in visits.items() if visit["overflow"] > 0
    } == {}


def test_no_table_or_instruction_form_is_cut_off(visits):
    assert {name: visit["cut"] for name, visit in visits.items() if visit["cut"]} == {}


def test_nothing_is_loaded_from_another_host(visits, origin):
    loads = {(name, address) for name, visit in visits.items() for address in visit["loads"]}
    assert {load for load in loads if not load[1].startswith((origin, "data:", "blob:"))} == set()


def test_no_link_is_broken(visits, origin, site):
    users = {url: name for name, visit in visits.items() for url in visit["links"] + visit["loads"]}
    for path in site.glob("reference/headers/**/*.html"):
        name = path.relative_to(site).as_posix()
        links = re.findall(r'<a [^>]*?href="([^"]*)"', path.read_text("utf-8"))
        users |= {urljoin(f"{origin}/{name}", unescape(link)): name for link in links}
    own = [url for url in users if url.startswith(origin)]
    assert {url: users[url] for url in own if not leads_somewhere(site, url)} == {}


def test_no_page_has_an_id_twice(site):
    for path in site.rglob("*.html"):
        ids = Counter(re.findall(r'<[^<>]*\sid="([^"]*)"', path.read_text("utf-8")))
        assert [name for name, count in ids.items() if count > 1] == [], path


def test_the_first_screen_says_what_this_is_beside_a_live_diagram(browser, origin):
    page = browser.new_page(viewport={"width": 1366, "height": 768})
    page.goto(origin)
    page.frame_locator(".hero iframe").locator("[tabindex='0']").first.focus()
    for part in ("h1", ".hero-text", ".hero iframe"):
        box = page.locator(part).bounding_box()
        assert box["y"] + box["height"] <= 768, part
    page.close()


def test_guides_open_on_cuda_and_their_next_agrees_with_the_button(site):
    checked = 0
    for path in (site / "guides").rglob("*.html"):
        page = BeautifulSoup(path.read_text("utf-8"), "html.parser")
        for tabs in page.select(".sd-tab-set:has(> [data-sync-id=cuda])"):
            assert tabs.select_one("input[checked] + label")["data-sync-id"] == "cuda", path.name
        if link := page.select_one("section#next p a:has(.doc)"):
            assert link["href"] == page.select_one("link[rel=next]")["href"], path.name
            checked += 1
    assert checked >= 7


def test_the_copy_button_leaves_out_prompts(browser, origin):
    with browser.new_context(permissions=["clipboard-read", "clipboard-write"]) as context:
        page = context.new_page()
        page.goto(f"{origin}/manual/embedding.html")
        page.locator(".highlight-console .copybtn").first.dispatch_event("click")
        lines = page.evaluate("navigator.clipboard.readText()").splitlines()
    assert lines and all(line.startswith("tiledoc diagram") for line in lines)


def test_the_gallery_has_every_spec_and_filters_and_opens_them(browser, origin):
    page = browser.new_page(viewport={"width": 1280, "height": 800})
    page.goto(f"{origin}/gallery.html")
    cards = page.locator(".tiledoc-card:visible")
    names = cards.evaluate_all("cards => cards.map(card => card.id.replace('gallery-', ''))")
    assert names[0] == "tile_patterns"
    assert set(names) >= {path.stem for path in (REPOSITORY / "diagrams").glob("*.yaml")}
    assert page.evaluate("document.body.scrollHeight") < 100 * len(names)
    expect(page.frame_locator("#gallery-tile_patterns iframe").locator("main")).to_be_visible()
    assert len(page.frames) < len(names)
    page.get_by_label("Filter the diagrams").fill("TMA")
    expect(page.locator("#gallery-layout_stmatrix")).to_be_hidden()
    page.get_by_role("button", name="Banks", exact=True).click()
    expect(page.locator("#gallery-tma")).to_be_hidden()
    page.locator("#gallery-banks_tma_swizzles > button").click()
    frame = page.frame_locator(":popover-open iframe")
    expect(frame.locator("main.banks")).to_be_visible()
    page.close()


@pytest.mark.parametrize("reach", ["hover", "focus"])
def test_a_name_in_a_header_shows_its_declaration(browser, origin, reach):
    page = browser.new_page()
    page.goto(f"{origin}/reference/headers/source/gemm/ring.cuh.html")
    getattr(page.get_by_role("link", name="Mbarrier", exact=True).first, reach)()
    tip = page.get_by_role("tooltip")
    assert "Mbarrier" in tip.locator("code").inner_text()
    assert tip.locator("p").inner_text() and "mbarrier.cuh" in tip.inner_text()
    page.keyboard.press("Escape")
    assert not tip.is_visible()
    page.close()
