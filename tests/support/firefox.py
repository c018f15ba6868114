"""Drives a stock Firefox through Marionette. Playwright can drive only its own build."""

import contextlib
import shutil

import pytest
from marionette_driver import By, Wait
from marionette_driver.marionette import Marionette

#: Nothing but the test's own server on 127.0.0.1 can be reached.
PREFERENCES = {"network.dns.disabled": True}


class Firefox:
    def __init__(self, client):
        self.client = client

    def open(self, url):
        self.client.navigate(url)

    @contextlib.contextmanager
    def _inside(self, frame):
        if frame is None:
            yield
            return
        self.client.switch_to_frame(self.client.find_elements(By.TAG_NAME, "iframe")[frame])
        try:
            yield
        finally:
            self.client.switch_to_frame()

    def value(self, expression, frame=None):
        """Evaluates an expression in the page, or in the frame that has this index."""
        with self._inside(frame):
            return self.client.execute_script(f"return {expression}", sandbox=None)

    def wait(self, expression, frame=None):
        waiting = Wait(self.client, timeout=30, interval=0.03)
        return waiting.until(lambda _: self.value(expression, frame), message=expression)

    def shows(self, selector, text, frame=None):
        """Waits until the first element that matches has this text."""
        self.wait(f"document.querySelector({selector!r})?.innerText.includes({text!r})", frame)

    def reach(self, selector):
        """Returns an element of the page, scrolled to the middle of the window."""
        where = "{block: 'center', behavior: 'instant'}"
        self.wait(f"document.querySelector({selector!r}) !== null")
        self.value(f"document.querySelector({selector!r}).scrollIntoView({where})")
        return self.client.find_element(By.CSS_SELECTOR, selector)

    def click(self, selector, frame=None):
        with self._inside(frame):
            self.reach(selector).click()

    def hover(self, selector):
        mouse = self.client.actions.sequence("pointer", "mouse", {"pointerType": "mouse"})
        mouse.pointer_move(0, 0, origin=self.reach(selector)).perform()

    def press(self, key, frame=None):
        with self._inside(frame):
            self.client.actions.sequence("key", "keyboard").send_keys(key).perform()


@contextlib.contextmanager
def launch(folder):
    path = shutil.which("firefox-esr") or shutil.which("firefox")
    if not path:
        pytest.skip("Firefox is not installed")
    client = Marionette(
        bin=path, port=0, headless=True, prefs=PREFERENCES, workspace=str(folder),
        gecko_log=str(folder / "firefox.log"),
    )  # fmt: skip
    try:
        client.start_session()
        client.set_window_rect(width=1300, height=900)
        yield Firefox(client)
    finally:
        client.cleanup()
