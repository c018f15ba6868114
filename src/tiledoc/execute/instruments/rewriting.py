"""Rewrites PTX so that one block logs each lane's address before each global or shared access.

The log is an array of 64-bit words with one row for each warp and site. A row starts with the
number of requests, and then has a slot for each of the first few: a word for each lane, which
stays 0 if the lane takes no part, and a clock reading by which a warp's requests are ordered.
"""

from __future__ import annotations

import re
from collections.abc import Collection, Iterator
from pathlib import Path
from typing import NamedTuple

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from tiledoc.model.binary import Binary
from tiledoc.model.source import mask_comments
from tiledoc.model.trace import LANES, MAX_REPEATS, Operation, Site
from tiledoc.ptx.reader import Instruction, read

SLOT_WORDS = LANES + 1
#: This bit is set in a logged word that holds a shared address.
SHARED_BIT = 1 << 62
#: Each warp has room for this many requests, which its sites share equally.
_SLOTS = 1 << 14
#: A thread may have this many registers whatever the size of its block.
_SAFE_REGISTERS = 64

_OPERATIONS: dict[str, Operation] = {
    "ld": "load", "ldu": "load", "st": "store", "atom": "atomic", "red": "atomic",
    "ldmatrix": "matrix load", "stmatrix": "matrix store",
}  # fmt: skip
#: These reach global or shared memory without an address for each lane, or reach another block's.
_UNTRACEABLE = re.compile(
    r"cp\.(reduce\.)?async\.bulk(?!\.(commit|wait))|wgmma\.mma_async|wmma\.(load|store)"
    r"|tcgen05\.(mma|cp)|(st|red)\.(async|bulk)|multimem|tex\.|tld4|su(ld|st|red)\."
    r"|(ld|st|atom|red)\..*shared::cluster|(ld|st)matrix\.(?!.*m8n8)"
)
_HEADER = re.compile(r"\.(entry|func)\b\s*(?:\([^)]*\)\s*)?([\w$%]+)([^{;]*)\{")
_VARIABLE = re.compile(
    r"(?<![\w.])\.(global|shared|const|local)\s+(?:\.align\s+\d+\s+|\.[\w.()]+\s+)+([^;=(){}]+)[;=]"
)
_ADDRESS = re.compile(r"\[\s*([\w$%]+)\s*([-+][^][]*)?\]")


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


def variables(ptx: str) -> dict[str, str]:
    """Return the state space of each variable."""
    declared = _VARIABLE.findall(mask_comments(ptx))
    return {
        name.partition("[")[0].strip(): space
        for space, names in declared
        for name in names.split(",")
    }


def plan(binary: Binary, symbols: Collection[str]) -> Layout:
    entries = {entry.symbol for entry in binary.entries}
    found = [
        probe
        for instruction in read(binary.ptx).instructions
        if instruction.function in symbols or instruction.function not in entries
        for probe in _probes(instruction, instruction.kernel_lines(binary))
    ]
    common = [probe for probe in found if probe.instruction.function not in entries]
    probes = {s: common + [p for p in found if p.instruction.function == s] for s in symbols}
    rows = max([1, *map(len, probes.values())])
    return Layout(probes, rows, min(max(_SLOTS // rows, 1), MAX_REPEATS))


def _probes(instruction: Instruction, lines: tuple[int, ...]) -> Iterator[Probe]:
    mnemonic = instruction.mnemonic
    words = [word.partition("::")[0] for word in mnemonic.split(".")]
    copies = words[:2] == ["cp", "async"] and "global" in words
    refused = Probe(Site(mnemonic, lines), instruction)
    if _UNTRACEABLE.match(mnemonic):
        yield refused
        return
    if not (copies or words[0] in _OPERATIONS) or {"param", "const", "local"} & set(words):
        return
    operands = instruction.operands
    addresses = [(found[1], found[2] or "") for found in map(_ADDRESS.match, operands) if found]
    if len(addresses) != 1 + copies:
        yield refused
    elif copies:
        width = int(operands[2].rstrip("U"), 0)
        size = operands[3 : len(operands) - mnemonic.count("cache_hint")]
        read = Site(mnemonic, lines, "copy out", width)
        yield Probe(read, instruction, "global", *addresses[1], source_size="".join(size))
        yield Probe(read._replace(operation="copy in"), instruction, "shared", *addresses[0])
    else:
        space = next((word for word in words if word in ("global", "shared")), "")
        # Eight lanes give the rows of each matrix, and a row has 16 bytes.
        matrices = re.search(r"matrix.*\.x(\d)", mnemonic)
        site = Site(mnemonic, lines, _OPERATIONS[words[0]], 16 if matrices else _width(mnemonic))
        lanes = 8 * int(matrices[1]) if matrices else LANES
        yield Probe(site, instruction, space, *addresses[0], lanes)


def _width(mnemonic: str) -> int:
    """Return the bytes that each lane moves: 16 for ``ld.global.v4.f32``."""
    bits, pair = re.findall(r"\.(?:[bsuf]|bf)(\d+)(?:x(2))?\b", mnemonic)[-1]
    vector = re.search(r"\.v(\d)\b", mnemonic)
    return int(bits) // 8 * int(pair or 1) * int(vector[1] if vector else 1)


def rewrite(binary: Binary, layout: Layout, log: int, block: tuple[int, ...]) -> str:
    """Rewrite a binary's PTX so that ``block`` writes to the log at the global address ``log``."""
    environment = Environment(
        loader=FileSystemLoader(Path(__file__).parent), undefined=StrictUndefined
    )
    text = mask_comments(binary.ptx)
    shared = {"layout": layout, "slot_bytes": 8 * SLOT_WORDS, "shared_bit": SHARED_BIT}
    macros = vars(environment.get_template("probe.ptx.j2").make_module(shared))
    spaces, predicates = variables(binary.ptx), _predicates(text)
    rows = {probe: row for probes in layout.probes.values() for row, probe in enumerate(probes)}
    inserted = [
        (probe.instruction.start, macros["log"](probe, row, spaces.get(probe.base), predicates))
        for probe, row in rows.items()
        if probe.site.operation
    ]
    registers = {entry.symbol: entry.registers for entry in binary.entries}
    for header in _HEADER.finditer(text):
        kind, symbol, rest = header.groups()
        if kind == "func" or symbol in layout.probes:
            inserted.append((header.end(), macros["prologue"](log, block)))
        if symbol in layout.probes and not re.search(r"\.(maxntid|reqntid|maxnreg)", rest):
            # With more registers than the original, the copy might not fit the same block.
            limit = min(max(-(-registers[symbol] // 8) * 8, _SAFE_REGISTERS), 255)
            inserted.append((header.end() - 1, f" .maxnreg {limit} "))
    pieces, done = [], 0
    for position, code in sorted(inserted, key=lambda pair: pair[0]):
        pieces += [text[done:position], code]
        done = position
    return "".join([*pieces, text[done:]])


def _predicates(text: str) -> set[str]:
    """List the names of the predicate registers. For example, ``%p<3>`` declares three."""
    declared = ",".join(re.findall(r"\.reg\s*\.pred\s+([^;]+)", text))
    return {
        f"{name}{number}"
        for name, count in re.findall(r"([\w$%]+)(?:<(\d+)>)?", declared)
        for number in (range(int(count)) if count else [""])
    }
