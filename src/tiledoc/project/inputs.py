"""Finds the project files that kernels and runs reach, and hashes all that a record rests on.

This needs no compiler, so any machine can tell whether a record is current.
"""

from __future__ import annotations

import ast
import codecs
import hashlib
import os
import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from tiledoc.instructions.ptx_text import mask_comments
from tiledoc.model.diagnostics import InputError
from tiledoc.model.kernel import Kernel
from tiledoc.model.record import Inputs
from tiledoc.model.run import Run
from tiledoc.model.source import Source, digest, find_file, locate

MAX_DATA_BYTES = 256 << 20
_INCLUDE = re.compile(r'^[ \t]*#[ \t]*include\b[ \t]*(?:"([^"\n]+)"|<([^>\n]+)>|(\w+))', re.M)
_INCLUDE_OPTION = re.compile(r"(-I|--include-path=?|-include=?|--pre-include=?)(.*)")


def include_options(kernel: Kernel, root: Path) -> tuple[list[Path], list[str], list[str]]:
    """A kernel's include folders, its pre-included files, and the rest of its options."""
    folders = list(dict.fromkeys([Path(kernel.source.path).parent, *kernel.folders]))
    forced, rest = [], []
    options = iter(kernel.options)
    for option in options:
        if match := _INCLUDE_OPTION.fullmatch(option):
            value = match[2] or next(options, "")
            if match[1].startswith(("-I", "--include-path")):
                folders.append(root / value)
            else:
                forced.append(value)
        else:
            rest.append(option)
    return folders, forced, rest


class Scanner:
    """Reads each file once. Make a new one for each build."""

    def __init__(self, root: Path) -> None:
        self.root = root
        self._sources: dict[Path, Source] = {}
        self._included: dict[Source, list[tuple[str, bool]]] = {}
        self._reached: dict[Kernel, dict[str, Path]] = {}

    def includes(self, kernel: Kernel) -> dict[str, Path]:
        """The headers that CUDA includes at any depth, or the modules that TIRx imports.

        The keys are their paths from the folder in which each was found. Every ``#if`` branch
        counts.
        """
        if kernel not in self._reached:
            found: dict[str, Path] = {}
            if kernel.language == "cuda":
                found = self._headers(kernel)
            elif kernel.language == "tirx":
                self._add_modules(kernel.source, "", kernel.folders, found)
            self._reached[kernel] = found
        return self._reached[kernel]

    def files(self, run: Run) -> dict[str, Path]:
        """A run's project modules and data files, by the names under which it sees them."""
        found: dict[str, Path] = {}
        self._add_modules(run.source, "", run.folders, found)
        for name in run.data:
            if Path(name).is_absolute():
                raise InputError(f':data: takes relative paths, not "{name}"')
            found[name] = find_file(name, run.folders)
        return found

    def inputs(self, run: Run, kernels: Sequence[Kernel]) -> Inputs:
        files = self.files(run)
        code = [path for name, path in files.items() if name not in run.data]
        code += [path for kernel in kernels for path in self.includes(kernel).values()]
        hashes = {self._relative(path): self.digest(path) for path in code}
        hashes |= {self._relative(files[name]): _data_digest(files[name]) for name in run.data}
        return Inputs(run.digest, {kernel.name: kernel.digest for kernel in kernels}, hashes)

    def source(self, path: Path) -> Source:
        if path not in self._sources:
            self._sources[path] = Source.read(path)
        return self._sources[path]

    def digest(self, path: Path) -> str:
        return digest(self.source(path).canonical)

    def _relative(self, path: Path) -> str:
        return Path(os.path.relpath(path, self.root)).as_posix()

    def _headers(self, kernel: Kernel) -> dict[str, Path]:
        if "include" not in kernel.source.text and not kernel.options:
            return {}
        folders, forced, _ = include_options(kernel, self.root)
        beside = folders[0]
        found: dict[Path, str] = {}
        pending = [(name, True, beside, "") for name in forced]
        pending += [(name, quoted, beside, "") for name, quoted in self._names(kernel.source)]
        while pending:
            name, quoted, folder, prefix = pending.pop()
            local = locate(name, [folder]) if quoted else None
            path = local or locate(name, folders)
            if path and path not in found:
                seen_as = Path(os.path.normpath(Path(prefix if local else "", name)))
                found[path] = seen_as.as_posix()
                names = self._names(self.source(path))
                pending += [(n, q, path.parent, str(seen_as.parent)) for n, q in names]
        # Two files can go by one name; the key of the second then carries its folder too.
        by_name: dict[str, Path] = {}
        for path, name in sorted(found.items()):
            by_name[self._relative(path) if name in by_name else name] = path
        return by_name

    def _names(self, source: Source) -> list[tuple[str, bool]]:
        """What a source includes, and whether in quotes."""
        if source not in self._included:
            text = mask_comments(source.text)
            matches = list(_INCLUDE.finditer(text))
            if macro := next((match for match in matches if match[3]), None):
                raise InputError(
                    f"#include {macro[3]} hides the file behind a macro, so its changes would go "
                    "unnoticed; name the file",
                    source.at(text.count("\n", 0, macro.start()) + 1),
                )
            self._included[source] = [(m[1] or m[2], bool(m[1])) for m in matches]
        return self._included[source]

    def _add_modules(
        self, source: Source, package: str, folders: Sequence[Path], found: dict[str, Path]
    ) -> None:
        for module in _imports(source, package):
            stem = module.replace(".", "/")
            candidates = ((n, folder) for folder in folders for n in _module_files(stem))
            name, folder = next(((n, f) for n, f in candidates if (f / n).is_file()), ("", None))
            if folder and name not in found:
                found[name] = folder / name
                parent = ".".join(name.split("/")[:-1])
                self._add_modules(self.source(found[name]), parent, folders, found)


def _module_files(stem: str) -> tuple[str, str]:
    return f"{stem}/__init__.py", f"{stem}.py"


def parse_python(source: Source) -> ast.Module:
    try:
        return ast.parse(source.text)
    except (SyntaxError, ValueError, RecursionError, MemoryError) as error:
        message = getattr(error, "msg", error)
        line = getattr(error, "lineno", None) or 1
        raise InputError(f"{type(error).__name__}: {message}", source.at(line)) from None


def _imports(source: Source, package: str) -> Iterator[str]:
    """Every module that a source might load, with the packages above it."""
    if "import" not in source.text:
        return
    for node in ast.walk(parse_python(source)):
        names: list[str] = []
        if isinstance(node, ast.Import):
            names = [alias.name for alias in node.names]
        elif isinstance(node, ast.ImportFrom):
            parts = package.split(".")
            base = parts[: len(parts) - node.level + 1] if node.level else []
            names = [".".join(filter(None, [*base, node.module, a.name])) for a in node.names]
        for name in names:
            parts = name.split(".")
            yield from (".".join(parts[: n + 1]) for n in range(len(parts)))


def _data_digest(path: Path) -> str:
    if path.stat().st_size > MAX_DATA_BYTES:
        raise InputError(f"{path.name} is larger than the limit of {MAX_DATA_BYTES >> 20} MB")
    data = path.read_bytes()
    # As in git, a file with no NUL byte is text, whose line endings a checkout may change.
    if b"\0" not in data:
        data = data.removeprefix(codecs.BOM_UTF8).replace(b"\r\n", b"\n")
    return hashlib.sha256(data).hexdigest()
