"""Calls nvdisasm, and reads what it says about one cubin."""

from __future__ import annotations

import re
import subprocess
import sys
import tempfile
from typing import NamedTuple

from tiledoc.model.packages import versions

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
