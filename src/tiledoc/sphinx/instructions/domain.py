"""Finds the entry for a mnemonic: for the ``ptx`` role, listings, search and ``objects.inv``."""

from __future__ import annotations

from collections.abc import Container, Iterator
from typing import TYPE_CHECKING, Any, NamedTuple, cast

from docutils import nodes
from sphinx.domains import Domain, ObjType
from sphinx.roles import XRefRole
from sphinx.util.nodes import make_refnode

from tiledoc.model.diagnostics import Diagnostic, Location, suggest
from tiledoc.model.source import digest
from tiledoc.sphinx import pages
from tiledoc.sphinx.domain import domain_name
from tiledoc.sphinx.exclusion import is_published, published
from tiledoc.sphinx.store import collect, collected, warn

if TYPE_CHECKING:
    from sphinx.addnodes import pending_xref
    from sphinx.application import Sphinx
    from sphinx.builders import Builder
    from sphinx.environment import BuildEnvironment

    from tiledoc.project.results import Results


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
    for page, entry in collected(app.env, Entry):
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
