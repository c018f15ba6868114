"""Finds the code that a project's current records keep."""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

from tiledoc.model.binary import Binary
from tiledoc.model.diagnostics import Location
from tiledoc.model.record import Kept
from tiledoc.project.kept.folder import MAX_BYTES, CodeFolder

if TYPE_CHECKING:
    from tiledoc.project.contents import Project

TOO_LARGE = f"has more code than the {MAX_BYTES >> 20} MB that one record may keep"


class KeptCode:
    """The code that is kept of one kernel.

    Its files have been verified, and are read on first use.
    """

    def __init__(self, folder: CodeFolder, key: str) -> None:
        self._folder, self.key = folder, key
        #: The newest GPU's files come first. A file that several records name is listed only once.
        self.files: dict[str, Kept] = {}
        #: Whether a record left some of the code out, as it was past the size limit.
        self.too_large = False
        #: Each file that is missing or damaged, with the record that names it.
        self.damaged: dict[Path, Path] = {}
        self._binaries: list[Binary] | None = None

    def __repr__(self) -> str:
        return f"KeptCode({list(self.files.values())}, {self.too_large}, {bool(self.damaged)})"

    @property
    def whole(self) -> bool:
        return not self.too_large and not self.damaged

    @property
    def targets(self) -> set[str]:
        return {kept.target for kept in self.files.values()}

    def add(self, kept: Kept) -> None:
        if kept.ran or kept.digest not in self.files:
            self.files[kept.digest] = kept

    def load(self, kept: Kept) -> Binary | None:
        return self._folder.load(kept, self.key) if kept.digest in self.files else None

    def binaries(self) -> list[Binary]:
        """One binary for each target and variant. Those that ran come first."""
        if self._binaries is None:
            from tiledoc.ptx.pruning import joined

            chosen: dict[tuple[str, str], Binary] = {}
            for kept in sorted(self.files.values(), key=lambda kept: not kept.ran):
                place = kept.target, kept.variant
                if place not in chosen or not (chosen[place].ran or chosen[place].sass):
                    chosen[place] = self._folder.load(kept, self.key)
                elif chosen[place].omitted:
                    more = joined(chosen[place], self._folder.load(kept, self.key))
                    chosen[place] = more or chosen[place]
            self._binaries = list(chosen.values())
        return self._binaries


def find_kept(project: Project) -> dict[str, KeptCode]:
    """Return the code of each kernel that a current record names."""
    records = project.records
    found: dict[str, KeptCode] = {}
    for run, arch, kept in _named(project):
        if kept.kernel not in found:
            found[kept.kernel] = KeptCode(records.code, project.key_of(kept.kernel))
        code = found[kept.kernel]
        if not kept.digest:
            code.too_large = True
        elif records.code.holds(kept, code.key):
            code.add(kept)
        else:
            code.damaged.setdefault(records.code.path(kept), records.path(run, arch))
    return found


def report_kept(project: Project) -> None:
    """Say which code was too large to keep, and warn once if any is missing or damaged."""
    found = project.results.kept
    for name in (name for name, code in found.items() if code.too_large):
        project.progress(f"tiledoc: kernel {name} {TOO_LARGE}, so it needs a compiler to be shown")
    if damaged := {
        file: record for code in found.values() for file, record in code.damaged.items()
    }:
        (file, record), *others = damaged.items()
        name = file.relative_to(project.records.folder).as_posix()
        more = f" ({len(damaged)} such files are)" if others else ""
        problem = (
            f"{name}, which holds the code of this record's kernel, is missing or damaged{more}; "
            'restore it from version control, or run "tiledoc check" on a GPU'
        )
        project.warn(Location(str(record), 1), "record", problem)


def _named(project: Project) -> Iterator[tuple[str, str, Kept]]:
    """List the code that each current record names, with its run and GPU, newest GPU first."""
    current = [
        (run, record)
        for run, inputs in sorted(project.inputs.items())
        for record in project.records.load(run)[0]
        if record.code and record.inputs == inputs
    ]
    current.sort(key=lambda pair: int(pair[1].device.arch[3:]), reverse=True)
    for run, record in current:
        yield from ((run, record.device.arch, kept) for kept in record.code)
