"""The names of our directives, roles, domains and nodes. A site's own name always wins."""

from __future__ import annotations

from collections.abc import Set
from typing import Any, cast

from docutils import nodes
from docutils.parsers.rst import Directive, languages, roles
from docutils.utils import new_document
from sphinx.application import Sphinx
from sphinx.config import Config
from sphinx.domains import Domain
from sphinx.environment import BuildEnvironment
from sphinx.util.docutils import is_directive_registered


class TiledocDomain(Domain):
    """This domain is only a prefix. What pages collect is kept by `tiledoc.sphinx.build.store`."""

    name = "tiledoc"
    label = "tiledoc"

    def merge_domaindata(self, docnames: Set[str], otherdata: dict[str, Any]) -> None:
        pass

    def resolve_any_xref(self, *args: Any, **kwargs: Any) -> list[tuple[str, nodes.reference]]:
        return []


def register(app: Sphinx, name: str, directive: type[Directive]) -> None:
    app.add_directive_to_domain("tiledoc", name, directive)


def register_role(app: Sphinx, name: str, role: Any) -> None:
    app.add_role_to_domain("tiledoc", name, role)


def register_node(app: Sphinx, node: type[nodes.Element], **visitors: Any) -> None:
    """Writers tell nodes apart by their class's name alone, so ours get a prefix."""
    node.__name__ = f"tiledoc_{node.__qualname__}"
    app.add_node(node, **visitors)


def register_domain(app: Sphinx, domain: type[Domain]) -> None:
    """Add a domain once every extension is set up, as ``tiledoc-NAME`` if its name is taken."""

    def add(app: Sphinx, config: Config) -> None:
        renamed = type(domain.__name__, (domain,), {"name": f"tiledoc-{domain.name}"})
        app.add_domain(renamed if app.registry.has_domain(domain.name) else domain)

    app.connect("config-inited", add, priority=900)


def domain_name(env: BuildEnvironment, wanted: str) -> str:
    """Return the name that `register_domain` gave to one of our domains."""
    return f"tiledoc-{wanted}" if f"tiledoc-{wanted}" in env.domains else wanted


def _add_short_names(app: Sphinx, env: BuildEnvironment, docnames: list[str]) -> None:
    """Every extension and theme has its names by now, so one that is still free is ours to take."""
    for name, directive in app.registry.domain_directives["tiledoc"].items():
        if not is_directive_registered(name):
            app.add_directive(name, directive)
    english, reporter = cast(Any, languages.get_language("en")), new_document("").reporter
    for name, role in app.registry.domain_roles["tiledoc"].items():
        if not roles.role(name, english, 0, reporter)[0]:
            app.add_role(name, role)


def setup(app: Sphinx) -> None:
    app.add_domain(TiledocDomain)
    app.connect("env-before-read-docs", _add_short_names, priority=900)
