"""Where a figure's data comes from, and what the figure may therefore say about it."""

from __future__ import annotations

import re
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING, Annotated, Any

from pydantic import AfterValidator, BeforeValidator, Field

from tiledoc.diagram.kinds import Drawing, NoProject
from tiledoc.diagram.render.sizing import frame_height
from tiledoc.diagram.spec.formula import describe_index
from tiledoc.diagram.spec.models import AnyCase, Name, Spec, Whole
from tiledoc.instruments.profile import PROFILER, counters
from tiledoc.model.diagnostics import Diagnostic, InputError, Location, suggest
from tiledoc.model.phrases import joined
from tiledoc.model.variants import no_such_run
from tiledoc.project.results import Status, choose_records

if TYPE_CHECKING:
    from tiledoc.model.binary import Binary
    from tiledoc.model.record import Bench, Record
    from tiledoc.project.results import Results

_WHY_NOT = {
    "stale": "has changed since it was recorded",
    "missing": "has no record",
    "failed": "failed",
    "expected": "fails on purpose",
}


def _sizes(value: object) -> object:
    return re.split(r"\s*[x×X,]\s*", value.strip("() ")) if isinstance(value, str) else value


def _arch(value: str) -> str:
    if not (found := re.fullmatch(r"sm_?(\d+)[af]?", value)):
        raise ValueError(f'expected an architecture such as sm_90, not "{value}"')
    return f"sm_{found[1]}"


#: Rows and columns: ``[16, 8]`` or ``16x8``.
Shape = Annotated[
    list[Annotated[Whole, Field(ge=1)]],
    Field(min_length=2, max_length=2),
    BeforeValidator(_sizes),
]


class MeasuredSpec(Spec):
    """A spec that can take its data from runs."""

    run: Name | None = None
    arch: Annotated[str, AfterValidator(_arch), AnyCase] | None = None

    def runs_named(self) -> list[tuple[str, Location]]:
        return [(self.run, self.at("run"))] if self.run else []

    def runs_used(self) -> list[str]:
        return list(dict.fromkeys(name for name, _ in self.runs_named()))


@contextmanager
def located(location: Location, key: str) -> Iterator[None]:
    """Gives an `InputError` its place in the spec."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{key}: {error}", location) from None


class Provenance:
    """Hands out data from current records alone, and keeps account of what a figure used."""

    def __init__(self, spec: MeasuredSpec, results: Results) -> None:
        self.diagnostics: list[Diagnostic] = []
        #: For each run that data came from, its GPU.
        self.devices: dict[str, str] = {}
        #: Those of these runs that launched nothing, and so only computed their data.
        self._on_host: dict[str, None] = {}
        #: What was drawn from a formula alone.
        self.computed: list[str] = []
        #: What the spec gives as plain numbers, which nothing measured or computed.
        self.stated: list[str] = []
        #: The compiled code that something was read from, in words.
        self._code: list[str] = []
        self._spec = spec
        self._agreed = 0
        self._differences: list[str] = []
        self._gaps: list[str] = []
        self._records = self._choose(spec, results)

    def _choose(self, spec: MeasuredSpec, results: Results) -> dict[str, Record]:
        if isinstance(results, NoProject):
            if spec.runs_named():
                self._gaps.append("it was drawn outside its project")
            return {}
        named = [results.statuses.get(run, Status("missing")) for run, _ in spec.runs_named()]
        records = choose_records([(status, spec.arch) for status in named])
        chosen = {}
        for (run, location), status, record in zip(spec.runs_named(), named, records, strict=True):
            if run not in results.statuses:
                self.warn(location, no_such_run(run, results.statuses))
                self._gaps.append(f"run `{run}` was not found")
            elif record:
                chosen[run] = record
            elif status.trusted:
                have = joined(record.device.arch for record in status.trusted)
                self.warn(
                    spec.at("arch"), f"run {run} has no current {spec.arch} record, only {have}"
                )
                self._gaps.append(f"run `{run}` has no current record for {spec.arch}")
            else:
                self._gaps.append(f"run `{run}` {_WHY_NOT.get(status.state, 'was not run')}")
        return chosen

    def warn(self, location: Location, message: str) -> None:
        self.diagnostics.append(Diagnostic(location, "diagram", message))

    def lacks(self, reason: str) -> None:
        self._gaps.append(reason)

    def compiled(self, binary: Binary) -> None:
        self._code.append(f"`{binary.variant}` ({binary.toolchain}, {binary.target})")

    def unusable(self, run: str, location: Location, problem: str) -> None:
        self.warn(location, f"run {run} {problem}")
        self._gaps.append(f"run `{run}` {problem.split(';')[0]}")

    def _absent(self, run: str, at: Location, what: str, name: str, known: Sequence[str]) -> None:
        advice = suggest(name, known) or f"; it has {', '.join(known[:12]) or 'none'}"
        self.unusable(run, at, f'has no {what} "{name}"{advice}')

    def _use(self, run: str) -> None:
        device = self._records[run].device
        self.devices[run] = f"{device.name} ({device.arch})"
        if not self._records[run].used_gpu:
            self._on_host[run] = None

    def labels(self, run: str, *, profiled: bool = False) -> list[str] | None:
        """The labels of a run's benches, or of its profiles. None if it has no current record."""
        record = self._records.get(run)
        if profiled and record and (profile := PROFILER.of(record)) and profile.launches:
            return list(profile.by_label())
        return [bench.label for bench in record.benches] if record else None

    def bench(self, run: str, label: str, at: Location) -> Bench | None:
        if run not in self._records:
            return None
        benches = {bench.label: bench for bench in self._records[run].benches}
        if (key := _spelling(label, benches)) is None:
            self._absent(run, at, "bench", label, list(benches))
            return None
        self._use(run)
        return benches[key]

    def counter(self, run: str, label: str, name: str, at: Location) -> float | None:
        """One of a profile's counters. A run that lacks its profile has warned of that itself."""
        if run not in self._records or not self._observed(run, at, "profile"):
            return None
        profile = PROFILER.of(self._records[run])
        launches = profile.by_label() if profile else {}
        if (key := _spelling(label, launches)) is None:
            self._absent(run, at, "profile of", label, list(launches))
            return None
        self._use(run)
        with located(at, "counter"):
            return counters.value(name, launches[key])

    def traced(self, run: str, at: Location) -> Record | None:
        """The run's record, if it has a trace."""
        if run not in self._records or not self._observed(run, at, "trace"):
            return None
        self._use(run)
        return self._records[run]

    def _observed(self, run: str, at: Location, option: str) -> bool:
        section = self._records[run].sections.get(option)
        if not section:
            self.unusable(run, at, f"has no {option}; add :{option}: to it")
        elif section.problem:
            self._gaps.append(f"run `{run}` has no {option}")
        return bool(section and not section.problem)

    def array(
        self, run: str | None, name: str, at: Location, shape: Sequence[int] | None = None
    ) -> list[list[float]] | None:
        """The rows of an emitted array. Axes of length 1 do not count, and a flat array will do."""
        if run not in self._records:
            return None
        arrays = self._records[run].emitted
        if (key := _spelling(name, arrays)) is None:
            self._absent(run, at, "emitted array", name, list(arrays))
            return None
        emitted = arrays[key]
        found = [size for size in emitted.shape if size != 1]
        if not emitted.intact:
            self.unusable(run, at, f'has a damaged array "{name}"; restore its record, or rerun it')
            return None
        if shape and found not in ([n for n in shape if n != 1], [shape[0] * shape[1]]):
            problem = f"with shape {tuple(emitted.shape)}, not {tuple(shape)}"
            self.unusable(run, at, f'emitted "{name}" {problem}; reshape it, or change the spec')
            return None
        self._use(run)
        values = emitted.values()
        width = max(1, (shape or emitted.shape or [1])[-1])
        return [values[start : start + width] for start in range(0, len(values), width)]

    def integers(
        self, run: str | None, name: str, at: Location, shape: Sequence[int]
    ) -> list[int] | None:
        if (rows := self.array(run, name, at, shape)) is None:
            return None
        values = [value for row in rows for value in row]
        if (odd := next((value for value in values if value % 1 != 0), None)) is not None:
            raise InputError(f'emitted: expected whole numbers, but "{name}" holds {odd:g}', at)
        return [int(value) for value in values]

    def settle(
        self,
        what: str,
        measured: list[int] | None,
        computed: list[int] | None,
        *,
        at: Location,
        axes: Sequence[str],
        columns: int,
    ) -> list[int] | None:
        """Choose the values to draw.

        A measurement wins, and a formula that differs from it warns.
        """
        if measured is None or computed is None:
            self.computed += [what] if computed else []
            return measured or computed
        wrong = [
            i for i, pair in enumerate(zip(measured, computed, strict=True)) if len({*pair}) > 1
        ]
        if wrong:
            first = wrong[0]
            difference = (
                f"{what} at {describe_index(axes, divmod(first, columns))}: the GPU gave "
                f"{measured[first]}, the formula {computed[first]} "
                f"({len(wrong):,} of {len(measured):,} elements differ)"
            )
            self._differences.append(difference)
            self.warn(at, f"the formula and the run first differ in {difference}; mend either one")
        else:
            self._agreed += 1
        return measured

    @property
    def _on_gpu(self) -> dict[str, str]:
        return {run: device for run, device in self.devices.items() if run not in self._on_host}

    def statement(self, measured: str = "") -> str:
        """The figure's last line. ``measured`` narrows the claim to a part of the figure."""
        gaps = "; ".join(dict.fromkeys(self._gaps))
        if not self.devices and not self._code:
            start = "Computed from a formula, not measured" if self.computed else "Nothing measured"
            return f"{start}: {gaps}." if gaps else f"{start}."
        parts = [f"Read from the compiled code of {joined(self._code)}."] if self._code else []
        if on_gpu := self._on_gpu:
            parts.append(f"Measured on {joined(on_gpu.values())} by {_runs(on_gpu)}{measured}.")
        if self._on_host:
            parts.append(f"Computed by {_runs(self._on_host)}, with no GPU launch recorded.")
        if self._differences:
            parts.append(f"The formula differs, first in {self._differences[0]}.")
        elif self._agreed:
            parts.append("The formula agrees in every element.")
        if self.computed:
            parts.append(f"Computed only: {joined(self.computed)}.")
        if self.stated:
            parts.append(f"Only stated: {joined(self.stated)}.")
        if gaps:
            parts.append(f"Left out: {gaps}.")
        return " ".join(parts)

    def drawing(
        self,
        context: Mapping[str, Any],
        text: Sequence[str],
        height: Callable[[int], float],
        table: Sequence[Sequence[str]] = (),
        evidence: str = "",
    ) -> Drawing:
        """``height`` is that of the kind's own content. ``evidence`` replaces the statement."""
        evidence = evidence or self.statement()
        computed = self.computed or self.devices
        source = "Compiled" if self._code else "Computed" if computed else "No data"
        source = "Measured" if self._on_gpu else source
        sound = (self.devices or self._code) and not self._gaps
        return Drawing(
            {**context, "source": source},
            text,
            evidence,
            "contradicted" if self.diagnostics else "verified" if sound else "unverified",
            lambda width: frame_height(self._spec, evidence, width) + height(width),
            self.diagnostics,
            table,
        )

    def nothing(self) -> Drawing:
        """The figure of a spec that has no data to show."""
        self.devices.clear()
        self.computed.clear()
        self._code.clear()
        return self.drawing({"empty": True}, ["There is no data to show."], lambda width: 104)


def _runs(names: Collection[str]) -> str:
    return f"run `{next(iter(names))}`" if len(names) == 1 else f"{len(names)} runs"


def _spelling(name: str, known: Iterable[str]) -> str | None:
    """``name`` as the record spells it, if letter case leaves no doubt."""
    alike = [other for other in known if other.lower() == name.lower()]
    return name if name in alike else alike[0] if len(alike) == 1 else None
