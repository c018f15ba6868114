"""Mistakes in comments: unknown commands, and names that lead nowhere."""

from __future__ import annotations

import re
from collections.abc import Iterator
from itertools import chain

from tiledoc.headers.comment import Comment
from tiledoc.headers.parse.doxygen.doc import read_doc
from tiledoc.headers.parse.doxygen.markdown import UNKNOWN_COMMAND, unknown_in
from tiledoc.headers.parse.doxygen.verbatim import COMMAND, REFERENCE, masked
from tiledoc.headers.parse.doxygen.vocabulary import COMMANDS
from tiledoc.headers.resolve.descriptions import copy_source
from tiledoc.headers.resolve.library import Library
from tiledoc.headers.resolve.lookup import Place
from tiledoc.headers.symbols import Header, Symbol
from tiledoc.model.diagnostics import Diagnostic, Location, suggest

_REFERENCE = re.compile(rf"{COMMAND}ref\s+({REFERENCE})")
_UNKNOWN = re.compile(UNKNOWN_COMMAND)


def _in_text(library: Library, comment: Comment, place: Place) -> Iterator[Diagnostic]:
    for use in _REFERENCE.finditer(masked(comment.text)):
        if not library.referred(use[1], place, explicit=True):
            problem = f'\\ref names "{use[1]}", which the headers do not declare'
            yield Diagnostic(comment.at(use.start()), "comment", problem)
    for piece in read_doc(comment).pieces.values():
        if piece.kind == "copy" and not copy_source(library, piece, place):
            problem = f'\\{piece.detail} names "{piece.text}", which the headers do not declare'
            yield Diagnostic(piece.origins[0], "comment", problem)


def _in_parameters(library: Library, symbol: Symbol) -> Iterator[Diagnostic]:
    names = library.parameter_names(symbol)
    for name in library.stray_parameters(symbol, library.written(symbol.comment, symbol)):
        stated = re.search(rf"param\b.*?{re.escape(name)}", symbol.comment.text)
        advice = suggest(name, names) or f"; it has {', '.join(names) or 'none'}"
        problem = f'{symbol.name} has no parameter "{name}"{advice}'
        yield Diagnostic(symbol.comment.at(stated.start() if stated else 0), "comment", problem)


def _shown_comments(header: Header) -> Iterator[tuple[Comment, Symbol | None]]:
    for comment in (header.comment, *(group.comment for group in header.groups)):
        yield comment, None
    for symbol in (symbol for symbol in header.walk() if symbol.listed):
        comments = [symbol.comment, symbol.body_comment, *(p.comment for p in symbol.parameters)]
        comments += [symbol.member_group.comment] if symbol.member_group else []
        yield from ((comment, symbol) for comment in comments if comment)


def unknown_commands(library: Library) -> Iterator[Diagnostic]:
    """Report each unknown command once, however many comments use it."""
    places: dict[str, dict[Location, str]] = {}
    for comment, _ in chain.from_iterable(map(_shown_comments, library.headers.values())):
        if not _UNKNOWN.search(comment.text):
            continue
        # Only Markdown can tell what is code, in which a backslash starts no command.
        in_prose = {word for text in read_doc(comment).passages for word in unknown_in(text)}
        for use in _UNKNOWN.finditer(masked(comment.text)):
            if use["unknown"] in in_prose:
                places.setdefault(use["unknown"], {})[comment.at(use.start())] = use[0]
    for word, uses in places.items():
        first, others = min(uses), f", here and on {len(uses) - 1} more lines"
        others = {1: "", 2: ", here and on one more line"}.get(len(uses), others)
        advice = suggest(word, COMMANDS) or (
            f"; define it in tiledoc_header_aliases, or write \\{uses[first]} if it is text"
        )
        problem = f"{uses[first]} is not a known command{others}{advice}"
        yield Diagnostic(first, "unknown-command", problem)


def comment_problems(library: Library) -> list[Diagnostic]:
    """Find the mistakes that cost a page no text, and so are warnings only on request."""
    found = list(library.unattached)
    for header in library.headers.values():
        found += (problem for problem in header.diagnostics if problem.kind == "comment")
        for comment, symbol in _shown_comments(header):
            found += _in_text(library, comment, Place.within(symbol, header.name))
        for symbol in (symbol for symbol in header.walk() if symbol.listed):
            found += _in_parameters(library, symbol)
    return sorted(set(found))
