"""Reference pages for C++ headers, and the roles and the directive that lead into them."""

from __future__ import annotations

from typing import TYPE_CHECKING

from tiledoc.sphinx.headers import configuration, domain, outlines, writing

if TYPE_CHECKING:
    from sphinx.application import Sphinx


def setup(app: Sphinx) -> None:
    for part in (configuration, outlines, domain, writing):
        part.setup(app)
