"""Disassembles binaries in parallel, and many small cubins with one call of nvdisasm.

nvdisasm takes over half a second to start, and almost no time for a small kernel. It reads only
one cubin a call, but any amount of bare instructions. The labels and lines that it would have
taken from each cubin are then added here.
"""

from __future__ import annotations

import re
import struct
import subprocess
import sys
import tempfile
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

from tiledoc.languages import cubin
from tiledoc.model.binary import Binary
from tiledoc.model.packages import versions
from tiledoc.support.supervisor import cpu_count

_PLACE = re.compile(r'\s*//## File "(.*?)", line (\d+)')
INSTRUCTION = re.compile(r"\s*/\*([0-9a-f]{4,})\*/\s*(.*?)\s*;")
#: What nvdisasm calls the PTX that a cubin was assembled from.
_PTX_FILE = ".nv_debug_ptx_txt"


class Row(NamedTuple):
    """An instruction, with what the cubin's two line tables say at its address."""

    address: int
    text: str
    #: The labels by which other instructions jump here.
    labels: tuple[str, ...]
    #: This is 0 if the table starts no new row at this address. ``places`` is empty in that case.
    ptx_line: int
    #: Source files and lines: the statement, then each call that inlined it.
    places: tuple[tuple[str, int], ...] = ()


def disassemble(cubin: bytes) -> dict[str, list[Row]]:
    """Return the instructions of each function, by its symbol."""
    text = nvdisasm(cubin, "--print-line-info-inline", "--print-line-info-ptx", "--print-code")
    targets = set(re.findall(r"`\((\S+?)\)", text))
    functions: dict[str, list[Row]] = {}
    rows: list[Row] = []
    labels: list[str] = []
    places: list[tuple[str, int]] = []
    ptx_line = 0
    for line in text.split("\n"):
        if instruction := INSTRUCTION.match(line):
            address = int(instruction[1], 16)
            rows.append(Row(address, instruction[2], tuple(labels), ptx_line, tuple(places)))
            labels, places, ptx_line = [], [], 0
        elif (place := _PLACE.match(line)) and place[1].startswith(_PTX_FILE):
            ptx_line = int(place[2])
        elif place:
            places.append((place[1], int(place[2])))
        elif function := re.fullmatch(r"\.text\.(\S+):", line):
            rows, labels = functions.setdefault(function[1], []), []
        elif line[:1] in (".", "$") and line.endswith(":") and line[:-1] in targets:
            labels.append(line[:-1])
    return {symbol: without_padding(rows) for symbol, rows in functions.items()}


def without_padding(rows: list[Row]) -> list[Row]:
    """Drop the NOPs that pad the end of a function, which are never executed."""
    while rows and rows[-1].text == "NOP":
        rows.pop()
    return rows


def find_tool() -> str:
    if sys.platform != "linux" or not versions("cuda-pathfinder"):
        return ""
    from cuda.pathfinder import find_nvidia_binary_utility

    return find_nvidia_binary_utility("nvdisasm") or ""


def nvdisasm(data: bytes, *options: str) -> str:
    with tempfile.NamedTemporaryFile() as file:
        file.write(data)
        file.flush()
        done = subprocess.run([find_tool(), *options, file.name], capture_output=True, check=False)
    return "" if done.returncode else done.stdout.decode(errors="replace")


#: The most cubins in one call.
_BATCH = 64
#: A cubin with more code than this is worth a call of its own.
_SMALL_BYTES = 32 << 10
_WIDTH = 16
_FUNCTION = 2
_NUMBER = re.compile(r"(-?0x[0-9a-f]+)")


class Function(NamedTuple):
    symbol: str
    code: bytes
    #: The routines that start within it, and its PTX lines, both by address.
    names: dict[int, str]
    lines: dict[int, int]


def disassemble_all(binaries: Sequence[Binary]) -> list[dict[str, list[Row]]]:
    """Return each binary's functions. A binary gets none if no installed nvdisasm can read it."""
    if not binaries or not find_tool():
        return [{} for _ in binaries]
    functions = list(map(functions_of, binaries))
    batches = [[index] for index, own in enumerate(functions) if not own]
    for target in dict.fromkeys(binary.target for binary in binaries):
        alike = [i for i, own in enumerate(functions) if own and binaries[i].target == target]
        batches += [alike[start : start + _BATCH] for start in range(0, len(alike), _BATCH)]

    def work(batch: list[int]) -> list[dict[str, list[Row]]]:
        if functions[batch[0]]:
            found = _together(binaries[batch[0]].target, [functions[i] for i in batch])
            if all(found):
                return found
        return [disassemble(binaries[index].cubin) for index in batch]

    done: dict[int, dict[str, list[Row]]] = {}
    with ThreadPoolExecutor(cpu_count()) as pool:
        for batch, found in zip(batches, pool.map(work, batches), strict=True):
            done.update(zip(batch, found, strict=True))
    return [done[index] for index in range(len(binaries))]


def functions_of(binary: Binary) -> list[Function]:
    """Extract a binary's functions, so that they can be disassembled in a batch.

    Return none if the binary needs a call of its own, for example because it has relocations.
    """
    try:
        sections = cubin.sections_of(binary.cubin)
        texts = {name: each.data for name, each in sections.items() if name.startswith(".text.")}
        patched = any(s.size for n, s in sections.items() if re.match(r"\.rela?\.text\.", n))
        if patched or not binary.ptx or sum(map(len, texts.values())) > _SMALL_BYTES:
            return []
        symbols = cubin.symbols_of(sections)
        lines = cubin.ptx_lines(sections, symbols)
    except (LookupError, ValueError, struct.error):  # nvdisasm knows more kinds of cubin.
        return []
    return [
        Function(
            name.removeprefix(".text."),
            code,
            {s.offset: s.name for s in symbols if (s.section, s.kind) == (name, _FUNCTION)},
            {address: line for (section, address), line in lines.items() if section == name},
        )
        for name, code in texts.items()
    ]


def _together(target: str, cubins: Sequence[list[Function]]) -> list[dict[str, list[Row]]]:
    """Return the functions of each cubin.

    They are all empty if nvdisasm refuses any instruction.
    """
    code = b"".join(function.code for functions in cubins for function in functions)
    # The numbers that differ between two copies of an instruction are addresses.
    output = nvdisasm(code * 2, "--binary", target.replace("sm_", "SM"))
    texts = [found[2] for found in map(INSTRUCTION.match, output.split("\n")) if found]
    if len(texts) * _WIDTH != 2 * len(code):
        return [{} for _ in cubins]
    copies = list(zip(texts, texts[len(texts) // 2 :], strict=False))
    made: list[dict[str, list[Row]]] = []
    start = 0
    for functions in cubins:
        made.append({})
        for function in functions:
            end = start + len(function.code)
            own = copies[start // _WIDTH : end // _WIDTH]
            made[-1][function.symbol] = without_padding(list(_rows(function, own, start)))
            start = end
    return made


def _rows(function: Function, copies: Sequence[tuple[str, str]], start: int) -> Iterator[Row]:
    labels: dict[int, str] = {}

    def operand(first: str, second: str) -> str:
        if first == second:
            return first
        if int(second, 16) < int(first, 16):  # An indirect branch subtracts its own address.
            return hex(int(first, 16) + start)
        address = int(first, 16) - start
        name = function.names.get(address, f".L_x_{len(labels)}")
        return f"`({labels.setdefault(address, name)})"

    texts = [
        one if one == other else "".join(map(operand, _NUMBER.split(one), _NUMBER.split(other)))
        for one, other in copies
    ]
    previous = 0
    for address, text in zip(range(0, len(function.code), _WIDTH), texts, strict=True):
        line = function.lines.get(address, previous)
        own = (labels[address],) if labels.get(address, function.symbol) != function.symbol else ()
        yield Row(address, text, own, 0 if line == previous else line)
        previous = line
