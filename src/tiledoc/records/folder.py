"""The folder of records, which has ``<run>/<architecture>.json`` and the code that they keep."""

from __future__ import annotations

import os
import re
from pathlib import Path

from tiledoc.model.diagnostics import Diagnostic, InputError, Location
from tiledoc.model.record import Record
from tiledoc.records.code import CodeFolder
from tiledoc.records.format import decode

FILE_NAME = re.compile(r"(sm_\d+|cpu)\.json")


class Records:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.code = CodeFolder(folder)

    def path(self, run: str, arch: str) -> Path:
        return self.folder / run / f"{arch}.json"

    def load(self, run: str) -> tuple[list[Record], list[Diagnostic]]:
        """Return a run's records, oldest architecture first, and a problem for each bad one."""
        folder = self.folder / run
        records, problems = [], []
        try:
            names = os.listdir(folder)  # noqa: PTH208 (twice as fast)
        except (FileNotFoundError, NotADirectoryError):
            return [], []
        except OSError as error:
            return [], [_unreadable(folder, error)]
        for name in sorted(filter(FILE_NAME.fullmatch, names), key=lambda n: (len(n), n)):
            path = folder / name
            try:
                records.append(decode(path.read_bytes(), path))
            except InputError as error:
                problems.append(error.diagnostic("record", Location(str(path), 1)))
            except OSError as error:
                problems.append(_unreadable(path, error))
        return records, problems


def _unreadable(path: Path, error: OSError) -> Diagnostic:
    return Diagnostic(Location(str(path), 1), "record", f"this cannot be read: {error.strerror}")
