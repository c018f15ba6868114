"""Rewrites PTX so that one block logs each lane's address before each global or shared access.

The log is an array of 64-bit words with one row for each warp and site. A row starts with the
number of requests, and then has a slot for each of the first few: a word for each lane, which
stays 0 if the lane takes no part, and a clock reading by which a warp's requests are ordered.
"""

from __future__ import annotations

import re
from collections.abc import Collection, Iterator
from pathlib import Path
from string import Template
from typing import NamedTuple

from tiledoc.instruments.trace.section import MAX_REPEATS, Operation, Site
from tiledoc.model.arch import LANES
from tiledoc.model.binary import Binary
from tiledoc.ptx.reader import Function, Instruction, integer, mnemonics, read, spliced, value_bytes

SLOT_WORDS = LANES + 1
#: This bit is set in a logged word that holds a shared address.
SHARED_BIT = 1 << 62
#: This word is logged for a generic address that leads into another block's shared memory.
ELSEWHERE = 1 << 61
#: Each warp has room for this many requests, which its sites share equally.
_SLOTS = 1 << 14
#: A thread may have this many registers whatever the size of its block.
_SAFE_REGISTERS = 64

_OPERATIONS: dict[str, Operation] = {
    "ld": "load", "ldu": "load", "st": "store", "atom": "atomic", "red": "atomic",
    "ldmatrix": "matrix load", "stmatrix": "matrix store",
}  # fmt: skip
#: With one of these modifiers, such an opcode is done by another unit, reaches another block, or
#: takes its rows from other lanes than usual.
_UNTRACEABLE = {"async", "bulk", "shared::cluster", "m8n16", "m16n8", "m16n16"}
_ADDRESS = re.compile(r"\[([\w$%]+)(\+[^][]*)?\]")


class Probe(NamedTuple):
    """A site, and how the code before it finds its address."""

    site: Site
    instruction: Instruction
    #: ``global``, ``shared``, or empty for a generic address.
    space: str = ""
    #: The address is a register or a variable, and then a signed constant.
    base: str = ""
    offset: str = ""
    #: Only the lanes whose number is less than this give an address.
    lanes: int = LANES
    #: The operand of a ``cp.async`` that can switch its read off.
    source_size: str = ""


class Layout(NamedTuple):
    """The shape of the log for some entry functions of one binary."""

    #: The probes of each entry by its symbol. Those of device functions come first in each.
    probes: dict[str, list[Probe]]
    rows: int
    repeats: int

    @property
    def row_words(self) -> int:
        return 1 + self.repeats * SLOT_WORDS


def plan(binary: Binary, symbols: Collection[str]) -> Layout:
    def within(function: Function) -> list[Probe]:
        found = function.body.instructions
        return [probe for each in found for probe in _probes(each, each.kernel_lines(binary))]

    functions = read(binary.ptx).functions
    common = [probe for each in functions.values() if not each.is_entry for probe in within(each)]
    probes = {symbol: common + within(functions[symbol]) for symbol in symbols}
    rows = max([1, *map(len, probes.values())])
    return Layout(probes, rows, min(max(_SLOTS // rows, 1), MAX_REPEATS))


def _probes(instruction: Instruction, lines: tuple[int, ...]) -> Iterator[Probe]:
    """Give a site to every instruction that has an address, so that none is left out silently."""
    mnemonic, opcode, operands = instruction.mnemonic, instruction.opcode, instruction.operands
    modifiers = set(mnemonic.split(".")[1:])
    words = {modifier.partition("::")[0] for modifier in modifiers}
    # wgmma has its addresses in descriptors, and mov only takes the address of an element.
    has_address = "[" in instruction.operand_text or mnemonic.startswith("wgmma.mma_async")
    if not has_address or opcode in ("mov", "cvta") or words & {"param", "const", "local"}:
        return
    addresses = [(found[1], found[2] or "") for found in map(_ADDRESS.match, operands) if found]
    copies = opcode == "cp" and modifiers & {"ca", "cg"} and len(addresses) == 2
    if copies and (width := integer(operands[2])):
        size = operands[3 : len(operands) - mnemonic.count("cache_hint")]
        source = Site(mnemonic, lines, "copy out", width)
        yield Probe(source, instruction, "global", *addresses[1], source_size="".join(size))
        yield Probe(source._replace(operation="copy in"), instruction, "shared", *addresses[0])
    elif opcode in _OPERATIONS and len(addresses) == 1 and not modifiers & _UNTRACEABLE:
        space = "".join(words & {"global", "shared"})
        # Eight lanes give the rows of each matrix, and a row has 16 bytes.
        matrices = re.search(r"matrix.*\.x(\d)", mnemonic)
        site = Site(mnemonic, lines, _OPERATIONS[opcode], 16 if matrices else value_bytes(mnemonic))
        lanes = 8 * int(matrices[1]) if matrices else LANES
        yield Probe(site, instruction, space, *addresses[0], lanes)
    else:
        yield Probe(Site(mnemonic, lines), instruction)


def rewrite(binary: Binary, layout: Layout, log: int, block: tuple[int, ...]) -> str:
    """Rewrite a binary's PTX so that ``block`` writes to the log at the global address ``log``."""
    module, row_bytes, slot_bytes = read(binary.ptx), 8 * layout.row_words, 8 * SLOT_WORDS
    prologue = _template("prologue.ptx").substitute(
        dict(zip("xyz", block, strict=True)), warp_bytes=layout.rows * row_bytes, log=log
    )
    inserted = [
        (function.inside.start, prologue)
        for function in module.functions.values()
        if not function.is_entry or function.symbol in layout.probes
    ]
    for entry in (entry for entry in binary.entries if entry.symbol in layout.probes):
        function = module.functions[entry.symbol]
        if not re.search(r"\.(maxntid|reqntid|maxnreg)", function.tuning):
            # With more registers than the original, the copy might not fit the same block.
            limit = min(max(-(-entry.registers // 8) * 8, _SAFE_REGISTERS), 255)
            inserted.append((function.inside.start - 1, f" .maxnreg {limit} "))
    # Only mapa gives an address in another block, and older targets cannot test for one.
    in_cluster = any(mnemonic.startswith("mapa.") for mnemonic in mnemonics(binary.ptx))
    template = _template("probe.ptx")
    rows = {probe: row for probes in layout.probes.values() for row, probe in enumerate(probes)}
    for probe, row in rows.items():
        if probe.site.operation:
            function = module.functions[probe.instruction.function]
            code = template.substitute(
                set_on="\n".join(_set_on(probe, function)),
                set_address="\n".join(_set_address(probe, function, in_cluster)),
                count_at=row * row_bytes,
                lanes_at=row * row_bytes + 8,
                clock_at=row * row_bytes + slot_bytes,
                slot_bytes=slot_bytes,
                repeats=layout.repeats,
            )
            inserted.append((probe.instruction.start, code))
    return spliced(module.text, ((position, position, code) for position, code in inserted))


def _template(name: str) -> Template:
    return Template(Path(__file__).with_name(name).read_text("utf-8"))


def _set_on(probe: Probe, function: Function) -> Iterator[str]:
    """Write the code that says whether a lane takes part."""
    if guard := probe.instruction.guard:
        yield f"setp.lt.and.u32 %tiledoc_on, %tiledoc_lane, {probe.lanes}, {guard};"
    else:
        yield f"setp.lt.u32 %tiledoc_on, %tiledoc_lane, {probe.lanes};"
    switch = function.lookup(probe.source_size.lstrip("!"), probe.instruction)
    if switch and switch.type == "pred":
        yield f"setp.eq.and.u32 %tiledoc_p, 0, 0, {probe.source_size};"
        yield "@%tiledoc_p setp.ne.u32 %tiledoc_on, 0, 0;"
    elif probe.source_size:
        yield f"setp.ne.and.u32 %tiledoc_on, {probe.source_size}, 0, %tiledoc_on;"


def _set_address(probe: Probe, function: Function, in_cluster: bool) -> Iterator[str]:
    """Write the code that makes the word to log."""
    base = function.lookup(probe.base, probe.instruction)
    if base and base.space != "reg":
        opcode = "mov" if probe.space else f"cvta.{base.space}"
        yield f"{opcode}.u64 %tiledoc_address, {probe.base};"
    else:
        # cvt takes the low half of a 64-bit register, which is all of a shared address.
        bits = min(8 * base.size if base else 32, 32 if probe.space == "shared" else 64)
        yield f"{'mov.u64' if bits == 64 else f'cvt.u64.u{bits}'} %tiledoc_address, {probe.base};"
    yield f"add.s64 %tiledoc_address, %tiledoc_address, 0{probe.offset};"
    if not probe.space:
        yield "isspacep.shared %tiledoc_p, %tiledoc_address;"
        yield "isspacep.global %tiledoc_q, %tiledoc_address;"
        if in_cluster:
            yield "isspacep.shared::cluster %tiledoc_far, %tiledoc_address;"
            yield "and.pred %tiledoc_far, %tiledoc_far, !%tiledoc_p;"
            yield "or.pred %tiledoc_q, %tiledoc_q, %tiledoc_far;"
            yield f"@%tiledoc_far mov.u64 %tiledoc_address, {ELSEWHERE};"
        yield "or.pred %tiledoc_q, %tiledoc_q, %tiledoc_p;"
        yield "and.pred %tiledoc_on, %tiledoc_on, %tiledoc_q;"
        yield "@%tiledoc_p cvta.to.shared.u64 %tiledoc_address, %tiledoc_address;"
    if probe.space != "global":
        # In a cluster, the bits from 24 up hold the block's rank.
        guard = "" if probe.space else "@%tiledoc_p "
        yield f"{guard}and.b64 %tiledoc_address, %tiledoc_address, 0xFFFFFF;"
        yield f"{guard}or.b64 %tiledoc_address, %tiledoc_address, {SHARED_BIT};"
