"""Reference pages for C++ headers, and the roles and the directive that lead into them."""

from __future__ import annotations

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from sphinx.application import Sphinx

_PARTS = (
    "configuration", "generated_pages", "comment_rst", "domain", "dependencies", "writing",
    "cpp_objects", "kernel_links", "navigation",
)  # fmt: skip


def setup(app: Sphinx) -> None:
    for part in _PARTS:
        import_module(f"{__name__}.{part}").setup(app)
