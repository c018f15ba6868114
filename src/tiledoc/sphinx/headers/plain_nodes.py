"""Turns the reference's HTML into ordinary nodes, for builders such as LaTeX, text and man."""

from __future__ import annotations

import re
from collections.abc import Callable
from html.parser import HTMLParser

from docutils import nodes

_INLINE: dict[str, type[nodes.TextElement]] = {
    **dict.fromkeys(("b", "strong"), nodes.strong),
    **dict.fromkeys(("em", "var", "cite"), nodes.emphasis),
    "code": nodes.literal,
    "sub": nodes.subscript,
    "sup": nodes.superscript,
}
_BLOCKS: dict[str, type[nodes.Element]] = {
    **dict.fromkeys(("ul", "dl", "table"), nodes.bullet_list),
    **dict.fromkeys(("li", "dt", "tr"), nodes.list_item),
    "ol": nodes.enumerated_list,
    "blockquote": nodes.block_quote,
}
_PARAGRAPHS = ("p", "div", "details", "summary", "caption")
#: These are useful only on a screen.
_LEFT_OUT = {"linenos", *(f"tdh-{n}" for n in "crumbs graph actions filter cards jumps".split())}
_EMPTY = ("br", "hr", "wbr", "input")


class _Converter(HTMLParser):
    """Converts HTML to nodes. `tiledoc.headers.render.balanced_html` keeps it well formed."""

    def __init__(self, marks: re.Pattern[str], embedded: Callable[[str], list[nodes.Node]]) -> None:
        super().__init__()
        self._marks, self._embedded = marks, embedded
        self.root = nodes.container()
        #: For each open tag, the node that takes its content. None if that is left out.
        self._open: list[nodes.Element | None] = [self.root]
        self._paragraph: nodes.Element | None = None

    def _add_block(self, holder: nodes.Element, block: nodes.Node) -> None:
        self._paragraph = None
        while isinstance(holder, nodes.TextElement):
            holder = holder.parent
        holder.append(block)

    def _text_holder(self, holder: nodes.Element) -> nodes.Element:
        if isinstance(holder, nodes.TextElement):
            return holder
        if self._paragraph is None or self._paragraph.parent is not holder:
            self._paragraph = nodes.paragraph()
            holder += self._paragraph
        return self._paragraph

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        holder, attributes = self._open[-1], {name: value or "" for name, value in attrs}
        classes = set(attributes.get("class", "").split())
        if tag in _EMPTY:
            self.handle_data(" " if tag == "br" else "")
        elif holder is None or classes & _LEFT_OUT:
            self._open.append(None)
        elif isinstance(holder, nodes.literal_block | nodes.literal):
            self._open.append(holder)
        else:
            if "tdh-entry" in classes and "id" in attributes:
                self._add_block(holder, nodes.target(ids=[attributes["id"]]))
            self._open.append(self._node(holder, tag, classes, attributes.get("href", "")))

    def _node(self, holder: nodes.Element, tag: str, classes: set[str], href: str) -> nodes.Element:
        node: nodes.Element
        if tag == "pre" or "tdh-signature" in classes:
            self._add_block(holder, node := nodes.literal_block(language="text"))
        elif "tdh-label" in classes:
            self._add_block(holder, nodes.paragraph("", "", node := nodes.strong()))
        elif tag in _BLOCKS:
            self._add_block(holder, node := _BLOCKS[tag](bullet="*", enumtype="arabic"))
        elif tag == "dd":
            if not holder.children:
                holder += nodes.list_item()
            node = holder.children[-1]  # type: ignore[assignment]
            self._paragraph = None
        elif tag in _INLINE or (tag == "a" and "://" in href):
            node = _INLINE[tag]() if tag in _INLINE else nodes.reference(refuri=href)
            self._text_holder(holder).append(node)
        else:
            self._paragraph = None if tag in _PARAGRAPHS else self._paragraph
            return holder
        return node

    def handle_endtag(self, tag: str) -> None:
        if tag in _EMPTY:
            return
        node = self._open.pop()
        if isinstance(node, nodes.literal_block) and node is not self._open[-1]:
            node.rawsource = node.astext().rstrip()
            node[:] = [nodes.Text(node.rawsource)]
        if tag in _PARAGRAPHS:
            self._paragraph = None

    def handle_data(self, data: str) -> None:
        if (holder := self._open[-1]) is None:
            return
        for number, part in enumerate(self._marks.split(data)):
            if number % 2:
                for node in self._embedded(part):
                    if isinstance(node, nodes.Inline | nodes.Text):
                        self._text_holder(holder).append(node)
                    else:
                        self._add_block(holder, node)
            elif isinstance(holder, nodes.TextElement):
                holder += nodes.Text(part)
            elif part.strip() or (part and self._paragraph and self._paragraph.parent is holder):
                self._text_holder(holder).append(nodes.Text(re.sub(r"\s+", " ", part)))


def to_nodes(
    html: str, marks: re.Pattern[str], embedded: Callable[[str], list[nodes.Node]]
) -> list[nodes.Node]:
    """Convert HTML. ``embedded`` gives the nodes for each placeholder that ``marks`` finds."""
    converter = _Converter(marks, embedded)
    converter.feed(html)
    converter.close()
    for found in list(converter.root.findall(nodes.Element)):
        if isinstance(found, nodes.Sequential) and not found.children:
            found.parent.remove(found)
    return converter.root.children
