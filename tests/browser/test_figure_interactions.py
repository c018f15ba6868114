"""Each interaction of the measured figures, by pointer and by keyboard, and the values it shows."""

import re

import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect
from support.figures import bench, draw, draw_recorded, emitted, record, stamps

from tiledoc.diagram.export import overflow

MARKUP = "</script><b>\"&'"
RUN = record(
    {
        "stamps": stamps([(0, 1), (100, 0), (400, None)], [(50, 0), (150, 1), (800, None)]),
        "cycles": emitted([[32.25, 1.5], [1.25, 0]], "float32"),
    },
    [
        bench("slow", 4, flops=8e12, bytes=4e12),
        bench("fast", 0.5, flops=8e12, bytes=1e11),
        bench("peer", 1, flops=8e12),
    ],
)
CHART = "kind: chart\ntitle: Speeds\nrun: r\nbaseline: peer\n"
SPECS = {
    "banks": "kind: banks\ntitle: Floats\nrun: r\nshape: 32x32\ncycles: cycles\n"
    "layouts: [none, {name: padded, pad: 4}]\naccesses: [column, row]",
    "swizzles": "kind: banks\ntitle: Halves\nshape: 8x64\nelement_bytes: 2",
    "timeline": "kind: timeline\ntitle: Roles\nrun: r\nphases: [wait, work]\nwaits: wait\n"
    "traces: {emitted: stamps, tracks: [producer, consumer]}",
    "bars": CHART + "points: [slow, fast]",
    "lines": CHART + "type: lines\npoints: [{bench: slow, x: 1024}, {bench: fast, x: 4096}]",
    "roofline": CHART + "type: roofline\npoints: [slow, fast]\n"
    "ceilings: [{label: peak, value: 20e12}, {label: memory, value: 2e12, metric: bytes}]",
    "path": "kind: layout\ntitle: Order\n"
    "tiles: {shape: 4x16, formula: {order: 4 * col + row}, path: order}",
    "empty": "kind: chart\ntitle: Nothing\nrun: gone\npoints: a",
}


def figure(name):
    return draw(SPECS[name], r=RUN) if name in SPECS else draw_recorded(name)


@pytest.fixture(scope="module")
def page(browser):
    with browser.new_context(has_touch=True) as context:
        yield context.new_page()


@pytest.fixture
def show(page, tmp_path):
    """Opens a figure. No test may raise a script error or make a request."""
    faults = []
    handlers = {
        "pageerror": lambda error: faults.append(error),
        "request": lambda request: request.is_navigation_request() or faults.append(request),
    }

    def open_figure(shown, width=740, theme="light"):
        path = tmp_path / "figure.html"
        path.write_text((figure(shown) if isinstance(shown, str) else shown).html, "utf-8")
        page.set_viewport_size({"width": width, "height": 1400})
        page.emulate_media(color_scheme=theme)
        page.mouse.move(0, 0)
        page.goto(path.as_uri())

    for event, handler in handlers.items():
        page.on(event, handler)
    yield open_figure
    for event, handler in handlers.items():
        page.remove_listener(event, handler)
    assert faults == []


def said(page):
    return page.locator("#readout").inner_text().split("\n")


def texts(page, selector):
    return page.locator(selector).all_text_contents()


def press(page, *keys):
    for key in keys:
        page.keyboard.press(key)


def cell(page, row, column, tile=0):
    return page.locator(".tile").nth(tile).locator("tbody tr").nth(row).locator("td").nth(column)


def button(page, name):
    return page.get_by_role("button", name=name, exact=True)


by_both = pytest.mark.parametrize("pointer", [True, False], ids=["pointer", "keyboard"])


@by_both
def test_an_element_shows_its_owner(page, show, pointer):
    show("layout_ldmatrix_x4")
    if pointer:
        cell(page, 9, 3).hover()
    else:
        press(page, "Tab", "PageDown", *["ArrowUp"] * 6, *["ArrowRight"] * 3)
    assert said(page)[0] == "Tile[9, 3]: lane 5, reg 1, half 1"
    assert texts(page, "td.lit, td.kin") == ["5"] * 8
    assert texts(page, ".picker .lit") == ["5"]
    page.mouse.move(0, 0) if pointer else press(page, "Escape")
    assert said(page) == [""] and not texts(page, ".lit")


@by_both
def test_a_lane_shows_its_elements(page, show, pointer):
    show("layout_ldmatrix_x4")
    if pointer:
        button(page, "lane 9").hover()
    else:
        press(page, "Tab", "Tab", "ArrowDown", "ArrowRight")
    assert said(page) == ["lane 9", "8 elements of Tile: row 2, 10; col 2, 3, 10, 11"]
    assert texts(page, "td.lit") == ["9"] * 8
    if pointer:
        button(page, "lane 9").click()
        button(page, "reg").click()
    else:
        press(page, "Tab", "ArrowRight")
    assert texts(page, "td.lit") == list("00221133")


@by_both
def test_an_output_lights_up_what_feeds_it(page, show, pointer):
    show("layout_mma_m16n8k16")
    if pointer:
        cell(page, 2, 7, tile=2).tap()
    else:
        press(page, "Tab", "Tab", "Tab", "Home", "ArrowDown", "ArrowDown", "End")
    assert said(page) == [
        "D[2, 7]: lane 11, reg 1 (d1)",
        "A[2, :] comes from lanes 8–11",
        "B[:, 7] comes from lanes 28–31",
    ]
    row, column = (texts(page, f".color-{operand} .lit") for operand in "ab")
    assert " ".join(row) == "8 8 9 9 10 10 11 11 8 8 9 9 10 10 11 11"
    assert " ".join(column) == "28 28 29 29 30 30 31 31 28 28 29 29 30 30 31 31"
    assert page.locator("td.lit").count() == 33
    assert texts(page, ".feeds-a, .feeds-b") == ["8", "9", "10", "11", "28", "29", "30", "31"]


@by_both
def test_a_large_tile_is_a_map_with_a_window(page, show, pointer):
    show("layout_wgmma_block")
    if pointer:
        box = page.locator(".map").bounding_box()
        page.mouse.click(
            box["x"] + box["width"] * 248.5 / 256, box["y"] + box["height"] * 36.5 / 128
        )
        cell(page, 1, 14).hover()
    else:
        press(page, "Tab", "ArrowDown", "ArrowDown", "End", "Tab", "ArrowDown", "ArrowLeft")
    assert said(page)[0] == "D[33, 254]: warp 2, lane 7, reg 124"
    assert texts(page, "tbody th")[0] == "32" and texts(page, "thead th")[0] == "240"
    assert page.locator("td").count() < 300
    if pointer:
        button(page, "warp 7").click()
        button(page, "lane 1").click()
    else:
        press(page, "Tab", "End", "Tab", "ArrowRight")
    assert said(page)[0] == "warp 7, lane 1"
    assert said(page)[1].startswith("128 elements of D: m 112, 120; n 2, 3, 10, 11")
    assert texts(page, "td.lit") == ["1"] * 8


@pytest.mark.parametrize(
    ("name", "selector", "size"),
    [
        ("layout_mma_m16n8k16", "tbody tr:nth-child(10) td:nth-of-type(4)", (390, 660)),
        ("layout_mma_m16n8k16", "tbody tr:nth-child(10) td:nth-of-type(4)", (1366, 650)),
        ("banks", ".words i:nth-child(70)", (390, 660)),
        ("lines", ".point .marker", (390, 660)),
    ],
)
def test_the_answer_stays_in_view_beside_the_choice(page, tmp_path, name, selector, size):
    """The frame is taller than the screen, and each choice is made at an edge of the screen."""
    gap = '<div style="height:700px"></div>'
    frame = '<iframe src="figure.html" style="width:min(96%,740px);height:1600px"></iframe>'
    (tmp_path / "figure.html").write_text(figure(name).html, "utf-8")
    (tmp_path / "host.html").write_text(gap + frame + gap)
    page.set_viewport_size({"width": size[0], "height": size[1]})
    page.goto((tmp_path / "host.html").as_uri())
    inside = page.frame_locator("iframe")
    chosen, answer = inside.locator(selector).first, inside.locator("#readout")
    for edge in ("start", "end"):
        chosen.evaluate("(it, block) => it.scrollIntoView({block})", edge)
        box = chosen.bounding_box()
        page.mouse.click(box["x"] + box["width"] / 2, box["y"] + box["height"] / 2)
        expect(answer).to_be_in_viewport(ratio=1)
        assert abs(answer.bounding_box()["y"] - box["y"]) < 130
        page.keyboard.press("Escape")


def test_tab_keeps_the_choice_and_registers_differ_in_hue(page, show):
    show("layout_mma_m16n8k16")
    paints = "all => new Set(all.map(it => getComputedStyle(it).getPropertyValue('--ink'))).size"
    assert page.locator(".color-a tbody td").evaluate_all(paints) == 4
    cell(page, 9, 3).click()
    page.mouse.move(0, 0)
    press(page, "Tab", "Tab", "Tab")
    assert said(page)[0] == "A[9, 3]: lane 5, reg 1, half 1 (a3)"


def test_the_numbers_of_banks_show_on_a_phone(page, show):
    show("banks", 350)
    size = "it => parseFloat(getComputedStyle(it).fontSize)"
    assert all(page.locator(f"{part} i").first.evaluate(size) >= 9 for part in (".words", ".load"))


def test_a_path_and_a_list_of_owners(page, show):
    show("path")
    assert page.locator(".arrows line").count() == 63
    page.get_by_role("combobox").select_option("41")
    assert said(page) == ["order 41", "1 element: row 1; col 10"]
    page.get_by_role("combobox").press("ArrowDown")
    assert texts(page, "td.lit") == ["42"]


@by_both
def test_switching_layout_and_access(page, show, pointer):
    def verdict():
        return page.locator(".verdict:visible").inner_text()

    show("banks")
    assert verdict() == (
        "32-way conflict The column read takes 32 wavefronts where 1 would do; "
        "32.2 cycles measured."
    )
    assert texts(page, ".load i") == ["32"] + [""] * 31
    assert page.locator(".words .clash").count() == 32
    button(page, "padded").click() if pointer else press(page, "Tab", "ArrowRight")
    assert verdict() == "No conflict The column read takes 1 wavefront; 1.2 cycles measured."
    assert "132 * row + 4 * col" in page.locator(".rule:visible").inner_text()
    assert texts(page, ".load i") == ["1"] * 32 and not texts(page, ".words .clash")
    button(page, "row").click() if pointer else press(page, "Tab", "Tab", "Enter")
    assert verdict() == "No conflict The row read takes 1 wavefront."
    assert texts(page, ".words .read") == ["0"] * 32
    button(page, "tile").click() if pointer else press(page, "Tab", "ArrowRight")
    assert texts(page, ".words i")[32:64] == [str(bank % 32) for bank in range(1, 33)]
    page.locator(".cases td").nth(1).click()
    assert verdict() == "No conflict The row read takes 1 wavefront; 1.5 cycles measured."


@by_both
def test_a_word_stays_chosen_through_the_swizzles(page, show, pointer):
    show("swizzles")
    button(page, "ldmatrix").click()
    if pointer:
        page.locator(".words i").nth(5 * 32 + 1).click()
    else:
        press(page, "Tab", "Tab", "Tab", "ArrowRight", *["ArrowDown"] * 5)
    assert said(page) == ["Row 5, column 2, 3: bank 1, byte 644", "Read by lane 5, in conflict."]
    places = {"padded": 724, "32 B swizzle": 180, "64 B swizzle": 356, "128 B swizzle": 724}
    for layout, byte in places.items():
        button(page, layout).click()
        assert said(page)[0] == f"Row 5, column 2, 3: bank {byte // 4 % 32}, byte {byte}"
        assert said(page)[1] == "Read by lane 5, with no conflict."


@by_both
def test_inspecting_and_zooming_a_timeline(page, show, pointer):
    show("timeline")
    wait, shown = page.locator(".track .wait").nth(1), page.locator("#range")
    wait.click() if pointer else page.locator(".traces").press("ArrowDown")
    assert said(page) == ["wait: 100 cycles", "consumer; from 50 to 150; 1 of 1"]
    width = wait.bounding_box()["width"]
    button(page, "Zoom in").click() if pointer else press(page, "+")
    expect(shown).to_have_text("Cycles 50 to 450")
    assert wait.bounding_box()["width"] == pytest.approx(2 * width, abs=1)
    button(page, "Later").click() if pointer else button(page, "Later").press("Enter")
    expect(shown).to_have_text("Cycles 250 to 650")
    assert texts(page, ".axis i")[:2] == ["250", "300"]
    button(page, "Fit").click() if pointer else page.locator(".traces").press("0")
    expect(shown).to_have_text("Cycles 0 to 800")
    expect(page.locator("#overhead")).to_contain_text("about 10 cycles")


def test_a_timeline_is_whole_before_its_first_frame(browser):
    """A page can finish loading before its first frame, which is when observers first report."""
    with browser.new_context(viewport={"width": 740, "height": 900}) as context:
        page = context.new_page()
        page.evaluate("() => { ResizeObserver.prototype.observe = () => {}; }")
        page.set_content(figure("timeline").html)
        assert texts(page, ".axis i") == [str(at) for at in range(0, 800, 100)]
        assert page.locator(".track .named").count() == 4
        expect(button(page, "Fit")).to_be_disabled()


def test_each_phase_of_a_timeline_has_its_own_colour(page, show):
    run = record({"stamps": stamps([*((100 * n, n) for n in range(8)), (800, None)])})
    spec = (
        f"kind: timeline\ntitle: T\nrun: r\nphases: {list('abcdefgh')}\ntraces: {{emitted: stamps}}"
    )
    show(draw(spec, r=run))
    paints = "spans => spans.map(span => getComputedStyle(span).backgroundColor)"
    colours = page.locator(".track i").evaluate_all(paints)
    assert colours == page.locator(".legend .swatch").evaluate_all(paints)
    assert len(set(colours)) == 8


def test_the_wheel_zooms_and_a_drag_pans(page, show):
    show("timeline")
    box = page.locator(".track").first.bounding_box()
    page.mouse.move(box["x"] + box["width"] / 2, box["y"] + 5)
    page.keyboard.down("Control")
    page.mouse.wheel(0, -100)
    page.keyboard.up("Control")
    expect(page.locator("#range")).to_have_text(re.compile("Cycles (199|20[01]) to (599|60[01])"))
    page.mouse.down()
    page.mouse.move(box["x"] + box["width"] * 0.75, box["y"] + 5, steps=2)
    page.mouse.up()
    expect(page.locator("#range")).to_have_text(re.compile("Cycles (99|10[01]) to (499|50[01])"))


@by_both
@pytest.mark.parametrize(
    ("name", "more"), [("bars", ""), ("lines", " · x: 4096"), ("roofline", " · 80.0 FLOP/byte")]
)
def test_reading_a_chart_and_its_table(page, show, name, more, pointer):
    show(name)
    if pointer:
        page.locator(".bar, .point .marker").nth(1).hover()
    else:
        press(page, "Tab", "ArrowRight")
    detail = "16.0 TFLOP/s · Quartiles 12.8–20.0, of 20 samples · "
    detail += "2.00× the speed of peer (8.00 TFLOP/s)"
    assert said(page) == ["fast", *(detail + more).split(" · ")]
    expect(page.get_by_role("table")).to_be_hidden()
    page.get_by_text("Table view").click() if pointer else press(page, "Tab", "Enter")
    assert page.get_by_role("cell").all_inner_texts()[:3] == [
        "2.00 TFLOP/s",
        "1.60–2.50",
        "2.00 ÷ 8.00 = 0.25×",
    ]


def test_bars_are_drawn_to_scale(page, show):
    show("bars")
    slow, fast = (page.locator(".fill").nth(index).bounding_box() for index in (0, 1))
    per_unit = fast["width"] / 16
    assert slow["width"] == pytest.approx(2 * per_unit, abs=1)
    assert page.locator(".rule").first.bounding_box()["x"] + 1 == pytest.approx(
        slow["x"] + 8 * per_unit, abs=1
    )
    assert page.locator(".spread").nth(1).bounding_box()["width"] == pytest.approx(
        7.2 * per_unit, abs=1
    )


def test_a_specs_words_stay_text(page, show):
    quoted = "'" + MARKUP.replace("'", "''") + "'"
    show(draw(SPECS["path"].replace("{shape", f"{{name: {quoted}, shape")))
    cell(page, 0, 1).hover()
    assert said(page)[0] == f"{MARKUP}[0, 1]: order 4"
    show(draw(CHART + f"points: {{bench: slow, label: {quoted}}}", r=RUN))
    page.locator(".bar").hover()
    assert said(page)[0] == MARKUP


@pytest.mark.parametrize(
    "name",
    [
        "layout_mma_m16n8k8",
        "layout_wgmma",
        "swizzles",
        "timeline_buffering",
        "bars",
        "roofline",
        "empty",
    ],
)
def test_accessible_in_both_themes_and_readable_on_a_phone(page, show, name):
    for theme, width in (("light", 740), ("dark", 320)):
        show(name, width, theme)
        page.evaluate("""() => {
            document.querySelector("details")?.setAttribute("open", "");
            [...document.querySelectorAll("table[tabindex], [role=application]")].at(-1)?.focus();
        }""")
        assert overflow(page) == []
        found = Axe().run(page)
        assert found.violations_count == 0, found.generate_report()


def test_without_scripts_each_figure_still_shows(browser):
    with browser.new_context(java_script_enabled=False) as context:
        page = context.new_page()
        shown = {
            "layout_wgmma": "td.k0",
            "banks": ".words .clash",
            "timeline": ".track i",
            "bars": ".fill",
        }
        for name, selector in shown.items():
            page.set_content(figure(name).html)
            assert page.locator(selector).last.is_visible()
            assert page.locator("button:visible").count() == 0
