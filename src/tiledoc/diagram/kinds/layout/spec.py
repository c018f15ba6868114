"""The spec of a layout figure."""

from __future__ import annotations

import keyword
from math import prod
from typing import Annotated, Self

from pydantic import AfterValidator, Field, model_validator

from tiledoc.diagram.render.provenance import MeasuredSpec, Shape
from tiledoc.diagram.spec.models import AnyCase, Model, Some, Whole, invalid

MAX_ELEMENTS = 1 << 16
_PRODUCT_AXES = (["m", "k"], ["k", "n"], ["m", "n"])


def _axis(name: str) -> str:
    if not name.isidentifier() or keyword.iskeyword(name):
        raise ValueError(f'expected a name that a formula can use, such as row, not "{name}"')
    return name


#: The name of something that each element has, such as its lane.
Value = Annotated[str, Field(min_length=1, max_length=24), AnyCase]
Sources = Annotated[dict[Value, str], Field(max_length=8)]


class Tile(Model):
    name: str = ""
    detail: str = ""
    shape: Shape
    axes: Annotated[
        list[Annotated[str, AfterValidator(_axis)]], Field(min_length=2, max_length=2)
    ] = Field(default=["row", "col"])
    emitted: Sources = Field(default={})
    formula: Sources = Field(default={})
    layout: str = ""
    pack: Whole = 1
    fragment: Annotated[str, Field(max_length=8)] = ""
    label: Value | None = None
    colour: Value | None = None
    owner: Some[Value] = Field(default=[])
    path: Value | None = None

    @model_validator(mode="after")
    def _check(self) -> Self:
        if (size := prod(self.shape)) > MAX_ELEMENTS:
            raise invalid(
                f"shape: expected at most {MAX_ELEMENTS:,} elements, not {size:,}", "shape"
            )
        if not (self.emitted or self.formula or self.layout):
            raise invalid("a tile needs data: emitted, formula or layout")
        if self.axes[0].lower() == self.axes[1].lower():
            raise invalid("axes: expected two different names", "axes")
        if self.pack not in (1, 2, 4):
            raise invalid(f"pack: expected 1, 2 or 4 elements a register, not {self.pack}", "pack")
        if self.pack > 1 and not self.layout:
            raise invalid("pack: applies to a layout; in a formula, divide reg yourself", "pack")
        return self


class LayoutSpec(MeasuredSpec):
    tiles: Annotated[Some[Tile], Field(min_length=1, max_length=4)]
    product: bool = False

    @model_validator(mode="after")
    def _check(self) -> Self:
        for index, tile in enumerate(self.tiles):
            if tile.emitted and not self.run:
                raise invalid('emitted: name its run with "run:"', "tiles", index, "emitted")
        if self.run and not any(tile.emitted for tile in self.tiles):
            raise invalid("run: no tile reads it; add emitted: {lane: NAME} to one", "run")
        if self.product:
            self._check_product()
        return self

    def _check_product(self) -> None:
        if len(self.tiles) != 3:
            raise invalid(
                f"product: expected 3 tiles, A, B and D, not {len(self.tiles)}", "product"
            )
        sizes: dict[str, int] = {}
        for index, tile in enumerate(self.tiles):
            tile.name = tile.name or "ABD"[index]
            if "axes" not in tile.model_fields_set:
                tile.axes = _PRODUCT_AXES[index]
            for axis, size in zip(tile.axes, tile.shape, strict=True):
                if sizes.setdefault(axis, size) != size:
                    message = f"shape: {axis} is {size} here, but {sizes[axis]} in an earlier tile"
                    raise invalid(message, "tiles", index, "shape")
        a, b, d = (set(tile.axes) for tile in self.tiles)
        if a ^ b != d:
            raise invalid("product: expected axes such as [m, k], [k, n] and [m, n]", "product")
