"""Instructions as a spec names them, and whether a compiled one is such an instruction."""

from __future__ import annotations

import re
from collections import Counter

_CLAIM = re.compile(r"[a-z]\w*(?:(?:\.|::)\w+)*", re.ASCII | re.IGNORECASE)
_SHAPE = re.compile(r"m\d+n\d+(?:k\d+)?")
#: Dotted words in prose that start with one of these are taken for instructions.
_OPCODES = re.compile(
    "abs|add|and|atom|bar|barrier|clusterlaunchcontrol|cp|cvt|cvta|div|dp[24]a|elect|ex2|fence|fma"
    "|griddepcontrol|ld|ldmatrix|ldu|lg2|lop3|mad|mapa|match|max|mbarrier|membar|min|mma|mov"
    "|movmatrix|mul|multimem|neg|prefetch|prmt|rcp|red|redux|rsqrt|selp|setmaxnreg|setp|shfl|sh[lr]"
    "|sqrt|st|stmatrix|sub|tanh|tcgen05|tensormap|vote|wgmma|wmma|xor"
)
_FILE_ENDINGS = ("cu", "cuh", "h", "hpp", "ptx", "py")
#: Words that make another instruction of an opcode: cp.async.bulk is no form of cp.async.
_OPCODE_WORDS = {
    "cp": {
        "bulk", "tensor", "reduce", "prefetch", "mbarrier", "commit_group", "wait_group", "wait_all"
    },
    "st": {"async", "bulk"},
    "red": {"async"},
    "bar": {"warp"},
    "barrier": {"cluster"},
    "mma": {"sp", "sp::ordered_metadata"},
}  # fmt: skip
#: Modifiers whose order among their own kind says which operand each describes.
_ORDERED = (
    re.compile(r"(?:[busf]|bf|tf)\d+(?:x\d)?|u?e\dm\d(?:x\d)?"),
    re.compile(r"(?:global|shared|local|const)(?:::\w+)?"),
    re.compile("row|col"),
)


def parse_claim(text: str) -> str:
    """Cleans an instruction's name, so that ``mma.sync · m16n8k16`` becomes one dotted word."""
    claim = re.sub(r"\s*·\s*|\s+(?=m\d+n\d)|\s+\.", ".", text.strip("`; "))
    if not _CLAIM.fullmatch(claim):
        raise ValueError(
            f'expected one instruction without operands, such as ld.global, not "{text[:60]}"; '
            "write several as [first, second]"
        )
    return claim


def named_in(prose: str) -> list[str]:
    """The instructions in a phrase. A bare shape, as in ``.m16n8k16``, stands for any opcode."""
    found = []
    for word in _CLAIM.findall(prose):
        opcode, _, rest = word.partition(".")
        if rest and rest not in _FILE_ENDINGS and _OPCODES.fullmatch(opcode):
            found.append(word)
        elif _SHAPE.fullmatch(word):
            found.append(f".{word}")
    return found


def _same(given: str, actual: str) -> bool:
    """Compares two modifiers. ``wait`` covers ``wait::ld``, and ``shared`` is ``shared::cta``."""
    default = (given, actual) == ("shared::cta", "shared")
    return default or actual == given or actual.startswith(f"{given}::")


def matches(claim: str, mnemonic: str) -> bool:
    """Whether ``mnemonic`` has the claim's opcode, and every modifier that the claim gives."""
    opcode, *given = claim.lower().split(".")
    actual_opcode, *actual = mnemonic.lower().split(".")
    if opcode and opcode != actual_opcode:
        return False
    for word in _OPCODE_WORDS.get(opcode, set()).intersection(actual):
        if not any(_same(part, word) for part in given):
            return False
    if any(sum(_same(part, a) for a in actual) < count for part, count in Counter(given).items()):
        return False
    for kind in _ORDERED:
        rest = iter(actual)
        if not all(any(_same(part, a) for a in rest) for part in filter(kind.fullmatch, given)):
            return False
    return True
