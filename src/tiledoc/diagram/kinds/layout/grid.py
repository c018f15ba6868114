"""A tile's values, from a run or from formulas, and how it looks before any script runs."""

from __future__ import annotations

import math
from collections.abc import Sequence
from itertools import groupby, pairwise
from typing import NamedTuple

from tiledoc.diagram.kinds.layout.compiled import Compiled
from tiledoc.diagram.kinds.layout.spec import Tile
from tiledoc.diagram.render.provenance import Provenance, located
from tiledoc.diagram.render.sizing import COLOURS, rows_of
from tiledoc.diagram.spec import strides
from tiledoc.model.diagnostics import InputError, Location, suggest

_WIDEST_FIRST = ("block", "warpgroup", "warp", "lane")
_NARROWEST_LAST = ("reg", "half", "byte")


def fill(tile: Tile, run: str | None, provenance: Provenance, operand: str) -> Picture | None:
    computed = _computed(tile)
    names = sorted({**tile.emitted, **computed}, key=_rank)
    _check_choices(tile, names)
    if tile.fragment and "reg" not in names:
        raise InputError('fragment: the tile has no value "reg" to number', tile.at("fragment"))
    values = {}
    for name in names:
        measured = None
        if name in tile.emitted:
            at = tile.at("emitted", name)
            measured = provenance.integers(run, tile.emitted[name], at, tile.shape)
        formula, where = computed.get(name, (None, tile.at()))
        what = f"{name} of {tile.name}" if tile.name else name
        found = provenance.settle(
            what, measured, formula, at=where, axes=tile.axes, columns=tile.shape[1]
        )
        if found:
            values[name] = found
    return Picture(tile, values, operand) if values else None


def from_compiler(found: Compiled, operand: str) -> Picture:
    _check_choices(found.tile, list(found.values))
    picture = Picture(found.tile, found.values, operand)
    picture.copies, picture.notes = found.copies, found.notes
    return picture


def _rank(name: str) -> int:
    order = (*_WIDEST_FIRST, "", *_NARROWEST_LAST)
    return order.index(name if name in order else "")


def _computed(tile: Tile) -> dict[str, tuple[list[int], Location]]:
    found = {}
    if tile.layout:
        with located(tile.at("layout"), "layout"):
            owners = strides.owners(tile.layout, tile.shape)
        if tile.pack > 1:
            if not (slots := owners.get("reg")):
                raise InputError("pack: the layout gives no register to pack", tile.at("pack"))
            owners["reg"] = [slot // tile.pack for slot in slots]
            owners["half" if tile.pack == 2 else "byte"] = [slot % tile.pack for slot in slots]
        found = {name: (values, tile.at("layout")) for name, values in owners.items()}
    for name, text in tile.formula.items():
        at = tile.at("formula", name)
        with located(at, name):
            if name in found:
                raise InputError("the layout gives this value too; keep one of them")
            found[name] = strides.values(text, tile.axes, tile.shape), at
    return found


def _check_choices(tile: Tile, names: list[str]) -> None:
    chosen = [("label", tile.label), ("colour", tile.colour), ("path", tile.path)]
    for key, name in (*chosen, *(("owner", name) for name in tile.owner)):
        if name and name not in names:
            advice = suggest(name, names) or f"; expected {', '.join(names)}"
            raise InputError(f'{key}: the tile has no value "{name}"{advice}', tile.at(key))


#: A tile is drawn whole up to this size, if its numbers have two digits, or else up to `WINDOW`
#: columns. A larger one is drawn as a map, with a window on it.
MAX_SIDE, WINDOW = 32, 16
MAX_PATH = 4096
#: The classes ``s0`` to ``s3`` of layout.css. Each has its own hue, and its own marked corner.
REGISTERS = 4


class Arrow(NamedTuple):
    """An arrow whose ends are in percent of the tile. A jump passes over other elements."""

    x1: float
    y1: float
    x2: float
    y2: float
    jump: bool


class Band(NamedTuple):
    """Neighbouring rows of a map that share one pattern."""

    pattern: int
    top: int
    height: int


class Picture:
    """A tile with its data, and the values that label, colour and own its elements."""

    def __init__(self, tile: Tile, values: dict[str, list[int]], operand: str) -> None:
        def first(*choices: str | None) -> str:
            return next(name for name in (*choices, *values) if name in values)

        self.spec, self.values, self.operand = tile, values, operand
        self.label = first(tile.label, "lane")
        self.colour = first(tile.colour, "warp", "reg", self.label)
        owner = [name for name in tile.owner or ("warp", "lane") if name in values]
        self.owner = owner or [self.label]
        self.rows, self.columns = tile.shape
        self.digits = max(len(str(f(v))) for v in self.values.values() for f in (min, max))
        widest = MAX_SIDE if self.digits <= 2 and not tile.path else WINDOW
        self.mapped = self.rows > MAX_SIDE or self.columns > widest
        #: The size of the table of cells: the whole tile, or the window on its map.
        self.shown = self.rows, self.columns
        if self.mapped:
            self.shown = min(self.rows, WINDOW), min(self.columns, WINDOW)
        self.broad = self.shown[1] > WINDOW
        #: How many elements share a register.
        self.packed = 4 if "byte" in self.values else 2 if "half" in self.values else 1
        #: The class of each value that colours elements.
        self.paints = self._paints()
        #: For a compiler's layout: the bits in which an element's owners differ, and what to say.
        self.copies: dict[str, int] = {}
        self.notes: list[str] = []

    def _paints(self) -> dict[int, str]:
        distinct = sorted(set(self.values[self.colour]))
        if (self.operand or self.colour == "reg") and len(distinct) <= REGISTERS:
            return {value: f"s{rank}" for rank, value in enumerate(distinct)}
        # A sequence is coloured in stretches, so that its direction shows. Other values cycle
        # through the colours.
        stretch = math.ceil(len(distinct) / COLOURS) if self.colour == self.spec.path else 1
        return {value: f"k{rank // stretch % COLOURS}" for rank, value in enumerate(distinct)}

    def key(self, value: int) -> str:
        """What a colour stands for, such as ``reg 1 (a2, a3)``."""
        if not (letter := self.spec.fragment) or self.colour != "reg":
            return f"{self.colour} {value}"
        slots = range(value * self.packed, (value + 1) * self.packed)
        return f"reg {value} ({', '.join(f'{letter}{slot}' for slot in slots)})"

    def rules(self) -> list[str]:
        """The spec's own formulas for this tile."""
        layouts = [f"`{self.spec.layout}`"] if self.spec.layout else []
        return layouts + [f"`{name} = {text}`" for name, text in self.spec.formula.items()]

    def map(self) -> tuple[list[dict[str, str]], list[Band]]:
        """Returns each distinct row as SVG paths by colour, and the bands in which each repeats."""
        patterns: dict[tuple[str, ...], int] = {}
        bands: list[Band] = []
        rows = rows_of(self.values[self.colour], self.columns)
        for row, same in groupby(tuple(self.paints[value] for value in row) for row in rows):
            top = bands[-1].top + bands[-1].height if bands else 0
            bands.append(Band(patterns.setdefault(row, len(patterns)), top, len(list(same))))
        return [_strokes(row) for row in patterns], bands

    def arrows(self) -> list[Arrow]:
        order = self.values.get(self.spec.path or "", [])
        if len(order) > MAX_PATH:
            message = f"path: expected at most {MAX_PATH:,} elements to join, not {len(order):,}"
            raise InputError(message, self.spec.at("path"))
        visits = sorted(range(len(order)), key=order.__getitem__)
        return [self._arrow(*pair) for pair in pairwise(visits)]

    def _arrow(self, start: int, end: int) -> Arrow:
        (y1, x1), (y2, x2) = divmod(start, self.columns), divmod(end, self.columns)
        length = max(abs(x2 - x1), abs(y2 - y1))
        # The ends keep clear of the numbers in the cells.
        clear = 0 if self.mapped else 0.32 / length
        dx, dy = (x2 - x1) * clear * 1.12, (y2 - y1) * clear
        return Arrow(
            round((x1 + 0.5 + dx) * 100 / self.columns, 1),
            round((y1 + 0.5 + dy) * 100 / self.rows, 1),
            round((x2 + 0.5 - dx) * 100 / self.columns, 1),
            round((y2 + 0.5 - dy) * 100 / self.rows, 1),
            length > 1,
        )


def _strokes(row: Sequence[str]) -> dict[str, str]:
    paths: dict[str, str] = {}
    x = 0
    for paint, run in groupby(row):
        length = len(list(run))
        paths[paint] = f"{paths.get(paint, '')}M{x} .5h{length}"
        x += length
    return paths
