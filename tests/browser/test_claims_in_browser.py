"""A claim's evidence, by pointer, by keyboard and on a phone."""

import re

from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect
from support import pages
from support.records import bench, record, save

PROSE = """
Some words lead up to the right edge, where it :claim:`is fast <copy.time[<b>] < 2 ms>`. It is not
:claim:`slow <copy.time[<b>] > 1 s or copy.time[<b>] > 2 s or copy.time[<b>] > 3 s>`.

"""


def test_evidence_shows_on_hover_focus_and_touch(project, browser):
    files = {"index.rst": pages.page(PROSE, pages.run("copy", "print(1)"))}
    save(project.write(files, 'tiledoc_execute = "never"'), record(bench("<b>", 1e-3)))
    address = (project.build().out / "index.html").as_uri()
    with browser.new_context(viewport={"width": 360, "height": 700}, has_touch=True) as context:
        page = context.new_page()
        page.goto(address)
        fast, slow = page.locator(".tiledoc-claim").all()
        box = page.locator(".tiledoc-evidence")
        expect(box).to_be_hidden()

        fast.hover()
        expect(box).to_contain_text("[<b>] < 2 msHolds on H100 (warm L2): ✓ 1.00 ms < 2 ms")
        box.hover()
        expect(box).to_be_visible()
        page.locator("h1").first.hover()
        expect(box).to_be_hidden()

        fast.focus()
        page.keyboard.press("Tab")
        expect(box).to_contain_text("False on H100")
        place = box.bounding_box()
        assert place["x"] >= 0 and place["x"] + place["width"] <= 360
        found = Axe().run(page, context=".tiledoc-claim, .tiledoc-claim-mark, .tiledoc-evidence")
        assert found.violations_count == 0, found.generate_report()
        page.keyboard.press("Escape")
        expect(box).to_be_hidden()

        fast.tap()
        expect(box).to_be_visible()
        expect(slow).to_have_accessible_description(re.compile("False on H100"))
        page.locator("h1").first.tap()
        expect(box).to_be_hidden()
