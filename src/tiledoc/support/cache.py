"""tiledoc's cache. Everything in it can be made again, so a damaged entry is only a miss."""

from __future__ import annotations

import contextlib
import hashlib
import os
import pickle
import re
import time
from codecs import BOM_UTF8
from collections.abc import Callable, Collection, Iterator
from functools import cache
from pathlib import Path
from typing import Any, TypeVar

from tiledoc.model.source import digest
from tiledoc.support.files import write_atomically

T = TypeVar("T")
#: A folder of the cache holds at most this much. The entries that were used longest ago go first.
MAX_BYTES = 1 << 30
_DAY = 86400
_ENTRY = re.compile("[0-9a-f]{64}")
_PACKAGE = Path(__file__).parents[1]


def files_in(folder: Path) -> Iterator[tuple[str, bytes]]:
    """Return each file's path within a folder, and its contents.

    Hidden files and bytecode are left out.

    Every build reads all of tiledoc this way, and `pathlib` would take twice as long.
    """
    for parent, folders, names in os.walk(folder):
        folders[:] = sorted(name for name in folders if not name.startswith((".", "__pycache__")))
        inside = f"{parent}/"[len(str(folder)) + 1 :].replace(os.sep, "/")
        for name in sorted(name for name in names if not name.startswith(".")):
            with open(f"{parent}/{name}", "rb", buffering=0) as file:  # noqa: PTH123
                yield inside + name, file.read()


def digest_of(folder: Path) -> str:
    """Return a digest of the contents of every file in a folder, at any depth."""
    summary = hashlib.sha256()
    for name, data in files_in(folder):
        summary.update(name.encode() + data)
    return summary.hexdigest()


def library_digest(folders: Collection[Path]) -> str:
    """Return a short digest of headers that any checkout of them has, or "" if there are none."""
    summaries, present = [], False
    for folder in folders:
        summary = hashlib.sha256()
        for name, data in files_in(folder):
            summary.update(name.encode() + data.removeprefix(BOM_UTF8).replace(b"\r\n", b"\n"))
            present = True
        summaries.append(summary.hexdigest())
    return digest(*summaries)[:8] if present else ""


#: Code does not change while Python runs it, so each of its folders is read once.
code_digest = cache(digest_of)


@cache
def _trim(folder: Path) -> None:
    """Delete the entries that do not fit. Once in each process that adds to a folder is enough."""
    entries = [(e.stat(), e.path) for e in os.scandir(folder) if _ENTRY.fullmatch(e.name)]
    room = MAX_BYTES
    for stat, path in sorted(entries, key=lambda entry: -entry[0].st_mtime):
        room -= stat.st_size
        if room < 0:
            Path(path).unlink(missing_ok=True)


class Cache:
    """Values that last between builds, each under a key that covers all that it was made from.

    A change to tiledoc's own code empties the cache, except in the folders named by ``ignoring``.
    """

    def __init__(self, folder: Path, ignoring: Collection[str] = ()) -> None:
        self.folder, self._ignoring = folder, ignoring
        self._code = ""

    def get(self, *key: str) -> Any:
        """Return the value, or None if it is absent or damaged."""
        try:
            with self._path(key).open("rb", buffering=0) as file:
                data, used = file.read(), os.fstat(file.fileno()).st_mtime
        except OSError:
            return None
        if used < time.time() - _DAY:
            with contextlib.suppress(OSError):
                os.utime(self._path(key))
        intact = hashlib.sha256(data[32:]).digest() == data[:32]
        return pickle.loads(data[32:]) if intact else None

    def put(self, value: object, *key: str) -> None:
        """Keep a value. Where the folder cannot be written, the build goes on without it."""
        data = pickle.dumps(value)
        with contextlib.suppress(OSError):
            write_atomically(self._path(key), hashlib.sha256(data).digest() + data)
            _trim(self.folder)

    def remember(self, make: Callable[[], T], *key: str) -> T:
        """Return the cached value. If there is none, call ``make`` and cache its result."""
        value: T | None = self.get(*key)
        if value is None:
            value = make()
            self.put(value, *key)
        return value

    def _path(self, key: tuple[str, ...]) -> Path:
        if not self._code:
            skipped = ("__pycache__", *self._ignoring)
            parts = sorted(p for p in _PACKAGE.iterdir() if p.is_dir() and p.name not in skipped)
            self._code = digest(*map(code_digest, parts))
        return self.folder / digest(self._code, *key)
