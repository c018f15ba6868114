"""Compiles many units at once, each in a supervised process of its language."""

from __future__ import annotations

import time
from collections.abc import Callable, Iterator, Sequence

from tiledoc import languages
from tiledoc.model.binary import Compiled, Problem
from tiledoc.model.kernel import Kernel
from tiledoc.model.phrases import counted
from tiledoc.model.translation_unit import Unit
from tiledoc.support.supervisor import Outcome, ServerError, Supervisor, Task, cpu_count, gather

_started: dict[str, Supervisor] = {}


def start_early(kernel: Kernel) -> str:
    """Let a kernel's compiler load while the caller does other work. End with `stop_unused`."""
    language = languages.get(kernel.language)
    function = language.compiler(kernel)
    if function not in _started:
        _started[function] = Supervisor(function, language.environment)
    return function


def stop_unused() -> None:
    while _started:
        _started.popitem()[1].close()


def compile_all(
    units: Sequence[Unit], progress: Callable[[str], object]
) -> Iterator[tuple[int, Compiled, bool]]:
    """Compile units, and yield each one's position, its answer, and whether that may be cached.

    A crash is not cached, because it may not happen again.
    """
    progress(f"tiledoc: compiling {counted(len(units), 'kernel')}")
    work: dict[Supervisor, dict[int, Task]] = {}
    for index, unit in enumerate(units):
        supervisor = _started[start_early(unit.kernel)]
        seconds = languages.get(unit.kernel.language).compile_seconds
        work.setdefault(supervisor, {})[index] = Task(unit, seconds, shareable=True)
    reported = time.monotonic()
    try:
        for done, (index, _, outcome) in enumerate(gather(work, cpu_count()), 1):
            if isinstance(outcome, ServerError) or outcome.died:
                yield index, Compiled(None, (Problem(_why_not(outcome)),)), False
            else:
                yield index, _with_loader(outcome.value, units[index].kernel), True
            if done < len(units) and time.monotonic() - reported > 2:
                progress(f"tiledoc: compiling [{done}/{len(units)}]")
                reported = time.monotonic()
    finally:
        stop_unused()


def _with_loader(compiled: Compiled, kernel: Kernel) -> Compiled:
    loader = languages.get(kernel.language).loader(kernel)
    return compiled._replace(binary=compiled.binary and compiled.binary._replace(loader=loader))


def _why_not(outcome: Outcome | ServerError) -> str:
    if isinstance(outcome, ServerError):
        return f'the compiler could not start ({outcome}); see "tiledoc doctor"'
    last_words = outcome.output.strip().rpartition("\n")[2]
    return f"the compiler {outcome.died} {last_words}".strip()
