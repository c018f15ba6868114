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
    """The state of one run, and the records that it comes from."""

    state: State
    #: One sentence that explains the state, if no record does.
    reason: str = ""
    #: The compiler's words, where the reason is a compile error.
    detail: str = ""
    #: The current records, with the oldest architecture first.
    current: list[Record] = field(default_factory=list)
    #: The architectures whose record was made for earlier code. Their results are never shown.
    outdated: list[str] = field(default_factory=list)

    @property
    def trusted(self) -> list[Record]:
        """The current records whose measurements may be shown."""
        return [record for record in self.current if record.state in ("passed", "unchecked")]


def choose_records(wanted: Sequence[tuple[Status, str | None]]) -> list[Record | None]:
    """Choose one trusted record for each status, from the architecture given with it, if any.

    Values that are shown together should come from one GPU, so this picks the newest architecture
    that all of them have. If they have none in common, each takes its own newest.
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
    #: Each kernel's result for its first stated target, or for the first target that fails. A
    #: kernel is absent if its compiler is missing, or if a record made compiling unnecessary.
    compiled: dict[str, Compiled] = field(default_factory=dict)
    #: What this machine compiled of each kernel, by stated target.
    built: dict[str, dict[str, Binary]] = field(default_factory=dict)
    #: What current records keep of each kernel.
    kept: dict[str, KeptCode] = field(default_factory=dict)
    #: Only runs that could execute have inputs. The others have already failed.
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
        """Return a kernel's binaries, starting with those that ran. Kept code has no cubin."""
        if kernel in self.compiled and not self.compiled[kernel].binary:
            return []
        kept = self.kept[kernel].binaries() if kernel in self.kept else []
        taken = {binary.target for binary in kept}
        built = self.built.get(kernel, {}).values()
        return [*kept, *(b for b in built if b.has_code and b.target not in taken)]

    def binary(self, kernel: str) -> Binary | None:
        """Return the code for the first stated target or, if there is none, the code that ran.

        A diagram's claims are checked against this, so that making a record does not change what
        they mean.
        """
        found = self.binaries(kernel)
        stated = [binary for binary in found if binary.target == self.kernels[kernel].targets[0]]
        return next(iter(stated or found), None)

    def code_of(self, record: Record) -> list[Binary]:
        """Return the code that ran for one current record, leaving out any file that is damaged."""
        ran = (kept for kept in record.code if kept.ran and kept.kernel in self.kept)
        return [binary for kept in ran if (binary := self.kept[kept.kernel].load(kept))]

    def compile_anew(self, kernel: str, target: str) -> Binary | None:
        """Compile a kernel for something that its kept code lacks, such as an omitted entry.

        Return None if this machine has no compiler for it.
        """
        [answer] = self.compiler.compile([(self.kernels[kernel], target)])
        return answer.binary if answer and answer.binary and answer.binary.has_code else None

    def code_digest(self, kernel: str) -> str:
        """Return a digest that changes whenever `binaries` does, without reading any kept code."""
        compiled = self.compiled.get(kernel)
        if self.is_covered(kernel) and not (compiled and compiled.problems):
            return digest(repr(self.kept[kernel]))
        parts = [str(bool(compiled)), repr(self.kept.get(kernel))]
        if built := self.built.get(kernel):
            parts += [self.compiler.key(self.kernels[kernel], target) for target in built]
        elif kernel in self.kernels:
            parts.append(str(self.compiler.supports(self.kernels[kernel])))
        return digest(*parts)
