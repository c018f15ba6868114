"""Links the mnemonics of highlighted PTX to their entries."""

from __future__ import annotations

import re
from collections.abc import Iterator
from functools import cache
from html import escape
from typing import TYPE_CHECKING, Any

from docutils import nodes

from tiledoc.sphinx.build import depends
from tiledoc.sphinx.code import kernel_code
from tiledoc.sphinx.highlighting import own_lexer, site_has_lexer
from tiledoc.sphinx.instructions.domain import Mention, entries_digest, entries_of, instruction_url
from tiledoc.sphinx.store import collect, collected

if TYPE_CHECKING:
    from sphinx.application import Sphinx

    from tiledoc.project.results import Results

_BLOCK = re.compile(r'<div class="(?!tiledoc-forms)[^"]*\bhighlight-ptx\b.*?</div>', re.DOTALL)
_FORMS = re.compile(r'<div class="tiledoc-forms\b.*?</div>', re.DOTALL)
#: How Pygments writes `tiledoc.listings.lexers.MNEMONIC`.
_MNEMONIC = re.compile(r'<span class="k">([\w.:]+)</span>')


class HasPtx:
    """Marks a page that has a block of PTX."""


def link_mnemonics(app: Sphinx, docname: str, html: str) -> str:
    @cache
    def link(mnemonic: str) -> str:
        span = f'<span class="k">{mnemonic}</span>'
        url = instruction_url(app, docname, mnemonic)
        return f'<a class="tiledoc-mnemonic" href="{escape(url)}">{span}</a>' if url else span

    return _MNEMONIC.sub(lambda match: link(match[1]), html)


def _ptx_blocks(doctree: nodes.document) -> Iterator[nodes.literal_block]:
    names = ("ptx", own_lexer("ptx"))
    return (
        block for block in doctree.findall(nodes.literal_block) if block.get("language") in names
    )


def choose_lexer(app: Sphinx, doctree: nodes.document, docname: str) -> None:
    """A site with an instruction reference needs our lexer to find the mnemonics that it links."""
    linking = entries_of(app.env) and not site_has_lexer("ptx")
    for block in _ptx_blocks(doctree):
        if (linking or block["language"] != "ptx") and not isinstance(block, kernel_code):
            block["language"] = own_lexer("ptx")
            block["classes"].append("highlight-ptx")


def note_blocks(app: Sphinx, doctree: nodes.document) -> None:
    if any(_ptx_blocks(doctree)):
        collect(app.env, HasPtx())


def note_linking_pages(app: Sphinx, results: Results) -> None:
    """Have the pages that link to entries rewritten when one is added, moved or removed."""
    entries = entries_digest(app.env)
    for page in {page for kind in (HasPtx, Mention) for page, _ in collected(app.env, kind)}:
        depends(app, page, entries)


def _with_breaks(html: str) -> str:
    """Lets a mnemonic that is too long for its line wrap between two modifiers."""
    return _MNEMONIC.sub(lambda match: match[0].replace(".", "<wbr>."), html)


def link_blocks(app: Sphinx, page: str, template: str, context: dict[str, Any], tree: Any) -> None:
    if "highlight-ptx" in context.get("body", ""):
        context["body"] = _FORMS.sub(lambda m: _with_breaks(m[0]), context["body"])
        context["body"] = _BLOCK.sub(lambda m: link_mnemonics(app, page, m[0]), context["body"])
