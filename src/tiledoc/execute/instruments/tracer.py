"""Executes jobs again with rewritten kernels, and adds one block's addresses to their records."""

from __future__ import annotations

from collections.abc import Sequence

from tiledoc.execute.instruments.interface import Instrument, choices_of, launched, unfinished
from tiledoc.execute.pool import START_SECONDS
from tiledoc.model.diagnostics import InputError
from tiledoc.model.job import Job
from tiledoc.model.record import Record
from tiledoc.model.trace import Trace
from tiledoc.processes.supervisor import Outcome, Task

#: A run's time limit is this many times longer with a rewritten kernel, which is assembled too.
SLOWDOWN = 5


class Tracer(Instrument):
    doing = "tracing"
    function = "tiledoc.execute.worker.tracing:execute"

    def tasks(self, job: Job, record: Record) -> list[Task]:
        if record.failure:
            return []
        record.trace = trace = Trace(list(job.run.trace or ()), list(job.run.trace_block))
        try:
            choices = choices_of(trace.asked, record)
        except InputError as error:
            trace.problem = str(error)
            return []
        entries = {launch.entry for launch in record.launches}
        return [Task((job, choices, entries), job.run.timeout * SLOWDOWN, job.files, START_SECONDS)]

    def conclude(self, job: Job, record: Record, outcomes: Sequence[Outcome]) -> None:
        trace, (outcome,) = record.trace, outcomes
        assert trace
        if outcome.died:
            trace.problem = f"with its kernels rewritten, it {outcome.died}"
            return
        answer, launches, refusal, reached = outcome.value
        choices = choices_of(trace.asked, record)
        try:
            if refusal:
                raise InputError(refusal)
            if problem := unfinished(answer, outcome):
                raise InputError(f"with its kernels rewritten, {problem}")
            hosts = [binary.kernel for binary in launched(record) if binary.kernel not in reached]
            if hosts and not launches:
                raise InputError(
                    f"kernel {hosts[0]} is launched by a library that cannot be given a "
                    "rewritten copy. Use :profile:, which counts wavefronts and sectors too"
                )
            choices.require({launch.label for launch in launches})
        except InputError as error:
            trace.problem = str(error)
        else:
            trace.launches = sorted(launches, key=lambda each: choices.labels.index(each.label))


INSTRUMENT = Tracer()
