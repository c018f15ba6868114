"""Works out what the layouts in TTGIR mean, so that a site with no Triton can draw them.

Every layout is linear: each bit of a register's, a lane's or a warp's number stands for one step
through the tensor, called a basis, and the steps combine by XOR. So does each bit of an offset in
shared memory. The tests compare these bases with Triton's own.
"""

from __future__ import annotations

import ast
import math
import re
from collections.abc import Iterable, Sequence
from typing import Any

from tiledoc.model.diagnostics import InputError

#: For ``reg``, ``lane`` and ``warp``, or for ``offset``, the coordinates that each bit stands for.
Bases = dict[str, list[tuple[int, ...]]]
#: Whose next bit it is, and the axis along which that moves. With no axis, it makes copies.
_Bit = tuple[str, int | None]

#: TMA copies at most this many rows at once, and shared memory holds one such box after another.
_BOX = 256


def parse(attribute: str) -> dict[str, Any]:
    """Read ``#ttg.blocked<{order = [1, 0]}>`` as ``{"kind": "blocked", "order": [1, 0]}``."""
    text = re.sub(r"#\w+\.(\w+)<\{", r'{"kind": "\1", ', attribute).replace("}>", "}")
    text = re.sub(r"(\w+) =", r'"\1":', text).replace("true", "True").replace("false", "False")
    try:
        return dict(ast.literal_eval(text))
    except (ValueError, SyntaxError):
        raise InputError(f"tiledoc cannot draw the layout {attribute[:80]}") from None


def bases(layout: dict[str, Any], shape: Sequence[int]) -> Bases:
    if max(layout.get("CTAsPerCGA", [1])) > 1 or layout.get("block") or layout.get("CGALayout"):
        raise InputError("tiledoc cannot draw a layout that spans the blocks of a cluster")
    kind, parent = layout["kind"], layout.get("parent", {})
    if kind == "slice":
        axis = layout["dim"]
        whole = bases(parent, [*shape[:axis], 1, *shape[axis:]])
        found = {name: [(*b[:axis], *b[axis + 1 :]) for b in own] for name, own in whole.items()}
        return found | {"reg": list(filter(any, found["reg"]))}
    if kind == "linear":
        keys = {"reg": "register", "lane": "lane", "warp": "warp"}
        return {name: [_within(basis, shape) for basis in layout[k]] for name, k in keys.items()}
    if kind == "blocked":
        keys = {"reg": "sizePerThread", "lane": "threadsPerWarp", "warp": "warpsPerCTA"}
        order = layout["order"]
        bits = (b for name, k in keys.items() for a in order for b in _bits(name, a, layout[k][a]))
        return _tiled(bits, shape, order)
    if len(shape) == 2 and kind == "nvidia_mma":
        columns = layout["instrShape"][1]
        bits = (bit for bit in (*_fragment(1, 2), *_bits("reg", 1, columns // 8), *_warps(layout)))
        return _tiled(bits, shape, [1, 0])
    if len(shape) == 2 and kind == "dot_op" and parent["kind"] == "nvidia_mma":
        k = 1 - layout["opIdx"]
        # B has half as many columns as A has rows. Warps that differ only along K hold copies.
        own = [*_fragment(k, layout["kWidth"])[: None if k else -1], ("reg", k)]
        warps = [(name, None if axis == k else axis) for name, axis in _warps(parent)]
        return _tiled([*own, *warps], shape, [k, 1 - k])
    if len(shape) == 1 and kind == "swizzled_shared":
        return {"offset": [(1 << bit,) for bit in range(_log(shape[0]))]}
    if len(shape) == 2 and kind == "swizzled_shared":
        inner = layout["order"][0]
        swizzle = layout["vec"], layout["perPhase"], layout["maxPhase"]
        return _swizzled(shape, inner, (shape[1 - inner], shape[inner]), *swizzle)
    if len(shape) == 2 and kind == "nvmma_shared" and not layout.get("fp4Padded"):
        size = layout["swizzlingByteWidth"]
        inner = 0 if layout["transposed"] and size else 1
        width = 8 * size // layout["elementBitWidth"] or min(shape[inner], _BOX)
        swizzle = 128 // layout["elementBitWidth"], 128 // (size or 128), size // 16 or 1
        return _swizzled(shape, inner, (min(shape[1 - inner], _BOX), width), *swizzle)
    raise InputError(f"tiledoc cannot draw a {kind} layout of a tensor with {len(shape)} axes")


def owners(bases: Bases, shape: Sequence[int]) -> dict[str, list[int]]:
    """Give each element, in row-major order, the lowest numbers that lead to it."""
    places, numbers = [0], {name: [0] for name in bases}
    for name, own in bases.items():
        for bit, basis in enumerate(own):
            if step := basis[0] * math.prod(shape[1:]) + sum(basis[1:]):
                places += [place ^ step for place in places]
                for other, known in numbers.items():
                    known += [number | (other == name) << bit for number in known]
    if sorted(places) != list(range(math.prod(shape))):
        raise InputError("tiledoc cannot draw this layout, as its bases do not tile the tensor")
    order = sorted(range(len(places)), key=places.__getitem__)
    return {name: [known[at] for at in order] for name, known in reversed(numbers.items())}


def _log(size: int) -> int:
    return size.bit_length() - 1


def _bits(name: str, axis: int, count: int) -> list[_Bit]:
    return [(name, axis)] * _log(count)


def _fragment(along: int, width: int) -> list[_Bit]:
    """Four lanes share a row, ``width`` elements each. The last register bit moves eight rows."""
    lanes = [*_bits("lane", along, 4), *_bits("lane", 1 - along, 8)]
    return [*_bits("reg", along, width), *lanes, ("reg", 1 - along)]


def _warps(mma: dict[str, Any]) -> list[_Bit]:
    """The four warps of a ``wgmma`` lie one below another. Those of ``mma`` go across first."""
    order = (0, 1) if mma["versionMajor"] == 3 else (1, 0)
    return [bit for axis in order for bit in _bits("warp", axis, mma["warpsPerCTA"][axis])]


def _within(basis: Sequence[int], shape: Sequence[int]) -> tuple[int, ...]:
    return tuple(step % size for step, size in zip(basis, shape, strict=True))


def _tiled(bits: Iterable[_Bit], shape: Sequence[int], order: Sequence[int]) -> Bases:
    """A tile that is too large wraps around, and one that is too small repeats in registers."""
    found: Bases = {"reg": [], "lane": [], "warp": []}
    covered = [1] * len(shape)

    def add(name: str, axis: int | None) -> None:
        found[name].append(_within([n * (a == axis) for a, n in enumerate(covered)], shape))
        if axis is not None:
            covered[axis] *= 2

    for bit in bits:
        add(*bit)
    for axis in order:
        while covered[axis] < shape[axis]:
            add("reg", axis)
    return found


def _swizzled(
    shape: Sequence[int], inner: int, box: tuple[int, int], vec: int, per_phase: int, phases: int
) -> Bases:
    """``box`` is the rows and columns that are stored together, and ``inner`` a row's own axis."""
    rows, columns = box
    steps = [(0, 1 << bit) for bit in range(_log(columns))]
    for row in (1 << bit for bit in range(_log(rows))):
        steps.append((row, vec * (row // per_phase % phases) % columns))
    down = [(1 << bit, 0) for bit in range(_log(rows), _log(shape[1 - inner]))]
    across = [(0, 1 << bit) for bit in range(_log(columns), _log(shape[inner]))]
    steps += [*down, *across] if inner else [*across, *down]
    return {"offset": [step if inner else step[::-1] for step in steps]}
