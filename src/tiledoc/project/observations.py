"""Compares what a run's ``:profile:`` and ``:trace:`` ask for with what its records have."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from tiledoc.model.diagnostics import Diagnostic
from tiledoc.model.profile import Profile
from tiledoc.model.record import Record
from tiledoc.model.run import Run
from tiledoc.model.trace import Trace

if TYPE_CHECKING:
    from tiledoc.project.results import Results

_ABSENT = (
    "its record was made before :{}: asked for this. "
    'Build on a machine with a GPU, or use "tiledoc pack", and commit the record'
)


def as_asked(run: Run, record: Record) -> Record:
    """Return the record with only the sections that the run now asks for.

    A section that the record lacks is replaced by one that says so. Pages see only records that
    went through this function, so they cannot show an outdated section.
    """
    profile = trace = None
    if run.profile is not None and not record.failure:
        profile = Profile(list(run.profile), problem=_ABSENT.format("profile"))
        if record.profile and record.profile.question == profile.question:
            profile = record.profile
    if run.trace is not None and not record.failure:
        trace = Trace(list(run.trace), list(run.trace_block), problem=_ABSENT.format("trace"))
        if record.trace and record.trace.question == trace.question:
            trace = record.trace
    if record.profile is profile and record.trace is trace:
        return record
    return replace(record, profile=profile, trace=trace)


def is_due(run: Run, record: Record, *, here: bool = True) -> bool:
    """Whether executing the run, here or elsewhere, could supply a section that it lacks."""
    record = as_asked(run, record)
    if record.trace and record.trace.problem:
        return True
    if here and record.profile and record.profile.unavailable:
        from tiledoc.execute.instruments.wrapped import find_tool

        return bool(find_tool("ncu"))
    return bool(record.profile and record.profile.problem)


def report(results: Results, cache: Path) -> Iterator[Diagnostic]:
    """Warn of each section that is missing, and wherever a run's two instruments disagree."""
    unavailable: dict[str, list[Run]] = {}
    for run in (run for run in results.runs.values() if run.instruments):
        for record in results.statuses[run.name].trusted:
            profile, trace = record.profile, record.trace
            if profile and profile.unavailable:
                unavailable.setdefault(profile.problem, []).append(run)
            elif profile and profile.problem:
                problem = f"run {run.name} was not profiled: {profile.problem}"
                yield Diagnostic(run.location, "profile", problem)
            if trace and trace.problem:
                problem = f"run {run.name} was not traced: {trace.problem}"
                yield Diagnostic(run.location, "trace", problem)
            if profile and profile.launches and trace and trace.launches:
                yield from _compare(results, run, record, cache)
    for problem, (first, *others) in unavailable.items():
        runs = (
            f"run {first.name} and {len(others)} more were" if others else f"run {first.name} was"
        )
        yield Diagnostic(first.location, "profile", f"{runs} not profiled: {problem}")


def _compare(results: Results, run: Run, record: Record, cache: Path) -> Iterator[Diagnostic]:
    from tiledoc.project.agreement import disagreements
    from tiledoc.project.cache import Cache

    def compare() -> list[tuple[str, int, str]]:
        code = results.code_of(record)
        found = (each for t in traced for each in disagreements(t, record, code))
        # Where ptxas changed the accesses, only a figure of those very lines is misled.
        return [(each.kernel, each.line, each.message) for each in found if not each.changed]

    traced = record.trace.launches if record.trace else []
    key = repr((record.profile, record.trace, record.code))
    for kernel, line, message in Cache(cache).remember(compare, "agreement", key):
        place = results.kernels[kernel].source.at(line)
        yield Diagnostic(place, "trace", f"in run {run.name}, {message}")
