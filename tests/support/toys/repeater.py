"""A toy instrument, which executes a run several times and compares what it prints."""

from typing import ClassVar

from tiledoc.instruments.interface import Instrument
from tiledoc.support.supervisor import Task


def observe(job, record):
    outcomes = yield [Task(job, job.run.timeout, job.files)] * job.run.option("repeat")
    record.sections["repeats"] = same = [each.output == record.stdout for each in outcomes]
    if not all(same):
        record.state = "unchecked"


class Repeater(Instrument):
    name, key, stored = "repeater", "repeats", list[bool]
    observer = f"{__name__}:observe"
    options: ClassVar = {"repeat": int}

    def doubt(self, section):
        return "" if all(section) else "it prints something else each time"

    def sentences(self, section):
        return [f"{sum(section)} of {len(section)} repeats printed the same."]


INSTRUMENT = Repeater()
