"""Times a fresh clone of our own site on two cores, with the compilers and without them.

Run as a script, this is ``sphinx-build`` on a machine that has none of NVIDIA's packages.
"""

from __future__ import annotations

import os
import shutil
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from timing import Cost, timed

REPOSITORY = Path(__file__).parents[1]


class Site:
    def __init__(self, folder: Path, *, compilers: bool) -> None:
        self.tool = "tiledoc" if compilers else "no compiler"
        self.folder, self.out = folder, folder / "html"
        self._sphinx = ["-m", "sphinx"] if compilers else [__file__]

    def reset(self) -> None:
        """The output folder holds the doctrees and every cache."""
        shutil.rmtree(self.folder, ignore_errors=True)
        self.folder.mkdir(parents=True)

    def build(self, *_: str) -> Cost:
        """Time the build, which fails if a record is stale."""
        options = ["-q", "-W", "-D", "tiledoc_execute=never", "-c", REPOSITORY]
        with _two_cores():
            command = [sys.executable, *self._sphinx, *options, REPOSITORY / "docs", self.out]
            return timed(command, self.folder)


@contextmanager
def _two_cores() -> Iterator[None]:
    cores = os.sched_getaffinity(0)
    os.sched_setaffinity(0, sorted(cores)[:2])
    try:
        yield
    finally:
        os.sched_setaffinity(0, cores)


def records_megabytes() -> float:
    files = (path for path in (REPOSITORY / "records").rglob("*") if path.is_file())
    return sum(path.stat().st_size for path in files) / 1e6


if __name__ == "__main__":
    from sphinx.cmd.build import main

    from tiledoc.model.packages import installed

    for name in [name for name in installed() if name.startswith(("nvidia-", "cuda-", "triton"))]:
        del installed()[name]
    sys.exit(main(sys.argv[1:]))
