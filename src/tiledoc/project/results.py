"""All that a build knows once compiling and executing are done."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Literal

from tiledoc.languages.scanner import Scanner
from tiledoc.model.binary import Binary
from tiledoc.model.diagnostics import Diagnostic
from tiledoc.model.kernel import Kernel
from tiledoc.model.record import Inputs, Record
from tiledoc.model.run import Run
from tiledoc.model.source import digest
from tiledoc.project.compilation import Built
from tiledoc.records.code import KeptCode

State = Literal[
    "passed", "unchecked", "expected", "failed", "stale", "missing", "compiled", "not-run"
]
WARNING_STATES = ("failed", "stale", "missing")


@dataclass(frozen=True)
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
    #: Each library that the current records used and this machine lacks, with its digest.
    unseen: list[tuple[str, str]] = field(default_factory=list)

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
@dataclass(frozen=True, repr=False)
class Results:
    kernels: Mapping[str, Kernel] = field(default_factory=dict)
    runs: Mapping[str, Run] = field(default_factory=dict)
    #: Only runs that could execute have inputs. The others have already failed.
    inputs: Mapping[str, Inputs] = field(default_factory=dict)
    #: The project's files, as they were hashed.
    scanner: Scanner = field(default_factory=lambda: Scanner(Path()))
    #: What current records keep of each kernel.
    kept: Mapping[str, KeptCode] = field(default_factory=dict)
    built: Built = field(default_factory=Built)
    statuses: Mapping[str, Status] = field(default_factory=dict)
    diagnostics: Sequence[Diagnostic] = ()

    @cached_property
    def variants(self) -> Mapping[str, Sequence[Run]]:
        """The runs that each run with ``:vary:`` became. ``runs`` lacks its own name."""
        found: dict[str, list[Run]] = {}
        for run in self.runs.values():
            if run.variant:
                found.setdefault(run.variant.of, []).append(run)
        return found

    def runs_of(self, written: str) -> Sequence[Run]:
        """Return the runs that one ``kernel-run`` directive became."""
        return self.variants.get(written) or [self.runs[written]]

    def kernels_in(self, run: Run) -> dict[str, Kernel]:
        """Return the kernels that were made for a variant, by the names that they were given."""
        own = (self.kernels.get(name) for name in run.kernels)
        return {kernel.variant.of: kernel for kernel in own if kernel and kernel.variant}

    def compiled_as(self, written: str) -> list[Kernel]:
        """Return the kernels that one ``kernel`` directive became."""
        kernels = self.kernels.values() if self.variants else ()
        made = [k for k in kernels if k.variant and k.variant.of == written]
        is_plain = not made or any(written in run.kernels for run in self.runs.values())
        return [self.kernels[written], *made] if is_plain else made

    def choosing(self, variant: str) -> Results:
        """Return results in which the names that were written stand for this variant's."""
        if not (run := self.runs.get(variant)) or not run.variant:
            return self
        statuses = {**self.statuses, run.variant.of: self.statuses[variant]}
        return replace(self, kernels={**self.kernels, **self.kernels_in(run)}, statuses=statuses)

    def is_covered(self, kernel: str) -> bool:
        """Whether current records keep its code for every target that it states."""
        return kernel in self.kept and self.kept[kernel].covers(self.kernels[kernel].targets)

    def is_compiled(self, kernel: str) -> bool:
        """Whether it went through a compiler: on this machine, or when a record was made."""
        return kernel in self.built.answers or self.is_covered(kernel)

    def binaries(self, kernel: str) -> list[Binary]:
        """Return a kernel's binaries, starting with those that ran. Kept code has no cubin."""
        if kernel in self.built.answers and not self.built.answers[kernel].binary:
            return []
        built = self.built.binaries.get(kernel, {})
        kept = self.kept[kernel].binaries() if kernel in self.kept else []
        # Code that was compiled here has SASS only if a page needs it and no record keeps it.
        kept = [b for b in kept if b.target not in built or not built[b.target].sass]
        taken = {binary.target for binary in kept}
        return [*kept, *(b for b in built.values() if b.has_code and b.target not in taken)]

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

    def code_digest(self, kernel: str) -> str:
        """Return a digest that changes whenever `binaries` does, without reading any kept code."""
        answer = self.built.answers.get(kernel)
        parts = [repr(self.kept.get(kernel)), str(answer and answer.problems)]
        return digest(*parts, self.built.digests.get(kernel, ""))
