"""Finds the scripts and notebooks of a folder, and names their pages."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator, Mapping
from fnmatch import fnmatchcase
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from tiledoc.examples.document import Document
from tiledoc.examples.notebook import is_notebook, read_notebook
from tiledoc.examples.script import is_example, is_markdown, read_script
from tiledoc.model.source import digest

_HEADERS = [f"{n}.{kind}" for n in ("gallery_header", "readme") for kind in ("rst", "txt", "md")]
#: For each pattern, the options of the files that match it, or None to leave them out.
Patterns = Mapping[str, Mapping[str, object] | None]


class Example(NamedTuple):
    docname: str
    path: Path
    options: Mapping[str, object]

    @property
    def folder(self) -> Path:
        return self.path.parent

    @property
    def markup(self) -> str:
        return "md" if is_notebook(self.path) or is_markdown(_text(self.path)) else "rst"


class Gallery(NamedTuple):
    """A folder of examples, which gets an index page."""

    docname: str
    folder: Path
    #: The file that introduces it.
    header: Path | None
    examples: list[Example]
    sections: list[Gallery]

    @property
    def markup(self) -> str:
        return "md" if self.header and self.header.suffix.lower() == ".md" else "rst"

    @property
    def path(self) -> Path:
        return self.header or self.folder

    def walk(self) -> Iterator[Gallery]:
        yield self
        for section in self.sections:
            yield from section.walk()


def find(target: str, folder: Path, patterns: Patterns, inside: str = "") -> Gallery:
    """Under a header, only subfolders with a header of their own count, as in sphinx-gallery."""
    entries = sorted(os.scandir(folder), key=lambda entry: _natural(entry.name))
    names = {entry.name.lower(): entry.name for entry in entries}
    header = next((folder / names[name] for name in _HEADERS if name in names), None)
    examples, sections = [], []
    for entry in entries:
        path, name = Path(entry.path), f"{inside}{entry.name}"
        options = options_for(name, patterns)
        if options is None or entry.name.startswith((".", "__")):
            continue
        if entry.is_dir():
            if not entry.name.startswith("_") and not entry.is_symlink():
                section = find(f"{target}/{entry.name}", path, patterns, f"{name}/")
                if (section.examples or section.sections) and (section.header or not header):
                    sections.append(section)
        elif _is_page(path):
            examples.append(Example(_docname(target, path.stem), path, options))
    return Gallery(_docname(target, "index"), folder, header, examples, sections)


def read(path: Path) -> Document:
    return read_notebook(path) if is_notebook(path) else read_script(path)


def options_for(name: str, patterns: Patterns) -> dict[str, object] | None:
    """Merge the options of the patterns that match a file's name, or its path in the gallery."""
    merged: dict[str, object] | None = {}
    for pattern, options in patterns.items():
        if matches(name, pattern):
            own = {key.lower().strip(":"): value for key, value in (options or {}).items()}
            merged = None if options is None else (merged or {}) | own
    return merged


def matches(name: str, pattern: str) -> bool:
    return any(fnmatchcase(each, pattern) for each in (name, PurePosixPath(name).name))


def run_name(docname: str) -> str:
    """Name a page's run, and so the folder of its records."""
    name = docname.lower().replace("/", "-")
    if re.fullmatch(r"[a-z0-9_-]{1,100}", name):
        return name
    return f"{re.sub(r'[^a-z0-9_-]+', '-', name)[-90:]}-{digest(docname)[:6]}".lstrip("-")


def _is_page(path: Path) -> bool:
    if path.suffix.lower() == ".py":
        return path.name != "conf.py" and is_example(_text(path))
    return is_notebook(path)


def _text(path: Path) -> str:
    try:
        return path.read_text("utf-8-sig", "replace")
    except OSError:
        return ""


def _docname(target: str, stem: str) -> str:
    return PurePosixPath(f"./{target}/{stem}").as_posix()


def _natural(name: str) -> list[tuple[int, str]]:
    """Sort ``2-copy`` before ``10-matmul``."""
    parts = re.findall(r"([0-9]*)([^0-9]*)", name.lower())
    return [
        (int(digits) if digits else 1 << 62, words) for digits, words in parts if digits or words
    ]
