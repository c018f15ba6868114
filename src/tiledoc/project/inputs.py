"""Hashes everything that a record depends on.

This needs no compiler, so any machine can tell whether a record is current.
"""

from __future__ import annotations

import hashlib
import json
import os
import re
from collections.abc import Sequence
from pathlib import Path

from tiledoc import languages
from tiledoc.languages.scanner import Scanner
from tiledoc.model.diagnostics import InputError
from tiledoc.model.kernel import Kernel
from tiledoc.model.record import Inputs
from tiledoc.model.run import Run
from tiledoc.model.source import digest, find_file

__all__ = ["Scanner", "contents", "inputs_of", "run_files", "with_named_data"]
_FILE_NAME = re.compile(r"""(?<=["'])(?:\./)?([\w.][\w ./+-]{0,200}\.\w{1,20})(?=["'])""")


def with_named_data(run: Run) -> Run:
    """Add to a script's data each file beside it whose name stands in its code as a string."""
    if not run.cells:
        return run
    path = Path(run.source.path)
    names = (name for name in _FILE_NAME.findall(run.source.text) if name != path.name)
    named = (name for name in names if os.path.isfile(path.parent / name))  # noqa: PTH113 (a name may be too long)
    return run._replace(data=tuple(dict.fromkeys([*run.data, *named])))


def run_files(scanner: Scanner, run: Run) -> dict[str, Path]:
    """Return a run's project modules and data files, by the names under which it sees them."""
    found: dict[str, Path] = {}
    for block in (*run.earlier, run):
        found = scanner.modules(block.source, block.folders) | found
    for name in run.data:
        if Path(name).is_absolute():
            raise InputError(f':data: takes relative paths, not "{name}"')
        found[name] = find_file(name, run.folders)
    return found


def inputs_of(scanner: Scanner, run: Run, kernels: Sequence[Kernel]) -> Inputs:
    files = run_files(scanner, run)
    code = [path for name, path in files.items() if name not in run.data]
    code += [path for kernel in kernels for path in scanner.includes(kernel).values()]
    hashes = {scanner.relative(path): scanner.digest(path) for path in code}
    for name in run.data:
        hashes[scanner.relative(files[name])] = hashlib.sha256(
            scanner.data(files[name])
        ).hexdigest()
    wiring = [
        [block.kernels for block in (*run.earlier, run)],
        [
            sorted((name, scanner.relative(path)) for name, path in found.items())
            for found in (files, *map(scanner.includes, kernels))
        ],
        run.timeout if run.expect and run.expect.kind == "timeout" else None,
    ]
    using = (languages.get(k.language).self_contained(k, scanner) for k in kernels if k.libraries)
    libraries = {each.name: scanner.library(each) for k in using for each in k.libraries}
    return Inputs(
        run.digest,
        {kernel.name: kernel.digest for kernel in kernels},
        hashes,
        digest(json.dumps(wiring)),
        {name: found for name, found in libraries.items() if found},
    )


def contents(scanner: Scanner, run: Run) -> dict[str, bytes]:
    """Return the files for a run's folder, in the form in which they were hashed."""

    def module(path: Path) -> bytes:
        source = scanner.source(path)
        return ("\n" * (source.first_line - 1) + source.canonical + "\n").encode()

    files = run_files(scanner, run).items()
    return {name: (scanner.data if name in run.data else module)(path) for name, path in files}
