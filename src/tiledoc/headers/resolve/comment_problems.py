"""Mistakes in comments. Pages show the text all the same, and a setting makes them warnings."""

from __future__ import annotations

import re
from collections.abc import Iterator

from tiledoc.headers.comment import Comment
from tiledoc.headers.parse.doxygen import vocabulary as words
from tiledoc.headers.parse.doxygen.doc import read_doc
from tiledoc.headers.parse.doxygen.verbatim import COMMAND, REFERENCE, masked
from tiledoc.headers.resolve.descriptions import copy_source
from tiledoc.headers.resolve.library import Library
from tiledoc.headers.resolve.lookup import Place
from tiledoc.headers.symbols import Symbol
from tiledoc.model.diagnostics import Diagnostic, suggest

_KNOWN = frozenset(
    (
        *words.PARAGRAPHS,
        *words.SWITCHES,
        *words.LINE_SWITCHES,
        *words.INLINE,
        *"ingroup anchor parblock endparblock copydoc copybrief copydetails image".split(),
        *"include includelineno verbinclude snippet snippetlineno".split(),
    )
)
_USE = re.compile(rf"{COMMAND}(?<!:\\)(?:ref\s+(?P<name>{REFERENCE})|(?P<word>[a-zA-Z]\w*))")


def _in_text(library: Library, comment: Comment, place: Place) -> Iterator[Diagnostic]:
    for use in _USE.finditer(masked(comment.text)):
        if use["name"] and not library.referred(use["name"], place, explicit=True):
            problem = f'\\ref names "{use["name"]}", which the headers do not declare'
        elif use["word"] and use["word"] not in _KNOWN:
            advice = suggest(use["word"], _KNOWN) or "; define it in tiledoc_header_aliases"
            problem = f"{use[0]} is not a known command{advice}"
        else:
            continue
        yield Diagnostic(comment.at(use.start()), "comment", problem)
    for piece in read_doc(comment).pieces.values():
        if piece.kind == "copy" and not copy_source(library, piece, place):
            problem = f'\\{piece.detail} names "{piece.text}", which the headers do not declare'
            yield Diagnostic(piece.origins[0], "comment", problem)


def _in_parameters(library: Library, symbol: Symbol) -> Iterator[Diagnostic]:
    names = library.parameter_names(symbol)
    for name in read_doc(symbol.comment).parameters.keys() - names:
        stated = re.search(rf"param\b.*?{re.escape(name)}", symbol.comment.text)
        advice = suggest(name, names) or f"; it has {', '.join(names) or 'none'}"
        problem = f'{symbol.name} has no parameter "{name}"{advice}'
        yield Diagnostic(symbol.comment.at(stated.start() if stated else 0), "comment", problem)


def comment_problems(library: Library) -> list[Diagnostic]:
    found = list(library.unattached)
    for header in library.headers.values():
        found += (problem for problem in header.diagnostics if problem.kind == "comment")
        for comment in (header.comment, *(group.comment for group in header.groups)):
            found += _in_text(library, comment, Place.within(None, header.name))
        for symbol in (symbol for symbol in header.walk() if symbol.listed):
            for comment in (symbol.comment, *(p.comment for p in symbol.parameters)):
                found += _in_text(library, comment, Place.within(symbol))
            found += _in_parameters(library, symbol)
    return sorted(set(found))
