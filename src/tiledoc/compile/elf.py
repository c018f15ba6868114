"""Reads the sections and the symbols of a cubin, which is an ELF file."""

from __future__ import annotations

import struct
from typing import NamedTuple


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


def sections(cubin: bytes) -> dict[str, Section]:
    """Return the sections by name, in the file's order."""
    (table,) = struct.unpack_from("<Q", cubin, 0x28)
    step, count, names = struct.unpack_from("<HHH", cubin, 0x3A)
    headers = [struct.unpack_from("<I20xQQ", cubin, table + step * n) for n in range(count)]
    return {
        _string(cubin, headers[names][1] + name): Section(size, cubin[start : start + size])
        for name, start, size in headers
    }


def symbols(found: dict[str, Section]) -> list[Symbol]:
    names, strings = dict(enumerate(found)), found[".strtab"].data
    rows = struct.iter_unpack("<IBBHQ8x", found[".symtab"].data)
    return [
        Symbol(_string(strings, name), info & 0xF, flags, names.get(section, ""), offset)
        for name, info, flags, section, offset in rows
    ]


def _string(data: bytes, start: int) -> str:
    return data[start : data.index(b"\0", start)].decode()
