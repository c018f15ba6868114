"""Reads the table in which a cubin gives the PTX line of each address. It is a DWARF program."""

from __future__ import annotations

import io
import struct

from tiledoc.compile.elf import Section, Symbol

SECTION = ".nv_debug_line_sass"
_COPY, _ADVANCE_PC, _ADVANCE_LINE, _CONST_ADD_PC, _FIXED_ADVANCE_PC = 1, 2, 3, 8, 9
_END_SEQUENCE, _SET_ADDRESS = 1, 2


def ptx_lines(sections: dict[str, Section], symbols: list[Symbol]) -> dict[tuple[str, int], int]:
    """Return the PTX line that starts at each place. A place is a section's name and an offset."""
    starts: dict[int, tuple[Symbol, int]] = {}
    for prefix, form in ((".rel", "<Q4xI"), (".rela", "<Q4xIq")):
        if relocations := sections.get(prefix + SECTION):
            for place, number, *more in struct.iter_unpack(form, relocations.data):
                starts[place] = symbols[number], sum(more)
    data = sections[SECTION].data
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
