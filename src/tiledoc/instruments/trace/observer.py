"""Executes jobs again with rewritten kernels, and adds one block's addresses to their records."""

from __future__ import annotations

from tiledoc.execute.pool import START_SECONDS, Steps
from tiledoc.instruments.interface import choices_of, launched, unfinished
from tiledoc.instruments.trace import TRACER
from tiledoc.instruments.trace.section import Traced
from tiledoc.model.diagnostics import InputError
from tiledoc.model.job import Job
from tiledoc.model.record import Record
from tiledoc.support.supervisor import Outcome, Task

#: A run's time limit is this many times longer with a rewritten kernel, which is assembled too.
SLOWDOWN = 5


def observe(job: Job, record: Record) -> Steps[None]:
    if record.failure:
        return
    record.sections[TRACER.key] = trace = TRACER.blank(job.run)
    try:
        choices = choices_of(trace.asked, record)
        payload = job, choices, {launch.entry for launch in record.launches}
        limits = job.run.timeout * SLOWDOWN, job.files, START_SECONDS
        (outcome,) = yield [Task(payload, *limits, function=f"{__package__}.worker:execute")]
        launches = _launches(outcome, record)
        choices.require({launch.label for launch in launches})
    except InputError as error:
        trace.problem = str(error)
    else:
        trace.launches = sorted(launches, key=lambda each: choices.labels.index(each.label))


def _launches(outcome: Outcome, record: Record) -> list[Traced]:
    if outcome.died:
        raise InputError(f"with its kernels rewritten, it {outcome.died}")
    answer, launches, refusal, reached = outcome.value
    if refusal:
        raise InputError(refusal)
    if problem := unfinished(answer, outcome.output):
        raise InputError(f"with its kernels rewritten, {problem}")
    hosts = [binary.kernel for binary in launched(record) if binary.kernel not in reached]
    if hosts and not launches:
        raise InputError(
            f"kernel {hosts[0]} is launched by a library that cannot be given a "
            "rewritten copy. Use :profile:, which counts wavefronts and sectors too"
        )
    return list(launches)
