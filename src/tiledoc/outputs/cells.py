"""Which cell of a script printed each part of its text, and displayed each plot and value."""

from __future__ import annotations

from collections import defaultdict

from tiledoc import outputs
from tiledoc.model.record import Record
from tiledoc.model.text import CELLS
from tiledoc.outputs.interface import Displayed, Item, Output

#: Printed text, or an item with the output that it belongs to.
Piece = str | tuple[Displayed, Item]


class Cells(Output):
    """For each cell, the length of the text before, between and after its items."""

    key, stored = CELLS, list[list[int]]

    def is_intact(self, record: Record) -> bool:
        return not self.of(record) or sum(map(sum, self.of(record))) == len(record.stdout)

    def repeats(self, old: Record, new: Record) -> bool:
        """The lengths change with the digits of a timing, so only the text itself is compared."""
        return True


OUTPUT = Cells()


def by_cell(record: Record) -> dict[int, list[Piece]]:
    """Return what each cell produced, in the order in which it did."""
    found: list[tuple[int, float, Piece]] = []
    start = 0
    for cell, lengths in enumerate(OUTPUT.of(record) or ()):
        for turn, length in enumerate(lengths):
            if text := record.stdout[start : (start := start + length)].strip("\n").rstrip():
                found.append((cell, turn - 0.5, text))
    for output in outputs.every():
        if isinstance(output, Displayed):
            found += [(item.cell, item.turn, (output, item)) for item in output.of(record) or ()]
    cells = defaultdict(list)
    for cell, _, piece in sorted(found, key=lambda each: each[:2]):
        cells[cell].append(piece)
    return cells
