"""Lets Sphinx's C and C++ domains reach the entries: by role, by alias and from other sites.

Declaring each entry to those domains would cost 12 ms apiece. They are asked first as usual, and
the reference answers for what they do not know.
"""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

from docutils import nodes
from sphinx.addnodes import pending_xref
from sphinx.domains.cpp import AliasNode
from sphinx.transforms.post_transforms import SphinxPostTransform

from tiledoc.model.diagnostics import Location
from tiledoc.sphinx.build.store import collect
from tiledoc.sphinx.headers.comment_rst import comment_rst
from tiledoc.sphinx.headers.configuration import docname_of, reference_of
from tiledoc.sphinx.headers.domain import Question, link, placed_symbol

if TYPE_CHECKING:
    from sphinx.application import Sphinx
    from sphinx.config import Config
    from sphinx.domains import Domain
    from sphinx.environment import BuildEnvironment

    from tiledoc.headers.reference import Reference


def _scope(reference: Reference, node: nodes.Element, key: Any) -> str:
    """Return the scope that ``cpp:namespace`` or a directive set, or else that of the comment."""
    if key and key.data:
        return "::".join(str(step[0]) for step in key.data)
    holder: nodes.Element | None = node
    while holder is not None and not isinstance(holder, comment_rst):
        holder = holder.parent
    return reference.scope_of(holder["mark"]) if holder is not None else ""


def _of_role(reference: Reference, node: pending_xref) -> tuple[str, ...] | None:
    domain, role, target = node.get("refdomain"), node["reftype"], node["reftarget"]
    if domain == "c":
        target = target.replace(".", "::")
    # In Markdown, a plain word is far more likely to be a label.
    elif domain != "cpp" and role != "any" and not (role == "myst" and "::" in target):
        return None
    key = node.get("c:parent_key" if domain == "c" else "cpp:parent_key")
    return "mention", target, _scope(reference, node, key), role


def _of_alias(reference: Reference, node: AliasNode) -> tuple[Any, ...]:
    scope = _scope(reference, node, node.parentKey)
    return "alias", node.sig, scope, node.aliasOptions["maxdepth"] != 1


def _note_questions(app: Sphinx, doctree: nodes.document) -> None:
    if not (reference := reference_of(app.env)):
        return
    found: list[tuple[nodes.Element, tuple[Any, ...] | None]] = [
        *((node, _of_role(reference, node)) for node in doctree.findall(pending_xref)),
        *((node, _of_alias(reference, node)) for node in doctree.findall(AliasNode)),
    ]
    for node, asked in found:
        if asked:
            node["header_question"] = asked
            collect(app.env, Question(asked, Location(node.source or "", node.line or 1)))


def _resolve(
    app: Sphinx, env: BuildEnvironment, node: pending_xref, code: nodes.Element
) -> nodes.Element | None:
    asked = node.get("header_question")
    return link(app.builder, asked, node["refdoc"], code) if asked else None


class PlaceAliases(SphinxPostTransform):
    """Shows an entry for each ``cpp:alias`` of a name that only the headers declare."""

    default_priority = 0

    def run(self, **kwargs: Any) -> None:
        if not (reference := reference_of(self.env)) or reference.missing:
            return
        declared = self.env.domains.cpp_domain.data["names"]
        for node in list(self.document.findall(AliasNode)):
            asked, holder = _of_alias(reference, node), node.parent
            if (answer := reference.ask(*asked)) and answer.title not in declared:
                placed = placed_symbol(asked=asked, docname=self.env.docname)
                holder.parent.insert(holder.parent.index(holder), placed)
                holder.remove(node)
                if len(holder) == 1:  # Only the directive's content is left.
                    holder.replace_self(holder.children[0].children)


def _listing_entries(domain: type[Domain]) -> type[Domain]:
    """Extend a domain, as ``objects.inv`` names each object after the domain that lists it."""

    def get_objects(self: Domain) -> Iterator[tuple[str, str, str, str, str, int]]:
        own = list(domain.get_objects(self))
        yield from own
        reference, taken = reference_of(self.env), {name for name, *_ in own}
        for listed in reference.manifest.inventory if reference else ():
            kind = listed.c_type if self.name == "c" else listed.cpp_type
            name = listed.name.replace("::", ".") if self.name == "c" else listed.name
            if kind and name not in taken:
                page, anchor = listed.target
                # Search already has it from the headers' own domain.
                yield name, name, kind, docname_of(self.env, page), anchor, -1

    return type(domain.__name__, (domain,), {"get_objects": get_objects})


def _extend_domains(app: Sphinx, config: Config) -> None:
    if config.tiledoc_headers:
        for name in ("c", "cpp"):
            app.add_domain(_listing_entries(app.registry.domains[name]), override=True)
        app.add_post_transform(PlaceAliases)


def setup(app: Sphinx) -> None:
    app.connect("config-inited", _extend_domains, priority=900)
    app.connect("doctree-read", _note_questions)
    # A name of this site's own comes before one that intersphinx knows.
    app.connect("missing-reference", _resolve, priority=400)
