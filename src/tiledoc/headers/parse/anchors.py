"""Makes anchors from what is declared, and not from where, so that links survive edits."""

from __future__ import annotations

import re
from collections import Counter

from tiledoc.headers.comment import joined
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
    """Give each symbol an anchor, and merge forward declarations into the file's definitions."""
    taken: dict[str, Symbol] = {}
    attempts: Counter[tuple[str, str]] = Counter()
    for symbol in sorted(header.walk(), key=lambda s: s.hidden and s.kind != "namespace"):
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
        while anchor in taken:
            attempt = attempts[stem, symbol.condition]
            anchor = f"{stem}-{digest(symbol.condition, '+' * attempt)[:4]}"
            attempts[stem, symbol.condition] += 1
        symbol.anchor, taken[anchor] = anchor, symbol


def _same_entity(first: Symbol, second: Symbol) -> bool:
    return (
        first.kind == second.kind
        and first.kind in ("class", "specialisation", "function", "enum")
        and bool(first.body) != bool(second.body)
        and (first.condition, first.hidden) == (second.condition, second.hidden)
    )


def _inherit(kept: Symbol, folded: Symbol) -> None:
    """Copy comments and defaults, which are often given only on a forward declaration."""
    if folded.comment.text not in kept.comment.text:
        kept.comment = joined((folded.comment, kept.comment))
    kept.member_group = kept.member_group or folded.member_group
    for mine, theirs in zip(kept.parameters, folded.parameters, strict=False):
        mine.comment = mine.comment or theirs.comment
        mine.default = mine.default or theirs.default
