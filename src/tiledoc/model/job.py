"""A job: all that a GPU machine needs to execute one run, with no project at hand."""

from __future__ import annotations

from typing import NamedTuple

from tiledoc.model.binary import Binary
from tiledoc.model.record import Failure, Inputs
from tiledoc.model.run import Run


class Job(NamedTuple):
    run: Run
    inputs: Inputs
    #: The GPU architecture that the binaries are for.
    gpu: str
    binaries: tuple[Binary, ...]
    #: Project modules and data, by the names under which the run sees them.
    files: dict[str, bytes]
    #: Set when a kernel did not compile for this GPU, so that there is nothing to launch.
    failure: Failure | None = None
