"""Registers our lexers: PTX, SASS, MLIR, and samples of reST and Markdown that hold kernels.

Each is called ``tiledoc:NAME``. It also gets the short name if no other lexer has that.
"""

from __future__ import annotations

from functools import partial
from pkgutil import resolve_name
from typing import Any, cast

from pygments.lexers import get_lexer_by_name
from pygments.util import ClassNotFound
from sphinx import highlighting
from sphinx.application import Sphinx

_LEXERS = {
    "ptx": "lexers:PtxLexer",
    "nvsass": "lexers:SassLexer",
    "mlir": "lexers:MlirLexer",
    "rst": "samples:RstSampleLexer",
    "md": "samples:MarkdownSampleLexer",
}


def own_lexer(name: str) -> str:
    """Return the name under which Sphinx knows the lexer that a language or a listing asks for."""
    return f"tiledoc:{name}" if name in _LEXERS else name


def site_has_lexer(name: str) -> bool:
    """Whether ``conf.py`` or an extension has registered a lexer of this name."""
    return name in highlighting.lexers or name in highlighting.lexer_classes


def _lexer(name: str, **options: Any) -> Any:
    """Sphinx calls this as it would a lexer class, so only a page that needs one imports it."""
    return resolve_name(f"tiledoc.listings.{_LEXERS[name]}")(**options)


def _lexer_or_pygments(name: str, **options: Any) -> Any:
    """Pygments and its plug-ins keep their names. Listing those is slow, so it is done on use."""
    try:
        return get_lexer_by_name(name, **options)
    except ClassNotFound:
        return _lexer(name, **options)


def setup(app: Sphinx) -> None:
    for name in _LEXERS:
        app.add_lexer(own_lexer(name), cast(Any, partial(_lexer, name)))
    for name in ("nvsass", "mlir"):
        if not site_has_lexer(name):
            app.add_lexer(name, cast(Any, partial(_lexer_or_pygments, name)))
