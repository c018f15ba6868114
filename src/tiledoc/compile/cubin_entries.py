"""The entry functions of a cubin and their resources, for code whose compiler keeps no log."""

from __future__ import annotations

import struct

from tiledoc.compile import elf
from tiledoc.model.binary import Entry

#: Attributes in ``.nv.info``: a function's registers, and its stack with that of its callees.
_REGISTERS, _STACK = 0x2F, 0x12
#: The format of an attribute that has a length and then data. The others take four bytes.
_SIZED = 4
#: This flag marks a symbol as a ``__global__`` function.
_ENTRY = 0x10
#: From sm_90 on, the system reserves this many bytes at the start of a kernel's shared memory.
_RESERVED_SHARED = 1024


def entries_of(cubin: bytes) -> list[Entry]:
    """Read a cubin's entry functions, and name each by its symbol.

    Spills are unknown, because a cubin does not say how much of a stack holds them.
    """
    sections = elf.sections(cubin)
    used: dict[tuple[int, int], int] = {}
    info, position = sections.get(".nv.info", (0, b""))[1], 0
    while position < len(info):
        form, attribute, size = struct.unpack_from("<BBH", info, position)
        if form == _SIZED and attribute in (_REGISTERS, _STACK):
            number, value = struct.unpack_from("<II", info, position + 4)
            used[number, attribute] = value
        position += 4 + (size if form == _SIZED else 0)
    reserved = _RESERVED_SHARED if ".nv.shared.reserved.0" in sections else 0
    entries = []
    for number, (symbol, _, flags, *_) in enumerate(elf.symbols(sections)):
        if flags & _ENTRY and (number, _REGISTERS) in used:
            stack = used.get((number, _STACK), 0)
            shared = max(sections.get(f".nv.shared.{symbol}", (0, b""))[0] - reserved, 0)
            spills = None if stack else 0
            figures = (used[number, _REGISTERS], shared, stack, spills, spills)
            entries.append(Entry(symbol, symbol, (), *figures))
    return entries
