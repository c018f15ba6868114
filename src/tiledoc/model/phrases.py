"""Pieces of English that messages and figures share, and the translation of labels.

Words that a page shows go through `gettext` or `ngettext`, as whole phrases with named
placeholders. A template writes ``_("...")`` or ``{% trans %}``. The gettext builder finds both.
"""

from __future__ import annotations

from collections.abc import Iterable
from gettext import NullTranslations

_catalog = NullTranslations()


def translate_with(catalog: NullTranslations) -> None:
    global _catalog
    _catalog = catalog


def gettext(message: str) -> str:
    return _catalog.gettext(message)


def ngettext(singular: str, plural: str, count: int) -> str:
    return _catalog.ngettext(singular, plural, count)


def joined(words: Iterable[str]) -> str:
    """Lists each word once, as in ``a, b and c``."""
    *rest, last = dict.fromkeys(words)
    return f"{', '.join(rest)} and {last}" if rest else last


def counted(count: int, noun: str) -> str:
    return f"1 {noun}" if count == 1 else f"{count} {noun}s"
