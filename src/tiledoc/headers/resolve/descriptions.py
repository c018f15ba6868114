"""Gives a declaration the text that was written elsewhere for it."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import replace
from typing import TYPE_CHECKING

from tiledoc.headers.comment import Comment, joined
from tiledoc.headers.parse.doxygen.doc import Doc, read_doc
from tiledoc.headers.parse.doxygen.verbatim import PLACEHOLDER, Verbatim
from tiledoc.headers.resolve.lookup import Place
from tiledoc.headers.resolve.mentions import declared_name, identity, mentioned
from tiledoc.headers.symbols import CLASSES, Detached, Header, Symbol
from tiledoc.model.diagnostics import Diagnostic

if TYPE_CHECKING:
    from tiledoc.headers.resolve.library import Library

#: A comment copies at most this many others, and considers this many overloads for each.
_MOST_COPIES, _MOST_CANDIDATES = 100, 50


def _subject(library: Library, header: Header, detached: Detached) -> list[Symbol]:
    argument, symbols = detached.argument, list(header.walk())
    if detached.command in ("fn", "var", "typedef", "property"):
        written = declared_name(argument)
    else:
        written = re.split(r"[\s(<]", argument)[0]
    around = [s for s in symbols if s.extent.start < detached.at < s.extent.end]
    following = min((s for s in symbols if s.at >= detached.at), key=lambda s: s.at, default=None)
    place = Place.within(around[-1] if around else None, header.name)
    found = mentioned(library, written, place, explicit=True) if written else []
    if following and (following in found or not found):
        # If the name in the comment is out of date, the comment still stands above the declaration
        # that it was written for.
        return [following]
    found = [s for s in found if not s.arguments] or found
    return sorted(found, key=lambda s: (s.file != header.name, not s.body))[:1]


def attach_detached(library: Library) -> Iterator[Diagnostic]:
    """Hand each ``\\class`` or ``\\fn`` comment to the declaration that it names."""
    for header in library.headers.values():
        for detached in header.detached:
            if not (found := _subject(library, header, detached)):
                problem = f'\\{detached.command} names "{detached.argument}", which is not declared'
                yield Diagnostic(detached.origin, "comment", problem)
            for symbol in (symbol.definition or symbol for symbol in found):
                symbol.comment = joined((symbol.comment, detached.comment))


def share_with_definitions(library: Library) -> None:
    """Give a member or a friend that is defined outside the class both comments, in both places."""
    for name, symbols in library.by_name.items():
        if not name or not any(symbol.qualifier or symbol.friend for symbol in symbols):
            continue
        functions = [symbol for symbol in symbols if symbol.kind == "function"]
        declared = {identity(s): s for s in functions if not s.qualifier and not s.body}
        for symbol in functions:
            first = declared.get(identity(symbol))
            if not first or first is symbol or not (symbol.qualifier or first.friend):
                continue
            del declared[identity(symbol)]
            if symbol.comment.text != first.comment.text:
                first.comment = symbol.comment = joined((first.comment, symbol.comment))


def overridden(library: Library, symbol: Symbol) -> Symbol | None:
    """Find the virtual function from which an undocumented override takes its text."""
    waiting = [symbol.parent] if symbol.parent and symbol.parent.kind in CLASSES else []
    library.index.asked.add(symbol.name)
    for holder in waiting:
        for base in library.index.bases(holder):
            waiting += [] if base in waiting else [base]
            for member in library.index.member(base, symbol.name, Place.of(symbol)):
                head = library.parsed[member.file].text[slice(*member.head)]
                same = member.overload == symbol.overload and read_doc(member.comment).text
                if same and re.search(r"\b(?:virtual|override|final)\b", head):
                    return member
    return None


def copy_source(library: Library, piece: Verbatim, place: Place) -> tuple[Comment, Place] | None:
    r"""Find the comment that a ``\copydoc`` means, and where it was written."""
    own = place.scope
    named = mentioned(library, piece.text, place, explicit=True)
    found = [symbol.definition or symbol for symbol in named[:_MOST_CANDIDATES]]
    found = [symbol for symbol in found if symbol is not own]
    if own and own.parent and not found:
        # Its own name hides the one that it means, which a base class may declare.
        inherited = (Place.within(base) for base in library.index.bases(own.parent))
        found = [s for base in inherited for s in mentioned(library, piece.text, base, False)]

    def fitness(symbol: Symbol) -> tuple[bool, ...]:
        is_copy = any(p.kind == "copy" for p in read_doc(symbol.comment).pieces.values())
        differs = not own or symbol.argument_types != own.argument_types
        return not symbol.comment, is_copy, bool(symbol.arguments), differs

    if found:
        best = min(found, key=fitness)
        return best.comment, Place.within(best)
    if topic := library.topics.get(piece.text):
        return topic.comment, Place.within(None)
    files = [h for name, h in library.headers.items() if f"/{name}".endswith(f"/{piece.text}")]
    return (files[0].comment, Place.within(None)) if files else None


def with_copies(
    library: Library,
    comment: Comment,
    place: Place,
    seen: list[Comment],
    budget: int = _MOST_COPIES,
) -> Doc:
    r"""Carry out each ``\copydoc``, ``\copybrief`` and ``\copydetails`` in a comment."""
    own = library.written(comment, place.scope)
    copies = {mark: piece for mark, piece in own.pieces.items() if piece.kind == "copy"}
    if not copies:
        return own
    seen, budget = [*seen, comment], (budget - 1) // len(copies)
    texts, briefs = {}, {}
    doc = replace(own, parameters={}, remarks=[], pieces=dict(own.pieces))
    for mark, piece in copies.items():
        source = copy_source(library, piece, place)
        if not source or source[0] in seen or budget < 1:
            texts[mark] = briefs[mark] = f"See \\ref {piece.text}."
            continue
        other = with_copies(library, *source, seen, budget)
        parts = {"copydoc": other.text, "copybrief": other.brief, "copydetails": other.details}
        texts[mark], briefs[mark] = parts[piece.detail], other.brief
        doc.pieces |= other.pieces
        if piece.detail != "copybrief":
            texts[mark] += "\n\n"
            doc.parameters |= other.parameters
            doc.remarks += other.remarks

    def fill(text: str, table: dict[str, str] = texts) -> str:
        return PLACEHOLDER.sub(lambda mark: table.get(mark[0], mark[0]), text).strip()

    doc.text, doc.details = fill(own.text), fill(own.details)
    doc.brief = next((b for mark, b in briefs.items() if own.brief.startswith(mark)), "")
    doc.brief = doc.brief or fill(own.brief, briefs)
    doc.parameters |= {name: p._replace(text=fill(p.text)) for name, p in own.parameters.items()}
    labels = {label for label, _ in own.remarks}
    doc.remarks = [remark for remark in doc.remarks if remark[0] not in labels & {"Returns"}]
    doc.remarks += ((label, fill(text)) for label, text in own.remarks)
    asides = ((mark, p) for mark, p in own.pieces.items() if p.kind == "aside")
    doc.pieces |= {mark: piece._replace(text=fill(piece.text)) for mark, piece in asides}
    return doc
