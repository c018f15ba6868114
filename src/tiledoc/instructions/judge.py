"""Asks the assembler which instruction forms one target accepts. Runs in a compiling process.

Starting the assembler costs ten times as much as one form, so all forms share a module, each as
an entry function on a line of its own.
"""

from __future__ import annotations

import re
from functools import cache

from tiledoc.languages.ptx.assembler import assemble
from tiledoc.model.binary import Compiled

_HEADER_LINES = 3


def judge(task: tuple[str, list[str]]) -> tuple[str, dict[str, str]] | None:
    """Return the assembler's name and its reason for each refusal.

    Return None if it does not know the target.
    """
    target, codes = task
    empty = _assemble(target, [""], _newest_version()).binary
    return (empty.toolchain, _refusals(target, codes)) if empty else None


def _refusals(target: str, codes: list[str]) -> dict[str, str]:
    refused: dict[str, str] = {}
    while codes and not (answer := _assemble(target, codes, _newest_version())).binary:
        if len(codes) == 1:
            return refused | {codes[0]: answer.problems[0].message}
        at_line = dict(enumerate(codes, _HEADER_LINES + 1))
        blamed = {at_line[p.line]: p.message for p in answer.problems[::-1] if p.line in at_line}
        if not blamed:  # Errors from the assembler's later passes name no line.
            half = len(codes) // 2
            return refused | _refusals(target, codes[:half]) | _refusals(target, codes[half:])
        refused |= blamed
        codes = [code for code in codes if code not in blamed]
    return refused


def _assemble(target: str, codes: list[str], version: str) -> Compiled:
    lines = [f".version {version}", f".target {target}", ".address_size 64"]
    # setmaxnreg needs a register limit to start from.
    lines += [f".entry form{i}() .maxnreg 168 {{ {code} }}" for i, code in enumerate(codes)]
    return assemble("forms", "\n".join(lines), target)


@cache
def _newest_version() -> str:
    """Find the assembler's newest PTX version, which it names when it refuses a later one."""
    log = _assemble("sm_80", [], "99.0").log
    return str(re.findall(r"\d+\.\d+", log)[-1])
