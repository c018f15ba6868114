"""A record's ``control``: what happened when the run was executed with a kernel doing nothing."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Literal


@dataclass
class Silenced:
    """One device function of one of the page's kernels, and what became of the run without it."""

    kernel: str
    #: The function's name, which covers all its instances. It is empty if none was launched.
    function: str
    #: ``unknown`` means that no control was possible, and ``problem`` then says why.
    outcome: Literal["failed-check", "fault", "error", "timeout", "crash", "passed", "unknown"]
    problem: str = ""
    #: Whether the kernel came with a run that this one continues, and so need not matter here.
    inherited: bool = False

    @property
    def needed(self) -> bool:
        return self.outcome not in ("passed", "unknown")


@dataclass
class Control:
    silenced: list[Silenced]

    @property
    def idle(self) -> list[str]:
        """The kernels that the run should depend on and does not. Any one makes it unchecked."""
        spared = {each.kernel for each in self.silenced if each.outcome != "passed"}
        idle = [each for each in self.silenced if each.kernel not in spared]
        return list(dict.fromkeys(e.kernel for e in idle if not (spared and e.inherited)))
