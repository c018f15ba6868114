"""The control, which finds out whether a run's checks would notice a kernel that did nothing."""

from __future__ import annotations

from tiledoc.instruments.control import view
from tiledoc.instruments.control.section import Control
from tiledoc.instruments.interface import Instrument
from tiledoc.model.job import Job


class Controller(Instrument[Control]):
    """Older records lack its section, as do those of runs that failed or have no kernel."""

    name, key, stored = "control", "control", Control
    observer = f"{__name__}.observer:observe"

    def wants(self, job: Job) -> bool:
        return True

    def doubt(self, section: Control) -> str:
        return view.warning(section)

    def sentences(self, section: Control) -> list[str]:
        return view.sentences(section)


INSTRUMENT = CONTROL = Controller()
