"""The height and the theme of frames, in Firefox."""

import pytest
from support.dataflow import SPEC, kernel_page
from support.firefox import launch
from support.project import Project

PAGE = """
.. diagram:: warp.yaml

.. dropdown:: Folded

   .. diagram:: warp.yaml
"""
FITTED = (
    "innerWidth > 0 && Math.abs(innerHeight - document.body.getBoundingClientRect().height) <= 1"
    " && innerHeight"
)


@pytest.fixture(scope="module")
def out(tmp_path_factory):
    files = {"index.rst": kernel_page() + PAGE, "diagrams/warp.yaml": SPEC}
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
