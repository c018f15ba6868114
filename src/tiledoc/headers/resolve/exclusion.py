"""Hides what a project keeps out of its reference: some names, and private members.

As with ``\\cond``, a hidden declaration keeps its place in the source listing.
"""

from __future__ import annotations

import re
from collections.abc import Iterable

from tiledoc.headers.discovery import Settings
from tiledoc.headers.resolve.mentions import identity, split_scopes
from tiledoc.headers.symbols import Header, Symbol


def _named(symbols: list[Symbol], patterns: tuple[str, ...]) -> Iterable[Symbol]:
    """Find the symbols whose name, or that of a scope around them, ends as a pattern says."""
    choices = "|".join(re.escape(pattern).replace(r"\*", ".*") for pattern in patterns)
    # A pattern that starts with "::" matches only from the global scope.
    excluded = re.compile(rf"(?:^|::)(?:{choices})(?:::|$)")
    for symbol in symbols:
        if any(excluded.search("::".join(("", *split_scopes(name)))) for name in symbol.names):
            yield symbol


def _private(symbols: list[Symbol]) -> Iterable[Symbol]:
    """Find the private members, and their definitions outside their classes."""
    private = [symbol for symbol in symbols if symbol.access == "private"]
    identities = {identity(inner) for symbol in private for inner in symbol.walk()}
    return [*private, *(s for s in symbols if s.qualifier and identity(s) in identities)]


def hide_excluded(headers: Iterable[Header], settings: Settings) -> None:
    symbols = [symbol for header in headers for symbol in header.walk()]
    hidden = [*_named(symbols, settings.excluded_symbols)] if settings.excluded_symbols else []
    hidden += () if settings.private_members else _private(symbols)
    for symbol in hidden:
        for inner in symbol.walk():
            inner.hidden = True
