"""How an instrument takes part in the execution that it observes."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any, NamedTuple, TypeVar

from tiledoc.model.binary import Binary, Entry
from tiledoc.model.choice import Choices

T = TypeVar("T")
#: Finds the page's binary and entry function that a launch's symbol belongs to, if any.
Identify = Callable[[str], tuple[Binary | None, Entry | None]]


class Launching(NamedTuple):
    """A launch of one of the page's own kernels that is about to be made."""

    binary: Binary
    entry: Entry
    #: The driver's handle of the loaded function.
    function: Any
    grid: Sequence[int]
    block: Sequence[int]
    #: The arguments, each with the name of its parameter, which may be empty.
    args: Sequence[tuple[str, Any]]


class Watcher:
    """Whatever loads or launches the page's kernels calls ``state.watcher``, if there is one."""

    def __init__(self, choices: Choices) -> None:
        self.choices = choices
        self._bench = ""
        self._launched: Counter[str] = Counter()

    def cubin(self, binary: Binary) -> bytes:
        """Return the code to load for this binary."""
        return binary.cubin

    def skips(self, binary: Binary, entry: Entry) -> bool:
        """Whether to leave out a launch of this function that is about to be made."""
        return False

    def watch_libraries(self, identify: Identify) -> None:
        """Learn that a library with no hook at its launches may launch the page's kernels."""

    def time(self, name: str, timer: Callable[[], T], once: Callable[[], object]) -> T:
        """Call a timer, such as that of ``bench``. ``once`` does the work that it would time."""
        return timer()

    @contextmanager
    def earlier_statement(self) -> Iterator[None]:
        """Surround a top-level statement of a run that this one continues."""
        yield

    @contextmanager
    def launching(self, launch: Launching) -> Iterator[None]:
        """Return a context manager, inside which the launch must be made."""
        yield

    def bench(self, label: str, function: Callable[[], object]) -> None:
        """Call a chosen bench's function once more. It has been called before, so it is warm."""
        if label in self.choices.benches:
            self._bench = label
            try:
                self.observe(label, function)
            finally:
                self._bench = ""

    def observe(self, label: str, function: Callable[[], object]) -> None:
        function()

    def labels_of(self, launch: Launching) -> list[str]:
        """Count a launch, and return the labels under which it was chosen."""
        symbol = launch.entry.symbol
        self._launched[symbol] += 1
        numbered = self.choices.launches.get((symbol, self._launched[symbol]))
        return [label for label in (self._bench, numbered) if label]
