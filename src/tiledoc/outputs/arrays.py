"""The arrays that a run emits, for diagrams to draw and prose to quote."""

from __future__ import annotations

from typing import ClassVar

from tiledoc.model.record import Record
from tiledoc.outputs.interface import Output


class Arrays(Output):
    key = "emitted"
    helpers: ClassVar[dict[str, str]] = {"emit": "tiledoc.execute.worker.helpers.emit:emit"}

    def is_intact(self, record: Record) -> bool:
        return all(array.intact for array in record.emitted.values())


OUTPUT = Arrays()
