"""The PTX instructions in a function's ``asm`` statements."""

from __future__ import annotations

import re

from tiledoc.headers.parse.lexing import COMMENT, STRING
from tiledoc.headers.symbols import Span
from tiledoc.instructions import ptx_text as ptx

ASM = re.compile(r"\b(?:asm|__asm|__asm__)\b\s*(?:volatile|__volatile__)?\s*\(")
_PIECE = re.compile(rf"{COMMENT}|(?P<directive>#[^\n]*)|(?P<string>{STRING})|(?P<end>[:;])")
_OPCODE = re.compile(r"[a-z][a-z0-9]+(?:\.[\w:]+)*")


def instructions(text: str, code: str, body: Span) -> tuple[str, ...]:
    """Each distinct mnemonic, in order. ``code`` is ``text`` without comments."""
    found: list[str] = []
    for statement in ASM.finditer(code, *body):
        template = ""
        for piece in _PIECE.finditer(text, statement.end(), body.end):
            if piece["end"]:
                break
            if piece["fence"] is not None:
                template += piece[0].partition("(")[2].rpartition(")")[0]
            elif piece["string"]:
                template += piece[0][1:-1].replace("\\n", "\n").replace("\\t", " ")
        found += (i.mnemonic.rstrip(".:") for i in ptx.instructions(template.replace("\\\n", "")))
    return tuple(dict.fromkeys(filter(_OPCODE.fullmatch, found)))
