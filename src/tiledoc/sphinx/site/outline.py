"""The site as a reader meets it: the order of its pages, and what each section is about."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

from docutils import nodes
from sphinx import addnodes
from sphinx.application import Sphinx
from sphinx.environment import BuildEnvironment

from tiledoc.model.kernel import Kernel
from tiledoc.sphinx.build import store

#: The text of these nodes does not say what a section is about. A field's name, such as "Layout",
#: is only a label.
_UNREAD = (
    nodes.comment, nodes.field_name, nodes.raw, nodes.substitution_definition, nodes.system_message
)  # fmt: skip
#: Nor do our own remarks.
_UNREAD_CLASSES = frozenset(["tiledoc-note", "tiledoc-uses"])


class Section(NamedTuple):
    """One section of a page, without its subsections."""

    #: This is empty for the section that has the page's title.
    anchor: str
    title: str
    #: Each paragraph is one line.
    prose: str
    #: The text of its code blocks.
    code: str
    #: Each piece of inline code in its title and its prose.
    literals: tuple[str, ...]
    #: The entries that ``index`` directives mark as main ones, with ``!``.
    keywords: tuple[str, ...]
    #: The anchor of everything in it, in the page's order.
    ids: tuple[str, ...]


def reading_order(env: BuildEnvironment) -> dict[str, int]:
    """Return each page's position along the Next buttons. Pages in no toctree come last."""
    order: dict[str, int] = {}
    pending = [*sorted(env.found_docs, reverse=True), env.config.root_doc]
    while pending:
        if (page := pending.pop()) not in order:
            order[page] = len(order)
            pending += reversed(env.toctree_includes.get(page, []))
    return order


def sections(env: BuildEnvironment) -> list[tuple[str, Section]]:
    """List the sections of the pages that have kernels, in reading order.

    They have no prose and no code, and this build may exclude some of them.
    """
    order = reading_order(env)
    return sorted(store.collected(env, Section), key=lambda pair: order[pair[0]])


def _is_read(node: nodes.Node) -> bool:
    if not isinstance(node, nodes.Element):
        return True
    return not isinstance(node, _UNREAD) and _UNREAD_CLASSES.isdisjoint(node["classes"])


def _own_elements(parent: nodes.Element) -> Iterator[nodes.Element]:
    for child in filter(_is_read, parent.children):
        if isinstance(child, nodes.Element) and not isinstance(child, nodes.section):
            yield child
            yield from _own_elements(child)


def _text(node: nodes.Node) -> str:
    if isinstance(node, nodes.Text):
        return node.astext()
    return "".join(map(_text, filter(_is_read, node.children)))


def _summarise(section: nodes.section, anchor: str, marks: list[tuple[str, str]]) -> Section:
    prose, code, literals, ids = [], [], [], list(section["ids"])
    for node in _own_elements(section):
        ids += node["ids"]
        if isinstance(node, nodes.literal_block):
            code.append(node.astext())
        elif isinstance(node, nodes.literal):
            literals.append(node.astext())
        elif isinstance(node, nodes.TextElement) and not isinstance(node, nodes.Inline):
            prose += [] if node is section[0] else [" ".join(_text(node).split())]
    words = "\n".join(filter(None, prose)), " ".join(" ".join(code).split())
    keywords = tuple(keyword for target, keyword in marks if target in ids)
    return Section(anchor, section[0].astext(), *words, tuple(literals), keywords, tuple(ids))


def summarise(doctree: nodes.document) -> Iterator[Section]:
    # An index directive above a heading lies in the section before, but its target does not.
    entries = (entry for index in doctree.findall(addnodes.index) for entry in index["entries"])
    marks = [(target, value) for _, value, target, main, _ in entries if main]
    for number, section in enumerate(doctree.findall(nodes.section)):
        summary = _summarise(section, section["ids"][0] if number and section["ids"] else "", marks)
        if summary.prose or summary.code or summary.ids[len(section["ids"]) :]:
            yield summary


def _collect(app: Sphinx, doctree: nodes.document) -> None:
    for section in summarise(doctree) if store.on_page(app.env, Kernel) else ():
        store.collect(app.env, section._replace(prose="", code=""))


def setup(app: Sphinx) -> None:
    app.connect("doctree-read", _collect, priority=600)
