"""Reads what diagrams need from the TTGIR that a binary keeps. It needs no Triton."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import NamedTuple

from tiledoc.languages.interface import SharedTile
from tiledoc.model.binary import Binary

_ALLOCATION = re.compile(r"ttg\.local_alloc\b.*-> !ttg\.memdesc<((?:\d+x)+)(\w+),")
_STAGE = re.compile(r"ttg\.memdesc_index (%[\w.]+)\[")
_ALIAS = re.compile(r"(#\w+) = (#.*)")
#: An operation with one result or none. One with a body, as a reduction has, ends on a later line.
_OPERATION = re.compile(r'\s*(?:%[\w.]+ = )?"?(\w+\.[\w.]+)')
#: The last line of a reduction whose result is no tensor, such as ``}) : (tensor<...>) -> f32``.
_SCALAR_RESULT = re.compile(r"\s*\}\) : .* -> [^<]*$")
_TYPE = re.compile(
    r"(tensor|memdesc)<((?:\d+x)+)(!tt\.ptr<\w+>|\w+), (#\w+\.\w+<\{.*?\}>(?=>)|#\w+)"
)


class Tensor(NamedTuple):
    """What one operation makes or stores."""

    #: The kernel's line that the operation came from.
    line: int
    #: Such as ``tt.dot``.
    operation: str
    shape: tuple[int, ...]
    #: Such as ``bf16``, or ``!tt.ptr<bf16>`` for addresses.
    type: str
    #: The layout's attribute, with every alias in it spelt out.
    layout: str
    is_shared: bool


def _lines(binary: Binary) -> Iterator[tuple[str, int]]:
    """Yield each line of the TTGIR, with the kernel's line that it came from."""
    for stage in (stage for stage in binary.stages if stage.name == "ttgir"):
        yield from zip(stage.text.split("\n"), stage.origins, strict=False)


def parameter_names(binary: Binary) -> list[str]:
    """Constants are no parameters here, so these match the first parameters of the PTX."""
    head = next((text for text, _ in _lines(binary) if "tt.func public" in text), "")
    return re.findall(r"%([\w.]+): ", head)


def tensors(binary: Binary) -> Iterator[Tensor]:
    aliases: dict[str, str] = {}
    opened = ""

    def spelt(text: str) -> str:
        return re.sub(r"#\w+\b(?!\.)", lambda alias: aliases.get(alias[0], alias[0]), text)

    for text, line in _lines(binary):
        if alias := _ALIAS.fullmatch(text):
            aliases[alias[1]] = spelt(alias[2])
            continue
        found = _OPERATION.match(text)
        operation = found[1] if found else opened if text.lstrip().startswith("})") else ""
        opened = operation if text.endswith("({") else opened
        # A copy to shared memory has the layout of its addresses. Otherwise the result is last.
        types = _TYPE.findall(text if "async_copy" in operation else text.rpartition("->")[2])
        if types and operation and not operation.startswith(("scf.", "tt.func", "tt.return")):
            kind, sizes, element, layout = types[0 if "async_copy" in operation else -1]
            shape = tuple(map(int, sizes.split("x")[:-1]))
            yield Tensor(line, operation, shape, element, spelt(layout), kind == "memdesc")


def makes_scalar(binary: Binary, line: int) -> bool:
    """Whether a line reduces a tensor to one number, so that what it assigns may be no tensor."""
    return any(origin == line and _SCALAR_RESULT.match(text) for text, origin in _lines(binary))


def shared_tiles(binary: Binary) -> list[SharedTile]:
    tiles = []
    # The pipeliner makes a ring by adding an axis, from which it then picks one stage.
    rings = {name for text, _ in _lines(binary) for name in _STAGE.findall(text)}
    for text, line in _lines(binary):
        # An array of 64-bit integers with one column holds mbarriers.
        if (found := _ALLOCATION.search(text)) and not re.search(r"[<x]1xi64,", text):
            shape = tuple(map(int, found[1].split("x")[:-1]))
            is_ring = len(shape) > 1 and text.split()[0] in rings
            tiles.append(SharedTile(line, shape[is_ring:], found[2], shape[0] if is_ring else 1))
    return tiles
