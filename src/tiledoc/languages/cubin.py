"""Reads a cubin, which is an ELF file: its sections, its entry functions and its table of lines.

No library is used, because a GPU runner reads cubins too, and it has none of tiledoc's
dependencies. Nor would pyelftools save much. It refuses a cubin's relocations, and it knows neither
NVIDIA's ``.nv.info`` nor a line table outside the usual DWARF sections.
"""

from __future__ import annotations

import io
import struct
from typing import NamedTuple

from tiledoc.model.binary import Entry

#: Attributes in ``.nv.info``: a function's registers, and its stack with that of its callees.
_REGISTERS, _STACK = 0x2F, 0x12
#: The format of an attribute that has a length and then data. The others take four bytes.
_SIZED = 4
#: This flag marks a symbol as a ``__global__`` function.
_ENTRY = 0x10
#: From sm_90 on, the system reserves this many bytes at the start of a kernel's shared memory.
_RESERVED_SHARED = 1024
#: The section that gives the PTX line of each address. It holds a DWARF line program.
_LINES = ".nv_debug_line_sass"
_COPY, _ADVANCE_PC, _ADVANCE_LINE, _CONST_ADD_PC, _FIXED_ADVANCE_PC = 1, 2, 3, 8, 9
_END_SEQUENCE, _SET_ADDRESS = 1, 2


class Section(NamedTuple):
    #: Shared memory has a size, but no data.
    size: int
    data: bytes


class Symbol(NamedTuple):
    name: str
    kind: int
    flags: int
    #: The name of its section, and its offset there.
    section: str
    offset: int


def sections_of(cubin: bytes) -> dict[str, Section]:
    """Return the sections by name, in the file's order."""
    (table,) = struct.unpack_from("<Q", cubin, 0x28)
    step, count, names = struct.unpack_from("<HHH", cubin, 0x3A)
    headers = [struct.unpack_from("<I20xQQ", cubin, table + step * n) for n in range(count)]
    return {
        _string(cubin, headers[names][1] + name): Section(size, cubin[start : start + size])
        for name, start, size in headers
    }


def symbols_of(found: dict[str, Section]) -> list[Symbol]:
    names, strings = dict(enumerate(found)), found[".strtab"].data
    rows = struct.iter_unpack("<IBBHQ8x", found[".symtab"].data)
    return [
        Symbol(_string(strings, name), info & 0xF, flags, names.get(section, ""), offset)
        for name, info, flags, section, offset in rows
    ]


def entries_of(cubin: bytes) -> list[Entry]:
    """Read a cubin's entry functions, and name each by its symbol.

    Spills are unknown, because a cubin does not say how much of a stack holds them.
    """
    sections = sections_of(cubin)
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
    for number, (symbol, _, flags, *_) in enumerate(symbols_of(sections)):
        if flags & _ENTRY and (number, _REGISTERS) in used:
            stack = used.get((number, _STACK), 0)
            shared = max(sections.get(f".nv.shared.{symbol}", (0, b""))[0] - reserved, 0)
            spills = None if stack else 0
            figures = (used[number, _REGISTERS], shared, stack, spills, spills)
            entries.append(Entry(symbol, symbol, (), *figures))
    return entries


def ptx_lines(sections: dict[str, Section], symbols: list[Symbol]) -> dict[tuple[str, int], int]:
    """Return the PTX line that starts at each place. A place is a section's name and an offset."""
    starts: dict[int, tuple[Symbol, int]] = {}
    for prefix, form in ((".rel", "<Q4xI"), (".rela", "<Q4xIq")):
        if relocations := sections.get(prefix + _LINES):
            for place, number, *more in struct.iter_unpack(form, relocations.data):
                starts[place] = symbols[number], sum(more)
    data = sections[_LINES].data
    stream, rows = io.BytesIO(data), {}
    while (start := stream.tell()) < len(data):
        size, header, step, base, span, special = struct.unpack_from("<I2xIBxbBB", data, start)
        stream.seek(start + 10 + header)
        section, address, line = "", 0, 1
        while stream.tell() < start + 4 + size:
            opcode = stream.read(1)[0]
            if opcode >= special:
                address += step * ((opcode - special) // span)
                line += base + (opcode - special) % span
                rows[section, address] = line
            elif opcode == _COPY:
                rows[section, address] = line
            elif opcode == _ADVANCE_PC:
                address += step * _number(stream)
            elif opcode == _ADVANCE_LINE:
                line += _number(stream, signed=True)
            elif opcode == _CONST_ADD_PC:
                address += step * ((255 - special) // span)
            elif opcode == _FIXED_ADVANCE_PC:
                address += int.from_bytes(stream.read(2), "little")
            elif opcode:  # The header says how many operands each other opcode has.
                for _ in range(data[start + 14 + opcode]):
                    _number(stream)
            else:
                extended = stream.read(_number(stream))
                if extended[0] == _END_SEQUENCE:
                    line = 1
                elif extended[0] == _SET_ADDRESS:
                    symbol, addend = starts[stream.tell() - len(extended) + 1]
                    section = symbol.section
                    address = symbol.offset + addend + int.from_bytes(extended[1:], "little")
    return rows


def _number(stream: io.BytesIO, *, signed: bool = False) -> int:
    """Read one number in the LEB128 encoding."""
    value = shift = 0
    while True:
        byte = stream.read(1)[0]
        value, shift = value | (byte & 0x7F) << shift, shift + 7
        if byte < 0x80:
            return value - (1 << shift) if signed and byte & 0x40 else value


def _string(data: bytes, start: int) -> str:
    return data[start : data.index(b"\0", start)].decode()
