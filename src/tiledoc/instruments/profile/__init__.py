"""The profile, which holds what Nsight Compute counted for some of a run's launches."""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path
from typing import Any, ClassVar

from tiledoc.instruments.interface import LaunchInstrument, Observed
from tiledoc.instruments.profile.section import Profile
from tiledoc.model.choice import parse_choices
from tiledoc.model.diagnostics import Diagnostic
from tiledoc.model.packages import find_tool
from tiledoc.model.part import Code, Page, Shown
from tiledoc.model.phrases import gettext
from tiledoc.model.record import Record
from tiledoc.model.run import Run


class Profiler(LaunchInstrument[Profile]):
    name, key, stored, done = "profile", "profile", Profile, "profiled"
    observer = f"{__name__}.observer:observe"
    options: ClassVar[dict[str, Any]] = {"profile": parse_choices}
    files = ("profile.css", "profile.js")

    def blank(self, run: Run) -> Profile:
        return Profile(list(run.option("profile")))

    def is_due(self, section: Profile, *, here: bool) -> bool:
        return bool(find_tool("ncu") if here and section.unavailable else section.problem)

    def sentences(self, section: Profile) -> list[str]:
        problem = section.problem.partition(". ")[0]
        return [f"{gettext('Not profiled')}: {problem}."] if problem else []

    def show(self, page: Page, run: Run, record: Record) -> Shown:
        if not (profile := self.of(record)) or not profile.launches:
            return Shown()
        from tiledoc.instruments.profile import view  # It needs Pygments, which a runner lacks.

        return Shown(body=view.render(page, run.name, record, profile))

    def warnings(self, observed: Observed, code: Code, cache: Path) -> Iterator[Diagnostic]:
        """Warn of each missing profile, but only once of a problem with the machine."""
        unavailable: dict[str, list[Run]] = {}
        for run, record in observed:
            if (profile := self.of(record)) and profile.unavailable:
                unavailable.setdefault(profile.problem, []).append(run)
            elif profile and profile.problem:
                problem = f"run {run.name} was not profiled: {profile.problem}"
                yield Diagnostic(run.location, "profile", problem)
        for problem, (first, *others) in unavailable.items():
            runs = f"{first.name} and {len(others)} more were" if others else f"{first.name} was"
            yield Diagnostic(first.location, "profile", f"run {runs} not profiled: {problem}")


INSTRUMENT = PROFILER = Profiler()
