"""Which headers include which. Undocumented files under an include root are followed too."""

from __future__ import annotations

import os
from collections.abc import Iterable, Mapping
from pathlib import Path

from tiledoc.headers.discovery import fingerprint, names_of
from tiledoc.headers.parse.lexing import directive_lines, strip_literals
from tiledoc.headers.parse.preprocessor import Preprocessed
from tiledoc.model.diagnostics import InputError
from tiledoc.model.source import read_text

Edges = Mapping[str, list[str]]


class IncludeGraph:
    def __init__(self, documented: Mapping[str, Path], roots: tuple[Path, ...]) -> None:
        self.roots = roots
        self.paths = dict(documented)
        self._names = {str(path): name for name, path in documented.items()}
        #: Each path that was read or tried, with a digest of what it held.
        self.contents = {path: fingerprint(path) for path in self._names}
        self.includes: dict[str, list[str]] = {}
        self.included_by: dict[str, list[str]] = {}
        #: What follows ``#define``, in every file that was reached. Include guards are left out.
        self.defines: list[str] = []
        waiting = list(documented)
        for name in waiting:
            if name in self.paths and name not in self.includes:
                self.includes[name] = self._scan(name)
                waiting += self.includes[name]
        for name, targets in sorted(self.includes.items()):
            for target in targets:
                self.included_by.setdefault(target, []).append(name)

    def _scan(self, name: str) -> list[str]:
        try:
            text = directive_lines(read_text(self.paths[name], errors="replace"))
        except InputError:  # Reported if the file is one to document.
            return []
        source = Preprocessed(strip_literals(text)[0])
        self.defines += (d.rest for d in source.live("define") if d.rest != source.guard)
        folders = [self.paths[name].parent]
        found = (self.resolve(include.written, folders) for include in source.includes(text))
        return [target for target in dict.fromkeys(found) if target != name]

    def resolve(self, written: str, folders: Iterable[Path]) -> str:
        """Return an included file's name. One that is not found is called ``<written>``."""
        relative = written.strip().replace("\\", "/")
        for folder in (*folders, *self.roots):
            path = os.path.normpath(f"{folder}/{relative}")
            if path not in self.contents:
                self.contents[path] = fingerprint(path)
            if path not in self._names and self.contents[path]:
                name = next(n for n in names_of(Path(path), self.roots) if n not in self.paths)
                self._names[path], self.paths[name] = name, Path(path)
            if path in self._names:
                return self._names[path]
        return f"<{written}>"


def reach(edges: Edges, starts: Iterable[str]) -> dict[str, str]:
    """Find each reachable file, nearest first, with the one before it on a shortest route."""
    before = dict.fromkeys(starts, "")
    waiting = list(before)
    for name in waiting:
        for target in edges.get(name, ()):
            if target not in before:
                before[target] = name
                waiting.append(target)
    return before
