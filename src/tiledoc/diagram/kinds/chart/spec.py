"""The spec of a chart."""

from __future__ import annotations

import re
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, BeforeValidator, Field, model_validator

from tiledoc.diagram.render.provenance import MeasuredSpec
from tiledoc.diagram.spec.models import AnyCase, Model, Name, Some, invalid
from tiledoc.instruments.profile.counters import QUOTABLE
from tiledoc.model.diagnostics import Location, suggest

Metric = Annotated[Literal["flops", "bytes", "seconds"], AnyCase]
LARGEST = 1e30
MAX_POINTS = 200
_FIELD = re.compile(r"\{\s*(\w*)\s*\}")
_FIELDS = {
    "series": r"(?P<series>.+?)",
    "x": r"(?P<x>(?<![\d.])\d{1,18}(?:\.\d+)?(?:e[+-]?\d)?)",
}


class Entry(Model):
    """A bench of a run."""

    bench: str
    label: str = ""
    run: Name | None = None


class Point(Entry):
    series: str = ""
    x: Annotated[float, Field(gt=-LARGEST, lt=LARGEST)] | None = None


class Sweep(Entry):
    """All the benches of a run whose labels fit a pattern, such as ``{series} {x} causal``."""

    @property
    def fields(self) -> list[str]:
        return [name.lower() for name in _FIELD.findall(self.bench)]

    @model_validator(mode="after")
    def _check(self) -> Self:
        fields = self.fields
        if not fields or len(fields) > len(set(fields)) or not set(fields) <= {"series", "x"}:
            raise invalid(
                'sweep: expected a label with {series}, {x} or both, such as "{series} {x}", '
                f'not "{self.bench}"',
                "bench",
            )
        return self

    def match(self, label: str) -> tuple[str, float | None] | None:
        """The series and the x in a label that fits. Letter case and spacing do not matter."""
        pattern = ""
        for index, part in enumerate(_FIELD.split(" ".join(self.bench.split()))):
            pattern += _FIELDS[part.lower()] if index % 2 else re.escape(part)
        if not (found := re.fullmatch(pattern, " ".join(label.split()), re.IGNORECASE)):
            return None
        fields = found.groupdict()
        return fields.get("series", ""), float(fields["x"]) if "x" in fields else None

    def name(self, series: str) -> str:
        """The name of a line. Without ``{series}``, it is the pattern's own words."""
        if self.label:
            return re.sub(r"(?i)\{\s*series\s*\}", lambda _: series, self.label)
        return series or " ".join(_FIELD.sub("", self.bench).split())


class Array(Model):
    """The values of an emitted array, as one series."""

    emitted: str = Field(description="The name that the run gave to emit().")
    x: str = Field("", description="An emitted array with each value's x. By default, its index.")
    label: str = ""
    run: Name | None = None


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


def _emitted(value: Any) -> Any:
    return {"emitted": value} if isinstance(value, str) else value


def _pattern(value: Any) -> Any:
    if isinstance(value, dict) and not value.keys().isdisjoint(_FIELDS) and "bench" not in value:
        raise invalid('sweep: put quotes around a pattern, as in "{series} {x}"')
    return _bench(value)


def _counter(name: str) -> str:
    if name not in QUOTABLE:
        advice = suggest(name, QUOTABLE) or ", such as dram_bytes or tensor_busy"
        raise ValueError(f'"{name}" is not a counter{advice}')
    return name


class ChartSpec(MeasuredSpec):
    type: Annotated[Literal["bars", "lines", "roofline"], AnyCase] = "bars"
    metric: Metric = "flops"
    counter: Annotated[str, AfterValidator(_counter), AnyCase] | None = Field(
        None, description="A counter to draw in place of a timing, or the bytes of a roofline."
    )
    points: Some[Annotated[Point, BeforeValidator(_bench, json_schema_input_type=Point | str)]] = (
        Field([], max_length=MAX_POINTS)
    )
    sweep: Some[Annotated[Sweep, BeforeValidator(_pattern, json_schema_input_type=Sweep | str)]] = (
        Field([], max_length=16, description="A pattern for bench labels, with {series} and {x}.")
    )
    arrays: Some[
        Annotated[Array, BeforeValidator(_emitted, json_schema_input_type=Array | str)]
    ] = Field([], max_length=16, description="Emitted arrays to draw in place of benches.")
    x: str = Field("", description="The emitted x of every array that names none.")
    series: Some[str] = Field([], description="The series of the sweep to draw, in this order.")
    versus: str = Field("", description="A name for what each point was timed in alternation with.")
    baseline: (
        Annotated[Entry, BeforeValidator(_bench, json_schema_input_type=Entry | str)] | None
    ) = None
    ceilings: Annotated[Some[Ceiling], Field(max_length=6)] = Field(default=[])
    mixed: bool = Field(False, description="Whether it compares methods of timing on purpose.")
    x_label: str = ""
    y_label: str = Field("", description="What the values of the arrays are.")
    log: Some[Annotated[Literal["x", "y", "none"], AnyCase]] = Field(default=[])

    @property
    def counted(self) -> str:
        """The counter on the value axis, if any. A roofline's counter only places its points."""
        return self.counter if self.counter and self.type != "roofline" else ""

    @property
    def measure(self) -> str:
        """What the value axis shows: a metric, the unit of a counter, or plain numbers."""
        if self.arrays:
            return "emitted"
        return f"counted {QUOTABLE[self.counted].unit}" if self.counted else self.metric

    def entries(self) -> list[tuple[Entry, tuple[str | int, ...]]]:
        """Each entry, with its path in the spec."""
        found: list[tuple[Entry, tuple[str | int, ...]]] = []
        found += [(point, ("points", index)) for index, point in enumerate(self.points)]
        found += [(sweep, ("sweep", index)) for index, sweep in enumerate(self.sweep)]
        found += [(self.baseline, ("baseline",))] if self.baseline else []
        return found + [(top, ("ceilings", index)) for index, top in enumerate(self.ceilings)]

    def runs_named(self) -> list[tuple[str, Location]]:
        own = [(entry.run, self.at(*path, "run")) for entry, path in self.entries() if entry.run]
        own += [(array.run, array.at("run")) for array in self.arrays if array.run]
        return [*super().runs_named(), *own]

    def _check_arrays(self) -> None:
        timed = {"points", "sweep", "metric", "counter", "baseline", "versus", "mixed"}
        if own := timed & self.model_fields_set:
            raise invalid(f'{min(own)}: a chart shows either benches or "arrays"', min(own))
        if self.type == "roofline":
            raise invalid("type: arrays are drawn as lines or bars", "type")
        for index, array in enumerate(self.arrays):
            if not (array.run or self.run):
                message = f'"{array.emitted}" needs a run, its own or the chart\'s'
                raise invalid(message, "arrays", index)
        for index, ceiling in enumerate(self.ceilings):
            if ceiling.bench or ceiling.metric:
                raise invalid("beside arrays, a ceiling has a label and a value", "ceilings", index)

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.arrays:
            self._check_arrays()
        elif not self.points and not self.sweep:
            raise invalid('a chart needs "points" or a "sweep", or "arrays"', "points")
        elif own := {"x", "y_label"} & self.model_fields_set:
            raise invalid(f'{min(own)}: this belongs to a chart of "arrays"', min(own))
        if self.series and not self.sweep:
            raise invalid('series: this chooses among the lines of a "sweep"', "series")
        if (self.sweep or self.arrays) and "type" not in self.model_fields_set:
            self.type = "lines"
        if self.counted and "metric" in self.model_fields_set:
            raise invalid('metric: a chart shows either a "metric" or a "counter"', "metric")
        if self.type == "roofline":
            if self.counter and QUOTABLE[self.counter].unit != "bytes":
                raise invalid("counter: a roofline takes dram_bytes or l2_bytes", "counter")
            if self.metric != "flops":
                raise invalid(f"metric: a roofline shows flops, not {self.metric}", "metric")
            self.log = ["none"] if "none" in self.log else ["x", "y"]
        elif self.type == "bars" and set(self.log) - {"none"}:
            raise invalid("log: bars start at zero; use type: lines", "log")
        slopes = ("bytes",) if self.type == "roofline" else ()
        for entry, path in self.entries():
            if entry.bench and not (entry.run or self.run):
                raise invalid(f'"{entry.bench}" needs a run, its own or the chart\'s', *path)
            if isinstance(entry, Ceiling) and entry.metric not in (None, self.metric, *slopes):
                message = f"metric: expected the chart's {self.metric}, not {entry.metric}"
                raise invalid(message, *path, "metric")
            if isinstance(entry, Sweep) and self.type == "lines" and "x" not in entry.fields:
                raise invalid("sweep: a line needs {x} in its pattern; or use type: bars", *path)
            if isinstance(entry, Point):
                if self.type == "lines" and entry.x is None:
                    raise invalid('a point of a line needs an "x"', *path)
                if "x" in self.log and entry.x is not None and entry.x < 1 / LARGEST:
                    raise invalid(f"x: a logarithmic axis has no {entry.x:g}", *path, "x")
        return self
