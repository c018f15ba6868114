"""The spec of a layout figure."""

from __future__ import annotations

import keyword
from collections.abc import Sequence
from math import prod
from typing import Annotated, Self

from pydantic import AfterValidator, Field, model_validator

from tiledoc.diagram.kinds.dataflow.spec import Selectors
from tiledoc.diagram.render.provenance import MeasuredSpec, Shape
from tiledoc.diagram.spec.models import AnyCase, Model, Name, Some, Whole, invalid
from tiledoc.model.diagnostics import InputError

MAX_ELEMENTS = 1 << 16
_PRODUCT_AXES = (["m", "k"], ["k", "n"], ["m", "n"])


def _axis(name: str) -> str:
    if not name.isidentifier() or keyword.iskeyword(name):
        raise ValueError(f'expected a name that a formula can use, such as row, not "{name}"')
    return name


#: The name of something that each element has, such as its lane.
Value = Annotated[str, Field(min_length=1, max_length=24), AnyCase]
Sources = Annotated[dict[Value, str], Field(max_length=8)]


class Lines(Model):
    """A tensor of the figure's kernel."""

    lines: Selectors = Field([], description="The line whose tensor to draw, by its text.")
    op: str = Field("", description="The operation of the line's TTGIR, such as local_alloc.")


class Tile(Lines):
    name: str = ""
    detail: str = ""
    shape: Shape = Field(default=[])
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
        given = self.model_fields_set
        if self.lines and (own := given & {"shape", "emitted", "formula", "layout", "pack"}):
            raise invalid(f'{min(own)}: the compiler gives this to a tile with "lines"', min(own))
        if self.op and not self.lines:
            raise invalid('op: this chooses among the operations of "lines"', "op")
        if not (self.shape or self.lines):
            raise invalid('"shape" is missing')
        if (size := prod(self.shape)) > MAX_ELEMENTS:
            raise invalid(
                f"shape: expected at most {MAX_ELEMENTS:,} elements, not {size:,}", "shape"
            )
        if not (self.emitted or self.formula or self.layout or self.lines):
            raise invalid("a tile needs data: emitted, formula or layout, or the lines of a kernel")
        if self.axes[0].lower() == self.axes[1].lower():
            raise invalid("axes: expected two different names", "axes")
        if self.pack not in (1, 2, 4):
            raise invalid(f"pack: expected 1, 2 or 4 elements a register, not {self.pack}", "pack")
        if self.pack > 1 and not self.layout:
            raise invalid("pack: applies to a layout; in a formula, divide reg yourself", "pack")
        return self


class LayoutSpec(MeasuredSpec, Lines):
    tiles: Annotated[Some[Tile], Field(min_length=1, max_length=4)] = Field(default=[])
    product: bool = False
    kernel: Name | None = Field(None, description="The Triton kernel that lines are chosen from.")

    def drawn(self) -> list[Tile]:
        """Return the tiles. The figure's own ``lines`` stand for one."""
        if self.tiles:
            return self.tiles
        tile = Tile.model_construct(lines=self.lines, op=self.op)
        tile._written = self._written
        return [tile]

    def kernels_used(self) -> list[str]:
        return [self.kernel] if self.kernel else []

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.tiles and (self.lines or self.op):
            raise invalid('give "lines" and "op" to each of the tiles instead', "lines")
        if not (self.tiles or self.lines):
            raise invalid('"lines" is missing' if self.kernel else '"tiles" is missing')
        if bool(self.kernel) != bool(self.lines or any(tile.lines for tile in self.tiles)):
            raise invalid('"kernel" and "lines" go together; give both or neither', "kernel")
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
        for index, tile in enumerate(self.tiles):
            tile.name = tile.name or "ABD"[index]
            if "axes" not in tile.model_fields_set:
                tile.axes = _PRODUCT_AXES[index]
        check_sizes(self.tiles)
        a, b, d = (set(tile.axes) for tile in self.tiles)
        if a ^ b != d:
            raise invalid("product: expected axes such as [m, k], [k, n] and [m, n]", "product")


def check_sizes(tiles: Sequence[Tile]) -> None:
    """The tiles of a product must agree on each axis. One that has no shape yet is passed over."""
    sizes: dict[str, int] = {}
    for tile in tiles:
        for axis, size in zip(tile.axes, tile.shape, strict=False):
            if sizes.setdefault(axis, size) != size:
                message = f"shape: {axis} is {size} here, but {sizes[axis]} in an earlier tile"
                raise InputError(message, tile.at("shape"))
