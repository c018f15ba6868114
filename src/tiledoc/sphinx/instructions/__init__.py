"""The instruction reference: its entries, their uses, and the ``ptx`` role."""

from __future__ import annotations

from typing import TYPE_CHECKING

from tiledoc.sphinx.domain import register, register_domain, register_role
from tiledoc.sphinx.instructions.domain import (
    PtxDomain,
    PtxRole,
    entries_digest,
    index_entries,
    instruction_url,
    unlist_excluded,
)
from tiledoc.sphinx.instructions.entry import InstructionDirective
from tiledoc.sphinx.instructions.links import (
    choose_lexer,
    link_blocks,
    link_mnemonics,
    note_blocks,
    note_linking_pages,
)
from tiledoc.sphinx.instructions.targets import check_forms, fill_tables
from tiledoc.sphinx.instructions.usage import add_lists, find_uses
from tiledoc.sphinx.pages import add_files_where_used

if TYPE_CHECKING:
    from sphinx.application import Sphinx

__all__ = ["entries_digest", "instruction_url", "link_mnemonics", "setup"]


def setup(app: Sphinx) -> None:
    app.add_config_value("tiledoc_keep_targets", False, "", bool)
    register_domain(app, PtxDomain)
    register(app, "instruction", InstructionDirective)
    register_role(app, "ptx", PtxRole())
    # This must run before the handlers that link to entries.
    app.connect("tiledoc-results", index_entries, priority=100)
    app.connect("write-started", unlist_excluded)
    app.connect("tiledoc-results", check_forms)
    app.connect("doctree-resolved", fill_tables)
    app.connect("tiledoc-results", find_uses)
    app.connect("doctree-resolved", add_lists)
    app.connect("doctree-read", note_blocks)
    app.connect("tiledoc-results", note_linking_pages)
    app.connect("doctree-resolved", choose_lexer)
    app.connect("html-page-context", link_blocks, priority=400)
    add_files_where_used(app, "tiledoc-mnemonic", "mnemonics.css")
    add_files_where_used(app, "tiledoc-instruction", "instructions.css")
