"""The state of the run that this process is executing."""

from __future__ import annotations

import sys
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import dataclass, field
from pathlib import Path
from types import FrameType
from typing import TypeVar

from tiledoc.execute.worker.watcher import Watcher
from tiledoc.model.binary import Binary
from tiledoc.model.job import FILLS, Job
from tiledoc.model.record import MAX_LISTED, Failure, Launch, Record
from tiledoc.model.text import printable

#: The file name under which a run's code is compiled.
SCRIPT = "<run>"
MAX_LABEL = 60
T = TypeVar("T")


@dataclass
class State:
    #: What the run has done so far. The build's own process completes it.
    record: Record = field(default_factory=Record.blank)
    job: Job | None = None
    fill: int = FILLS[0]
    #: The instrument that is watching this execution, if any.
    under: str = ""
    #: The object through which that instrument takes part, if it has one.
    watcher: Watcher | None = None
    #: This is set inside `bench`, where launches do not wait for the GPU.
    timing: bool = False
    #: Functions that raise an error if the GPU has already done something wrong, such as writing
    #: outside an output. They apply to every check.
    guards: list[Callable[[], None]] = field(default_factory=list)
    #: Functions that move a failure to a kernel's line, if the exception came from that kernel.
    explainers: list[Callable[[BaseException, Failure], None]] = field(default_factory=list)
    #: Functions that keep what a cell or a run has left behind, such as open figures.
    collectors: list[Callable[[], None]] = field(default_factory=list)
    #: Functions that are offered each value to be displayed, until one says that it has kept it.
    presenters: list[Callable[[object], bool]] = field(default_factory=list)
    #: This is closed when the run's code has ended. A loader adds to it whatever watches the run.
    exits: ExitStack = field(default_factory=ExitStack)


state = State()


def sanitizing() -> bool:
    """Whether compute-sanitizer is watching, which makes kernels many times slower."""
    return state.under == "sanitizer"


def record_version(name: str, version: object) -> None:
    """List a library among the record's toolchain, such as the one that a baseline comes from."""
    state.record.toolchain[printable(str(name))] = printable(str(version))


def current_line() -> int:
    """Return the line of the run that is being executed, or 0 outside a run."""
    frame: FrameType | None = sys._getframe()
    while frame and frame.f_code.co_filename != SCRIPT:
        frame = frame.f_back
    return frame.f_lineno if frame else 0


def is_module(file: str) -> bool:
    """Whether code from this file is a project module's, or that of a kernel written in Python."""
    return file.endswith(".py") and Path(file).absolute().is_relative_to(Path.cwd())


def note_launch(launch: Launch) -> None:
    """Add a launch to the record. Even a full list takes a page function's first launch."""
    launches = state.record.launches
    if len(launches) < MAX_LISTED:
        new = launch not in launches
    else:
        known = ((each.kernel, each.entry) for each in launches)
        new = bool(launch.kernel) and (launch.kernel, launch.entry) not in known
    if new:
        launches.append(launch)


def hand_over(binary: Binary) -> None:
    """Have the record keep a binary that this run launched. Doing so twice does no harm.

    ``binary.kernel`` names the page's kernel, and ``binary.variant`` tells its specialisations
    apart. The PTX or the cubin may be empty.
    """
    launched = binary._replace(host=None, ran=True)
    if launched not in state.record.binaries:
        state.record.binaries.append(launched)


def timed(name: str, timer: Callable[[], T], once: Callable[[], object]) -> T:
    """Call a timer, and keep its result for the control, which calls ``once`` in its place."""
    result = state.watcher.time(name, timer, once) if state.watcher else timer()
    state.record.timings.append((name, result))
    return result


def fail(failure: Failure) -> None:
    """Record a failure, unless there is one already.

    It stands even if the run catches the error.
    """
    state.record.failure = state.record.failure or failure
