"""The ``tiledoc:`` names of directives and roles, and their short forms."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from docutils import nodes
from sphinx.domains import Domain
from sphinx.util.docutils import is_directive_registered, is_role_registered

if TYPE_CHECKING:
    from collections.abc import Set

    from docutils.parsers.rst import Directive
    from sphinx.application import Sphinx
    from sphinx.config import Config


class TiledocDomain(Domain):
    """This domain is only a prefix. What pages collect is kept by `tiledoc.sphinx.store`."""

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


def _add_short_names(app: Sphinx, config: Config) -> None:
    """Every extension is set up by now, so a name that is still free is ours to take."""
    for name, directive in app.registry.domain_directives.get("tiledoc", {}).items():
        if not is_directive_registered(name):
            app.add_directive(name, directive)
    for name, role in app.registry.domain_roles.get("tiledoc", {}).items():
        if not is_role_registered(name):
            app.add_role(name, role)


def setup(app: Sphinx) -> None:
    app.add_domain(TiledocDomain)
    app.connect("config-inited", _add_short_names, priority=900)
