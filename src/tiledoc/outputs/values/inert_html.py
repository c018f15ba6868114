"""Reduces a value's HTML to tables and formatted text, which can neither run nor load anything.

Nothing of the input is copied. The result is written anew from known tags and escaped text.
"""

from __future__ import annotations

from html import escape
from html.parser import HTMLParser

_KEPT = "b caption code em i li ol p pre strong sub sup table tbody td tfoot th thead tr ul".split()
#: What these hold is not text for a reader.
_DROPPED = ("script", "style", "template", "title")
#: Without these, what remains would make no sense, so the value's plain text is shown instead.
_ESSENTIAL = ("audio", "canvas", "iframe", "img", "input", "svg", "video")


class _Rewriter(HTMLParser):
    def __init__(self) -> None:
        super().__init__()
        self.parts: list[str] = []
        self.open: list[str] = []
        self.dropping, self.has_text, self.is_whole = "", False, True

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        self.is_whole &= tag not in _ESSENTIAL
        if self.dropping or tag in _DROPPED:
            self.dropping = self.dropping or tag
        elif tag == "br":
            self.parts.append("<br />")
        elif tag in _KEPT:
            spans = ((name, value or "") for name, value in attrs if name in ("colspan", "rowspan"))
            stated = "".join(f' {name}="{n}"' for name, n in dict(spans).items() if n.isdecimal())
            self.parts.append(f"<{tag}{stated}>")
            self.open.append(tag)

    def handle_endtag(self, tag: str) -> None:
        if self.dropping:
            self.dropping = "" if tag == self.dropping else self.dropping
        elif tag in self.open:
            while (last := self.open.pop()) != tag:
                self.parts.append(f"</{last}>")
            self.parts.append(f"</{tag}>")

    def handle_data(self, data: str) -> None:
        if not self.dropping:
            self.parts.append(escape(data))
            self.has_text |= bool(data.strip())


def inert(html: str) -> str:
    """Return balanced HTML, or "" if too little would be left to show."""
    rewriter = _Rewriter()
    try:
        rewriter.feed(html)
        rewriter.close()
    except AssertionError:  # This is how the parser refuses a malformed declaration.
        return ""
    closing = (f"</{tag}>" for tag in reversed(rewriter.open))
    return "".join([*rewriter.parts, *closing]) if rewriter.has_text and rewriter.is_whole else ""
