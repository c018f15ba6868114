"""What an instrument provides."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, ClassVar, Generic, Protocol, TypeVar

from tiledoc.model.binary import Binary, Sass
from tiledoc.model.choice import Choices, resolve
from tiledoc.model.diagnostics import Diagnostic
from tiledoc.model.job import Job
from tiledoc.model.part import Code, Part
from tiledoc.model.record import Record
from tiledoc.model.run import Run

S = TypeVar("S")
#: Each run that has results, once with each of its current records that did not fail.
Observed = Sequence[tuple[Run, Record]]


class Instrument(Part, Generic[S]):
    """Executes a run again under observation, and adds a section of type ``S`` to its record."""

    #: Its name on the command line, in `Job.under` and in `Failure.instrument`.
    name: ClassVar[str]
    #: A generator, as ``module:function``. It takes a job and the record of its plain execution,
    #: yields lists of tasks to execute, receives their outcomes, and adds the section.
    observer: ClassVar[str]
    #: Its options of ``kernel-run``, with their parsers. Any of them asks for the instrument.
    options: ClassVar[Mapping[str, Callable[[str], Any]]] = {}

    def of(self, record: Record) -> S | None:
        return record.sections.get(self.key)

    def wants(self, job: Job) -> bool:
        return self.name in job.instruments or any(name in self.options for name, _ in job.run.asks)

    def prepare(self) -> None:
        """Raise `NoGPUError` if no run should execute without this instrument."""

    def misuse(self, run: Run) -> str:
        """Say what is wrong with the way in which a run asks for it, if anything is."""
        return ""

    def as_asked(self, run: Run, record: Record) -> S | None:
        """Return the section that pages may show, given what the run asks for now."""
        return self.of(record)

    def is_due(self, section: S, *, here: bool) -> bool:
        """Whether executing the run, here or on another machine, could improve this section."""
        return False

    def adds(self, new: S | None, old: S | None) -> bool:
        """Whether a new execution of the same inputs found something worth storing."""
        return new != old

    def merged(self, new: S | None, old: S | None, *, same_code: bool) -> S | None:
        """Return the section to store when the same inputs have been executed again."""
        return new

    def doubt(self, section: S) -> str:
        """Say why the run's checks prove nothing, if it found that. The run is then unchecked."""
        return ""

    def sentences(self, section: S) -> list[str]:
        """Say what it established. A panel shows this under the verdict, and a script prints it."""
        return []

    def warnings(self, observed: Observed, code: Code, cache: Path) -> Iterator[Diagnostic]:
        return iter(())


class Answer(Protocol):
    #: If observing failed, this says why.
    problem: str

    @property
    def question(self) -> object:
        """What the run's options asked for when this was made."""


A = TypeVar("A", bound=Answer)


class LaunchInstrument(Instrument[A]):
    """Observes single instructions of the launches that its option names."""

    #: The word for a run that it has observed, such as ``profiled``.
    done: ClassVar[str]

    def blank(self, run: Run) -> A:
        """Return a section that holds the run's question, and no answer yet."""
        raise NotImplementedError

    def misuse(self, run: Run) -> str:
        if run.option(self.key) is None or not (run.expect or run.on_cpu):
            return ""
        kind = "with :device: cpu" if run.on_cpu else "that fails on purpose"
        return f"a run {kind} cannot be {self.done}"

    def as_asked(self, run: Run, record: Record) -> A | None:
        """Replace a section that is missing or outdated by one that says so."""
        if run.option(self.key) is None or record.failure:
            return None
        section, blank = self.of(record), self.blank(run)
        blank.problem = (
            f"its record was made before :{self.key}: asked for this. "
            'Build on a machine with a GPU, or use "tiledoc pack", and commit the record'
        )
        return section if section and section.question == blank.question else blank

    def is_due(self, section: A, *, here: bool) -> bool:
        return bool(section.problem)

    def adds(self, new: A | None, old: A | None) -> bool:
        return bool(new and new != old and not _answers(old, new))

    def merged(self, new: A | None, old: A | None, *, same_code: bool) -> A | None:
        return old if same_code and (not new or (new.problem and _answers(old, new))) else new


def _answers(old: Answer | None, new: Answer) -> bool:
    """Whether the old section has what the new one was asked for."""
    return bool(old and not old.problem and old.question == new.question)


def launched(record: Record) -> list[Binary]:
    """Return the page's own binaries that ran, those that were compiled during the run included."""
    return [binary for binary in record.binaries if binary.ran]


class Launched(Protocol):
    kernel: str
    variant: str
    symbol: str


def machine_code(launch: Launched, code: Sequence[Binary]) -> tuple[Sass, ...]:
    """Return the launched function's instructions, or none if the record does not keep them."""
    binaries = (b for b in code if (b.kernel, b.variant) == (launch.kernel, launch.variant))
    routines = (routine for binary in binaries for routine in binary.sass)
    parts = next((routine.parts() for routine in routines if routine.symbol == launch.symbol), [])
    return tuple(each for part in parts for each in part.instructions)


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


def unfinished(answer: object, output: str) -> str:
    """Say why an observed execution failed, given its worker's answer. Return "" if it did not."""
    if not isinstance(answer, Record):
        return f"CUDA cannot start: {answer}" if answer else f"it crashed: {output[-400:]}"
    return f"it failed: {answer.failure.message}" if answer.failure else ""
