"""A script or a notebook, as its reader returns it."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any, Literal, NamedTuple

from tiledoc.languages.comments import bare_python
from tiledoc.model.diagnostics import InputError
from tiledoc.model.run import Cell
from tiledoc.model.source import Source


class Line(NamedTuple):
    #: Its number in the file.
    number: int
    text: str


class Prose(NamedTuple):
    lines: Sequence[Line]

    @property
    def text(self) -> str:
        return "\n".join(line.text for line in self.lines)


class Code(NamedTuple):
    lines: Sequence[Line]
    #: The Python that is executed for each line. It differs where the line is a magic.
    python: Sequence[str]
    #: The positions of the lines that are executed but not shown, counted from 0.
    hidden: frozenset[int] = frozenset()
    #: Whether it has a line that is shown but not executed, such as a shell command.
    skips: bool = False
    hides_output: bool = False
    shows_value: bool = True
    defers_figures: bool = False
    may_raise: bool = False
    #: Why it cannot be executed, if it cannot.
    problem: InputError | None = None
    #: The name of a Pygments lexer.
    lexer: str = "python"

    @property
    def text(self) -> str:
        return "\n".join(line.text for line in self.lines)


class Document(NamedTuple):
    path: str
    markup: Literal["rst", "md"]
    cells: Sequence[Prose | Code]
    #: What its ``sphinx_gallery_NAME = value`` comments say, by name.
    settings: Mapping[str, Any] = {}

    @property
    def code(self) -> list[Code]:
        return [cell for cell in self.cells if isinstance(cell, Code)]


class Program(NamedTuple):
    """The code of a document without its prose. This is what is hashed, and what is executed."""

    source: Source
    cells: tuple[Cell, ...]
    #: For each of the document's cells of code, each line's number in ``source``, or 0 for none.
    places: Sequence[Sequence[int]]


def program_of(document: Document) -> Program:
    bare = bare_python("\n".join(x for cell in document.code for x in cell.python), module=False)
    numbers: list[int] = []
    cells, places, row = [], [], 0
    for cell in document.code:
        own = []
        for line in cell.lines:
            row += 1
            numbers += [line.number] if row in bare else []
            own.append(len(numbers) if row in bare else 0)
        places.append(own)
        if any(own):
            cells.append(Cell(len(numbers), cell.shows_value, cell.defers_figures, cell.may_raise))
    source = Source("\n".join(bare.values()), document.path, numbers=tuple(numbers))
    return Program(source, tuple(cells), places)


def trimmed(lines: Sequence[Line]) -> list[Line]:
    """Drop the blank lines at either end."""
    filled = [index for index, line in enumerate(lines) if line.text.strip()]
    return list(lines[filled[0] : filled[-1] + 1]) if filled else []
