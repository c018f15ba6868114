"""Writes files so that no reader, other writer or killed build finds half of the work."""

from __future__ import annotations

import os
import sys
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path


def write_atomically(path: Path, data: bytes) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".{path.name}.{os.getpid()}.tmp")
    try:
        partial.write_bytes(data)
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def remove_files(paths: Iterable[Path], within: Path) -> None:
    """Delete files, and the folders below ``within`` that this leaves empty."""
    for path in paths:
        path.unlink(missing_ok=True)
        for folder in path.parents:
            if folder == within or any(folder.iterdir()):
                break
            folder.rmdir()


@contextmanager
def locked(folder: Path) -> Iterator[None]:
    """Make a folder, and keep other processes that lock it waiting. This leaves no file in it."""
    folder.mkdir(parents=True, exist_ok=True)
    with ExitStack() as stack:
        if sys.platform != "win32":
            import fcntl

            descriptor = os.open(folder, os.O_RDONLY)
            stack.callback(os.close, descriptor)
            with suppress(OSError):  # Some network file systems cannot lock a folder.
                fcntl.flock(descriptor, fcntl.LOCK_EX)
        yield
