"""Writes well-formed HTML, however the tags in a comment were nested or left open."""

from __future__ import annotations

#: These elements hold text directly. Anywhere else, text starts a paragraph.
_HOLD_TEXT = ("p", "dt", "summary", "caption")
#: Each part of a list or a table, with the elements that it may stand in.
_PARENTS = {
    "li": ("ul", "ol"),
    "dt": ("dl",),
    "dd": ("dl",),
    "tr": ("tbody", "thead", "tfoot", "table"),
    "td": ("tr",),
    "th": ("tr",),
    **dict.fromkeys(("thead", "tbody", "tfoot", "caption"), ("table",)),
}
#: If content comes directly inside one of these elements, it is wrapped in the given part.
_IMPLIED = {"ul": "li", "ol": "li", "dl": "dd", "tr": "td"} | dict.fromkeys(_PARENTS["tr"], "td")
BLOCKS = frozenset((*_HOLD_TEXT, *_PARENTS, *_IMPLIED, "blockquote", "div", "details"))
_DEEPEST = 60


class Tags:
    def __init__(self) -> None:
        self._parts: list[str] = []
        self.open_tags: list[str] = []

    @property
    def _in_text(self) -> bool:
        stack = self.open_tags
        return bool(stack) and (stack[-1] in _HOLD_TEXT or stack[-1] not in BLOCKS)

    def _pop(self) -> None:
        self._parts.append(f"</{self.open_tags.pop()}>")

    def _make_room(self) -> None:
        """Leave the current text, and reach an element that may hold a block."""
        while self._in_text:
            self._pop()
        if self.open_tags and self.open_tags[-1] in _IMPLIED:
            self.open(_IMPLIED[self.open_tags[-1]])

    def open(self, tag: str, attributes: str = "") -> None:
        if len(self.open_tags) > _DEEPEST:
            return
        if parents := _PARENTS.get(tag):
            tables = [n for n, name in enumerate(self.open_tags) if name == "table"]
            if not set(parents).intersection(self.open_tags[max(tables, default=0) :]):
                self.open("ul" if tag == "li" else parents[-1])
            while self.open_tags and self.open_tags[-1] not in parents:
                self._pop()
        elif tag in BLOCKS:
            self._make_room()
        elif not self._in_text:
            self.open("p")
        self.open_tags.append(tag)
        self._parts.append(f"<{tag}{attributes}>")

    def close(self, tag: str) -> None:
        if tag in self.open_tags:
            while self.open_tags[-1] != tag:
                self._pop()
            self._pop()

    def text(self, html: str) -> None:
        if not self._in_text:
            if not (html := html.lstrip()):
                return
            self.open("p")
        self._parts.append(html)

    def block(self, html: str) -> None:
        self._make_room()
        self._parts.append(html)

    def finish(self) -> str:
        while self.open_tags:
            self._pop()
        return "".join(self._parts).replace("<p></p>", "")
