"""A diagram's readable form, for the builders that cannot show a frame."""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import TYPE_CHECKING

from docutils import nodes

if TYPE_CHECKING:
    from sphinx.writers.latex import LaTeXTranslator

    from tiledoc.diagram.figure import Figure


class unfloated(nodes.General, nodes.Element):
    """Keeps a LaTeX figure where it stands, after the text that it describes."""

    @staticmethod
    def visit(translator: LaTeXTranslator, node: nodes.Element) -> None:
        translator.no_latex_floats += 1

    @staticmethod
    def depart(translator: LaTeXTranslator, node: nodes.Element) -> None:
        translator.no_latex_floats -= 1


def inline(text: str) -> list[nodes.Node]:
    """Turn a spec's prose into nodes, with any text between backticks set as code."""
    parts = re.split(r"`([^`]+)`", text)
    return [nodes.literal(p, p) if i % 2 else nodes.Text(p) for i, p in enumerate(parts) if p]


def _paragraph(text: str) -> nodes.paragraph:
    return nodes.paragraph(text, "", *inline(text))


def table(rows: Sequence[Sequence[str]]) -> nodes.table:
    columns = range(len(rows[0]))
    widths = [max(len(row[column]) for row in rows) + 1 for column in columns]
    head, *body = [nodes.row("", *(nodes.entry("", _paragraph(c)) for c in row)) for row in rows]
    group = nodes.tgroup("", *(nodes.colspec(colwidth=w) for w in widths), cols=len(columns))
    group += [nodes.thead("", head), nodes.tbody("", *body)]
    return nodes.table("", group, classes=["colwidths-auto"])


def readable_form(figure: Figure, *, titled: bool) -> list[nodes.Element]:
    """Return a figure's title unless its caption has it, its list, any table, and its evidence."""
    title = [] if titled else [nodes.paragraph("", "", nodes.strong("", "", *inline(figure.title)))]
    items = [nodes.list_item("", _paragraph(item)) for item in figure.text]
    listed = [nodes.bullet_list("", *items, bullet="*")] if items else []
    tables = [table(figure.table)] if len(figure.table) > 1 else []
    return [*title, *listed, *tables, _paragraph(figure.evidence)]
