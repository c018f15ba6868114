"""Tells whether the packages that a run used in place are still what it loaded."""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path

from tiledoc.languages import comments
from tiledoc.model.packages import release_of
from tiledoc.model.record import Record
from tiledoc.model.run import Run
from tiledoc.model.source import digest, locate
from tiledoc.project.resolution import Project


def bare_digests(project: Project, run: Run, record: Record) -> dict[str, str]:
    """Hash the code alone of each Python file that a new record has loaded."""
    found = {name: _path(project, run, name) for name in record.loaded if name.endswith(".py")}
    # A file that is not what the run loaded gets no second hash, and so makes the record stale.
    return {
        name: _bare_digest(project, path)
        for name, path in found.items()
        if path and project.scanner.file_digest(path) == record.loaded[name]
    }


def changed(project: Project, run: Run, record: Record) -> Iterator[str]:
    """Name what the run loaded from its packages, and has changed since."""
    # A failure's message may have line numbers within it.
    bare = record.layout.loaded if record.layout and not record.failure else {}
    for name, exact in record.loaded.items():
        path = _path(project, run, name)
        if path and project.scanner.file_digest(path) == exact:
            continue
        if not (path and name in bare and _bare_digest(project, path) == bare[name]):
            yield name
    for package, built in record.compiled.items():
        old, new = built.sources, project.scanner.native_sources(package)
        if not (old and new):
            old, new = built.version, release_of(package)
        if old and new and old != new:
            yield f"the compiled code of {package}"


def _path(project: Project, run: Run, name: str) -> Path | None:
    root = project.packages_of(run).get(name.partition("/")[0].removesuffix(".py"))
    return locate(name, [Path(root)]) if root else None


def _bare_digest(project: Project, path: Path) -> str:
    return digest(*comments.bare_python(project.scanner.source(path).canonical).values())
