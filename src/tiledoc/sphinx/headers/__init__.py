"""Reference pages for C++ headers."""

from __future__ import annotations

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from sphinx.application import Sphinx


def setup(app: Sphinx) -> None:
    app.add_config_value("tiledoc_headers", [], "env", types=(list, tuple))
    app.add_config_value("tiledoc_include_roots", [], "env", types=(list, tuple))
    app.add_config_value("tiledoc_headers_root", "api", "env", types=(str,))
