"""What an instrument provides."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import ClassVar

from tiledoc.model.job import Job
from tiledoc.model.record import Record
from tiledoc.processes.supervisor import Outcome, Task


class Instrument(ABC):
    #: For the progress message, such as ``sanitizing``.
    doing: ClassVar[str]
    #: The function that takes each task's payload in a supervised process, as ``module:function``.
    function: ClassVar[str]
    #: Whether each task needs a GPU to itself.
    alone: ClassVar[bool] = False

    def prepare(self) -> None:  # noqa: B027 (most instruments need nothing)
        """Raise `NoGPUError` if no run should execute without this instrument."""

    @abstractmethod
    def tasks(self, job: Job, record: Record) -> Sequence[Task]:
        """The executions to observe, given how the plain one ended. There may be none."""

    @abstractmethod
    def conclude(self, job: Job, record: Record, outcomes: Sequence[Outcome]) -> None:
        """Add this instrument's section to the record. There is one outcome for each task."""
