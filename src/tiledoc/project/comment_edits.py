"""Keeps a record current when only comments, docstrings and blank lines have changed.

A record's inputs are hashes of whole texts. Its `Layout` adds a hash of their code alone, and the
lines that this code was on, from which its line numbers are led to where the code is now.
"""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from itertools import groupby
from pathlib import PurePath

from tiledoc import languages
from tiledoc.languages import comments
from tiledoc.model.kernel import Kernel
from tiledoc.model.record import Layout, Record
from tiledoc.model.run import Run
from tiledoc.model.source import Source, digest
from tiledoc.project.inputs import run_files
from tiledoc.project.resolution import Project
from tiledoc.records.code import Moves

Bare = Callable[[str], Mapping[int, str]]


def layout_of(project: Project, run: Run) -> Layout | None:
    """Return None if the code can read its own comments, so that they are part of it."""
    inputs, scanner = project.inputs[run.name], project.scanner
    texts: list[str] = []
    lines: dict[str, str] = {}

    def bare(name: str, source: Source, strip: Bare, first_line: int = 1) -> Source:
        code = strip(source.canonical)
        texts.extend(code.values())
        lines[name] = _ranges(number + first_line - 1 for number in code)
        return Source("\n".join(code.values()), source.path)

    def bare_kernel(kernel: Kernel) -> Kernel:
        strip = comments.whole if kernel.is_script else languages.get(kernel.language).bare
        earlier = tuple(map(bare_kernel, kernel.earlier))
        source = bare(f"kernel {kernel.name}", kernel.source, strip)
        return kernel._replace(source=source, earlier=earlier)

    parts = [inputs.wiring, *(bare_kernel(kernel).digest for kernel in project.kernels_of(run))]
    for block in (*run.earlier, run):
        # A script's reader has already left its prose out.
        strip = comments.whole if block.cells else comments.bare_python
        source = bare(f"run {block.name}", block.source, strip)
        parts.append(block._replace(source=source, earlier=()).digest)
    files = run_files(scanner, run)
    data = {scanner.relative(files[name]) for name in run.data}
    # A name leaves out any "..", so behind a link it may not lead to the file that was hashed.
    reached = (files, *map(scanner.includes, project.kernels_of(run)))
    paths = {scanner.relative(path): path for found in reached for path in found.values()}
    for name, exact in sorted(inputs.files.items()):
        if name not in data and (stripper := comments.for_file(paths[name])):
            source = scanner.source(paths[name])
            exact = bare(f"file {name}", source, stripper, source.first_line).text
        parts += [name, exact]
    code = "\n".join(texts)
    if comments.reads_its_own_text(code):
        return None
    # This may put a line's number into the output, where it cannot be changed.
    fixed = "__LINE__" in code
    keys = {name: project.key_of(name) for name in run.kernels}
    return Layout(digest(*parts, *(lines.values() if fixed else ())), lines, keys)


def has_same_code(project: Project, run: Run, record: Record) -> bool:
    """Whether a record whose texts have changed still holds, once its lines are renumbered."""
    old = record.layout
    if not old or not (new := layout_of(project, run)) or old.code != new.code:
        return False
    # A failure's message and an instrument's findings have line numbers within them.
    return old.lines == new.lines or not (record.failure or run.asks)


def moves(project: Project, run: Run, record: Record) -> dict[str, dict[int, int]]:
    """For each text of a current record whose code has moved, map its old lines to the new."""
    old, inputs = record.layout, project.inputs[run.name]
    same = [(each.run, each.kernels, each.files) for each in (record.inputs, inputs)]
    if not old or same[0] == same[1] or not (new := layout_of(project, run)):
        return {}
    return {
        name: dict(zip(_numbers(old.lines.get(name, "")), _numbers(now), strict=False))
        for name, now in new.lines.items()
        if now != old.lines.get(name)
    }


def of_kernel(moved: Mapping[str, Mapping[int, int]], kernel: str, record: Record) -> Moves:
    """Pick from `moves` what concerns one kernel's code, which names files without folders."""
    names = Counter(PurePath(name).name for name in record.inputs.files)
    files = ((PurePath(text[5:]).name, to) for text, to in moved.items() if text[:5] == "file ")
    # Of two files with one name, neither keeps any line, as either may be meant.
    known = {name: lines if names[name] == 1 else {} for name, lines in files}
    return Moves(moved.get(f"kernel {kernel}", {}), known)


def renumbered(record: Record, moved: Mapping[int, int]) -> Record:
    """Lead the lines of a record's checks to where the run has them now."""
    return replace(record, checks=[replace(c, line=moved.get(c.line, 0)) for c in record.checks])


def _ranges(numbers: Iterable[int]) -> str:
    """Write rising numbers briefly, as in ``1-4 7-7``."""
    groups = groupby(enumerate(numbers), key=lambda pair: pair[1] - pair[0])
    spans = ([number for _, number in group] for _, group in groups)
    return " ".join(f"{span[0]}-{span[-1]}" for span in spans)


def _numbers(ranges: str) -> Iterable[int]:
    for first, last in re.findall(r"(\d+)-(\d+)", ranges):
        yield from range(int(first), int(last) + 1)
