"""The PTX instructions in a function's ``asm`` statements."""

from __future__ import annotations

import re
from collections.abc import Iterator
from itertools import islice, product

from tiledoc.headers.parse.lexing import COMMENT, STRING
from tiledoc.headers.symbols import Span
from tiledoc.ptx.reader import Module

ASM = re.compile(r"\b(?:asm|__asm|__asm__)\b\s*(?:volatile|__volatile__)?\s*\(")
_PIECE = re.compile(
    rf"{COMMENT}|(?P<directive>#[ \t]*(?P<word>\w*)[^\n]*)|(?P<string>{STRING})|(?P<end>[:;])"
)
_OPCODE = re.compile(r"[a-z][a-z0-9]+(?:\.[\w:]+)*")
_MOST_VARIANTS = 64
#: For each ``#if`` chain around a piece, the line of its ``#if`` and the branch that the piece is
#: in.
Branches = tuple[tuple[str, int], ...]


def _pieces(text: str, start: int, end: int) -> Iterator[tuple[Branches, str | None]]:
    """Collect one statement's strings. None marks the end of its template in those branches."""
    branches: Branches = ()
    for piece in _PIECE.finditer(text, start, end):
        word = piece["word"] or ""
        if word.startswith("if"):
            branches += ((" ".join(piece[0].split()), 0),)
        elif word.startswith("el"):
            # A chain that began before the statement goes on with another statement's text.
            test, number = branches[-1] if branches else ("", 0)
            branches = (*branches[:-1], (test, number + 1))
        elif word == "endif":
            branches = branches[:-1]
        elif piece["end"]:
            yield branches, None
            if not branches:
                return
        elif piece["fence"] is not None:
            yield branches, piece[0].partition("(")[2].rpartition(")")[0]
        elif piece["string"]:
            yield branches, piece[0][1:-1].replace("\\n", "\n").replace("\\t", " ")
        if word and branches:
            yield branches, ""


def _templates(text: str, start: int, end: int) -> Iterator[str]:
    """Return the statement's text under each choice of ``#if`` branches."""
    pieces = list(_pieces(text, start, end))
    counts = {"": 1}
    for test, number in (branch for branches, _ in pieces for branch in branches if branch[0]):
        counts[test] = max(counts.get(test, 2), number + 1)
    for choice in islice(product(*map(range, counts.values())), _MOST_VARIANTS):
        chosen, template = set(zip(counts, choice, strict=True)), ""
        for piece in (piece for branches, piece in pieces if chosen.issuperset(branches)):
            if piece is None:
                break
            template += piece
        yield template.replace("\\\n", "")


def instructions(text: str, code: str, body: Span) -> tuple[str, ...]:
    """List each distinct mnemonic, in order. ``code`` is ``text`` without its comments."""
    found = (
        instruction.mnemonic.rstrip(".:")
        for statement in ASM.finditer(code, *body)
        for template in _templates(text, statement.end(), body.end)
        for instruction in Module(template).instructions
    )
    return tuple(dict.fromkeys(filter(_OPCODE.fullmatch, found)))
