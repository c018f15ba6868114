"""Reference pages for C++ headers, and the roles and the directive that lead into them."""

from __future__ import annotations

from typing import TYPE_CHECKING

from tiledoc.sphinx.headers import documents, domain, project, writing

if TYPE_CHECKING:
    from sphinx.application import Sphinx


def setup(app: Sphinx) -> None:
    for part in (project, documents, domain, writing):
        part.setup(app)
