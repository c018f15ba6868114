"""Notes which files of a package a run has loaded, as a compiler lists the headers that it read."""

from __future__ import annotations

import os
import re
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from tiledoc.execute.worker.state import record_version, state
from tiledoc.model.job import Job
from tiledoc.model.packages import release_of, version_of
from tiledoc.model.record import Built
from tiledoc.model.source import file_digest

#: Python's own forms of a module, and the libraries that `_has_compiled_code` stands for.
_CODE = re.compile(r"\.(py|pyc|so(\.\d+)*)$|/__pycache__/")


@contextmanager
def noted(job: Job) -> Iterator[None]:
    """Let the run import its packages from where the build found them, or else as installed."""
    sys.path[1:1] = [root for _, root in job.packages if root and root not in sys.path]
    opened, written = set[str](), set[str]()

    def audit(event: str, args: tuple[Any, ...]) -> None:
        if event == "open" and not isinstance(args[0], int):
            # A file that the run writes is a cache, which other machines will not have.
            (written if args[2] & (os.O_WRONLY | os.O_RDWR) else opened).add(os.fsdecode(args[0]))

    if job.packages:
        sys.addaudithook(audit)
    try:
        yield
    finally:
        for package, _ in job.packages:
            _note_modules(package)
            _note_data(package, opened - written)
            if _has_compiled_code(package):
                sources = dict(job.native_sources).get(package, "")
                state.record.compiled[package] = Built(sources, release_of(package))


def _note_modules(package: str) -> None:
    if version := getattr(sys.modules.get(package), "__version__", None) or version_of(package):
        record_version(package, version)
    for name, module in sorted(sys.modules.items()):
        if name.partition(".")[0] == package:
            path = Path(vars(module).get("__file__") or "")
            if path.suffix == ".py" and package in (*path.parts, path.stem):
                # A module may be listed under a second name, so its place comes from its path.
                depth = vars(module)["__name__"].count(".") + 1 + (path.stem == "__init__")
                state.record.loaded["/".join(path.parts[-depth:])] = file_digest(path)


def _note_data(package: str, opened: Iterable[str]) -> None:
    paths = sorted(Path(os.path.normpath(name)) for name in opened if not _CODE.search(name))
    for folder in getattr(sys.modules.get(package), "__path__", ()):
        for path in paths:
            if path.is_relative_to(os.path.normpath(folder)) and path.is_file():
                name = path.relative_to(os.path.normpath(folder)).as_posix()
                state.record.loaded[f"{package}/{name}"] = file_digest(path)


def _has_compiled_code(package: str) -> bool:
    """Whether the process has a library with the package's name in its own or in its folder's."""
    libraries = re.findall(r" (/.*\.so[.\d]*)$", Path("/proc/self/maps").read_text(), re.MULTILINE)
    return any(package in path.rpartition("-packages/")[2] for path in libraries)
