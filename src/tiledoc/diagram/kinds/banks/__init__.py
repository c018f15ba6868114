"""Banks figures: where a tile's elements fall in the 32 banks, and which accesses conflict."""

from __future__ import annotations

from typing import TYPE_CHECKING, NamedTuple

from tiledoc.diagram.kinds import Drawing
from tiledoc.diagram.kinds.banks import conflicts
from tiledoc.diagram.kinds.banks.spec import BanksSpec, Layout
from tiledoc.diagram.render.provenance import Provenance, located
from tiledoc.diagram.render.sizing import COLOURS, pack
from tiledoc.instruments.trace.traffic import BANKS, WAVEFRONT, WORD
from tiledoc.model.phrases import counted, joined

if TYPE_CHECKING:
    from tiledoc.project.results import Results

SPEC = BanksSpec
#: Elements take their colour from their 16-byte chunk of the row, which is what a swizzle moves.
CHUNK = 16
DEFINITION = (
    "Each bank delivers one 4-byte word at a time. One such pass over the banks is a wavefront, "
    "and lanes that want different words of one bank need a wavefront each."
)
#: What each swizzle combines with the number of a chunk, for row ``r``.
_SWIZZLE_KEYS = {32: "r // 4 % 2", 64: "r // 2 % 4", 128: "r % 8"}


class Case(NamedTuple):
    """One access in one layout."""

    cost: conflicts.Cost
    #: This is zero if it was not measured.
    cycles: float

    @property
    def passes(self) -> str:
        """The cost in words, such as ``4 wavefronts``."""
        return self.cost.obstacle or counted(self.cost.passes, "wavefront")

    @property
    def mood(self) -> str:
        return "void" if self.cost.obstacle else "bad" if max(self.cost.load) > 1 else "good"

    @property
    def timing(self) -> str:
        return f"{self.cycles:.1f} cycles" if self.cycles > 0 else ""


class Placed(NamedTuple):
    name: str
    rule: str
    offsets: list[int]
    measured: bool
    cases: list[Case]


def draw(spec: BanksSpec, results: Results) -> Drawing:
    provenance = Provenance(spec, results)
    layouts = _place(spec, provenance)
    if not layouts:
        return provenance.nothing()

    timed = any(case.timing for layout in layouts for case in layout.cases)
    read_back = [layout.name for layout in layouts if layout.measured]
    measured = ["the cycles"] if timed else []
    measured += [f"the offsets of {joined(read_back)}"] if read_back else []
    if provenance.computed:
        provenance.computed = ["the other offsets" if read_back else "the offsets"]
    provenance.computed += ["the wavefronts"]
    evidence = provenance.statement(f": {', and '.join(measured)}")

    lines = max(max(layout.offsets) for layout in layouts) // WAVEFRONT + 1
    context = {
        "layouts": layouts,
        "timed": timed,
        "definition": DEFINITION,
        "lines": lines,
        "cells": _cells(spec, layouts[0], lines),
        "data": {
            "shape": spec.shape,
            "size": spec.element_bytes,
            "lines": lines,
            "layouts": [_data(spec, layout) for layout in layouts],
        },
    }
    rows, columns = spec.shape
    text = [
        f"A tile of {rows} × {columns} elements of {spec.element_bytes} bytes in the 32 banks of "
        "shared memory. The table gives the wavefronts that each access takes in each layout.",
        DEFINITION,
        *(f"Layout “{layout.name}”. {layout.rule}" for layout in layouts),
    ]
    table = [["Layout", *(access.name for access in spec.accesses)]]
    for layout in layouts:
        costs = (", ".join(filter(None, (case.passes, case.timing))) for case in layout.cases)
        table.append([layout.name, *costs])

    def height(width: int) -> float:
        wide = width >= 560
        grid = lines * (14 if wide else 12)
        rest = (330 if wide else 485) + len(layouts) * (27 if wide or not timed else 43)
        return grid + rest

    return provenance.drawing(context, text, height, table, evidence)


def _place(spec: BanksSpec, provenance: Provenance) -> list[Placed]:
    reads = [conflicts.reads(spec, access) for access in spec.accesses]
    shape = len(spec.layouts), len(reads)
    cycles = spec.cycles and provenance.array(spec.run, spec.cycles, spec.at("cycles"), shape)
    placed = []
    for index, layout in enumerate(spec.layouts):
        at, measured = spec.at("layouts", index), None
        if layout.emitted:
            measured = provenance.integers(
                spec.run, layout.emitted, layout.at("emitted"), spec.shape
            )
        offsets = provenance.settle(
            f"the byte offset of {layout.name}",
            measured,
            conflicts.offsets(spec, layout),
            at=spec.at("layouts", index, "formula", "swizzle", "pad"),
            axes=conflicts.AXES,
            columns=spec.shape[1],
        )
        if offsets:
            with located(at, layout.name):
                conflicts.check_offsets(spec, offsets)
            cases = [
                Case(conflicts.cost(spec, offsets, access), cycles[index][column] if cycles else 0)
                for column, access in enumerate(reads)
            ]
            placed.append(
                Placed(layout.name, _rule(spec, layout), offsets, measured is not None, cases)
            )
    return placed


def _rule(spec: BanksSpec, layout: Layout) -> str:
    """Says in words where the layout puts an element."""
    if layout.formula:
        return f"Element (row, col) is at byte `{layout.formula}`."
    if width := layout.swizzle:
        strips = ""
        if spec.row_bytes > width:
            strips = f"The tile is cut into strips {width} bytes wide, stacked into one tall tile. "
        elif spec.row_bytes < width:
            strips = f"Each row takes {width} bytes. "
        place = f"`c XOR ({_SWIZZLE_KEYS[width]})`"
        return f"{strips}The 16-byte chunk `c` of row `r` is stored in place {place} of that row."
    if layout.pad is None:
        return "Each element is where the run found it."
    gap = f"Each row ends in {layout.pad} B of padding" if layout.pad else "Rows have no padding"
    offset = f"{spec.row_bytes + layout.pad} * row + {spec.element_bytes} * col"
    return f"{gap}, so element (row, col) is at byte `{offset}`."


def _cells(spec: BanksSpec, layout: Placed, lines: int) -> list[tuple[str, str]]:
    """The class and text of each word of memory as the figure opens; banks.js redraws them."""
    cells = [("", "")] * (lines * BANKS)
    read = {word: "clash" if clash else "read" for word, _, clash in layout.cases[0].cost.words}
    for index, offset in reversed(list(enumerate(layout.offsets))):
        row, column = divmod(index, spec.shape[1])
        paint = f"k{column * spec.element_bytes // CHUNK % COLOURS}"
        for word in range(offset // WORD, (offset + spec.element_bytes - 1) // WORD + 1):
            cells[word] = f"{paint} {read.get(word, '')}".strip(), str(row)
    return cells


def _data(spec: BanksSpec, layout: Placed) -> dict[str, object]:
    return {
        "offsets": pack(layout.offsets, spec.shape[1]),
        "cases": [
            {
                "lanes": case.cost.lanes,
                "load": case.cost.load,
                "words": [(word, lanes, int(clash)) for word, lanes, clash in case.cost.words],
            }
            for case in layout.cases
        ],
    }
