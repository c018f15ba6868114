"""The folder of records, which has ``<run>/<architecture>.json`` and the code that they keep."""

from __future__ import annotations

import os
import re
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from tiledoc.model.diagnostics import Diagnostic, InputError, Location
from tiledoc.model.record import Record
from tiledoc.project.files import write_atomically
from tiledoc.records.code import CodeFolder, mentioned
from tiledoc.records.format import NewerFormatError, decode, encode

FILE_NAME = re.compile(r"sm_\d+\.json")


class Records:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.code = CodeFolder(folder)

    def path(self, run: str, arch: str) -> Path:
        return self.folder / run / f"{arch}.json"

    def load(self, run: str) -> tuple[list[Record], list[Diagnostic]]:
        """Return a run's records, oldest architecture first, and a problem for each bad one."""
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

    def save(
        self, run: str, record: Record, key_of: Callable[[str], str], *, update: bool = False
    ) -> bool:
        """Write a record, unless the stored one says the same and its code is whole."""
        path, old, before = self.path(run, record.device.arch), None, b""
        try:
            before = path.read_bytes()
            old = decode(before, path)
        except NewerFormatError:
            return False
        except (FileNotFoundError, InputError):
            pass
        if old and not old.repeated_by(record):
            old = None
        repeats = old and not update and not record.adds_to(old)
        if old and repeats and self._has_its_code(old, key_of):
            return False
        record = replace(record, code=list(self.code.keep(record, key_of)))
        # The same toolchain makes the same files again, and then the record can stay as it is.
        if old and repeats and self._has_its_code(old, key_of):
            self.code.discard(mentioned(encode(record)))
            return True
        if old:
            record.inherit(old)
        write_atomically(path, encode(record))
        self.code.discard(mentioned(before) - mentioned(encode(record)))
        return True

    def _has_its_code(self, record: Record, key_of: Callable[[str], str]) -> bool:
        """Whether every file of code that a current record names is present and undamaged."""
        return all(self.code.holds(k, key_of(k.kernel)) for k in record.code if k.digest)
