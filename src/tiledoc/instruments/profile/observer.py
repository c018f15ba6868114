"""Executes jobs again under Nsight Compute, and adds its counters to their records."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from tiledoc.execute.pool import START_SECONDS, Steps
from tiledoc.instruments.interface import choices_of, launched, unfinished
from tiledoc.instruments.profile import PROFILER, ncu
from tiledoc.instruments.profile.section import Profiled
from tiledoc.instruments.wrapped import call_under
from tiledoc.model.choice import Choices
from tiledoc.model.diagnostics import InputError
from tiledoc.model.job import Job
from tiledoc.model.packages import find_tool
from tiledoc.model.packed import pack
from tiledoc.model.record import Record
from tiledoc.ptx.entries import demangle, split_signature
from tiledoc.support.supervisor import Outcome, Task

#: A run's time limit is this many times longer under the profiler.
SLOWDOWN = 5
_MAX_NAME = 120
_MISSING = (
    "ncu, the command of Nsight Compute, is neither on PATH nor in CUDA_HOME. "
    "Install Nsight Compute, which comes with the CUDA toolkit"
)
_TOO_OLD = (
    "Nsight Compute {} is too old, as tiledoc reads {} and later. "
    "Install a newer one, and put its ncu first on PATH"
)
_FORBIDDEN = (
    "the NVIDIA driver forbids this user the GPU's counters (ERR_NVGPUCTRPERM). Build as root, "
    "give a container --cap-add=SYS_ADMIN, or load the nvidia kernel module with "
    "NVreg_RestrictProfilingToAdminUsers=0"
)
_CROWDED = "If other programs were using the GPU, try again without them"


class Session(NamedTuple):
    """One process under ncu. It profiles either benches, or the nth launch of some functions."""

    job: Job
    choices: Choices
    #: If this is None, the kernels of libraries are profiled too.
    symbols: list[str] | None
    number: int = 0


class Report(NamedTuple):
    session: Session
    #: This is empty if ncu did not say.
    version: tuple[int, ...]
    log: str
    #: What `tiledoc.instruments.profile.worker.execute` returned.
    answer: tuple[object, dict[tuple[str, str], list[tuple[str, str]]]] | None


class _UnavailableError(Exception):
    """This machine cannot profile."""


def observe(job: Job, record: Record) -> Steps[None]:
    if record.failure:
        return
    record.sections[PROFILER.key] = profile = PROFILER.blank(job.run)
    try:
        choices = choices_of(profile.asked, record)
        if not find_tool("ncu"):
            raise _UnavailableError(_MISSING)
        limits, function = (
            (job.run.timeout * SLOWDOWN, job.files, START_SECONDS),
            f"{__name__}:watch",
        )
        outcomes = yield [
            Task(s, *limits, function=function) for s in _sessions(job, record, choices)
        ]
        found = [launch for outcome in outcomes for launch in _launches(outcome, record)]
        choices.require({launch.label for launch in found})
    except (InputError, _UnavailableError) as error:
        profile.problem, profile.unavailable = str(error), isinstance(error, _UnavailableError)
    else:
        profile.version = _dotted(outcomes[0].value.version)
        profile.launches = sorted(found, key=lambda launch: choices.labels.index(launch.label))


def _dotted(version: Sequence[int]) -> str:
    return ".".join(map(str, version))


def _sessions(job: Job, record: Record, choices: Choices) -> Iterator[Session]:
    if choices.benches:
        own = [entry.symbol for binary in launched(record) for entry in binary.entries]
        yield Session(job, choices._replace(launches={}), None if choices.named or not own else own)
    for number in sorted({number for _, number in choices.launches}):
        launches = {key: label for key, label in choices.launches.items() if key[1] == number}
        symbols = [symbol for symbol, _ in launches]
        yield Session(job, Choices((), launches), symbols, number)


def _launches(outcome: Outcome, record: Record) -> Iterator[Profiled]:
    if outcome.died:
        raise InputError(f"under Nsight Compute, it {outcome.died}")
    session, version, log, answer = outcome.value
    if version and version < ncu.OLDEST:
        raise _UnavailableError(_TOO_OLD.format(_dotted(version), _dotted(ncu.OLDEST)))
    if "ERR_NVGPUCTRPERM" in log:
        raise _UnavailableError(_FORBIDDEN)
    if said := ncu.errors(f"{log}\n{outcome.output}"):
        raise _UnavailableError(f"Nsight Compute says: {said[:600].rstrip('. ')}. {_CROWDED}")
    if problem := unfinished(answer and answer[0], outcome.output):
        raise InputError(f"under Nsight Compute, {problem}")
    rows, variants = ncu.rows(log), answer[1]
    if len(rows) > ncu.MAX_LAUNCHES:
        raise InputError(f"its benches make more than {ncu.MAX_LAUNCHES} launches; name fewer")
    own = {
        entry.symbol: (binary.kernel, entry.name)
        for binary in launched(record)
        for entry in binary.entries
    }
    for row in rows:
        if session.number:
            label = session.choices.launches[row.symbol, session.number]
        elif row.bench is None:
            continue
        else:
            label = session.choices.benches[row.bench]
        name = split_signature(demangle(row.symbol))[0]
        library = "", name if len(name) <= _MAX_NAME else f"{name[:_MAX_NAME]}…"
        kernel, entry = own.get(row.symbol, library)
        # Two of the page's kernels, or two variants of one, may have the same symbol.
        queue = variants.get((label, row.symbol))
        kernel, variant = queue.pop(0) if queue else (kernel, "")
        yield Profiled(
            *(label, kernel, variant, entry, row.symbol if kernel else "", row.grid, row.block),
            *(row.metrics, row.stalls, pack(row.counts) if kernel else "", row.lacking),
        )


def watch(session: Session) -> Report:
    """Start a worker under ncu. This runs in a supervised process."""
    tool, log = find_tool("ncu") or "ncu", Path(".log").absolute()
    command = [*ncu.IN_PLAIN_LOCALE, tool, *ncu.options(str(log), session.symbols, session.number)]
    worker = "tiledoc.instruments.profile.worker:execute"
    answer = call_under(command, worker, (session.job, session.choices), supervised=True)
    said = log.read_text(errors="replace") if log.exists() else ""
    return Report(session, ncu.version(tool), said, answer)
