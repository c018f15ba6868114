"""The spec of a banks figure."""

from __future__ import annotations

from typing import Annotated, Any, Self

from pydantic import BeforeValidator, Field, model_validator

from tiledoc.diagram.render.provenance import MeasuredSpec, Shape
from tiledoc.diagram.spec.models import Model, Some, Whole, invalid
from tiledoc.model.diagnostics import suggest

MAX_ROWS, MAX_ROW_BYTES = 64, 256
SWIZZLES = (32, 64, 128)
LAYOUTS: dict[str, dict[str, object]] = {
    "none": {"name": "none"},
    "padded": {"name": "padded", "pad": 16},
    **{f"swizzle{size}": {"name": f"{size} B swizzle", "swizzle": size} for size in SWIZZLES},
}
ACCESSES = ("row", "column", "ldmatrix")


class Layout(Model):
    name: str
    pad: Annotated[Whole, Field(ge=0, le=MAX_ROW_BYTES)] | None = None
    swizzle: Whole | None = None
    formula: str = ""
    emitted: str = ""

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.swizzle not in (None, *SWIZZLES):
            raise invalid(f"swizzle: expected 32, 64 or 128 bytes, not {self.swizzle}", "swizzle")
        given = [key for key in ("pad", "swizzle", "formula") if key in self.model_fields_set]
        if len(given) > 1:
            raise invalid(f"a layout has both {given[0]} and {given[1]}; keep one", given[1])
        if not given and self.name.lower() in LAYOUTS:
            usual = Layout.model_construct(None, **LAYOUTS[self.name.lower()])
            self.pad, self.swizzle = usual.pad or 0, usual.swizzle
        elif not given and not self.emitted:
            raise invalid("a layout needs pad, swizzle, formula or emitted")
        return self


class Access(Model):
    """One read by a warp. If it has no formulas, its name must be one of `ACCESSES`."""

    name: str
    row: str = ""
    col: str = ""
    bytes: Whole | None = None

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.bytes not in (None, 1, 2, 4, 8, 16):
            raise invalid(f"bytes: expected 1, 2, 4, 8 or 16, not {self.bytes}", "bytes")
        if not (self.row or self.col or self.name.lower() in ACCESSES):
            advice = suggest(self.name, ACCESSES) or "; or give row and col as formulas of lane"
            raise invalid(f'expected row, column or ldmatrix, not "{self.name}"{advice}')
        return self


def _named_layout(value: Any) -> Any:
    if not isinstance(value, str):
        return value
    word = "".join(filter(str.isalnum, value.lower())).removesuffix("b")
    if (layout := LAYOUTS.get(word) or LAYOUTS.get(f"swizzle{word}")) is None:
        raise ValueError(f'expected {", ".join(LAYOUTS)}, not "{value}"{suggest(word, LAYOUTS)}')
    return layout


def _named_access(value: Any) -> Any:
    return {"name": value.lower()} if isinstance(value, str) else value


class BanksSpec(MeasuredSpec):
    shape: Shape
    element_bytes: Whole = 4
    layouts: Some[
        Annotated[Layout, BeforeValidator(_named_layout, json_schema_input_type=Layout | str)]
    ] = Field(list(LAYOUTS), min_length=1, max_length=8, validate_default=True)
    accesses: Some[
        Annotated[Access, BeforeValidator(_named_access, json_schema_input_type=Access | str)]
    ] = Field(list(ACCESSES), min_length=1, max_length=4, validate_default=True)
    cycles: str = ""

    @property
    def row_bytes(self) -> int:
        return self.shape[1] * self.element_bytes

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.element_bytes not in (1, 2, 4, 8, 16):
            message = f"element_bytes: expected 1, 2, 4, 8 or 16, not {self.element_bytes}"
            raise invalid(message, "element_bytes")
        if self.shape[0] > MAX_ROWS or self.row_bytes > MAX_ROW_BYTES:
            limit = f"at most {MAX_ROWS} rows of {MAX_ROW_BYTES} bytes"
            found = f"{self.shape[0]} of {self.row_bytes}"
            raise invalid(f"shape: expected {limit}, not {found}; draw a corner of it", "shape")
        reads = bool(self.cycles) or any(layout.emitted for layout in self.layouts)
        if reads and not self.run:
            raise invalid('cycles and emitted need the name of their run, as "run:"', "cycles")
        if self.run and not reads:
            raise invalid("run: nothing reads it; add cycles, or a layout's emitted", "run")
        return self
