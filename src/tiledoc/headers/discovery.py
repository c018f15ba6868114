"""Finds the headers that the settings name, and the name that pages use for each."""

from __future__ import annotations

import hashlib
import os
from collections.abc import Iterator
from fnmatch import fnmatch
from pathlib import Path
from typing import NamedTuple

from tiledoc.model.diagnostics import Diagnostic, Location, suggest
from tiledoc.model.source import CPP_SUFFIXES, MAX_SOURCE_BYTES


class Settings(NamedTuple):
    """The settings of the header reference. Every path is absolute."""

    headers: tuple[Path, ...]
    include_roots: tuple[Path, ...] = ()
    #: The user's macros, each with what it stands for.
    macros: tuple[tuple[str, str], ...] = ()
    #: Where a mistake in these settings is reported.
    location: Location = Location("conf.py", 1)
    #: The user's own commands, each with the text that it stands for.
    aliases: tuple[tuple[str, str], ...] = ()
    #: Whether mistakes in comments are warnings.
    check_comments: bool = False
    #: Patterns for the names of the files, and of the symbols, that get no pages and no entries.
    excluded_files: tuple[str, ...] = ()
    excluded_symbols: tuple[str, ...] = ()
    private_members: bool = True

    @property
    def roots(self) -> tuple[Path, ...]:
        """The include roots, then the documented folders themselves."""
        folders = (path if path.is_dir() else path.parent for path in self.headers)
        return tuple(dict.fromkeys((*self.include_roots, *folders)))


def _walk(folder: Path) -> Iterator[Path]:
    for parent, folders, files in os.walk(folder):
        folders[:] = [name for name in folders if not name.startswith(".")]
        wanted = (name for name in files if name.lower().endswith(CPP_SUFFIXES) and name[0] != ".")
        yield from (Path(parent, name) for name in wanted)


def names_of(path: Path, roots: tuple[Path, ...]) -> Iterator[str]:
    """Yield names for a header: its path below the first root, and then longer and longer ones.

    The longer names are for when another header has taken the shorter.
    """
    root = next((root for root in roots if path.is_relative_to(root)), path.parent)
    return (path.relative_to(folder).as_posix() for folder in (root, *root.parents))


def find_headers(settings: Settings) -> tuple[dict[str, Path], list[Diagnostic]]:
    problems = [
        f'tiledoc_include_roots: there is no folder "{root}"'
        for root in settings.include_roots
        if not root.is_dir()
    ]
    paths: list[Path] = []
    for entry in settings.headers:
        found = [entry] if entry.is_file() else sorted(_walk(entry))
        paths += found
        if not entry.exists():
            near = suggest(entry.name, (path.name for path in entry.parent.glob("*")))
            problems.append(f'tiledoc_headers: there is no file or folder "{entry}"{near}')
        elif not found:
            problems.append(f'tiledoc_headers: "{entry}" holds no {", ".join(CPP_SUFFIXES)} file')
    headers: dict[str, Path] = {}
    roots = settings.roots
    for path in dict.fromkeys(paths):
        name = next(name for name in names_of(path, roots) if name not in headers)
        # The slash lets "*/detail/*" also match a folder that lies directly in a root.
        if not any(fnmatch(n, p) for p in settings.excluded_files for n in (name, f"/{name}")):
            headers[name] = path
    diagnostics = [Diagnostic(settings.location, "header", problem) for problem in problems]
    return dict(sorted(headers.items())), diagnostics


def fingerprint(path: str | Path) -> str | None:
    """Hash a file's contents. Return None if there is no such file."""
    try:
        if not Path(path).is_file():
            return None
        with Path(path).open("rb") as file:
            return hashlib.sha256(file.read(MAX_SOURCE_BYTES + 1)).hexdigest()
    except OSError as error:
        return error.strerror
