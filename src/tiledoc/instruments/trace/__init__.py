"""The trace, which holds the address that each lane of one block used in each access."""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path
from typing import Any, ClassVar

from tiledoc.instruments.interface import LaunchInstrument, Observed
from tiledoc.instruments.profile import PROFILER
from tiledoc.instruments.trace.cross_check import disagreements
from tiledoc.instruments.trace.section import Trace
from tiledoc.model.choice import parse_block, parse_choices
from tiledoc.model.diagnostics import Diagnostic
from tiledoc.model.part import Code, Page, Shown
from tiledoc.model.phrases import gettext
from tiledoc.model.record import Record
from tiledoc.model.run import Run
from tiledoc.support.cache import Cache


class Tracer(LaunchInstrument[Trace]):
    name, key, stored, done = "trace", "trace", Trace, "traced"
    observer = f"{__name__}.observer:observe"
    options: ClassVar[dict[str, Any]] = {"trace": parse_choices, "trace-block": parse_block}

    def blank(self, run: Run) -> Trace:
        return Trace(list(run.option("trace")), list(run.option("trace-block", (0, 0, 0))))

    def misuse(self, run: Run) -> str:
        if run.option("trace-block") and run.option("trace") is None:
            return ":trace-block: has no effect without :trace:"
        return super().misuse(run)

    def sentences(self, section: Trace) -> list[str]:
        problem = section.problem.partition(". ")[0]
        return [f"{gettext('Not traced')}: {problem}."] if problem else []

    def show(self, page: Page, run: Run, record: Record) -> Shown:
        if not (trace := self.of(record)) or not trace.launches:
            return Shown()
        values = {
            "block": ", ".join(map(str, trace.block)),
            "entries": ", ".join(dict.fromkeys(launch.entry for launch in trace.launches)),
        }
        said = gettext("Block (%(block)s) was traced in a rewritten copy of %(entries)s.") % values
        checked = gettext("The checks passed on that copy too.")
        return Shown(details=f"{said} {checked}" if record.checks else said)

    def warnings(self, observed: Observed, code: Code, cache: Path) -> Iterator[Diagnostic]:
        """Warn of each missing trace, and wherever a trace and a profile disagree."""
        for run, record in observed:
            if (trace := self.of(record)) and trace.problem:
                problem = f"run {run.name} was not traced: {trace.problem}"
                yield Diagnostic(run.location, "trace", problem)
            elif trace and PROFILER.of(record):
                for kernel, line, message in _compare(trace, record, code, cache):
                    place = code.kernels[kernel].source.at(line)
                    yield Diagnostic(place, "trace", f"in run {run.name}, {message}")


def _compare(trace: Trace, record: Record, code: Code, cache: Path) -> list[tuple[str, int, str]]:
    def compare() -> list[tuple[str, int, str]]:
        binaries = code.code_of(record)
        found = (d for t in trace.launches for d in disagreements(t, trace, record, binaries))
        # Where ptxas changed the accesses, only a figure of those very lines is misled.
        return [(each.kernel, each.line, each.message) for each in found if not each.changed]

    key = repr((PROFILER.of(record), trace, record.code))
    return Cache(cache).remember(compare, "disagreements", key)


INSTRUMENT = TRACER = Tracer()
