"""The folder of records: ``<run>/<architecture>.json``."""

from __future__ import annotations

import json
import os
import re
from dataclasses import asdict, replace
from pathlib import Path

from tiledoc.model.diagnostics import Diagnostic, InputError, Location
from tiledoc.model.record import FORMAT, Record
from tiledoc.project.files import write_atomically
from tiledoc.project.kept.folder import CodeFolder

FILE_NAME = re.compile(r"sm_\d+\.json")
_REMEDY = "restore it from version control, or delete it and build on a GPU"


class NewerFormatError(InputError):
    """A record that only a later tiledoc can read. It is never overwritten."""


def encode(record: Record) -> bytes:
    fields = asdict(replace(record, binaries=[], timings=[]))
    del fields["binaries"], fields["timings"]
    text = json.dumps(fields, indent=2, sort_keys=True, allow_nan=False)
    return f"{text}\n".encode()


def decode(data: bytes, path: Path, remedy: str = _REMEDY) -> Record:
    import msgspec

    def damaged(why: str, line: int = 1) -> InputError:
        name = f"{path.parent.name}/{path.name}"
        return InputError(f"the record {name} {why}; {remedy}", Location(str(path), line))

    try:
        fields = json.loads(data)
        stated = fields.get("format") if isinstance(fields, dict) else None
        if isinstance(stated, int) and stated > FORMAT:
            raise NewerFormatError(
                f"the record {path.parent.name}/{path.name} has format {stated}, and this tiledoc "
                f"reads format {FORMAT}; upgrade tiledoc",
                Location(str(path), 1),
            )
        record = msgspec.convert(fields, Record)
    except json.JSONDecodeError as error:
        if conflict := re.search(rb"^<{7}", data, re.MULTILINE):
            line = data.count(b"\n", 0, conflict.start()) + 1
            raise damaged("holds a merge conflict", line) from None
        raise damaged(f"is truncated or damaged ({error.msg})", error.lineno) from None
    except (msgspec.ValidationError, ValueError, RecursionError) as error:
        raise damaged(f"is damaged ({error})") from None
    record.binaries = []
    if record.device.arch != path.stem:
        raise damaged(f"was made on {record.device.arch}")
    if not record.consistent:
        raise damaged(f'says "{record.state}", which its contents do not bear out')
    return record


class Records:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.code = CodeFolder(folder)
        self._loaded: dict[str, tuple[list[Record], list[Diagnostic]]] = {}

    def path(self, run: str, arch: str) -> Path:
        return self.folder / run / f"{arch}.json"

    def load(self, run: str) -> tuple[list[Record], list[Diagnostic]]:
        """Return a run's records, oldest architecture first, and a problem for each bad one."""
        if run not in self._loaded:
            self._loaded[run] = self._read(run)
        return self._loaded[run]

    def _read(self, run: str) -> tuple[list[Record], list[Diagnostic]]:
        folder = self.folder / run
        names = os.listdir(folder) if folder.is_dir() else []  # noqa: PTH208 (twice as fast)
        records, problems = [], []
        for name in sorted(filter(FILE_NAME.fullmatch, names), key=lambda n: (len(n), n)):
            path = folder / name
            try:
                records.append(decode(path.read_bytes(), path))
            except InputError as error:
                problems.append(error.diagnostic("record", Location(str(path), 1)))
        return records, problems

    def stored(self, run: str, arch: str) -> tuple[Record | None, bytes]:
        """Read one record from disk again. Return it, or None if it is bad, with its bytes."""
        path, data = self.path(run, arch), b""
        try:
            data = path.read_bytes()
            return decode(data, path), data
        except NewerFormatError:
            raise
        except (FileNotFoundError, InputError):
            return None, data

    def write(self, run: str, record: Record) -> None:
        self._loaded.pop(run, None)
        write_atomically(self.path(run, record.device.arch), encode(record))
