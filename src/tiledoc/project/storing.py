"""Stores a new record, unless the one that is there says the same or overrules it."""

from __future__ import annotations

from dataclasses import replace
from typing import NamedTuple

from tiledoc.model.diagnostics import InputError
from tiledoc.model.record import Record
from tiledoc.model.run import Run
from tiledoc.project.comment_edits import layout_of
from tiledoc.project.package_files import bare_digests
from tiledoc.project.resolution import Project
from tiledoc.project.staleness import changes
from tiledoc.records import comparing
from tiledoc.records.code import mentioned
from tiledoc.records.folder import Records
from tiledoc.records.format import NewerFormatError, decode, encode
from tiledoc.support.files import locked, write_atomically


class Stored(NamedTuple):
    #: The run's result: the new record, or the stored failure that overrules it.
    record: Record
    written: bool


def store(project: Project, run: Run, record: Record, *, update: bool = False) -> Stored:
    """With ``update``, even a record that says the same as the stored one is written."""
    folder = Records(project.settings.records)
    path, old, before = folder.path(run.name, record.device.arch), None, b""

    def has_its_code(record: Record) -> bool:
        return all(folder.code.holds(k, project.key_of(k.kernel)) for k in record.code if k.digest)

    # Another writer would take the code for unused until the record that names it is there.
    with locked(folder.folder):
        try:
            old = decode(before := path.read_bytes(), path)
        except NewerFormatError:
            return Stored(record, written=False)
        except (FileNotFoundError, InputError):
            pass
        if old and changes(project, run, old):
            old = None
        if old and not run.no_sanitize and comparing.overrules(old, record):
            return Stored(old, written=False)
        same = old and not update and comparing.repeats(old, record)
        if old and same and has_its_code(old):
            return Stored(record, written=False)
        code = list(folder.code.keep(record, project.key_of))
        if layout := layout_of(project, run):
            layout.loaded = bare_digests(project, run, record)
        record = replace(record, code=code, layout=layout)
        # If keeping the new code has only made the old record's files again, it can stay as it is.
        if not (old and same and has_its_code(old)):
            if old and not old.failure and not record.failure:
                record = comparing.inheriting(record, old)
            write_atomically(path, encode(record))
        folder.code.discard(mentioned(before) ^ mentioned(encode(record)))
    return Stored(record, written=True)
