"""The control's side in the worker: one execution, in which one device function does nothing.

Its launches are left out, which has the effect of an entry that returns at once. Unlike replacing
the code, that needs no second compilation and cannot disturb the kernel's other functions.
"""

from __future__ import annotations

import ast
import linecache
import os
import pkgutil
import traceback
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, NamedTuple, TypeVar

from tiledoc.execute.worker.state import MAX_LABEL, SCRIPT, is_module, state
from tiledoc.execute.worker.watcher import Identify, Watcher
from tiledoc.model.binary import Binary, Entry
from tiledoc.model.choice import Choices
from tiledoc.model.job import Job
from tiledoc.model.record import Check, Failure
from tiledoc.model.text import printable
from tiledoc.support import child

T = TypeVar("T")
#: The process prints this when it first leaves a launch out, because it may not live to answer.
SKIPPED = "tiledoc left a launch out"


class Trial(NamedTuple):
    job: Job
    #: The function that executes a job.
    worker: str
    #: What the timers of the plain execution returned.
    timings: Sequence[tuple[str, Any]]
    #: What to silence. With no kernel, nothing is.
    kernel: str = ""
    function: str = ""


@dataclass
class Findings:
    #: Whether a timed function was called only once.
    skipped_timer: bool = False
    #: Whether a statement failed in a run that this one continues.
    earlier_failed: bool = False
    #: The ``assert`` of a module that failed, if one did.
    check: Check | None = None


def function_of(entry: str) -> str:
    """Return ``ns::f`` for ``ns::f<4>``. The instances of a template are silenced together."""
    return entry.partition("<")[0].strip()


class _Silencer(Watcher):
    def __init__(self, trial: Trial, output: int) -> None:
        super().__init__(Choices((), {}))
        self._target, self._timings = (trial.kernel, trial.function), list(trial.timings)
        self._output, self._told = output, False
        self.findings = Findings()

    def skips(self, binary: Binary, entry: Entry) -> bool:
        skipped = (binary.kernel, function_of(entry.name)) == self._target
        if skipped and not self._told:
            self._told = bool(os.write(self._output, SKIPPED.encode()))
        return skipped

    def watch_libraries(self, identify: Identify) -> None:
        from tiledoc.execute.worker.launch.interception import emptying

        def chosen(symbol: str) -> bool:
            binary, entry = identify(symbol)
            return bool(binary and entry and self.skips(binary, entry))

        state.exits.enter_context(emptying(chosen))

    def time(self, name: str, timer: Callable[[], T], once: Callable[[], object]) -> T:
        """Give the plain execution's result, so that code which uses it behaves as it did."""
        for index, (known, _) in enumerate(self._timings):
            if known == name:
                self.findings.skipped_timer = True
                once()
                result: T = self._timings.pop(index)[1]
                return result
        return timer()

    @contextmanager
    def earlier_statement(self) -> Iterator[None]:
        """Go on after a failure, because an earlier run's checks are not this run's."""
        try:
            yield
        except Exception:
            self.findings.earlier_failed, state.record.failure = True, None

    def note_assert(self, error: BaseException, failure: Failure) -> None:
        *callers, frame = traceback.extract_tb(error.__traceback__)
        if isinstance(error, AssertionError) and is_module(frame.filename):
            tree = ast.parse("".join(linecache.getlines(frame.filename)))
            tests = (
                ast.unparse(node.test)
                for node in ast.walk(tree)
                if isinstance(node, ast.Assert)
                and node.lineno <= (frame.lineno or 0) <= (node.end_lineno or 0)
            )
            label = printable(next(tests, frame.name))[:MAX_LABEL]
            line = next((c.lineno or 0 for c in reversed(callers) if c.filename == SCRIPT), 0)
            self.findings.check = Check(label, line, True, [], "", 0, 0, 0, kind="assert")


def execute(trial: Trial) -> tuple[object, Findings]:
    output = os.dup(1)
    state.watcher = silencer = _Silencer(trial, output)
    state.explainers.append(silencer.note_assert)
    try:
        with child.silenced():
            return pkgutil.resolve_name(trial.worker)(trial.job), silencer.findings
    finally:  # Another run may follow in this process.
        state.watcher = None
        state.explainers.remove(silencer.note_assert)
        os.close(output)
