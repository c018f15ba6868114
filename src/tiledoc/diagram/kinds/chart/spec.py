"""The spec of a chart."""

from __future__ import annotations

from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, model_validator

from tiledoc.diagram.provenance import MeasuredSpec
from tiledoc.diagram.spec import AnyCase, Model, Name, Some, invalid
from tiledoc.model.diagnostics import Location

Metric = Annotated[Literal["flops", "bytes", "seconds"], AnyCase]
LARGEST = 1e30


class Entry(Model):
    """A bench of a run."""

    bench: str
    label: str = ""
    run: Name | None = None


class Point(Entry):
    series: str = ""
    x: Annotated[float, Field(gt=-LARGEST, lt=LARGEST)] | None = None


class Ceiling(Entry):
    bench: str = ""
    value: Annotated[float, Field(gt=1 / LARGEST, lt=LARGEST)] | None = None
    metric: Metric | None = None

    @model_validator(mode="after")
    def _check(self) -> Self:
        if bool(self.bench) == bool(self.value):
            raise invalid("a ceiling needs either a bench or a value")
        if self.value and not self.label:
            raise invalid("a ceiling with a stated value needs a label that says what it is")
        return self


def _bench(value: Any) -> Any:
    return {"bench": value} if isinstance(value, str) else value


class ChartSpec(MeasuredSpec):
    type: Annotated[Literal["bars", "lines", "roofline"], AnyCase] = "bars"
    metric: Metric = "flops"
    points: Some[Annotated[Point, BeforeValidator(_bench, json_schema_input_type=Point | str)]] = (
        Field(min_length=1, max_length=200)
    )
    baseline: (
        Annotated[Entry, BeforeValidator(_bench, json_schema_input_type=Entry | str)] | None
    ) = None
    ceilings: Annotated[Some[Ceiling], Field(max_length=6)] = Field(default=[])
    x_label: str = ""
    log: Some[Annotated[Literal["x", "y"], AnyCase]] = Field(default=[])

    def entries(self) -> list[tuple[Entry, tuple[str | int, ...]]]:
        """Each entry, with its path in the spec."""
        found: list[tuple[Entry, tuple[str | int, ...]]] = []
        found += [(point, ("points", index)) for index, point in enumerate(self.points)]
        found += [(self.baseline, ("baseline",))] if self.baseline else []
        return found + [(top, ("ceilings", index)) for index, top in enumerate(self.ceilings)]

    def runs_named(self) -> list[tuple[str, Location]]:
        own = [(entry.run, self.at(*path, "run")) for entry, path in self.entries() if entry.run]
        return [*super().runs_named(), *own]

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.type == "roofline":
            if self.metric != "flops":
                raise invalid(f"metric: a roofline shows flops, not {self.metric}", "metric")
            self.log = ["x", "y"]
        elif self.type == "bars" and self.log:
            raise invalid("log: bars start at zero; use type: lines", "log")
        slopes = ("bytes",) * (self.type == "roofline")
        for entry, path in self.entries():
            if entry.bench and not (entry.run or self.run):
                raise invalid(f'"{entry.bench}" needs a run, its own or the chart\'s', *path)
            if isinstance(entry, Ceiling) and entry.metric not in (None, self.metric, *slopes):
                message = f"metric: expected the chart's {self.metric}, not {entry.metric}"
                raise invalid(message, *path, "metric")
            if isinstance(entry, Point):
                if self.type == "lines" and entry.x is None:
                    raise invalid('a point of a line needs an "x"', *path)
                if "x" in self.log and entry.x is not None and entry.x < 1 / LARGEST:
                    raise invalid(f"x: a logarithmic axis has no {entry.x:g}", *path, "x")
        return self
