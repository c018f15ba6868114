"""Registers our lexers: PTX, SASS, and samples of reST and Markdown that hold kernels."""

from __future__ import annotations

from functools import partial
from pkgutil import resolve_name
from typing import TYPE_CHECKING, Any, cast

if TYPE_CHECKING:
    from sphinx.application import Sphinx

_LEXERS = {
    "lexers:PtxLexer": ("ptx",),
    "lexers:SassLexer": ("nvsass",),
    "lexers:MlirLexer": ("mlir",),
    "samples:RstSampleLexer": ("rst", "rest", "restructuredtext"),
    "samples:MarkdownSampleLexer": ("md", "markdown"),
}


def _lexer(target: str, **options: Any) -> Any:
    """Sphinx calls this as it would a lexer class, so only a page that needs one imports it."""
    return resolve_name(f"tiledoc.listings.{target}")(**options)


def setup(app: Sphinx) -> None:
    for target, aliases in _LEXERS.items():
        for alias in aliases:
            app.add_lexer(alias, cast(Any, partial(_lexer, target)))
