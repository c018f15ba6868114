"""The stages of a build, in order: compile and execute what is due, then assess every run."""

from __future__ import annotations

from tiledoc.model.diagnostics import Location
from tiledoc.project.assessment import assess
from tiledoc.project.cache import Cache
from tiledoc.project.contents import Project
from tiledoc.project.results import Results


def build(project: Project, mode: str) -> Results:
    """Run the stages of a build. ``mode`` is the value of ``tiledoc_execute``."""
    if mode != "never" and project.inputs:
        _execute(project, everything=mode == "always")
    return assess(project)


def _execute(project: Project, *, everything: bool) -> None:
    from tiledoc.execute.devices import NoGPUError, find_gpus

    try:
        gpus = find_gpus(Cache(project.settings.cache))
        from tiledoc.project.execution import execute

        for _ in execute(project, project.results.runs.values(), gpus, settled=everything):
            pass
    except NoGPUError as error:
        if everything:
            problem = f'tiledoc_execute is "always", but {error}'
            project.warn(Location(str(project.settings.root / "conf.py"), 1), "gpu", problem)
        elif error.present:
            project.progress(f"tiledoc: not executing, as {error}")
