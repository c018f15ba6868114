"""Links a mnemonic to its entry: from the ``ptx`` role, from PTX and from ``objects.inv``."""

from __future__ import annotations

import re
from collections.abc import Container, Iterator
from functools import cache
from html import escape
from typing import Any, NamedTuple, cast

from docutils import nodes
from sphinx.addnodes import pending_xref
from sphinx.application import Sphinx
from sphinx.builders import Builder
from sphinx.domains import Domain, ObjType
from sphinx.environment import BuildEnvironment
from sphinx.roles import XRefRole
from sphinx.util.nodes import make_refnode

from tiledoc.model.diagnostics import Diagnostic, Location, suggest
from tiledoc.model.source import digest
from tiledoc.project.results import Results
from tiledoc.sphinx import pages
from tiledoc.sphinx.build.domain import domain_name, register_domain, register_role
from tiledoc.sphinx.build.exclusion import is_published, published
from tiledoc.sphinx.build.hooks import READER, depends
from tiledoc.sphinx.build.store import collect, collected, warn
from tiledoc.sphinx.kernels.code import kernel_code
from tiledoc.sphinx.kernels.highlighting import own_lexer, site_has_lexer


class Entry(NamedTuple):
    """One name of an entry."""

    name: str
    docname: str
    anchor: str
    summary: str
    location: Location


class Mention(NamedTuple):
    mnemonic: str
    location: Location


def longest_name(mnemonic: str, names: Container[str]) -> str | None:
    """Return the longest of ``names`` that ``mnemonic`` starts with, in whole modifiers."""
    while mnemonic and mnemonic not in names:
        mnemonic = mnemonic[: max(mnemonic.rfind("."), mnemonic.rfind("::"), 0)]
    return mnemonic or None


class PtxRole(XRefRole):
    def run(self) -> tuple[list[nodes.Node], list[nodes.system_message]]:
        # The role can be used under several names, and must link in the same way under each.
        self.name = f"{domain_name(self.env, 'ptx')}:instruction"
        return super().run()

    def process_link(
        self,
        env: BuildEnvironment,
        refnode: nodes.Element,
        has_explicit_title: bool,
        title: str,
        target: str,
    ) -> tuple[str, str]:
        mnemonic = target.strip().partition(" ")[0].rstrip(";").lower()
        path, line = self.get_source_info()
        collect(env, Mention(mnemonic, Location(str(path), line or 1)))
        return title, mnemonic


class PtxDomain(Domain):
    """The domain of instructions. Its entries live in the store, which purges and merges them."""

    name = "ptx"
    label = "PTX"
    object_types = {"instruction": ObjType("instruction", "instruction")}  # noqa: RUF012
    roles = {"instruction": PtxRole()}  # noqa: RUF012

    def __init__(self, env: BuildEnvironment) -> None:
        super().__init__(env)
        #: This is filled in once every page has been read.
        self.entries: dict[str, Entry] = {}
        #: The names of all entries, including those that this build excludes.
        self.written: set[str] = set()

    def find(self, mnemonic: str) -> Entry | None:
        name = longest_name(mnemonic.lower(), self.entries)
        return self.entries[name] if name else None

    def get_objects(self) -> Iterator[tuple[str, str, str, str, str, int]]:
        for entry in self.entries.values():
            yield entry.name, entry.name, "instruction", entry.docname, entry.anchor, 0

    def resolve_xref(
        self,
        env: BuildEnvironment,
        fromdocname: str,
        builder: Builder,
        typ: str,
        target: str,
        node: pending_xref,
        contnode: nodes.Element,
    ) -> nodes.reference | None:
        if entry := self.find(target):
            title = entry.summary or entry.name
            return make_refnode(builder, fromdocname, entry.docname, entry.anchor, contnode, title)
        if longest_name(target, self.written):
            return cast(nodes.reference, contnode)
        # intersphinx is asked next, and knows exact names only.
        node["reftarget"] = longest_name(target, _other_sites(env)) or target
        return None

    def resolve_any_xref(
        self,
        env: BuildEnvironment,
        fromdocname: str,
        builder: Builder,
        target: str,
        node: pending_xref,
        contnode: nodes.Element,
    ) -> list[tuple[str, nodes.reference]]:
        if target not in self.entries:
            return []
        link = self.resolve_xref(env, fromdocname, builder, "instruction", target, node, contnode)
        return [(f"{self.name}:instruction", link)] if link else []

    def merge_domaindata(self, docnames: Any, otherdata: Any) -> None:
        pass


def _domain(env: BuildEnvironment) -> PtxDomain:
    domain = env.domains[domain_name(env, "ptx")]
    assert isinstance(domain, PtxDomain)
    return domain


def entries_of(env: BuildEnvironment) -> dict[str, Entry]:
    """Return each entry under each of its names. Call this once every page has been read."""
    return _domain(env).entries


def _other_sites(env: BuildEnvironment) -> dict[str, object]:
    names: dict[str, object] = getattr(env, "intersphinx_inventory", {}).get("ptx:instruction", {})
    return names


def index_entries(app: Sphinx, results: Results) -> None:
    """Index the entries, and report names with two entries and links that find no entry."""
    domain = _domain(app.env)
    entries = domain.entries = {}
    for _, entry in published(app.env, Entry):
        first = entries.setdefault(entry.name, entry)
        if first is not entry:
            message = f"{entry.name} already has an entry, at {first.location}; remove one"
            warn([Diagnostic(entry.location, "instruction", message)])
    domain.written = {entry.name for _, entry in collected(app.env, Entry)}
    known = {*domain.written, *_other_sites(app.env)}
    for _, (mnemonic, location) in collected(app.env, Mention):
        if entries and not longest_name(mnemonic, known):
            message = f'the instruction reference has no entry for "{mnemonic}"'
            warn([Diagnostic(location, "instruction", message + suggest(mnemonic, known))])


def unlist_excluded(app: Sphinx, builder: Builder) -> None:
    """Take excluded entries out of the general index. Sphinx has saved its state by now."""
    index = app.env.domains.index_domain.entries
    for page, entry in collected(app.env, Entry) if builder.name != READER else ():
        if not is_published(app.env, entry):
            index[page] = [item for item in index[page] if item[2] != entry.anchor]


def instruction_url(app: Sphinx, docname: str, mnemonic: str) -> str | None:
    """Return the link from an HTML page to the entry for ``mnemonic``, if there is one."""
    if entry := _domain(app.env).find(mnemonic):
        return pages.link(app, docname, entry.docname, entry.anchor)
    return None


def entries_digest(env: BuildEnvironment) -> str:
    """Return a digest that changes whenever a link to an entry may change."""
    return digest(*(" ".join(e[:4]) for e in _domain(env).entries.values()))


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


def setup(app: Sphinx) -> None:
    register_domain(app, PtxDomain)
    register_role(app, "ptx", PtxRole())
    # This must run before the handlers that link to entries.
    app.connect("tiledoc-results", index_entries, priority=100)
    app.connect("tiledoc-results", note_linking_pages)
    app.connect("write-started", unlist_excluded)
    app.connect("doctree-read", note_blocks)
    app.connect("doctree-resolved", choose_lexer)
    app.connect("html-page-context", link_blocks, priority=400)
    pages.add_files_where_used(app, "tiledoc-mnemonic", "mnemonics.css")
