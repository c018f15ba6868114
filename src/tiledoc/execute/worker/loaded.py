"""Notes which files of a package a run has loaded, as a compiler lists the headers that it read."""

from __future__ import annotations

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from tiledoc.execute.worker.state import record_version, state
from tiledoc.model.job import Job
from tiledoc.model.packages import version_of
from tiledoc.model.source import Source, digest


@contextmanager
def noted(job: Job) -> Iterator[None]:
    """Let the run import its packages from where the build found them, or else as installed."""
    sys.path[1:1] = [root for _, root in job.packages if root and root not in sys.path]
    try:
        yield
    finally:
        for package, _ in job.packages:
            _note(package)


def _note(package: str) -> None:
    if version := getattr(sys.modules.get(package), "__version__", None) or version_of(package):
        record_version(package, version)
    for name, module in sorted(sys.modules.items()):
        if name.partition(".")[0] == package:
            path = Path(vars(module).get("__file__") or "")
            if path.suffix == ".py" and package in (*path.parts, path.stem):
                # A module may be listed under a second name, so its place comes from its path.
                depth = vars(module)["__name__"].count(".") + 1 + (path.stem == "__init__")
                state.record.loaded["/".join(path.parts[-depth:])] = digest(
                    Source.read(path).canonical
                )
