"""The spec of an access figure."""

from __future__ import annotations

from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, model_validator

from tiledoc.diagram.kinds.dataflow.spec import Selectors
from tiledoc.diagram.render.provenance import MeasuredSpec
from tiledoc.diagram.spec.models import AnyCase, Model, Name, Some, Whole, invalid
from tiledoc.model.diagnostics import Location

MAX_VIEWS = 4


class View(Model):
    """Some accesses of one launch. A key that is left out takes the figure's own value."""

    run: Name | None = None
    launch: str = Field("", description="A bench or an entry function that :trace: chose.")
    lines: Selectors = Field([], description="The kernel's lines, by their text or a marker.")
    space: Annotated[Literal["global", "shared"], AnyCase] | None = None
    operation: Annotated[Literal["load", "store", "atomic"], AnyCase] | None = None
    label: str = ""


def _launch(value: Any) -> Any:
    return {"launch": value} if isinstance(value, str) else value


class AccessSpec(MeasuredSpec, View):
    compare: Some[Annotated[View, BeforeValidator(_launch, json_schema_input_type=View | str)]] = (
        Field([], max_length=MAX_VIEWS, description="The launches that stand side by side.")
    )
    warp: Whole | None = Field(None, ge=0, description="The warp that the figure opens on.")

    def views(self) -> list[tuple[View, Location]]:
        """Each view with the figure's own keys filled in, and where it was written."""
        if not self.compare:
            return [(self, self.at("lines"))]
        shared = {key: getattr(self, key) for key in View.model_fields if key != "label"}
        return [
            (
                view.model_copy(update={k: v for k, v in shared.items() if not getattr(view, k)}),
                self.at("compare", index),
            )
            for index, view in enumerate(self.compare)
        ]

    def runs_named(self) -> list[tuple[str, Location]]:
        own = [(view.run, view.at("run")) for view in self.compare if view.run]
        return [*super().runs_named(), *own]

    @model_validator(mode="after")
    def _check(self) -> Self:
        for key in ("run", "lines"):
            if getattr(self, key):
                continue
            if not self.compare:
                raise invalid(f'"{key}" is missing')
            for index, view in enumerate(self.compare):
                if not getattr(view, key):
                    raise invalid(f'this needs "{key}", its own or the figure\'s', "compare", index)
        return self
