"""What browser tests of frames share."""

import contextlib

HEIGHT, THEME = "tirx-matrix-dataflow:height", "tirx-matrix-dataflow:theme"

#: Runs first in every document: keeps the messages, each theme painted, and the layout's shifts.
WATCH = """
window.heard = []; window.themes = []; window.shift = 0;
addEventListener("message", ({ data }) => heard.push(data));
// Listeners outlive a frame's first, blank document. An observer of that document would not.
for (const type of ["tiledoc:theme", "message"]) {
  addEventListener(type, () => requestAnimationFrame(() => {
    const { dataset: { theme }, classList } = document.documentElement;
    if (!classList.contains("untold") && theme !== themes.at(-1)) themes.push(theme);
  }));
}
new PerformanceObserver((list) => list.getEntries().forEach((entry) => (shift += entry.value)))
  .observe({ type: "layout-shift", buffered: true });
"""


@contextlib.contextmanager
def visit(browser, url, width=1300, script="", **options):
    """A page that must raise no script error."""
    errors = []
    # An emulated scheme is forced on every frame. A real one gives way to the iframe's own.
    options.setdefault("color_scheme", "null")
    with browser.new_context(viewport={"width": width, "height": 900}, **options) as context:
        context.set_default_timeout(20_000)
        context.add_init_script(WATCH + script)
        page = context.new_page()
        page.on("pageerror", lambda error: errors.append(error.message))
        page.goto(url)
        yield page
    assert not errors


def frame_of(page, index=0):
    return page.locator("iframe").nth(index).element_handle().content_frame()


def fitted(frame):
    """Waits until the frame is as tall as its content, within a pixel, and gives that height."""
    gap = "innerHeight - document.body.getBoundingClientRect().height"
    frame.wait_for_function(f"innerWidth > 0 && document.body && Math.abs({gap}) <= 1", polling=20)
    return frame.evaluate("innerHeight")


def shows(frame, theme):
    frame.wait_for_function(f"document.documentElement.dataset.theme === '{theme}'", polling=20)
