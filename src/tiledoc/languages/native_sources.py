"""Hashes the files from which a package's compiled code is built.

The built files cannot stand for that code. They differ between machines, and a machine that only
builds the site has none.
"""

from __future__ import annotations

import os
import re
import subprocess
from pathlib import Path

from tiledoc.languages.imports import module_files
from tiledoc.model.source import digest, file_digest

_NATIVE = re.compile(r"\.(c|cc|cpp|cxx|cu|cuh|h|hh|hpp|hxx|inc|inl|ptx|pyx|pxd|rs|td)$", re.I)
_NOT_BUILT = re.compile(r"(^|/)(doc|test|example|tutorial|benchmark)s?/", re.I)


def digest_in(folder: Path, package: str) -> str:
    """Return "" unless the folder is in a Git repository that holds the package and such files."""
    command = ["git", "ls-files", "-z", ":/"]
    try:
        listed = subprocess.run(command, cwd=folder, capture_output=True).stdout
    except FileNotFoundError:  # Git is not installed.
        return ""
    names, starts = os.fsdecode(listed).split("\0"), module_files(f"/{package}")
    if not (places := [name for name in names if f"/{name}".endswith(starts)]):
        return ""
    # The files below the folder are the pages' own kernels, unless the package is there too.
    if all(place.startswith("../") for place in places):
        names = [name for name in names if name.startswith("../")]
    paths = (folder / n for n in names if _NATIVE.search(n) and not _NOT_BUILT.search(n))
    found = sorted(f"{path.name} {file_digest(path)}" for path in paths if path.is_file())
    return digest(*found) if found else ""
