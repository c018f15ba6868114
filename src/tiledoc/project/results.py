"""All that a build knows once compiling and executing are done."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Literal

from tiledoc.model.binary import Binary, Compiled
from tiledoc.model.diagnostics import Diagnostic
from tiledoc.model.kernel import Kernel
from tiledoc.model.record import Inputs, Record
from tiledoc.model.run import Run

if TYPE_CHECKING:
    from tiledoc.compile.compiler import Compiler

State = Literal[
    "passed", "unchecked", "expected", "failed", "stale", "missing", "compiled", "not-run"
]
WARNING_STATES = ("failed", "stale", "missing")


@dataclass
class Status:
    """Where one run stands."""

    state: State
    #: One sentence, for the states that no record explains.
    reason: str = ""
    #: The compiler's words, where the reason is a compile error.
    detail: str = ""
    #: Records of the run as it now is, oldest architecture first.
    current: list[Record] = field(default_factory=list)
    #: Architectures whose record is of an earlier version. Their results are never shown.
    outdated: list[str] = field(default_factory=list)

    @property
    def trusted(self) -> list[Record]:
        """The current records whose measurements may be shown."""
        return [record for record in self.current if record.state in ("passed", "unchecked")]


def choose_records(wanted: Sequence[tuple[Status, str | None]]) -> list[Record | None]:
    """One trusted record for each status, of the architecture beside it if one is given.

    Values that stand together should come from one GPU, so the choice is the newest architecture
    that all of them have. Where they have none in common, each takes its own newest.
    """
    usable = [
        {r.device.arch: r for r in status.trusted if not arch or arch == r.device.arch}
        for status, arch in wanted
    ]
    chosen: list[Record | None] = []
    for records in usable:
        common = [arch for arch in records if all(arch in other for other in usable if other)]
        chosen.append(records[(common or list(records))[-1]] if records else None)
    return chosen


# Sphinx takes the repr of every event's arguments, which would cost more than the rest of a build.
@dataclass(repr=False)
class Results:
    compiler: Compiler
    kernels: dict[str, Kernel] = field(default_factory=dict)
    runs: dict[str, Run] = field(default_factory=dict)
    #: For the first stated target, or the first that fails. Absent without a compiler.
    compiled: dict[str, Compiled] = field(default_factory=dict)
    #: Only for runs that could execute: the others are failed already.
    inputs: dict[str, Inputs] = field(default_factory=dict)
    statuses: dict[str, Status] = field(default_factory=dict)
    diagnostics: list[Diagnostic] = field(default_factory=list)

    def binary(self, kernel: str) -> Binary | None:
        compiled = self.compiled.get(kernel)
        return compiled.binary if compiled else None
