"""Reads a project's records, and sorts the current ones from the stale ones."""

from __future__ import annotations

import re
from codecs import BOM_UTF8
from collections.abc import Iterator, Mapping
from hashlib import sha256
from typing import NamedTuple

from tiledoc.model.arch import CPU, capability
from tiledoc.model.diagnostics import Diagnostic
from tiledoc.model.kernel import Library
from tiledoc.model.record import Record
from tiledoc.model.run import Run
from tiledoc.model.source import digest
from tiledoc.project import comment_edits, package_files
from tiledoc.project.inputs import run_files
from tiledoc.project.resolution import Project
from tiledoc.records.code import KeptCode
from tiledoc.records.folder import Records
from tiledoc.support.cache import digest_of

LINE_ENDINGS = "only the line endings or the byte-order mark"
#: By format, the bytes that made a data file count as binary.
_NOT_TEXT = {1: re.compile(rb"\0"), 2: re.compile(rb"[\x00-\x08\x0e-\x19\x1c-\x1f]")}


class History(NamedTuple):
    """What the folder of records holds for one run, with the oldest architecture first."""

    current: list[Record]
    #: For each architecture whose record is stale, what has changed since.
    stale: dict[str, list[str]]
    unreadable: list[Diagnostic]


class Recorded(NamedTuple):
    runs: Mapping[str, History]
    #: What the current records keep of each kernel.
    kept: Mapping[str, KeptCode]


def read_records(project: Project) -> Recorded:
    folder = Records(project.settings.records)
    runs, moves = {}, {}
    for name in project.inputs:
        records, unreadable = folder.load(name)
        runs[name] = history = History([], {}, unreadable)
        for record in records:
            if changed := changes(project, project.runs[name], record):
                history.stale[record.device.arch] = changed
            else:
                moved = comment_edits.moves(project, project.runs[name], record)
                moves[name, record.device.arch] = moved
                own = moved.get(f"run {name}")
                history.current.append(comment_edits.renumbered(record, own) if own else record)
    current = [(name, r) for name in sorted(runs) for r in runs[name].current if r.code]
    kept: dict[str, KeptCode] = {}
    for name, record in sorted(current, key=lambda pair: -capability(pair[1].device.arch)):
        for code in record.code:
            if code.kernel not in kept:
                kept[code.kernel] = KeptCode(folder.code)
            key = record.layout and record.layout.keys.get(code.kernel)
            moved_to = comment_edits.of_kernel(moves[name, record.device.arch], code.kernel, record)
            path = folder.path(name, record.device.arch)
            kept[code.kernel].add(code, path, key or project.key_of(code.kernel), moved_to)
    return Recorded(runs, kept)


def changes(project: Project, run: Run, record: Record) -> list[str]:
    """Name what has changed since a record was made. The record is current if nothing has."""
    old, new = record.inputs, project.inputs[run.name]
    changed = ["the run"] if old.run != new.run else []
    changed += [f"kernel {name}" for name in _differing(old.kernels, new.kernels)]
    if files := _differing(old.files, new.files):
        scanner = project.scanner
        paths = (path for name, path in run_files(scanner, run).items() if name in run.data)
        data = {scanner.relative(path): scanner.data(path) for path in paths}
        for name in files:
            if name not in data or old.files.get(name) not in _saved_otherwise(data[name]):
                changed.append(name)
            elif old.files[name] != _hash_as_text(data[name], record.format):
                changed.append(f"{LINE_ENDINGS} of {name}")
    if changed and comment_edits.has_same_code(project, run, record):
        changed = []
    changed += package_files.changed(project, run, record)
    changed += ["its device"] if run.on_cpu != (record.device.arch == CPU) else []
    changed += [f"the library {name}" for name in _changed_libraries(project, run, record)]
    if not changed and record.format > 2 and old.wiring != new.wiring:
        changed.append("which block uses which kernel or file")
    return changed


def _differing(old: Mapping[str, str], new: Mapping[str, str]) -> list[str]:
    return sorted({name for name, _ in old.items() ^ new.items()})


def _saved_otherwise(data: bytes) -> set[str]:
    """Hash data with each kind of line ending, with and without a byte-order mark."""
    plain = _as_text(data)
    forms = (plain, plain.replace(b"\n", b"\r\n"))
    return {sha256(mark + form).hexdigest() for form in forms for mark in (b"", BOM_UTF8)}


def _hash_as_text(data: bytes, record_format: int) -> str:
    """Return the hash that formats 1 and 2 gave a text, whose run got it with LF line endings."""
    binary = _NOT_TEXT.get(record_format)
    is_text = binary and not binary.search(data) and data.decode(errors="replace").encode() == data
    return sha256(_as_text(data)).hexdigest() if is_text else ""


def _as_text(data: bytes) -> bytes:
    return data.removeprefix(BOM_UTF8).replace(b"\r\n", b"\n")


def _changed_libraries(project: Project, run: Run, record: Record) -> Iterator[str]:
    """List the libraries that are on this machine, and are not what the record used."""
    used, reached = record.inputs.libraries, project.inputs[run.name].libraries
    stated = (library for kernel in project.kernels_of(run) for library in kernel.libraries)
    for library in dict.fromkeys(stated):
        # An older record names a library only if a kernel that compiled included it directly.
        if library.name in used or (library.name in reached and record.format > 2):
            now = project.scanner.library(library)
            changed = now and now != used.get(library.name)
            if changed and (record.format > 2 or used[library.name] != _as_saved(library)):
                yield library.name


def _as_saved(library: Library) -> str:
    """Return the digest that format 2 gave a library, which depended on its line endings."""
    return digest(*map(digest_of, library.folders))[:8]
