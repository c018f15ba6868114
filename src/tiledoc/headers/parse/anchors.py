"""Anchors that depend on what is declared, never on where, so that links outlive edits."""

from __future__ import annotations

import re

from tiledoc.headers.symbols import Header, Symbol
from tiledoc.model.source import digest

#: Ids that a header's page uses for itself, or that themes do.
_RESERVED = re.compile(r"L\d+|search|searchbox|main|content|summary|includes|classes|functions")


def _stem(symbol: Symbol) -> str:
    parent = symbol.parent
    prefix = f"{parent.anchor}." if parent and parent.anchor else ""
    name = re.sub(r"\W+", "-", ".".join((*symbol.qualifier, symbol.name or "anonymous")))
    if symbol.kind == "function" or symbol.arguments:
        return f"{prefix}{name.rstrip('-')}-{digest(symbol.title, symbol.overload)[:6]}"
    stem = prefix + name
    return f"{stem}-{symbol.kind}" if _RESERVED.fullmatch(stem) else stem


def assign_anchors(header: Header) -> None:
    """Also folds each forward declaration into the definition that the file has for it."""
    taken: dict[str, Symbol] = {}
    for symbol in header.walk():
        anchor = stem = _stem(symbol)
        if symbol.kind == "namespace":
            symbol.anchor = anchor
            continue
        if (first := taken.get(stem)) and _same_entity(first, symbol):
            kept, folded = (symbol, first) if symbol.body else (first, symbol)
            folded.definition = kept
            _inherit(kept, folded)
            symbol.anchor, taken[stem] = stem, kept
            continue
        attempt = 0
        while anchor in taken:
            anchor = f"{stem}-{digest(symbol.condition, '+' * attempt)[:4]}"
            attempt += 1
        symbol.anchor, taken[anchor] = anchor, symbol


def _same_entity(first: Symbol, second: Symbol) -> bool:
    return (
        first.kind == second.kind
        and first.kind in ("class", "specialisation", "function", "enum")
        and bool(first.body) != bool(second.body)
        and first.condition == second.condition
    )


def _inherit(kept: Symbol, folded: Symbol) -> None:
    """Comments and defaults are often given on the forward declaration alone."""
    if folded.comment not in kept.comment:
        kept.comment = f"{folded.comment}\n\n{kept.comment}".strip()
    for mine, theirs in zip(kept.parameters, folded.parameters, strict=False):
        mine.comment = mine.comment or theirs.comment
        mine.default = mine.default or theirs.default
