"""Forms of a PTX instruction, and the targets that the assembler accepts each one for."""

from __future__ import annotations

import re
from typing import NamedTuple

from tiledoc.model.diagnostics import InputError, Location
from tiledoc.model.source import Source, mask_comments
from tiledoc.ptx.reader import read

MAX_FORMS = 64
_RUN_OF_REGISTERS = re.compile(r"([%a-zA-Z_]+)(\d{1,3})\s*,\s*\.\.\.\s*,\s*\1(\d{1,3})\b")


class Form(NamedTuple):
    """One statement, written as in a kernel."""

    mnemonic: str
    statement: str
    #: What the assembler is given, on one line: the declarations, then the statement.
    code: str
    location: Location


def parse_forms(source: Source) -> list[Form]:
    """Read the forms from PTX statements and the declarations of their registers."""
    text = mask_comments(source.text)
    declarations, statements = [], []
    line = 1
    for piece in re.findall(r"[^;]*;|[^;]+", text):
        statement = " ".join(piece.split())
        location = source.at(line + piece[: len(piece) - len(piece.lstrip())].count("\n"))
        line += piece.count("\n")
        if not statement:
            continue
        if not statement.endswith(";"):
            raise InputError(f'expected ";" at the end of "{statement}"', location)
        if statement.startswith("."):
            declarations.append(statement)
        elif found := read(statement).instructions:
            statements.append((found[0].mnemonic, statement, location))
        else:
            raise InputError(f'expected a PTX instruction, not "{statement}"', location)
    if len(statements) > MAX_FORMS:
        raise InputError(f"an entry takes at most {MAX_FORMS} forms, not {len(statements)}")
    return [
        Form(mnemonic, statement, " ".join([*declarations, _spell_out(statement)]), location)
        for mnemonic, statement, location in statements
    ]


def _spell_out(statement: str) -> str:
    """Expand ranges of registers, so that ``d0, ..., d2`` becomes ``d0, d1, d2``."""
    return _RUN_OF_REGISTERS.sub(
        lambda run: ", ".join(f"{run[1]}{i}" for i in range(int(run[2]), int(run[3]) + 1)),
        statement,
    )
