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
from tiledoc.model.source import digest

if TYPE_CHECKING:
    from tiledoc.compile.compiler import Compiler
    from tiledoc.project.kept.finding import KeptCode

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
    #: For the first stated target, or the first that fails. Absent without a compiler, and for
    #: a kernel that was not compiled because a record covers it.
    compiled: dict[str, Compiled] = field(default_factory=dict)
    #: What this machine compiled of each kernel, by stated target.
    built: dict[str, dict[str, Binary]] = field(default_factory=dict)
    #: What current records keep of each kernel.
    kept: dict[str, KeptCode] = field(default_factory=dict)
    #: Only for runs that could execute: the others are failed already.
    inputs: dict[str, Inputs] = field(default_factory=dict)
    statuses: dict[str, Status] = field(default_factory=dict)
    diagnostics: list[Diagnostic] = field(default_factory=list)

    def is_covered(self, kernel: str) -> bool:
        """Whether current records keep its code for every target that it states."""
        kept = self.kept.get(kernel)
        return bool(kept and kept.whole and kept.targets >= set(self.kernels[kernel].targets))

    def is_compiled(self, kernel: str) -> bool:
        """Whether it went through a compiler: on this machine, or when a record was made."""
        return kernel in self.compiled or self.is_covered(kernel)

    def binaries(self, kernel: str) -> list[Binary]:
        """A kernel's code: what ran, then what was only compiled. Kept code has no cubin."""
        if kernel in self.compiled and not self.compiled[kernel].binary:
            return []
        kept = self.kept[kernel].binaries() if kernel in self.kept else []
        taken = {binary.target for binary in kept}
        built = self.built.get(kernel, {}).values()
        return [*kept, *(b for b in built if b.has_code and b.target not in taken)]

    def binary(self, kernel: str) -> Binary | None:
        """The code for the first stated target or, where there is none, the code that ran.

        Claims are held against it, so that making a record does not change what they mean.
        """
        found = self.binaries(kernel)
        stated = [binary for binary in found if binary.target == self.kernels[kernel].targets[0]]
        return next(iter(stated or found), None)

    def code_of(self, record: Record) -> list[Binary]:
        """The code that one current record says ran, as far as its files are whole."""
        ran = (kept for kept in record.code if kept.ran and kept.kernel in self.kept)
        return [binary for kept in ran if (binary := self.kept[kept.kernel].load(kept))]

    def compile_anew(self, kernel: str, target: str) -> Binary | None:
        """For what kept code lacks, such as an omitted entry. None without a compiler."""
        [answer] = self.compiler.compile([(self.kernels[kernel], target)])
        return answer.binary if answer and answer.binary and answer.binary.has_code else None

    def code_digest(self, kernel: str) -> str:
        """Changes whenever `binaries` does, and reads no kept code."""
        compiled = self.compiled.get(kernel)
        if self.is_covered(kernel) and not (compiled and compiled.problems):
            return digest(repr(self.kept[kernel]))
        parts = [str(bool(compiled)), repr(self.kept.get(kernel))]
        if built := self.built.get(kernel):
            parts += [self.compiler.key(self.kernels[kernel], target) for target in built]
        elif kernel in self.kernels:
            parts.append(str(self.compiler.supports(self.kernels[kernel])))
        return digest(*parts)
