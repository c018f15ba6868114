"""Leads each machine instruction back to its PTX instruction, and from there to the kernel's lines.

A cubin has two line tables. The one for source lines misses a change of caller, so it is used only
where there is no PTX. The one for PTX lines starts no row for some instructions, tensor-core and
TMA ones above all, which then seem to belong to whatever was scheduled before them. So an
instruction that moves or multiplies data gets a line only if that line can have issued it.
"""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping, Sequence
from functools import cache
from pathlib import PurePath
from typing import NamedTuple

from tiledoc.compile.nvdisasm import Row, disassemble_all
from tiledoc.model.binary import Binary, Routine, Sass
from tiledoc.ptx.reader import Instruction, read


class _Family(NamedTuple):
    #: Patterns for its SASS opcodes, and for the start of the PTX mnemonics that become them.
    opcodes: str
    issuers: str
    #: Whether each of these comes from a PTX instruction. The assembler adds some kinds by itself,
    #: such as the loads and stores of a spill.
    exact: bool = True


_ALLOCATION = r"tcgen05\.(alloc|dealloc|relinquish)"
_FAMILIES = (
    _Family("[A-Z]GMMA", r"wgmma\.mma_async"),
    _Family("UTC[A-Z]MMA", r"tcgen05\.mma"),
    _Family("[A-Z]MMA", r"mma\.|wmma\.mma"),
    _Family("UTMALDG", r"cp\.async\.bulk\.tensor\.\dd\.shared"),
    _Family("UTMASTG", r"cp\.async\.bulk\.tensor\.\dd\.global"),
    _Family("UTMAREDG", r"cp\.reduce\.async\.bulk\.tensor"),
    _Family("UTMAPF|UBLKPF", r"cp\.async\.bulk\.prefetch"),
    _Family("UBLKCP", r"cp\.async\.bulk\.(shared|global)"),
    _Family("UBLKRED", r"cp\.reduce\.async\.bulk\.(shared|global)"),
    _Family("LDGSTS", r"cp\.async\.c[ag]"),
    _Family("LDSM", r"ldmatrix|wmma\.load"),
    _Family("STSM", r"stmatrix|wmma\.store"),
    _Family("LDTM", r"tcgen05\.ld"),
    _Family("STTM", r"tcgen05\.st"),
    _Family("UTCCP", r"tcgen05\.cp"),
    _Family("UTCBAR", r"tcgen05\.commit"),
    _Family("LD[GSL]?", rf"ldu?\.(?!param)|wmma\.load|atom|red\.|mbarrier|{_ALLOCATION}", False),
    _Family("ST[GSL]?|STAS", rf"st\.|wmma\.store|mbarrier|{_ALLOCATION}", False),
    _Family("ATOM[GS]?|RED(G|AS)?", rf"atom|red\.|mbarrier|{_ALLOCATION}", False),
    _Family("SYNCS", r"mbarrier", False),
)


def machine_code(binaries: Sequence[Binary]) -> list[tuple[Routine, ...]]:
    """Return each binary's SASS, which is empty if no installed nvdisasm can read the cubin."""
    return list(map(routines, binaries, disassemble_all(binaries)))


def routines(binary: Binary, functions: Mapping[str, Sequence[Row]]) -> tuple[Routine, ...]:
    # A line that was written by hand may hold several instructions.
    ptx: dict[int, list[Instruction]] = {}
    for found in read(binary.ptx).instructions if functions else ():
        ptx.setdefault(found.line, []).append(found)
    made = []
    for symbol, rows in functions.items():
        if symbol in binary.omitted:
            continue
        has_table = any(row.ptx_line in ptx for row in rows)
        led = _through_ptx(binary, ptx, rows) if has_table else _from_source(binary, rows)
        made.append(Routine(symbol, tuple(led)))
    return tuple(made)


def _family(text: str) -> _Family | None:
    return _family_of(re.sub(r"^@\S+\s+|[.\s].*", "", text))


@cache
def _family_of(opcode: str) -> _Family | None:
    return next((family for family in _FAMILIES if re.fullmatch(family.opcodes, opcode)), None)


def _through_ptx(
    binary: Binary, ptx: Mapping[int, list[Instruction]], rows: Sequence[Row]
) -> Iterator[Sass]:
    # A function that was not inlined may still share its caller's machine code.
    names = {ptx[row.ptx_line][0].function for row in rows if row.ptx_line in ptx}
    own = [found for line in ptx.values() for found in line if found.function in names]
    families = [_family(row.text) for row in rows]
    issuers = {
        family: [found.line for found in own if re.match(family.issuers, found.mnemonic)]
        for family in set(filter(None, families))
    }
    # If each PTX instruction of a family became exactly one SASS instruction, their order is
    # further evidence of which belongs to which.
    in_order = {f: iter(lines) for f, lines in issuers.items() if len(lines) == families.count(f)}
    named: set[int] = set()
    current = 0
    for row, family in zip(rows, families, strict=True):
        named.add(current := row.ptx_line or current)
        lines = [current] if current in ptx else []
        if family:
            in_turn = next(in_order[family]) if family in in_order else 0
            if current not in issuers[family]:
                possible = [in_turn] if in_turn and in_turn in named else issuers[family]
                lines = possible if family.exact else []
            elif family.exact and not row.ptx_line and in_turn not in (0, current):
                lines.append(in_turn)
        chains = [ptx[line][0].kernel_lines(binary) for line in lines] or [()]
        shared = tuple(line for line in chains[0] if all(line in chain for chain in chains))
        only = lines[0] if len(set(lines)) == 1 else 0
        yield Sass(row.address, row.text, row.labels, only, shared)


def _from_source(binary: Binary, rows: Sequence[Row]) -> Iterator[Sass]:
    own = PurePath(binary.file).name
    places: Sequence[tuple[str, int]] = ()
    for row in rows:
        places = row.places or places
        family = None if row.places else _family(row.text)
        doubtful = family and (family.exact or len(places) > 1)
        lines = [] if doubtful else [line for file, line in places if PurePath(file).name == own]
        yield Sass(row.address, row.text, row.labels, 0, binary.in_kernel(lines))
