"""Records the launches of libraries that offer no hook at the launch itself. CUPTI sees them."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cache, partial
from typing import TYPE_CHECKING, Any

from tiledoc.execute.worker.state import state, timed
from tiledoc.languages.python import running
from tiledoc.model.binary import Binary, Entry
from tiledoc.model.record import Argument
from tiledoc.ptx.entries import demangle, split_signature
from tiledoc.support import child

if TYPE_CHECKING:
    from tiledoc.execute.worker.launch.activity import Seen

_MAX_NAME = 200


@dataclass
class Program:
    """Something that a library compiles and a run calls."""

    binaries: list[Binary] = field(default_factory=list)
    #: The arguments of each distinct call, in order.
    calls: list[list[Argument]] = field(default_factory=list)
    #: The configuration that an autotuner chose for it.
    tuned: dict[str, str] = field(default_factory=dict)
    #: False if the record keeps its binaries in any case, as it does those that came with the job.
    handed_over: bool = True

    def called(self, describe: Callable[[], list[Argument]]) -> None:
        if not state.timing and not _trials and (args := describe()) not in self.calls:
            self.calls.append(args)


#: Everything that was compiled during the run.
programs: list[Program] = []
#: Functions that pick a kernel's own among the launches of no known program, and give their code.
finders: list[Callable[[Sequence[Seen]], Iterator[Binary]]] = []
_trials: list[None] = []


@cache
def watch() -> None:
    """Watch for launches from now until the run ends."""
    state.exits.enter_context(_watching())
    if state.watcher:
        state.watcher.watch_libraries(_identify)


def _identify(symbol: str) -> tuple[Binary | None, Entry | None]:
    """Find a launch's program, or else the kernel to which the plain execution assigned it."""
    assert state.job
    _, binary, entry = _origin(symbol)
    for launch in () if binary else state.job.launches:
        if launch.kernel and launch.symbol == symbol:
            entry = Entry(launch.entry, symbol, ())
            return Binary(launch.kernel, state.job.gpu, b"", "", (entry,), "", ""), entry
    return binary, entry


def as_trial(original: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Any:
    """Call an autotuner's timer: alone on the GPU, and with its launches left out of the record."""
    _trials.append(None)
    try:
        return _alone(partial(original, *args, **kwargs))
    finally:
        _trials.pop()


def as_timer(original: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Any:
    timer = partial(original, *args, **kwargs)
    if _trials:
        return timer()
    return timed(original.__name__, partial(_alone, timer), timer)


def _alone(timer: Callable[[], Any]) -> Any:
    """Call a library's timer alone on the GPU, and with CUPTI off, which would slow it."""
    from tiledoc.execute.worker.launch.activity import paused

    child.wait_until_alone()
    with paused():
        return timer()


@contextmanager
def _watching() -> Iterator[None]:
    from tiledoc.execute.worker.launch.activity import watching

    seen: list[Seen] = []
    try:
        with watching() as seen:
            yield
    finally:
        record([launch for launch in seen if launch.symbol])


def record(seen: Sequence[Seen]) -> None:
    """Add launches to the record, each with the page's kernel and the arguments behind it."""
    seen = [launch for launch in seen if not _is_recorded(launch)]
    for finder in finders:
        own = list(finder([launch for launch in seen if not _origin(launch.symbol)[1]]))
        programs.append(Program(own, handed_over=False))
        for version in own:
            running.keep(version)
    found = [(launch, *_origin(launch.symbol)) for launch in seen]
    for launch, program, binary, entry in found:
        if not binary or not entry:
            if finders:  # With `kernel:: python`, any library's kernel may be the page's subject.
                running.note(launch.as_launch("", _name(launch)[:_MAX_NAME], []), "")
            continue
        if program.handed_over:
            running.keep(binary)
        alike = [f[0] for f in found if f[1] is program and f[3] and f[3].name == entry.name]
        # Calls and launches are observed separately, so they are paired only where there is no
        # doubt.
        calls = program.calls if len(alike) == 1 else []
        if len(alike) == len(program.calls):
            calls = [program.calls[alike.index(launch)]]
        for args in calls or [[]]:
            made = launch.as_launch(binary.kernel, entry.name, args)
            made.tuned = program.tuned
            running.note(made, launch.symbol)


def _is_recorded(launch: Seen) -> bool:
    """Whether it was noted as it was made, as those of tiledoc's own launchers are."""
    names = {launch.symbol, _name(launch)}
    return any(
        (each.grid, each.block) == (list(launch.grid), list(launch.block))
        and bool(names & {each.symbol, each.entry})
        for each in state.record.launches
    )


def _name(launch: Seen) -> str:
    return split_signature(demangle(launch.symbol))[0]


def _origin(symbol: str) -> tuple[Program, Binary | None, Entry | None]:
    """Find the program behind a launch.

    Several may share a symbol, as an autotuner's do. One that was called is then preferred.
    """
    latest = programs[::-1]
    for program in [*(each for each in latest if each.calls), *latest]:
        for binary in program.binaries:
            for entry in binary.entries:
                if entry.symbol == symbol:
                    return program, binary, entry
    return Program(), None, None
