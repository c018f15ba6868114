"""Reduces a binary to what is worth keeping. Every line of its PTX keeps its number."""

from __future__ import annotations

import re
from collections.abc import Collection, Sequence
from pathlib import PurePosixPath

from tiledoc.instructions.ptx_text import mask_comments
from tiledoc.model.binary import Binary

#: A binary with more PTX than this, or with none and a larger cubin, loses its unused entries.
WHOLE_BYTES = 256 << 10
_FILE = re.compile(r'^[ \t]*\.file\s+(\d+)\s+"([^"]*)".*', re.MULTILINE)
_DEBUG_SECTION = re.compile(r"\.section\s+\.debug\w*\s*\{[^}]*\}")
#: A string constant that starts with a slash and ends as a source file does: ``__FILE__``.
_BYTES = re.compile(r"(\.b8 [\w$]+)\[\d+\] = \{(47(?:, \d+)+)\}")
_SOURCE_FILE = re.compile(rb"/.*\.(?:cu|cuh|h|hpp|inl|py)\0?")
_QUOTED_FOLDER = re.compile(r'"/[^"\n]*/(?=[^"/\n]+")')
_HEAD = re.compile(r"^[ \t]*(?:\.\w+\s+)*\.(?:entry|func)\b\s*(?:\([^)]*\)\s*)?([\w$%]+)", re.M)


def portable(binary: Binary) -> Binary:
    """Drop the cubin, comments and folder names, so that the code is the same on every machine."""
    own = PurePosixPath(binary.file).name

    def file(match: re.Match[str]) -> str:
        name = PurePosixPath(match[2]).name
        namesake = name == own and match[2] != binary.file
        return f'.file {match[1]} "{"other/" if namesake else ""}{name}"'

    ptx = _DEBUG_SECTION.sub(lambda match: _blanked(match[0]), mask_comments(binary.ptx))
    ptx = _BYTES.sub(_without_folder, _FILE.sub(file, ptx))
    return binary._replace(
        cubin=b"",
        ran=False,
        file=own,
        ptx="\n".join(line.rstrip() for line in ptx.split("\n")),
        stages=tuple(s._replace(text=_QUOTED_FOLDER.sub('"', s.text)) for s in binary.stages),
    )


def only(binary: Binary, launched: Collection[str]) -> Binary:
    """Keep only the code of the entry functions in ``launched``, and of what they call.

    The other entries keep their resources, and are listed as ``omitted``.
    """
    bodies = _bodies(binary.ptx)
    kept, pending = set(launched), [symbol for symbol in launched if symbol in bodies]
    # A function may also be reached through a table of pointers, outside any body.
    outside = _without(binary.ptx, list(bodies.values()))
    for initialiser in re.findall(r"=[^;]*;", outside):
        pending += bodies.keys() & re.findall(r"[\w$%]+", initialiser)
    while pending:
        kept.add(symbol := pending.pop())
        pending += (bodies.keys() - kept) & set(re.findall(r"[\w$%]+", binary.ptx[bodies[symbol]]))
    omitted = tuple(entry.symbol for entry in binary.entries if entry.symbol not in kept)
    dropped = {*omitted, *bodies.keys() - kept}
    return binary._replace(
        ptx=_without(binary.ptx, [body for name, body in bodies.items() if name in dropped]),
        sass=tuple(routine for routine in binary.sass if routine.symbol not in dropped),
        omitted=omitted,
    )


def joined(one: Binary, other: Binary) -> Binary | None:
    """Combine the parts that two runs kept of one binary.

    Return None if they are not of one binary.
    """
    ours, theirs = one.ptx.split("\n"), other.ptx.split("\n")
    if (one.entries, one.toolchain, len(ours)) != (other.entries, other.toolchain, len(theirs)):
        return None
    pairs = list(zip(ours, theirs, strict=True))
    routines = {routine.symbol: routine for routine in one.sass}
    if any(a and b and a != b for a, b in pairs) or any(
        routines.setdefault(routine.symbol, routine) != routine for routine in other.sass
    ):
        return None
    return one._replace(
        ptx="\n".join(a or b for a, b in pairs),
        sass=tuple(routines.values()),
        omitted=tuple(symbol for symbol in one.omitted if symbol in other.omitted),
    )


def _bodies(ptx: str) -> dict[str, slice]:
    """Find where each function is defined, from its first word to its closing brace."""
    found, marks = {}, re.compile(r"[{};]")
    for head in _HEAD.finditer(ptx):
        depth = 0
        for mark in marks.finditer(ptx, head.end()):
            depth += {"{": 1, "}": -1, ";": 0}[mark[0]]
            if not depth:
                if mark[0] == "}":
                    found[head[1]] = slice(head.start(), mark.end())
                break
    return found


def _without(text: str, parts: Sequence[slice]) -> str:
    pieces, position = [], 0
    for part in parts:
        pieces += [text[position : part.start], _blanked(text[part])]
        position = part.stop
    return "".join([*pieces, text[position:]])


def _blanked(text: str) -> str:
    return "\n" * text.count("\n")


def _without_folder(match: re.Match[str]) -> str:
    text = bytes(int(number) % 256 for number in match[2].split(","))
    if not _SOURCE_FILE.fullmatch(text):
        return match[0]
    name = text.rpartition(b"/")[2].rstrip(b"\0") + b"\0"
    return f"{match[1]}[{len(name)}] = {{{', '.join(map(str, name))}}}"
