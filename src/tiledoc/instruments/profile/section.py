"""A profile: what Nsight Compute counted while a run executed once more."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import NamedTuple

from tiledoc.model.packed import unpack


class Counts(NamedTuple):
    """What was counted at one SASS instruction, over the whole grid."""

    #: The offset in bytes from the start of its function.
    offset: int
    #: How often the sampler found a warp stalled here, by Nsight Compute's name for the reason.
    stalls: dict[str, int]
    wavefronts: int = 0
    ideal_wavefronts: int = 0
    sectors: int = 0
    ideal_sectors: int = 0


@dataclass
class Profiled:
    """One launch that was profiled."""

    #: The bench or the entry function that ``:profile:`` chose. One bench may make many launches.
    label: str
    #: The page's kernel that it belongs to. This is empty for a library's launch.
    kernel: str
    variant: str
    entry: str
    symbol: str
    grid: list[int]
    block: list[int]
    #: The metrics, under Nsight Compute's names and in its base units.
    metrics: dict[str, float]
    #: The number of stall samples for each reason.
    stalls: dict[str, int]
    #: A packed list of `Counts`, for the page's own kernels.
    instructions: str = ""
    #: The metrics that were asked for, but that Nsight Compute does not have for this GPU.
    lacking: list[str] = field(default_factory=list)

    def counts(self) -> list[Counts]:
        return unpack(self.instructions, list[Counts]) if self.instructions else []


@dataclass
class Profile:
    #: What ``:profile:`` said when this was made.
    asked: list[str]
    #: The version of Nsight Compute.
    version: str = ""
    launches: list[Profiled] = field(default_factory=list)
    #: If profiling failed, this says why.
    problem: str = ""
    #: Whether the problem lies with the machine, so that another one may succeed.
    unavailable: bool = False

    @property
    def question(self) -> object:
        return self.asked

    def by_label(self) -> dict[str, list[Profiled]]:
        labels = dict.fromkeys(launch.label for launch in self.launches)
        return {label: [each for each in self.launches if each.label == label] for label in labels}
