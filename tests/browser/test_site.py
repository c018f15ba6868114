"""Opens every page of the built site on a phone-sized screen."""

import re
from functools import cache
from html.parser import HTMLParser
from pathlib import Path
from urllib.parse import unquote, urlsplit

import pytest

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
    for path in sorted(site.rglob("*.html")):
        name = path.relative_to(site).as_posix()
        if not name.startswith("_static/"):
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


def test_nothing_is_loaded_from_another_host(visits, origin):
    loads = {(name, address) for name, visit in visits.items() for address in visit["loads"]}
    assert {load for load in loads if not load[1].startswith((origin, "data:", "blob:"))} == set()


def test_no_link_is_broken(visits, origin, site):
    users = {url: name for name, visit in visits.items() for url in visit["links"] + visit["loads"]}
    own = [url for url in users if url.startswith(origin)]
    assert {url: users[url] for url in own if not leads_somewhere(site, url)} == {}


def test_the_first_screen_says_what_this_is_beside_a_live_diagram(browser, origin):
    page = browser.new_page(viewport={"width": 1366, "height": 768})
    page.goto(origin)
    page.frame_locator(".hero iframe").locator("[tabindex='0']").first.focus()
    for part in ("h1", ".hero-text", ".hero iframe"):
        box = page.locator(part).bounding_box()
        assert box["y"] + box["height"] <= 768, part
    page.close()


def test_search_finds_an_instruction_by_its_mnemonic(browser, origin):
    page = browser.new_page()
    page.goto(f"{origin}/search.html?q=cp.async.bulk.tensor")
    first = page.locator("#search-results li a").first
    assert first.get_attribute("href").endswith("bulk_copies.html#ptx-cp.async.bulk.tensor")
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
