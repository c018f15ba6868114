"""The layout that Triton's compiler gave to the tensor of one line."""

from __future__ import annotations

import math
import re
from collections.abc import Sequence
from typing import NamedTuple

from tiledoc.diagram.kinds.dataflow.shapes import numpy_name
from tiledoc.diagram.kinds.dataflow.spec import selector_keys
from tiledoc.diagram.kinds.layout.spec import MAX_ELEMENTS, Tile
from tiledoc.diagram.render.provenance import located
from tiledoc.instruments.trace.traffic import BANKS, WORD
from tiledoc.languages.triton import layouts, ttgir
from tiledoc.listings.finder import Finder
from tiledoc.model.binary import Binary
from tiledoc.model.diagnostics import InputError
from tiledoc.model.kernel import Kernel
from tiledoc.model.phrases import joined

#: A tensor with one axis is drawn in rows of this many elements.
_FOLD = 16
_ACCESSES = ("tt.load", "tt.store")


class Compiled(NamedTuple):
    #: The spec's tile, with the keys that the compiler fills in.
    tile: Tile
    values: dict[str, list[int]]
    #: For a value such as ``warp``, the bits in which the owners of one element differ.
    copies: dict[str, int]
    notes: list[str]
    binary: Binary


def compiled(tile: Tile, kernel: Kernel, binaries: Sequence[Binary]) -> Compiled:
    with located(tile.at("lines"), "lines"):
        finder = Finder(kernel)
        lines = {line for each in tile.lines for line in finder.select(**selector_keys(each))}
        for binary in binaries:
            if found := [tensor for tensor in ttgir.tensors(binary) if tensor.line in lines]:
                break
        else:
            raise InputError(f"{finder.describe(min(lines))} has no tensor in the compiled code")
    tensor = _choose(tile, found)
    with located(tile.at("lines"), "lines"):
        layout = layouts.parse(tensor.layout)
        # The first axis of a ring in shared memory counts its stages.
        shape = (
            tensor.shape[-len(layout.get("order", "mn")) :] if tensor.is_shared else tensor.shape
        )
        if len(shape) > 2 or math.prod(shape) > MAX_ELEMENTS:
            limit = f"two axes and {MAX_ELEMENTS:,} elements"
            raise InputError(f"the tensor has the shape {shape}, but a tile has at most {limit}")
        bases = layouts.bases(layout, shape)
        values = layouts.owners(bases, shape)
    element = re.sub(r"!tt\.ptr<(\w+)>", r"\1", tensor.type)
    detail = numpy_name(element) if _is_data(tensor) else f"addresses of {numpy_name(element)}"
    keys: dict[str, object] = {"detail": detail, "shape": list(shape)}
    assigned = re.match(r"\s*(\w+)\s*[-+*/]?=(?!=)", finder.lines[tensor.line])
    # Another operation of the line may make only a part of what it assigns.
    if (
        assigned
        and (not tile.op or tensor.is_shared)
        and not ttgir.makes_scalar(binary, tensor.line)
    ):
        keys["name"] = assigned[1]
    notes = [f"The layout, from `{tensor.operation}`, is `{tensor.layout.replace('#ttg.', '')}`."]
    if len(shape) == 1:
        columns = min(shape[0], _FOLD)
        keys["shape"] = [shape[0] // columns, columns]
        keys["detail"] = f"one axis of {shape[0]} {detail}"
        notes.append(f"Its axis is drawn in rows: an element’s index is {columns} × row + col.")
    if tensor.is_shared:
        bits = int((re.findall(r"\d+", element) or [8])[0])
        words = [offset * bits // 8 // WORD for offset in values["offset"]]
        values = {"line": [w // BANKS for w in words], "bank": [w % BANKS for w in words]}
        keys |= {"label": "bank", "colour": "bank", "owner": ["bank"]}
        notes.append("It lies in shared memory, where a line is 128 bytes: one word of each bank.")
    copies = {
        name: sum(1 << n for n, b in enumerate(own) if not any(b)) for name, own in bases.items()
    }
    copies = {name: mask for name, mask in copies.items() if mask}
    if copies:
        nouns = {"reg": "registers", "lane": "lanes", "warp": "warps"}
        holders = " of ".join(f"{1 << m.bit_count()} {nouns[n]}" for n, m in copies.items())
        notes.append(f"Each element has a copy in {holders}. The lowest number is drawn.")
    own = {key: value for key, value in keys.items() if key not in tile.model_fields_set}
    return Compiled(tile.model_copy(update=own), values, copies, notes, binary)


def _is_data(tensor: ttgir.Tensor) -> bool:
    """Whether it holds values. TTGIR gives a load or a store the type of its addresses."""
    is_access = tensor.operation in _ACCESSES or "async_copy" in tensor.operation
    return is_access or not tensor.type.startswith("!tt.ptr")


def _choose(tile: Tile, found: list[ttgir.Tensor]) -> ttgir.Tensor:
    """A line also makes addresses and masks, so take its last value that looks like data."""
    if tile.op:
        named = [t for t in found if tile.op in (t.operation, t.operation.partition(".")[2])]
        if not named:
            known = joined(tensor.operation for tensor in found)
            raise InputError(f'op: these lines have no "{tile.op}", only {known}', tile.at("op"))
        return named[-1]

    def rank(tensor: ttgir.Tensor) -> int:
        if tensor.is_shared:
            return 1 if tensor.type != "i64" and tensor.operation == "ttg.local_alloc" else -1
        is_float = "f" in tensor.type[:2] and tensor.operation != "arith.constant"
        return 2 if is_float or tensor.operation in _ACCESSES else 0

    return max(reversed(found), key=rank)
