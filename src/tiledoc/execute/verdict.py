"""Makes a record of how a run's process ended."""

from __future__ import annotations

import re

from tiledoc import __version__
from tiledoc.execute.devices import Gpu
from tiledoc.execute.errors import NoGPUError
from tiledoc.execute.worker.state import SCRIPT
from tiledoc.model.binary import Binary
from tiledoc.model.job import Job
from tiledoc.model.record import Device, Failure, Record
from tiledoc.model.text import CELLS, printable, without_marks, without_overwritten
from tiledoc.support.supervisor import Outcome

_OUT_OF_MEMORY = re.compile("out.?of.?memory|MemoryAllocation|ALLOC_FAILED", re.IGNORECASE)


def answer_of(outcome: Outcome) -> Record | NoGPUError | None:
    """Return the worker's answer. If its process died first, say where in Python that happened."""
    if not outcome.died:
        answer: Record | NoGPUError | None = outcome.value
        return answer
    frame = re.search(rf'File "{SCRIPT}", line (\d+)', outcome.stack)
    advice = "; if it needs longer, set :timeout:" if outcome.timed_out else ""
    failure = Failure(
        "timeout" if outcome.timed_out else "crash",
        f"it {outcome.died}{advice}",
        int(frame[1]) if frame else 0,
    )
    return Record.blank(failure)


def lacked_memory(answer: Record | NoGPUError | None) -> bool:
    if isinstance(answer, NoGPUError):
        return True
    failure = answer.failure if answer else None
    return bool(failure and failure.kind == "error" and _OUT_OF_MEMORY.search(failure.message))


def conclude(job: Job, gpu: Gpu, record: Record, stdout: str) -> Record:
    """Complete the record that a worker began, and give it its state."""
    stated = (tool for binary in job.binaries for tool in binary.toolchain.split(", ") if tool)
    # The worker saw which versions really ran, so its findings replace what the job states.
    versions = {name: number for name, _, number in (tool.partition(" ") for tool in stated)}
    record.toolchain = versions | record.toolchain
    record.toolchain["tiledoc"] = __version__
    record.inputs, record.device = job.inputs, Device(gpu.name, gpu.arch)
    if job.run.cells:
        shown = printable(without_overwritten(stdout))
        record.stdout, record.sections[CELLS] = without_marks(shown)
    else:
        record.stdout = printable(stdout)
    record.binaries += _compiled_before(job, record)
    record.state = "passed" if record.checks else "unchecked"
    expect, failure = job.run.expect, record.failure
    if failure:
        failure.message = printable(failure.message)
        met = expect and expect.met_by(failure.kind, failure.message)
        record.state = "expected" if met else "failed"
        if expect and not met:
            failure.message += f"\n(:expect: states {expect}, but this is {failure.kind})"
    elif expect:
        record.state = "failed"
        record.failure = Failure("error", f":expect: states {expect}, but none occurred")
    return record


def _compiled_before(job: Job, record: Record) -> list[Binary]:
    """Return the binaries that came with the job.

    If the worker handed over other binaries for a kernel, the job's own did not run.
    """
    handed_over = {binary.kernel for binary in record.binaries}
    launched = {launch.kernel for launch in record.launches} - handed_over
    loaded = [binary._replace(ran=binary.kernel in launched) for binary in job.binaries]
    return [binary._replace(host=None) for binary in (*loaded, *job.others) if binary.has_code]
