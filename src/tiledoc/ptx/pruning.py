"""Reduces a binary to what is worth keeping. Every line of its PTX keeps its number.

A file that uses CUB or CUTLASS compiles to megabytes of kernels that no run launches. NVIDIA's
tools can drop those from a cubin but not from PTX, and the SASS refers to the PTX by line number.
"""

from __future__ import annotations

import re
from collections.abc import Collection, Iterable, Iterator
from pathlib import PurePosixPath

from tiledoc.model.binary import Binary
from tiledoc.ptx.reader import NAME, Declaration, Edit, blanked, read, spliced

#: A binary with more PTX than this, or with none and a larger cubin, loses its unused entries.
WHOLE_BYTES = 256 << 10
#: A string constant that starts with a slash and ends as a source file does: ``__FILE__``.
_SOURCE_FILE = re.compile(rb"/.*\.(?:cu|cuh|h|hpp|inl|py)\0?")
_QUOTED_FOLDER = re.compile(r'"/[^"\n]*/(?=[^"/\n]+")')


def portable(binary: Binary) -> Binary:
    """Drop the cubin, comments and folder names, so that the code is the same on every machine."""
    own = PurePosixPath(binary.file).name
    module = read(binary.ptx)
    edits = list(_without_folders(module.top.declarations))
    for directive in module.top.directives:
        if directive.text.startswith(".file"):
            path = module.files[number := re.findall(r"\d+", directive.text)[0]]
            name = PurePosixPath(path).name
            folder = "other/" if name == own and path != binary.file else ""
            edits.append((directive.start, directive.end, f'.file {number} "{folder}{name}"'))
        elif directive.is_for_debuggers:
            edits += blanked(module.text, [directive])
    return binary._replace(
        cubin=b"",
        ran=False,
        file=own,
        ptx=_trimmed(spliced(module.text, edits)),
        stages=tuple(s._replace(text=_QUOTED_FOLDER.sub('"', s.text)) for s in binary.stages),
    )


def only(binary: Binary, launched: Collection[str]) -> Binary:
    """Keep only the code of the entry functions in ``launched``, and of what they call.

    The other entries keep their resources, and are listed as ``omitted``.
    """
    module = read(binary.ptx)
    functions = module.functions
    # A function may also be reached through a table of pointers, outside any body.
    tables = " ".join(variable.initialiser for variable in module.top.declarations)
    kept, pending = set(launched), functions.keys() & {*launched, *NAME.findall(tables)}
    while pending:
        kept.add(symbol := pending.pop())
        named = NAME.findall(module.text[functions[symbol].inside])
        pending |= (functions.keys() & named) - kept
    omitted = tuple(entry.symbol for entry in binary.entries if entry.symbol not in kept)
    dropped = {*omitted, *functions.keys() - kept}
    edits = blanked(module.text, (each for each in functions.values() if each.symbol in dropped))
    return binary._replace(
        ptx=_trimmed(spliced(module.text, edits)),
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


def _trimmed(ptx: str) -> str:
    return "\n".join(line.strip() if ".file" in line else line.rstrip() for line in ptx.split("\n"))


def _without_folders(variables: Iterable[Declaration]) -> Iterator[Edit]:
    for variable in variables:
        if variable.type == "b8" and re.fullmatch(r"\{47(, \d+)+\}", variable.initialiser):
            path = bytes(int(number) % 256 for number in variable.initialiser[1:-1].split(","))
            if _SOURCE_FILE.fullmatch(path):
                name = path.rpartition(b"/")[2].rstrip(b"\0") + b"\0"
                text, start, end, _ = variable.statement
                value = ", ".join(map(str, name))
                yield start + text.index("["), end, f"[{len(name)}] = {{{value}}};"
