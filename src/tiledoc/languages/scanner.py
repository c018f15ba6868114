"""Finds the project's files that code includes or imports, and reads each of them once."""

from __future__ import annotations

import os
from collections.abc import Sequence
from functools import cache
from pathlib import Path

from tiledoc import languages
from tiledoc.languages import native_sources
from tiledoc.languages.imports import imported, module_files
from tiledoc.model.diagnostics import InputError
from tiledoc.model.kernel import Kernel, Library
from tiledoc.model.source import Source, digest, file_digest
from tiledoc.support.cache import library_digest

MAX_DATA_BYTES = 256 << 20


class Scanner:
    """Finds and reads a project's files.

    It reads each only once, so make a new one for each build.
    """

    def __init__(self, root: Path) -> None:
        self.root = root
        self._sources: dict[Path, Source] = {}
        self._data: dict[Path, bytes] = {}
        self._libraries: dict[Library, str] = {}
        self._native: dict[str, str] = {}
        self._reached: dict[Kernel, dict[str, Path]] = {}
        self._imported = cache(lambda *importer: list(dict.fromkeys(imported(*importer))))
        #: Many records may name the same file of a package.
        self.file_digest = cache(file_digest)

    def includes(self, kernel: Kernel) -> dict[str, Path]:
        """Return the project's files that a kernel reads, by the names that it uses for them."""
        if kernel not in self._reached:
            reached: dict[str, Path] = {}
            for block in (*kernel.earlier, kernel):
                reached |= languages.get(block.language).reads(block, self)
            self._reached[kernel] = reached
        return self._reached[kernel]

    def modules(self, source: Source, folders: Sequence[Path]) -> dict[str, Path]:
        """Return the modules in ``folders`` that Python source imports, at any depth."""
        found: dict[str, Path] = {}
        self._add_modules(source, "", folders, found)
        return found

    def library(self, library: Library) -> str:
        """Return a digest of a library's files, or "" if it is not on this machine."""
        if library not in self._libraries:
            self._libraries[library] = library_digest(library.folders)
        return self._libraries[library]

    def native_sources(self, package: str) -> str:
        if package not in self._native:
            self._native[package] = native_sources.digest_in(self.root, package)
        return self._native[package]

    def data(self, path: Path) -> bytes:
        """Read a ``:data:`` file, byte for byte."""
        if path not in self._data:
            self._data[path] = _read_data(path)
        return self._data[path]

    def source(self, path: Path) -> Source:
        if path not in self._sources:
            self._sources[path] = Source.read(path)
        return self._sources[path]

    def digest(self, path: Path) -> str:
        return digest(self.source(path).canonical)

    def relative(self, path: Path) -> str:
        return Path(os.path.relpath(path, self.root)).as_posix()

    def _add_modules(
        self, source: Source, package: str, folders: Sequence[Path], found: dict[str, Path]
    ) -> None:
        pending = [(source, package)]
        while pending:
            for module in self._imported(*pending.pop()):
                names = module_files(module.replace(".", "/"))
                paths = ((name, folder / name) for folder in folders for name in names)
                name, path = next((pair for pair in paths if pair[1].is_file()), ("", None))
                if path and name not in found:
                    found[name] = path
                    pending.append((self.source(path), ".".join(name.split("/")[:-1])))


def _read_data(path: Path) -> bytes:
    try:
        if path.stat().st_size > MAX_DATA_BYTES:
            raise InputError(f"{path.name} is larger than the limit of {MAX_DATA_BYTES >> 20} MB")
        return path.read_bytes()
    except OSError as error:
        raise InputError(f"cannot read {path.name}: {error.strerror}") from None
