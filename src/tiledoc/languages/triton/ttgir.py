"""Reads what diagrams need from the TTGIR that a binary keeps. It needs no Triton."""

from __future__ import annotations

import re
from collections.abc import Iterator

from tiledoc.languages.interface import SharedTile
from tiledoc.model.binary import Binary

_ALLOCATION = re.compile(r"ttg\.local_alloc\b.*-> !ttg\.memdesc<((?:\d+x)+)(\w+),")
_STAGE = re.compile(r"ttg\.memdesc_index (%[\w.]+)\[")


def _lines(binary: Binary) -> Iterator[tuple[str, int]]:
    """Yield each line of the TTGIR, with the kernel's line that it came from."""
    for stage in (stage for stage in binary.stages if stage.name == "ttgir"):
        yield from zip(stage.text.split("\n"), stage.origins, strict=False)


def parameter_names(binary: Binary) -> list[str]:
    """Constants are no parameters here, so these match the first parameters of the PTX."""
    head = next((text for text, _ in _lines(binary) if "tt.func public" in text), "")
    return re.findall(r"%([\w.]+): ", head)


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
