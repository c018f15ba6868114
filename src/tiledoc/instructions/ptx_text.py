"""Reads PTX text: its instructions, and the source line behind each."""

from __future__ import annotations

import re
from bisect import bisect_right
from typing import NamedTuple

from tiledoc.model.binary import Binary

_COMMENT = re.compile(r'"(?:[^"\\\n]|\\.)*"|//[^\n]*|/\*.*?\*/', re.DOTALL)
_FILE = re.compile(r'^\s*\.file\s+(\d+)\s+"([^"]*)"', re.MULTILINE)
_LOC = re.compile(r"(\d+)\s+(\d+)\s+(\d+)(?:.*inlined_at\s+(\d+)\s+(\d+)\s+(\d+))?")
_STATEMENT = re.compile(
    r"""
      \.loc\b (?P<loc>[^\n]*)
    | \.(?:file|version|target|address_size)\b [^\n]*
    | \.section\b [^{]* \{ [^}]* \}
    | \.(?:entry|func)\b \s* (?:\([^)]*\)\s*)? (?P<function>[\w$%]+) [^{;]*
    | \.(?:visible|weak|extern)\b
    | \.\w [^;]*
    | [\w$%]+ \s* :(?!:)
    | (?:@\s*(?P<guard>!?\s*[\w$%]+)\s+)? (?P<mnemonic>[a-z_][\w.:]*) (?P<operands>[^;]*)
    """,
    re.VERBOSE,
)


class Instruction(NamedTuple):
    #: The opcode with its modifiers, such as ``ldmatrix.sync.aligned.m8n8.x4.shared.b16``.
    mnemonic: str
    operands: str
    #: Its line in the PTX text.
    line: int
    #: The entry or function that holds it, by symbol.
    function: str
    #: Source files and lines, innermost first: the statement, then each call that inlined it.
    origins: tuple[tuple[str, int], ...]
    #: Where it starts in the text, in characters.
    start: int = 0
    #: The predicate that guards it, such as ``!%p1``.
    guard: str = ""

    def lines_in(self, unit: str) -> list[int]:
        """Return its source lines within one file, innermost first."""
        return [line for file, line in self.origins if file == unit and line]


def kernel_lines(instruction: Instruction, binary: Binary) -> tuple[int, ...]:
    """Return the kernel's lines behind one of a binary's instructions, innermost first."""
    return binary.in_kernel(
        instruction.lines_in(binary.file) if binary.file else [instruction.line]
    )


def mask_comments(text: str) -> str:
    """Replace the comments of PTX or C++ with spaces, so that the rest keeps its positions."""
    return _COMMENT.sub(lambda m: m[0] if m[0][0] == '"' else re.sub(r"[^\n]", " ", m[0]), text)


def mnemonics(ptx: str) -> set[str]:
    """Return the distinct mnemonics, for callers that need neither operands nor source lines."""
    return {match["mnemonic"] for match in _STATEMENT.finditer(mask_comments(ptx))} - {None}


def instructions(ptx: str) -> list[Instruction]:
    text = mask_comments(ptx)
    files = dict(_FILE.findall(text))
    newlines = [match.start() for match in re.finditer("\n", text)]
    # A .loc names only its direct caller, whose own callers an earlier .loc gave.
    chains: dict[tuple[str, ...], tuple[tuple[str, int], ...]] = {}
    origins: tuple[tuple[str, int], ...] = ()
    function = ""
    found = []
    for match in _STATEMENT.finditer(text):
        if match["loc"] and (loc := _LOC.search(match["loc"])):
            here, caller = loc.groups()[:3], loc.groups()[3:]
            origins = ((files.get(here[0], ""), int(here[1])),)
            if caller[0]:
                origins += chains.get(caller, ((files.get(caller[0], ""), int(caller[1])),))
            chains[here] = origins
        elif match["function"]:
            function, origins = match["function"], ()
        elif match["mnemonic"]:
            line = bisect_right(newlines, match.start("mnemonic")) + 1
            operands = " ".join(match["operands"].split())
            place = line, function, origins, match.start()
            found.append(Instruction(match["mnemonic"], operands, *place, match["guard"] or ""))
    return found
