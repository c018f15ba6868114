"""Takes an instrument's observer through its steps, with outcomes that a test supplies."""

import pkgutil

import pytest

from tiledoc import instruments
from tiledoc.model.record import Launch

LAUNCH = Launch("k", "reverse", [1, 1, 1], [32, 1, 1], 0, None, [])


def observe(name, job, record, outcomes):
    """Return the tasks that the observer asked for."""
    (instrument,) = (each for each in instruments.every() if each.name == name)
    steps = pkgutil.resolve_name(instrument.observer)(job, record)
    tasks = next(steps, [])
    if tasks:
        with pytest.raises(StopIteration):
            steps.send(outcomes)
    return tasks
