"""Decides what a run's panel says, from its records."""

from __future__ import annotations

from collections.abc import Sequence

from tiledoc.record import Inputs, Record
from tiledoc.results import Status


def assess(
    inputs: Inputs,
    records: Sequence[Record],
    *,
    required: Sequence[str] | None,
    targets: str,
    compiled: bool,
) -> Status:
    """``required`` holds the project's GPUs that can run it; None where any GPU will do."""
    current = [record for record in records if record.inputs == inputs]
    old = [record for record in records if record.inputs != inputs]
    status = Status("missing", current=current, outdated=[record.device.arch for record in old])
    have = {record.device.arch for record in current}
    lacking = [gpu for gpu in required or () if gpu not in have]

    if any(record.state == "failed" for record in current):
        status.state = "failed"
    elif current and not lacking:
        status.state = current[0].state
    elif required is not None and not required:
        status.state = "compiled" if compiled else "not-run"
        done = "compiled" if compiled else "written"
        status.reason = f"This example was {done} for {targets}, not run."
    elif stale := [record for record in old if required is None or record.device.arch in lacking]:
        status.state = "stale"
        where = ", ".join(record.device.arch for record in stale)
        status.reason = f"Since it last ran on {where}, {_changes(stale[0].inputs, inputs)} changed."
    else:
        status.reason = f"This example has no record{' for ' * bool(lacking)}{', '.join(lacking)}."
    return status


def _changes(old: Inputs, new: Inputs) -> str:
    def differing(before: dict[str, str], after: dict[str, str]) -> list[str]:
        return sorted({name for name, _ in before.items() ^ after.items()})

    changed = ["the run"] * (old.run != new.run)
    changed += [f"kernel {name}" for name in differing(old.kernels, new.kernels)]
    changed += differing(old.files, new.files)
    return ", ".join(changed[:4]) + f" and {len(changed) - 4} more" * (len(changed) > 4)
