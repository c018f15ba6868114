"""Diagrams that leave the site: as pictures, and as pages that a browser saved."""

import io
import re
import subprocess
import sys
from xml.etree import ElementTree

import pytest
from PIL import Image, ImageChops, ImageFilter, ImageStat

from tiledoc.cli import main
from tiledoc.diagram.export import DENSITY, picture
from tiledoc.model.diagnostics import InputError

SVG = "{http://www.w3.org/2000/svg}"


def diagram(site, name):
    return (site / "_diagrams" / f"{name}.html").read_text("utf-8")


def grey(data):
    return Image.open(io.BytesIO(data)).convert("L")


@pytest.mark.parametrize(("name", "theme"), [("gemm_steps", "light"), ("gemm_roofline", "dark")])
def test_a_charts_svg_looks_like_its_png(browser, site, tmp_path, name, theme):
    png, svg = (picture(browser, diagram(site, name), end, theme, 700) for end in (".png", ".svg"))
    root = ElementTree.fromstring(svg)
    assert not list(root.iter(f"{SVG}foreignObject"))
    assert any("TFLOP/s" in text.text for text in root.iter(f"{SVG}text"))
    expected = grey(png)
    assert expected.width == 700 * DENSITY
    assert (ImageStat.Stat(expected).mean[0] < 128) == (theme == "dark")

    (tmp_path / "chart.svg").write_bytes(svg)
    size = {"width": 700, "height": expected.height // DENSITY}
    with browser.new_context(viewport=size, device_scale_factor=DENSITY) as context:
        page = context.new_page()
        page.goto((tmp_path / "chart.svg").as_uri())
        drawn = grey(page.screenshot())
    # Blurring forgives a shift of a pixel, but not a missing label, line or marker.
    inside = (20, 20, expected.width - 20, expected.height - 20)
    blurred = (
        image.crop(inside).filter(ImageFilter.GaussianBlur(6)) for image in (expected, drawn)
    )
    assert ImageChops.difference(*blurred).getextrema()[1] < 24


def test_only_diagrams_make_pictures_and_only_charts_make_svg(browser, site):
    assert grey(picture(browser, diagram(site, "warp_matrix"), ".png", "light", 400)).height > 1000
    with pytest.raises(InputError, match="only a chart"):
        picture(browser, diagram(site, "warp_matrix"), ".svg", "light", 400)
    with pytest.raises(InputError, match="not a diagram"):
        picture(browser, "<html></html>", ".png", "light", 400)


def test_the_command_makes_a_picture_of_a_spec(tmp_path):
    (tmp_path / "rows.yaml").write_text(
        "kind: layout\ntitle: Rows\ntiles: {shape: 2x2, formula: {order: 2 * row + col}}"
    )
    options = ["-o", "rows.PNG", "--theme", "Dark", "--width", "400"]
    subprocess.run(
        [sys.executable, "-m", "tiledoc", "diagram", "rows.yaml", *options],
        cwd=tmp_path,
        check=True,
    )
    image = grey((tmp_path / "rows.PNG").read_bytes())
    assert image.width == 400 * DENSITY and ImageStat.Stat(image).mean[0] < 128


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["a.yaml", "--theme", "dark"], "to make a picture"),
        (["a.html", "-o", "b.jpg"], "to make a picture"),
        (["a.html", "-o", "b.png", "--width", "0"], "--width is from 300 to 2000"),
        (["a.html", "-o", "b.png"], "cannot read a.html"),
    ],
)
def test_mistaken_options_are_explained(arguments, message, capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert main(["diagram", *arguments]) == 2
    assert message in capsys.readouterr().err


def test_a_saved_diagram_of_each_kind_opens_as_it_did(browser, site, tmp_path):
    """A browser saves what the scripts made, and then runs them again."""
    kinds = {}
    for path in sorted((site / "_diagrams").glob("*.html")):
        kinds[re.search(r'<main class="(\w+)', path.read_text("utf-8"))[1]] = path
    kinds["dataflow"] = site / "_diagrams/warp_matrix.html"  # It has buttons for two languages.
    tags = "[...document.querySelectorAll('main *')].map(element => element.tagName)"
    with browser.new_context() as context:
        page = context.new_page()
        for path in kinds.values():
            page.goto(path.as_uri())
            opened = page.evaluate(tags)
            (tmp_path / path.name).write_text(page.content(), "utf-8")
            page.goto((tmp_path / path.name).as_uri())
            assert page.evaluate(tags) == opened, path.name
