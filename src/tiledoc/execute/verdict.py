"""Makes a record of how a run's process ended."""

from __future__ import annotations

import re

from tiledoc import __version__
from tiledoc.execute.worker.state import SCRIPT, Report
from tiledoc.model.job import Job
from tiledoc.model.record import FORMAT, Device, Failure, Record
from tiledoc.processes.supervisor import Outcome


def report_of(outcome: Outcome) -> Report:
    """What the process reported or, if it died first, where Python then was."""
    if not outcome.died:
        report: Report = outcome.value
        return report
    frame = re.search(rf'File "{SCRIPT}", line (\d+)', outcome.stack)
    advice = "; if it needs longer, set :timeout:" if outcome.timed_out else ""
    failure = Failure(
        "timeout" if outcome.timed_out else "crash",
        f"it {outcome.died}{advice}",
        int(frame[1]) if frame else 0,
    )
    return Report(failure=failure)


def record_of(job: Job, device: Device, report: Report, stdout: str) -> Record:
    stated = (tool for binary in job.binaries for tool in binary.toolchain.split(", "))
    toolchain = {"tiledoc": __version__, **report.toolchain}
    toolchain |= {name: version for name, _, version in (tool.partition(" ") for tool in stated)}
    record = Record(
        format=FORMAT,
        state="passed" if report.checks else "unchecked",
        inputs=job.inputs,
        device=device,
        toolchain=toolchain,
        launches=report.launches,
        checks=report.checks,
        stdout=stdout,
        emitted=report.emitted,
        benches=report.benches,
        failure=report.failure,
    )
    expect, failure = job.run.expect, report.failure
    if failure:
        met = expect and expect.met_by(failure.kind, failure.message)
        record.state = "expected" if met else "failed"
        if expect and not met:
            failure.message += f"\n(:expect: states {expect}, but this is {failure.kind})"
    elif expect:
        record.state = "failed"
        record.failure = Failure("error", f":expect: states {expect}, but none occurred")
    return record
