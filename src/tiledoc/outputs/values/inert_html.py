"""Reduces a value's HTML to tables and formatted text, which can neither run nor load anything.

Nothing of the input is copied. The result is written anew from known tags and escaped text.
"""

from __future__ import annotations

from html import escape
from html.parser import HTMLParser

_INLINE = "b code em i strong sub sup".split()
_KEPT = [*_INLINE, *"caption li ol p pre table tbody td tfoot th thead tr ul".split()]
#: These are not kept, but each starts and ends a line.
_LINES = "blockquote dd details div dt h1 h2 h3 h4 h5 h6 hr section summary".split()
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
        #: Whether the current line has text, and whether more text belongs on the next one.
        self.in_line = self.breaks = False

    def _note_edge(self, tag: str) -> None:
        if tag in _LINES:
            self.breaks = self.in_line
        elif tag in (*_KEPT, "br") and tag not in _INLINE:
            self.in_line = self.breaks = False

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        self._note_edge(tag)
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
        self._note_edge(tag)
        if self.dropping:
            self.dropping = "" if tag == self.dropping else self.dropping
        elif tag in self.open:
            while (last := self.open.pop()) != tag:
                self.parts.append(f"</{last}>")
            self.parts.append(f"</{tag}>")

    def handle_data(self, data: str) -> None:
        if self.dropping:
            return
        if data.strip():
            self.parts += ["<br />"] if self.breaks else []
            self.has_text, self.in_line, self.breaks = True, True, False
        self.parts.append(escape(data))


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
