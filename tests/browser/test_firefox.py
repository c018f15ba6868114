"""The height and the theme of frames, and each kind of control, in Firefox."""

import pytest
from marionette_driver.keys import Keys
from support import pages, varied
from support.dataflow import SPEC, kernel_page
from support.firefox import launch
from support.project import Project

PAGE = """
.. diagram:: warp.yaml

.. dropdown:: Folded

   .. diagram:: warp.yaml
"""
CLAIM = "Padding :claim:`helps <tile(TILE=32, PAD=1).emitted[wavefronts] == 1>`.\n\n"
REVERSE = """
extern "C" __global__ void reverse(const float* x, float* y) {
  __shared__ float tile[256];
  tile[threadIdx.x] = x[threadIdx.x];
  __syncthreads();
  y[threadIdx.x] = tile[255 - threadIdx.x];
}
"""
EXCERPT = ".. container:: quoted\n\n   .. kernel-excerpt:: reverse\n      :parts: __syncthreads\n"
FITTED = (
    "innerWidth > 0 && Math.abs(innerHeight - document.body.getBoundingClientRect().height) <= 1"
    " && innerHeight"
)


@pytest.fixture(scope="module")
def out(tmp_path_factory):
    files = {
        "index.rst": kernel_page() + PAGE,
        "diagrams/warp.yaml": SPEC,
        "varied.rst": varied.page(CLAIM, varied.FIGURE, vary="TILE = 16, 32; PAD = 0, 1"),
        "code.rst": pages.page(pages.kernel("reverse", REVERSE, show="sass dataflow"), EXCERPT),
    }
    project = Project(tmp_path_factory.mktemp("site"))
    return project.write(files, 'extensions += ["sphinx_design"]').build(html_theme="furo").out


@pytest.fixture(scope="module")
def url(out, serve):
    return serve(out)


@pytest.fixture(scope="module")
def firefox(tmp_path_factory):
    with launch(tmp_path_factory.mktemp("firefox")) as launched:
        yield launched


def shows(firefox, theme):
    """The frame says so, and its text is painted so."""
    firefox.wait(f"document.documentElement.dataset.theme === '{theme}'", 0)
    red = firefox.value("+getComputedStyle(document.body).color.match(/\\d+/)[0]", 0)
    assert (red > 128) == (theme == "dark")


def test_height_grows_shrinks_and_follows_the_width(firefox, url):
    firefox.open(url)
    firefox.value("document.querySelector('iframe').scrollIntoView({behavior: 'instant'})")
    wide = firefox.wait(FITTED, 0)
    click = "document.querySelector('.step').click()"
    firefox.value(click, 0)
    assert firefox.wait(FITTED, 0) > wide
    firefox.value(click, 0)
    assert firefox.wait(FITTED, 0) == wide
    firefox.value("document.querySelector('.tiledoc-frame').style.width = '330px'")
    firefox.wait("innerWidth === 330", 0)
    assert firefox.wait(FITTED, 0) > wide


def test_a_frame_that_was_folded_away_gets_its_height(firefox, url):
    firefox.open(url)
    firefox.value(
        "Object.assign(document.querySelector('article details'), {open: true}).scrollIntoView()"
    )
    assert firefox.wait(FITTED, 1) > 400


@pytest.mark.parametrize("served", [True, False])
def test_theme_follows_the_page(firefox, url, out, served):
    firefox.open(url if served else (out / "index.html").as_uri())
    for theme in ("dark", "light"):
        firefox.value(f"document.body.dataset.theme = '{theme}'")
        shows(firefox, theme)


def test_a_sandboxed_frame_from_another_origin_follows_a_wrapper(firefox, url, serve, tmp_path):
    (tmp_path / "index.html").write_text(
        "<!DOCTYPE html><style>.night { color: oklch(0.9 0 0) }</style>"
        f'<script async src="{url}/_diagrams/embed.js"></script><main class="night">'
        f'<iframe data-tiledoc sandbox="allow-scripts" src="{url}/_diagrams/warp.html" width="700">'
    )
    firefox.open(serve(tmp_path))
    assert firefox.wait(FITTED, 0) > 400
    shows(firefox, "dark")
    firefox.value("document.querySelector('main').className = ''")
    shows(firefox, "light")


@pytest.mark.parametrize("served", [True, False])
def test_a_variant_is_chosen_on_the_page_or_in_its_figure(firefox, url, out, served):
    firefox.open(f"{url}/varied.html" if served else (out / "varied.html").as_uri())
    firefox.click("label:has([name=PAD][value='1'])")
    firefox.shows(".tiledoc-panel", "tile 16, pad 1")
    firefox.press(Keys.LEFT)
    firefox.shows(".tiledoc-panel", "tile 16, pad 0")
    firefox.reach("iframe")
    firefox.wait("location.href.includes('pad-0--tile-16') && document.readyState == 'complete'", 0)
    firefox.click(".variants a[href*='tile-32']", 0)
    firefox.shows(".tiledoc-panel", "tile 32, pad 0")
    assert firefox.value("location.search") == "?tile.TILE=32&tile.PAD=0"


def test_a_claim_shows_its_evidence(firefox, url):
    is_open = "document.querySelector('.tiledoc-evidence').matches(':popover-open')"
    firefox.open(f"{url}/varied.html")
    firefox.hover(".tiledoc-claim")
    firefox.wait(is_open)
    firefox.shows(".tiledoc-evidence", "Holds")
    firefox.hover("article h1")
    firefox.wait(f"!{is_open}")
    firefox.value("document.querySelector('.tiledoc-claim').focus()")
    firefox.wait(is_open)
    firefox.press(Keys.ESCAPE)
    firefox.wait(f"!{is_open}")


def test_an_excerpt_leads_to_its_instructions(firefox, out):
    firefox.open((out / "code.html").as_uri())
    firefox.click(".quoted button[aria-expanded]")
    firefox.shows(".quoted .tiledoc-listing", "BAR.SYNC")
    firefox.hover(".quoted [data-line='4']")
    firefox.shows(".quoted [data-from].tiledoc-lit", "BAR.SYNC")


def test_a_derived_diagram_steps_through_its_lines(firefox, url):
    firefox.open(f"{url}/code.html")
    firefox.reach("iframe")
    firefox.wait(FITTED, 0)
    firefox.click(".step", 0)
    firefox.shows("#source pre", "= x[threadIdx.x]", 0)
    firefox.press(Keys.DOWN, 0)
    firefox.shows("#source pre", "__syncthreads()", 0)
    firefox.press(Keys.END, 0)
    firefox.shows("#source pre", "tile[255 - threadIdx.x]", 0)
