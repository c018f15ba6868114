"""The spec of a timeline figure."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from tiledoc.diagram.render.provenance import MeasuredSpec
from tiledoc.diagram.spec.models import AnyCase, Model, Name, Some, Whole, invalid
from tiledoc.model.diagnostics import Location, suggest


class Trace(Model):
    name: str = ""
    run: Name | None = None
    emitted: str
    tracks: Some[str] = Field(default=[])
    hide: Some[str] = Field([], description="Tracks to leave out.")
    rename: dict[str, str] = Field({}, description="Other names for phases, in this trace alone.")


class Unit(Model):
    """A piece of work that repeats, such as a slice or a tile."""

    name: str
    phase: str = Field(description="A unit begins when this phase does.")
    every: Whole = Field(1, ge=1, description="How often that phase occurs in one unit.")


class Resource(Model):
    """Hardware that the tracks share, such as the tensor cores."""

    name: str
    phase: str = Field(description="It is idle while no track is in this phase.")


class TimelineSpec(MeasuredSpec):
    phases: Annotated[Some[str], Field(min_length=1, max_length=250)]
    waits: Some[str] = Field(default=[])
    traces: Annotated[Some[Trace], Field(min_length=1, max_length=8)]
    start: str = Field("", description="Each track is drawn from its first such phase on.")
    stop: str = Field("", description="Each track is drawn up to its first such phase.")
    unit: Unit | None = None
    resource: Resource | None = None
    axis: Annotated[Literal["longest", "shortest"], AnyCase] = "longest"

    @model_validator(mode="after")
    def _check(self) -> Self:
        for index, wait in enumerate(self.waits):
            _check_among(wait, self.drawn_phases, "waits", index)
        for key, phase in (("start", self.start), ("stop", self.stop)):
            if phase:
                _check_among(phase, self.phases, key)
        if self.unit:
            _check_among(self.unit.phase, self.phases, "unit", "phase")
        if self.resource:
            _check_among(self.resource.phase, self.phases, "resource", "phase")
        for index, trace in enumerate(self.traces):
            if not (trace.run or self.run):
                raise invalid('a trace needs a "run", its own or the figure\'s', "traces", index)
            for phase in trace.rename:
                _check_among(phase, self.phases, "traces", index, "rename")
        return self

    def runs_named(self) -> list[tuple[str, Location]]:
        own = [(trace.run, trace.at("run")) for trace in self.traces if trace.run]
        return [*super().runs_named(), *own]

    def phase(self, name: str) -> int:
        """The number that the kernel gives to ``begin`` for this phase."""
        return [phase.lower() for phase in self.phases].index(name.lower())

    @property
    def drawn_phases(self) -> list[str]:
        """The kernel's phases, and then the new names that traces give to them."""
        renamed = dict.fromkeys(name for trace in self.traces for name in trace.rename.values())
        return [*self.phases, *(name for name in renamed if name not in self.phases)]

    @property
    def waiting(self) -> list[int]:
        waits = [wait.lower() for wait in self.waits]
        return [index for index, phase in enumerate(self.drawn_phases) if phase.lower() in waits]


def _check_among(name: str, phases: Sequence[str], *path: str | int) -> None:
    if name.lower() not in map(str.lower, phases):
        key = next(part for part in reversed(path) if isinstance(part, str))
        raise invalid(f'{key}: "{name}" is not among the phases{suggest(name, phases)}', *path)
