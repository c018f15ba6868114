"""Finds each element's values: from a run, from formulas, or from both."""

from __future__ import annotations

from typing import NamedTuple

from tiledoc.diagram import strides
from tiledoc.diagram.kinds.layout.spec import Tile
from tiledoc.diagram.provenance import Provenance, located
from tiledoc.model.diagnostics import InputError, Location, suggest

_WIDEST_FIRST = ("block", "warpgroup", "warp", "lane")
_NARROWEST_LAST = ("reg", "half", "byte")


class Filled(NamedTuple):
    """A tile with its data, and the values that label, colour and own its elements."""

    spec: Tile
    values: dict[str, list[int]]
    label: str
    colour: str
    owner: list[str]


def fill(tile: Tile, run: str | None, provenance: Provenance) -> Filled | None:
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
    if not values:
        return None

    def first(*choices: str | None) -> str:
        return next(name for name in (*choices, *values) if name in values)

    label = first(tile.label, "lane")
    owner = [name for name in tile.owner or ("warp", "lane") if name in values]
    return Filled(tile, values, label, first(tile.colour, "warp", "reg", label), owner or [label])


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
