"""A toy output: remarks that a run makes."""

from typing import ClassVar

from tiledoc.execute.worker.state import state
from tiledoc.outputs.interface import Output


def remark(text):
    state.record.sections.setdefault("remarks", []).append(text)


class Remarks(Output):
    key, stored = "remarks", list[str]
    helpers: ClassVar = {"remark": "support.toys.remarks:remark"}

    def lines(self, record):
        return [f"Remark: {text}" for text in self.of(record) or ()]


OUTPUT = Remarks()
