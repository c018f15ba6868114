"""A dataflow on its own: stepping, accessibility, narrow screens, and `tiledoc diagram --test`."""

import subprocess
import sys

import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect
from support.dataflow import CROWDED, SPEC, changed, draw, kernel, results_of
from support.embedding import shows, visit

from tiledoc.diagram.export import check_file, overflow
from tiledoc.diagram.figure import WIDTHS

TWIN = "def warp(A, B):\n    a = A\n    barrier()\n"


@pytest.fixture(scope="module")
def drawn(tmp_path_factory):
    """Each figure, with the file that holds it."""
    folder = tmp_path_factory.mktemp("frames")
    results = results_of(folder, kernel())
    results.kernels["twin"] = kernel(TWIN, "tirx", "twin")
    both = (
        "kind: dataflow\ntitle: Both\nkernel: [twin, warp]\nflow:\n"
        "  - {barrier: Wait, lines: {tirx: barrier(), cuda: __syncthreads()}}"
    )
    found = {}
    for name, spec in {"warp": SPEC, "crowded": CROWDED, "both": both}.items():
        found[name] = figure, path = draw(spec, results), folder / f"{name}.html"
        assert not figure.diagnostics
        path.write_text(figure.html, "utf-8")
    return found


def state(page):
    lit = page.locator(".operand.lit b").all_inner_texts()
    return page.locator("[aria-current] i").all_inner_texts(), lit


def test_stepping_by_mouse_and_keyboard(browser, drawn):
    with visit(browser, drawn["warp"][1].as_uri(), 760) as page:
        assert state(page) == ([], [])
        page.get_by_role("button", name="Load B").click()
        assert state(page) == (["5"], ["b", "br"])
        assert page.locator("pre").inner_text().strip() == (
            'load_x2(br, b + lane % 8 * 16 + lane / 8 % 2 * 8);  // </script> & "no" stmatrix.x4'
        )
        assert (
            page.get_by_role("status").inner_text() == "Step 5 of 7 · reads b · writes br: Load B"
        )
        page.get_by_label("Next step").click()
        assert state(page) == (["6"], ["ar", "br", "dr"])
        page.get_by_label("Back").click()
        page.keyboard.press("Enter")
        assert state(page) == (["4"], ["a", "ar"])
        for key, step in (("ArrowUp", ["3"]), ("End", ["7"]), ("Home", ["1"]), ("Escape", [])):
            page.keyboard.press(key)
            assert state(page)[0] == step
        assert not page.locator("#source").is_visible()
        page.keyboard.press("Tab")
        page.keyboard.press("Space")
        assert state(page) == (["2"], ["B", "b"])

        page.emulate_media(media="print", color_scheme="dark")
        assert not page.locator("#source").is_visible()
        assert page.locator(".step:visible").count() == 7
        faded = "[...document.querySelectorAll('u')].some(u => getComputedStyle(u).opacity < 1)"
        page.wait_for_function(f"!{faded}")


def test_stepping_on_a_phone_keeps_the_step_in_view(browser, drawn, tmp_path):
    host = tmp_path / "host.html"
    frame = f'<iframe src="{drawn["warp"][1].as_uri()}" width="340" height="1400"></iframe>'
    host.write_text(f'<div style="height:300px"></div>{frame}')
    with visit(browser, host.as_uri(), 360) as page:
        page.set_viewport_size({"width": 360, "height": 560})
        inside = page.frame_locator("iframe")
        for _ in range(7):
            inside.get_by_label("Next step").dispatch_event("click")
            expect(inside.locator("[aria-current]")).to_be_in_viewport(ratio=1)
            expect(inside.get_by_label("Forward")).to_be_in_viewport(ratio=1)


def test_touch_and_the_choice_of_language(browser, drawn):
    with visit(browser, drawn["both"][1].as_uri(), 320, has_touch=True) as page:
        page.locator(".step").tap()
        assert page.locator("pre").inner_text().strip() == "barrier()"
        page.get_by_role("button", name="CUDA C++").tap()
        assert page.locator("pre").inner_text().strip() == "__syncthreads();"
        assert overflow(page) == []


@pytest.mark.parametrize("name", ["warp", "crowded"])
def test_it_is_accessible_and_fits_from_320_px_up(browser, drawn, name):
    figure, path = drawn[name]
    with visit(browser, "about:blank", reduced_motion="reduce") as page:
        requests = []
        page.on("request", lambda request: requests.append(request.url))
        page.goto(path.as_uri())
        assert "step 3" in page.locator("#description").inner_text().lower()
        assert (
            page.evaluate("getComputedStyle(document.querySelector('.step')).transition") == "none"
        )
        page.evaluate("document.documentElement.classList.add('framed')")
        for width, expected in zip(WIDTHS, figure.heights, strict=True):
            page.set_viewport_size({"width": width, "height": 800})
            assert overflow(page) == []
            assert page.evaluate("document.body.offsetHeight") == pytest.approx(expected, rel=0.12)
        for theme, width in (("dark", 320), ("light", 760)):
            page.emulate_media(color_scheme=theme)
            shows(page, theme)
            page.set_viewport_size({"width": width, "height": 800})
            for _ in ("whole", "at a step") if name == "warp" else ("whole",):
                found = Axe().run(page)
                assert found.violations_count == 0, found.generate_report()
                page.locator(".step").nth(5).click()
                assert overflow(page) == []
        assert requests == [path.as_uri()]


def test_the_checks_find_each_fault(browser, drawn, tmp_path):
    path = tmp_path / "faulty.html"
    style = "<style>.bar { width: 400px } .tag { position: absolute; left: 9px }</style></head>"
    faults = ("box.height - 0.05", "box.height - 9"), ("</head>", style)
    path.write_text(changed(drawn["warp"][0].html, *faults), "utf-8")
    found = "\n".join(check_file(browser, path))
    assert "height at 760 px: it asks for" in found
    assert "overflow at 320 px: it scrolls sideways" in found
    assert "overflow at 760 px: it scrolls" not in found
    assert '"One warp · 32 threads"' in found


def test_the_command_tests_specs_and_files(tmp_path):
    (tmp_path / "good.yaml").write_text(SPEC)
    (tmp_path / "plain.html").write_text("<p>No script</p>")
    command = [sys.executable, "-m", "tiledoc", "diagram", "--test", "good.yaml", "plain.html"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 1
    assert done.stdout.startswith("good.yaml: ok\nplain.html: height at 760 px: it posts no")
    assert "plain.html: theme: its colours are the same in light and dark" in done.stdout
