"""Frames in real builds: their height, their theme, and the protocol between them and a page."""

import re
import shutil

import pytest
from support.dataflow import CROWDED, SPEC, kernel_page
from support.embedding import HEIGHT, THEME, fitted, frame_of, shows, visit
from support.project import REPOSITORY, Project

PAGE = """\
Frames
======

.. diagram:: warp.yaml

Text below.

.. tab-set::

   .. tab-item:: First

      Nothing.

   .. tab-item:: Second

      .. diagram:: crowded.yaml

.. dropdown:: Folded

   .. diagram:: warp.yaml

.. raw:: html

   <div style="height: 12000px"></div>

.. diagram:: crowded.yaml
   :lazy:
"""
#: Both halves of the protocol as Apache TVM's pages speak it: origins named, heights bounded.
FOREIGN_FRAME = f"""<!DOCTYPE html><body style="margin:0;height:321px"><script>
  const origin = new URL(document.referrer).origin;
  addEventListener("message", (event) => {{
    if (event.source !== parent || event.origin !== origin || event.data.type !== "{THEME}") return;
    document.documentElement.dataset.theme = event.data.theme;
    parent.postMessage({{type: "{HEIGHT}", height: 321}}, origin);
  }});
</script>"""
FOREIGN_HOST = f"""<!DOCTYPE html><script>
  addEventListener("message", ({{source, data}}) => {{
    const frame = document.querySelector("iframe");
    if (source === frame.contentWindow && data.type === "{HEIGHT}")
      frame.style.height = Math.min(3000, Math.max(100, data.height)) + "px";
  }});
</script><iframe data-tirx-matrix-dataflow src="furo/_diagrams/warp.html" width="700"
  onload="contentWindow.postMessage({{type: '{THEME}', theme: 'dark'}}, location.origin)">
</iframe>"""
BUILDS = {
    "furo": ("html", "furo"),
    "pydata": ("html", "pydata_sphinx_theme"),
    "rtd": ("dirhtml", "sphinx_rtd_theme"),
    "alabaster": ("singlehtml", "alabaster"),
}


@pytest.fixture(scope="module")
def root(tmp_path_factory):
    """Holds a site in each theme, each below a prefix."""
    folder = tmp_path_factory.mktemp("sites")
    files = {
        "index.rst": kernel_page() + ".. toctree::\n\n   guide/frames\n",
        "guide/frames.rst": PAGE,
        "diagrams/warp.yaml": SPEC,
        "diagrams/crowded.yaml": CROWDED,
    }
    project = Project(folder / "source").write(files, 'extensions += ["sphinx_design"]')
    for name, (builder, theme) in BUILDS.items():
        built = project.build(builder, html_theme=theme)
        assert [warning for warning in built.warnings if "already registered" not in warning] == []
        shutil.move(built.out, folder / name)
    (folder / "foreign_frame.html").write_text(FOREIGN_FRAME)
    (folder / "foreign_host.html").write_text(FOREIGN_HOST)
    return folder


@pytest.fixture(scope="module")
def url(root, serve):
    return serve(root)


def host(root, url, body):
    (root / "host.html").write_text(f"<!DOCTYPE html><meta charset=utf-8>{body}")
    return f"{url}/host.html"


def heights(page):
    return page.evaluate(f"heard.filter(data => data?.type === '{HEIGHT}').length")


@pytest.mark.parametrize("zoom", [1, 1.1])
def test_height_grows_shrinks_and_settles(browser, url, zoom):
    with visit(browser, f"{url}/furo/guide/frames.html", device_scale_factor=zoom) as page:
        page.evaluate("zoom => document.body.style.zoom = zoom", zoom)
        frame = frame_of(page)
        wide = fitted(frame)
        assert heights(page) <= 8
        if zoom == 1:
            assert page.evaluate("shift") < 0.02
        frame.locator(".step").first.press("Enter")
        assert fitted(frame) > wide
        frame.get_by_text("Show all").press("Enter")
        assert fitted(frame) == wide
        page.set_viewport_size({"width": 361, "height": 900})
        frame.wait_for_function("innerWidth < 361")
        assert fitted(frame) > wide
        page.set_viewport_size({"width": 1300, "height": 900})
        frame.wait_for_function("innerWidth > 500")
        assert fitted(frame) == wide
        settled = heights(page)
        page.wait_for_timeout(200)
        assert heights(page) == settled <= 20


def test_frames_that_appear_later(browser, url):
    with visit(browser, f"{url}/furo/guide/frames.html", color_scheme="dark") as page:
        first = fitted(frame_of(page))
        page.get_by_text("Second").click()
        assert fitted(frame_of(page, 1)) > first
        page.get_by_text("Folded").click()
        page.locator("iframe").nth(2).scroll_into_view_if_needed()
        fitted(frame_of(page, 2))
        assert not frame_of(page, 3).url.endswith("crowded.html")
        page.locator("iframe").nth(3).scroll_into_view_if_needed()
        frame_of(page, 3).wait_for_url("**/crowded.html")
        assert fitted(frame_of(page, 3)) > first
        assert fitted(frame_of(page)) == first
        assert [frame_of(page, i).evaluate("themes") for i in range(4)] == [["dark"]] * 4


@pytest.mark.parametrize("width", [360, 1300])
def test_with_no_script_the_reserved_space_shows_the_whole_diagram(browser, url, width):
    with visit(browser, f"{url}/furo/guide/frames.html", width, java_script_enabled=False) as page:
        frame = frame_of(page)
        content = frame.evaluate("document.body.getBoundingClientRect().height")
        assert content <= frame.evaluate("innerHeight") < 1.25 * content
        assert frame.locator(".step:visible").count() == 7
        assert not frame.get_by_text("Step through").is_visible()


@pytest.mark.parametrize(
    ("site", "toggle"),
    [("furo", "button.theme-toggle:visible"), ("pydata", "button.theme-switch-button:visible")],
)
def test_theme_follows_the_page_with_no_flash(browser, url, site, toggle):
    with visit(browser, f"{url}/{site}/guide/frames.html", color_scheme="dark") as page:
        fitted(frame_of(page))
        assert frame_of(page).wait_for_function("themes.length && themes").json_value() == ["dark"]
        page.emulate_media(color_scheme="light")
        shows(frame_of(page), "light")
        page.locator(toggle).first.click()
        if (choice := page.locator("button[data-mode=dark]:visible")).count():
            choice.first.click()
        shows(frame_of(page), "dark")
        page.emulate_media(color_scheme="null")
        page.reload()
        fitted(frame_of(page))
        assert frame_of(page).wait_for_function("themes.length && themes").json_value() == ["dark"]


@pytest.mark.parametrize("path", ["rtd/guide/frames/", "alabaster/index.html"])
def test_light_themes_stay_light_under_dirhtml_and_singlehtml(browser, url, path):
    with visit(browser, f"{url}/{path}", color_scheme="dark") as page:
        assert fitted(frame_of(page)) > 400
        shows(frame_of(page), "light")


def test_from_files(browser, root):
    with visit(browser, (root / "furo/guide/frames.html").as_uri()) as page:
        page.evaluate("document.body.dataset.theme = 'dark'")
        shows(frame_of(page), "dark")
        frame_of(page).locator(".step").first.click()
        fitted(frame_of(page))


def test_copied_code_works_on_another_origin_sandboxed_with_no_referrer(browser, root, url, serve):
    clipboard = ["clipboard-read", "clipboard-write"]
    with visit(browser, f"{url}/furo/guide/frames.html", permissions=clipboard) as page:
        page.get_by_text("Copy embed code").first.click()
        page.get_by_text("Copied").wait_for()
        code = page.evaluate("navigator.clipboard.readText()")
        page.evaluate("navigator.clipboard.writeText = () => Promise.reject(); 0")
        page.locator("[data-tiledoc-copy]").first.click()
        assert page.get_by_label("Embed code").input_value() == code
        with page.expect_download() as download:
            page.get_by_role("link", name="Download the diagram").first.click()
        assert (
            download.value.path().read_bytes() == (root / "furo/_diagrams/warp.html").read_bytes()
        )
        page.get_by_role("link", name="Open the diagram").first.click()
        page.wait_for_url("**/furo/_diagrams/warp.html")

    # React, and so MDX, refuses a style attribute that is a string.
    assert "style=" not in code and code.endswith('frameBorder="0"></iframe>')
    guarded = code.replace(
        "<iframe", '<iframe sandbox="allow-scripts" referrerpolicy="no-referrer"'
    )
    body = f'<body style="background:#111;color:oklch(0.9 0 0)">{guarded}{code}'
    with visit(browser, host(root, serve(root), body), 500) as page:
        assert fitted(frame_of(page)) == fitted(frame_of(page, 1))
        frame_of(page).wait_for_function("themes.length")
        assert frame_of(page).evaluate("[origin, document.referrer, themes]") == [
            "null",
            "",
            ["dark"],
        ]
        frame_of(page).locator(".step").nth(2).click()
        assert "__syncthreads" in frame_of(page).locator("pre").inner_text()
        page.evaluate("document.body.style = ''")
        shows(frame_of(page), "light")


@pytest.mark.parametrize("switch", ["dataset.theme = 'dark'", "className = 'night'"])
def test_a_theme_that_is_switched_on_a_wrapper_is_followed(browser, root, url, switch):
    body = (
        '<html data-theme="light"><style>.night { color: #eee }</style>'
        '<script src="furo/_diagrams/embed.js"></script>'
        '<main><p><iframe data-tiledoc src="furo/_diagrams/warp.html"></iframe></p></main>'
        '<iframe data-tiledoc src="furo/_diagrams/warp.html"></iframe>'
    )
    with visit(browser, host(root, url, body)) as page:
        page.evaluate(f"document.querySelector('main').{switch}")
        shows(frame_of(page), "dark")
        shows(frame_of(page, 1), "light")


def test_the_manuals_content_security_policies_suffice(browser, root, url, serve):
    manual = (REPOSITORY / "docs/manual/embedding.rst").read_text("utf-8")
    for_diagram, for_host = re.findall(r"Content-Security-Policy: (.*)", manual)
    policies = {"warp.html": for_diagram, "host.html": for_host.replace("https://example.org", url)}
    code = (
        f'<script async src="{url}/furo/_diagrams/embed.js"></script><body data-theme="dark">'
        f'<iframe data-tiledoc src="{url}/furo/_diagrams/warp.html" width="700"></iframe>'
    )

    def with_policy(route):
        name = route.request.url.rpartition("/")[2]
        if name in policies:
            headers = {"Content-Type": "text/html", "Content-Security-Policy": policies[name]}
            route.fulfill(response=route.fetch(), headers=headers)
        else:
            route.continue_()

    watch = "addEventListener('securitypolicyviolation', (e) => heard.push(e.violatedDirective));"
    address = host(root, serve(root), code)
    with visit(browser, address, script=watch) as page:
        # A routed page has no address of its own, and so may not reach loopback unasked.
        page.context.grant_permissions(["local-network-access"])
        page.route("**/*.html", with_policy)
        page.reload()
        frame = frame_of(page)
        shows(frame, "dark")
        assert fitted(frame) > 400
        frame.locator(".step").nth(2).click()
        assert "__syncthreads" in frame.locator("pre").inner_text()
        assert not any(isinstance(data, str) for f in page.frames for data in f.evaluate("heard"))
        policies["warp.html"] = "default-src 'self'"
        page.reload()
        assert "style-src-elem" in frame_of(page).evaluate("heard")


def test_strangers_and_malformed_messages_are_ignored(browser, root, url):
    body = (
        '<script src="furo/_diagrams/embed.js"></script>'
        '<iframe data-tiledoc src="furo/_diagrams/warp.html" width=700></iframe><iframe></iframe>'
    )
    with visit(browser, host(root, url, body)) as page:
        frame, stranger = frame_of(page), frame_of(page, 1)
        height = fitted(frame)
        stranger.evaluate(f"parent.postMessage({{type: '{HEIGHT}', height: 200}}, '*')")
        stranger.evaluate(f"parent[0].postMessage({{type: '{THEME}', theme: 'dark'}}, '*')")
        page.evaluate(f"postMessage({{type: '{HEIGHT}', height: 200}}, '*')")
        page.evaluate(
            f"[null, 'dark', {{theme: 'dark'}}, {{type: '{THEME}', theme: 'pink'}}, 'last']"
            ".forEach(data => frames[0].postMessage(data, '*'))"
        )
        frame.wait_for_function("heard.includes('last')")
        told = frame.evaluate("heard.length")
        frame.evaluate(
            f"[-5, 0, NaN, 1e9, '200', null].map(height => ({{type: '{HEIGHT}', height}}))"
            ".concat([null, {height: 200}, 'last']).forEach(data => parent.postMessage(data, '*'))"
        )
        page.wait_for_function("heard.includes('last')")
        assert page.evaluate(
            "[...document.querySelectorAll('iframe')].map(f => f.style.height)"
        ) == [
            f"{height}px",
            "",
        ]
        assert frame.evaluate("[themes, heard.length]") == [["light"], told]


def test_the_protocol_works_both_ways_with_other_pages(browser, root, url):
    with visit(browser, f"{url}/foreign_host.html") as page:
        shows(frame_of(page), "dark")
        assert fitted(frame_of(page)) > 400
        page.goto(
            host(
                root, url, '<body data-theme="dark"><script src="furo/_diagrams/embed.js"></script>'
            )
        )
        page.evaluate(
            "document.body.insertAdjacentHTML('beforeend', "
            "'<iframe data-tirx-matrix-dataflow src=foreign_frame.html></iframe>')"
        )
        frame_of(page).wait_for_url("**/foreign_frame.html")
        shows(frame_of(page), "dark")
        assert fitted(frame_of(page)) == 321
