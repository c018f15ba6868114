"""Stores a new record, and the code that ran beside it."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager

from tiledoc.execute.worker.state import MAX_LISTED
from tiledoc.languages.interface import SASS
from tiledoc.model.binary import Binary
from tiledoc.model.job import Job
from tiledoc.model.record import Kept, Record
from tiledoc.project.contents import Project
from tiledoc.project.kept import encoding
from tiledoc.project.kept.folder import MAX_BYTES, mentioned
from tiledoc.project.record_folder import NewerFormatError, encode
from tiledoc.ptx import pruning


def save(project: Project, run: str, record: Record, *, update: bool = False) -> bool:
    """Write a record, unless the stored one says the same and its code is whole."""
    records = project.records
    try:
        old, before = records.stored(run, record.device.arch)
    except NewerFormatError:
        return False
    if old and not old.repeated_by(record):
        old = None
    if old and not update and not record.adds_to(old):
        if has_its_code(project, old):
            return False
        # The same toolchain makes the same files again, and then the record can stay as it is.
        record.code = list(_kept(project, record))
        if has_its_code(project, old):
            records.code.discard(mentioned(encode(record)))
            return True
    else:
        record.code = list(_kept(project, record))
    if old:
        record.inherit(old)
    records.write(run, record)
    records.code.discard(mentioned(before) - mentioned(encode(record)))
    return True


@contextmanager
def preparing(project: Project, jobs: Sequence[Job]) -> Iterator[Future[list[Binary]]]:
    """Disassemble these jobs' kernels into the cache while they execute, to save time afterwards.

    This is skipped if no run seems to launch anything.
    """
    named = (e.name in job.run.source.text for job in jobs for b in job.binaries for e in b.entries)
    launching = any(named)
    every = (binary for job in jobs for binary in (*job.binaries, *job.others))
    likely = [binary for binary in every if launching or _shows_sass(project, binary)]
    with ThreadPoolExecutor(1) as pool:
        yield pool.submit(project.results.compiler.with_sass, likely)


def disassemble(project: Project, records: Sequence[Record]) -> None:
    """Give new records' binaries their SASS, all at once.

    That takes a while, so a kernel that was not launched gets it only if its page shows it.
    """
    places = []
    for record in records:
        launched = {binary.kernel for binary in record.binaries if binary.ran}
        for index, binary in enumerate(record.binaries):
            if binary.kernel in launched or _shows_sass(project, binary):
                places.append((record.binaries, index))
    done = project.results.compiler.with_sass([binaries[index] for binaries, index in places])
    for (binaries, index), binary in zip(places, done, strict=True):
        binaries[index] = binary


def _shows_sass(project: Project, binary: Binary) -> bool:
    return SASS.name in project.results.kernels[binary.kernel].show


def has_its_code(project: Project, record: Record) -> bool:
    """Whether every file of code that a current record names is present and undamaged."""
    code = project.records.code
    return all(code.holds(kept, project.key_of(kept.kernel)) for kept in record.code if kept.digest)


def _kept(project: Project, record: Record) -> Iterator[Kept]:
    room = MAX_BYTES
    disassemble(project, [record])
    for binary in record.binaries:
        reduced = pruning.portable(binary)
        launched = _launched(record, binary)
        if launched and len(binary.ptx or binary.cubin) > pruning.WHOLE_BYTES:
            reduced = pruning.only(reduced, launched)
        encoded = encoding.encode(reduced)
        if len(encoded) > room:
            yield Kept(binary.kernel, binary.target, binary.variant, binary.ran, digest="")
        else:
            room -= len(encoded)
            yield project.records.code.store(binary, encoded, project.key_of(binary.kernel))


def _launched(record: Record, binary: Binary) -> set[str]:
    """Return the symbols of the launched entries, or none if they are not known for sure."""
    names = {launch.entry for launch in record.launches if launch.kernel == binary.kernel}
    if len(record.launches) >= MAX_LISTED:
        return set()
    return {entry.symbol for entry in binary.entries if names & {entry.name, entry.symbol}}
