"""What a run reports, gathered in its own process while it executes."""

from __future__ import annotations

import sys
from collections.abc import Callable
from dataclasses import dataclass, field
from types import FrameType
from typing import NamedTuple

from tiledoc.model.job import Job
from tiledoc.model.record import Bench, Check, Emitted, Failure, Launch

#: The file name under which a run's code is compiled.
SCRIPT = "<run>"
#: A record lists this many checks and this many launches, however long a run loops.
MAX_LISTED = 200
#: An integer `output` starts with one of these in each byte; see `Report.ambiguous`.
FILLS = (0xA5, 0x5A)


class Attempt(NamedTuple):
    """One execution of a job."""

    job: Job
    fill: int = FILLS[0]
    #: Whether it has the GPU to itself from the start.
    alone: bool = False
    sanitizing: bool = False
    #: Whether other runs may come before and after it in its process.
    shared: bool = False


@dataclass
class Report:
    launches: list[Launch] = field(default_factory=list)
    checks: list[Check] = field(default_factory=list)
    emitted: dict[str, Emitted] = field(default_factory=dict)
    benches: list[Bench] = field(default_factory=list)
    toolchain: dict[str, str] = field(default_factory=dict)
    #: The first failure. A run that catches the exception has still failed.
    failure: Failure | None = None
    out_of_memory: bool = False
    #: An integer output still holds its fill somewhere. Only a second attempt, with the other
    #: fill, can tell whether the kernel wrote that value or nothing.
    ambiguous: bool = False
    #: Why the GPU could not be used at all. That says nothing about the run.
    unusable: str = ""


@dataclass
class State:
    report: Report = field(default_factory=Report)
    fill: int = FILLS[0]
    sanitizing: bool = False
    #: Inside `bench`, launches do not wait for the GPU.
    timing: bool = False
    #: Each raises if what the GPU has done so far is wrong, whatever values are compared.
    guards: list[Callable[[], None]] = field(default_factory=list)


#: Of the run that this process is executing.
state = State()


def sanitizing() -> bool:
    """Whether compute-sanitizer is watching, which makes kernels many times slower."""
    return state.sanitizing


def current_line() -> int:
    """The line of the run that is being executed; 0 outside one."""
    frame: FrameType | None = sys._getframe()
    while frame and frame.f_code.co_filename != SCRIPT:
        frame = frame.f_back
    return frame.f_lineno if frame else 0


def fail(failure: Failure) -> None:
    state.report.failure = state.report.failure or failure
