"""What an instrument provides."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import ClassVar

from tiledoc.model.binary import Binary
from tiledoc.model.choice import Choices, resolve
from tiledoc.model.job import Job
from tiledoc.model.record import Record
from tiledoc.processes.supervisor import Outcome, Task


class Instrument(ABC):
    #: The word for the progress message, such as ``sanitizing``.
    doing: ClassVar[str]
    #: The function that takes each task's payload in a supervised process, as ``module:function``.
    function: ClassVar[str]

    def prepare(self) -> None:  # noqa: B027 (most instruments need nothing)
        """Raise `NoGPUError` if no run should execute without this instrument."""

    @abstractmethod
    def tasks(self, job: Job, record: Record) -> Sequence[Task]:
        """Return the executions to observe, given how the plain one ended. There may be none."""

    @abstractmethod
    def conclude(self, job: Job, record: Record, outcomes: Sequence[Outcome]) -> None:
        """Add this instrument's section to the record. There is one outcome for each task."""


def launched(record: Record) -> list[Binary]:
    """Return the page's own binaries that ran, those that were compiled during the run included."""
    return [binary for binary in record.binaries if binary.ran]


def choices_of(asked: Sequence[str], record: Record) -> Choices:
    """Work out which launches to observe.

    Raise `InputError` if the run has nothing to observe, or nothing by one of these names.
    """
    own = {entry.name: entry.symbol for binary in launched(record) for entry in binary.entries}
    seen = {launch.entry: launch.symbol for launch in record.launches if launch.symbol}
    # A module that only calls a library has no functions but that library's.
    choices = resolve(asked, [bench.label for bench in record.benches], own or seen, seen)
    choices.require(choices.labels)
    return choices


def unfinished(answer: object, outcome: Outcome) -> str:
    """Say why an observed execution failed, given its worker's answer. Return "" if it did not."""
    if not isinstance(answer, Record):
        return f"CUDA cannot start: {answer}" if answer else f"it crashed: {outcome.output[-400:]}"
    return f"it failed: {answer.failure.message}" if answer.failure else ""
