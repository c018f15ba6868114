"""Finds names that a run uses and that nothing defines, for the runs that no GPU has executed."""

from __future__ import annotations

from collections.abc import Iterator

from tiledoc import languages, outputs
from tiledoc.languages.imports import Names, names_of
from tiledoc.model.diagnostics import Diagnostic, suggest
from tiledoc.model.packages import PACKAGE
from tiledoc.model.run import SCRIPT_NAMES, Run
from tiledoc.model.source import Source
from tiledoc.project.resolution import Project
from tiledoc.project.results import Results
from tiledoc.support.cache import Cache


def undefined_names(project: Project, code: Results, run: Run) -> Iterator[Diagnostic]:
    """Find undefined names in a run, and in the project's modules that it imports."""
    modules = project.scanner.modules(run.source, run.folders).values()
    scopes: list[tuple[Source, set[str]]] = [(project.scanner.source(p), set()) for p in modules]
    if (given := _given(project, code, run)) is not None:
        scopes.insert(0, (run.source, given))
    for source, given in scopes:
        names = _names(project, source)
        for name, line in names.unbound.items():
            if name not in given:
                problem = f'run {run.name} uses the name "{name}", which is not defined'
                advice = suggest(name, given | (names.bound or set()))
                yield Diagnostic(source.at(line), "undefined", problem + advice)


def _given(project: Project, code: Results, run: Run) -> set[str] | None:
    """Return the names that a run starts with, or None if some of them cannot be known."""
    if run.cells:
        return set(SCRIPT_NAMES)
    # Importing the helpers would load CuPy, so their names are read from the module's text.
    sources = [project.scanner.source(PACKAGE / "gpu.py"), *(each.source for each in run.earlier)]
    groups = [_names(project, source).bound for source in sources]
    groups.append(set(dict(run.variables)))
    for kernel in project.kernels_of(run):
        names = languages.get(kernel.language).names(kernel, code.binary(kernel.name))
        groups.append(None if names is None else set(names))
    return (
        None
        if None in groups
        else {"cp", "np", "kernels", *outputs.helpers()}.union(*filter(None, groups))
    )


def _names(project: Project, source: Source) -> Names:
    return Cache(project.settings.cache).remember(lambda: names_of(source), "names", source.text)
