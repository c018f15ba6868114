"""Fills in the reference's sections, and the entries placed in guides, as pages are written."""

from __future__ import annotations

import re
from collections.abc import Iterator
from html import unescape
from typing import TYPE_CHECKING, Any
from weakref import WeakSet

from docutils import nodes
from sphinx import addnodes
from sphinx.transforms.post_transforms import SphinxPostTransform

from tiledoc.headers.sections import breakable
from tiledoc.sphinx.build.domain import register_node
from tiledoc.sphinx.headers.comment_rst import comment_rst
from tiledoc.sphinx.headers.configuration import docname_of, reference_of, with_addresses
from tiledoc.sphinx.headers.domain import placed_symbol
from tiledoc.sphinx.headers.generated_pages import header_section
from tiledoc.sphinx.headers.kernel_links import with_uses
from tiledoc.sphinx.headers.plain_nodes import to_nodes
from tiledoc.sphinx.pages import add_files_where_used

if TYPE_CHECKING:
    from sphinx.application import Sphinx
    from sphinx.environment import BuildEnvironment
    from sphinx.writers.html5 import HTML5Translator

    from tiledoc.headers.reference import Reference
    from tiledoc.headers.sections import Embedded, Section

_PLACEHOLDER = re.compile("(\x02[0-9a-f]+\x03)")
_TAG = re.compile(r'<span class="tdh-actions">.*?</span>|<[^>]*>')
#: A transform is not told of the builder.
_writing_html: WeakSet[BuildEnvironment] = WeakSet()


class header_html(nodes.General, nodes.Element):
    """A stretch of finished HTML. A child holds the words that search should find it by."""


class _Pieces:
    """The nodes for each placeholder of one written document."""

    def __init__(self, transform: SphinxPostTransform, reference: Reference) -> None:
        self.env, self.reference = transform.env, reference
        self._unused = {node["mark"]: node for node in transform.document.findall(comment_rst)}
        self._parsed: dict[str, dict[str, comment_rst]] = {}
        self._copies = 0
        for node in self._unused.values():
            node.parent.remove(node)

    def nodes_of(self, mark: str, piece: Embedded, docname: str) -> list[nodes.Node]:
        if piece.kind == "math":
            return [nodes.math(piece.text, piece.text)]
        if not piece.is_rst:
            unwrapped = dict.fromkeys(("nowrap", "no-wrap"), bool(piece.environment))
            return [nodes.math_block(piece.text, piece.text, number=None, label=None, **unwrapped)]
        home = docname_of(self.env, self.reference.manifest.homes.get(mark, ""))
        parsed = self._unused.pop(mark[1:-1], None) if home == docname else None
        children = (parsed or self._copy(mark[1:-1], home, docname)).children
        if piece.kind == "inline rst":
            return [nodes.inline("", "", *(node for block in children for node in block.children))]
        return [nodes.container("", *children, classes=["tdh-rst"])]

    def _copy(self, mark: str, home: str, docname: str) -> nodes.Element:
        """Copy a piece with new ids. Its labels stay with the page that parsed it."""
        if home not in self._parsed and home in self.env.all_docs:
            found = self.env.get_doctree(home).findall(comment_rst)
            self._parsed[home] = {node["mark"]: node for node in found}
        copy = self._parsed.get(home, {}).get(mark, comment_rst()).deepcopy()
        self._copies += 1
        elements = list(copy.findall(nodes.Element))
        renamed = {old: f"{old}-copy{self._copies}" for node in elements for old in node["ids"]}
        for node in elements:
            node["ids"], node["names"] = [renamed[old] for old in node["ids"]], []
            if "backrefs" in node:
                node["backrefs"] = [renamed[old] for old in node["backrefs"] if old in renamed]
            if node.get("refid") in renamed:
                node["refid"] = renamed[node["refid"]]
            if isinstance(node, addnodes.pending_xref):
                node["refdoc"], node["refwarn"] = docname, False
        return copy


class FillSections(SphinxPostTransform):
    """Fills in sections before Sphinx's own transforms resolve the references in their reST."""

    default_priority = 1

    def run(self, **kwargs: Any) -> None:
        holders = list(self.document.findall(lambda n: type(n) in (header_section, placed_symbol)))
        reference = reference_of(self.env)
        pieces = _Pieces(self, reference) if reference and holders else None
        sections: dict[str, list[Section]] = {}
        for node in holders:
            assert isinstance(node, nodes.Element)
            section = None
            if isinstance(node, header_section) and reference:
                if node["page"] not in sections:
                    sections[node["page"]] = reference.sections(node["page"])
                section = sections[node["page"]][node["number"]]
                self._let_title_wrap(node, section.title)
            elif reference and not reference.missing:
                section = reference.ask(*node["asked"])
            if pieces and section and not isinstance(section, Exception):
                node.parent.replace(node, list(self._nodes(node, section, pieces)))
            else:
                name = nodes.literal("", node["asked"][1])
                node.parent.replace(node, nodes.paragraph("", "", name))

    def _let_title_wrap(self, node: header_section, title: str) -> None:
        heading = node.parent[0]
        if self.env in _writing_html and "/" in title and isinstance(heading, nodes.title):
            heading.children.clear()
            heading += header_html("", nodes.Text(title), html=breakable(title))

    def _nodes(
        self, node: nodes.Element, section: Section, pieces: _Pieces
    ) -> Iterator[nodes.Node]:
        def embedded(mark: str) -> list[nodes.Node]:
            if mark not in section.embedded:
                return [nodes.Text(mark[1:-1])]
            return pieces.nodes_of(mark, section.embedded[mark], node["docname"])

        html = with_uses(self.env, section.html)
        if self.env not in _writing_html:
            yield from to_nodes(html, _PLACEHOLDER, embedded)
            return
        style = ' class="tdh-section"' if isinstance(node, header_section) else ""
        for number, part in enumerate(_PLACEHOLDER.split(f"<div{style}>{html}</div>\n")):
            if number % 2:
                yield from embedded(part)
            elif section.searched:
                words = dict.fromkeys(re.findall(r"\w+", unescape(_TAG.sub(" ", part))))
                yield header_html("", nodes.Text(" ".join(words)), html=part)
            else:
                yield header_html(html=part)


def _note_builder(app: Sphinx) -> None:
    if app.builder.format == "html":
        _writing_html.add(app.env)


def setup(app: Sphinx) -> None:
    def visit(self: HTML5Translator, node: header_html) -> None:
        self.body.append(with_addresses(app, self.builder.current_docname, node["html"]))
        # Sphinx keeps the trees that it has written, and this is most of their size.
        del node["html"]
        raise nodes.SkipNode

    app.connect("builder-inited", _note_builder)
    register_node(app, header_html, html=(visit, None))
    app.add_post_transform(FillSections)
    add_files_where_used(app, "tdh", "headers.css", "headers.js")
