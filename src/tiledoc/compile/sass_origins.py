"""Leads each machine instruction back to its PTX instruction and to the kernel's lines."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from pathlib import PurePath

from tiledoc.compile.sass import Row, disassemble_all
from tiledoc.instructions.ptx_text import instructions, kernel_lines
from tiledoc.model.binary import Binary, Routine, Sass


def machine_code(binaries: Sequence[Binary]) -> list[tuple[Routine, ...]]:
    """Each binary's SASS. It is empty where there is no nvdisasm that can read the cubin."""
    return list(map(routines, binaries, disassemble_all(binaries)))


def routines(binary: Binary, functions: Mapping[str, Sequence[Row]]) -> tuple[Routine, ...]:
    return tuple(Routine(name, tuple(_led(binary, rows))) for name, rows in functions.items())


def _led(binary: Binary, rows: Sequence[Row]) -> Iterator[Sass]:
    by_line = {found.line: found for found in instructions(binary.ptx)}
    line, own = 0, PurePath(binary.file).name
    places: Sequence[tuple[str, int]] = ()
    for row in rows:
        line, places = row.ptx_line or line, row.places or places
        origins = binary.in_kernel(n for file, n in places if PurePath(file).name == own)
        if line in by_line:
            origins = kernel_lines(by_line[line], binary)
        yield Sass(row.address, row.text, row.labels, line, origins)
