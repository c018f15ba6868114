"""Layout figures: which lane and register holds each element."""

from __future__ import annotations

import math
from collections.abc import Iterator
from itertools import repeat

from tiledoc import languages
from tiledoc.diagram.kinds import Drawing, NoProject
from tiledoc.diagram.kinds.layout.compiled import compiled
from tiledoc.diagram.kinds.layout.grid import Picture, fill, from_compiler
from tiledoc.diagram.kinds.layout.spec import LayoutSpec, check_sizes
from tiledoc.diagram.render.provenance import Provenance
from tiledoc.diagram.render.sizing import inner_width, lines, pack, rows_of
from tiledoc.diagram.spec import strides
from tiledoc.model.binary import Binary
from tiledoc.model.diagnostics import InputError, suggest
from tiledoc.model.phrases import joined
from tiledoc.project.results import Results

SPEC = LayoutSpec
#: An owner with more values than the first limit gets a list in place of buttons. With more than
#: the second, it gets no picker at all.
MAX_BUTTONS, MAX_OPTIONS = 32, 1024


def draw(spec: LayoutSpec, results: Results) -> Drawing:
    provenance = Provenance(spec, results)
    binaries = _binaries(spec, results, provenance)
    tiles: list[Picture] = []
    for given, hue in zip(spec.drawn(), "abd" if spec.product else repeat(""), strict=False):
        if not given.lines:
            tiles += filter(None, [fill(given, spec.run, provenance, hue)])
        elif binaries:
            found = compiled(given, results.kernels[str(spec.kernel)], binaries)
            provenance.compiled(found.binary)
            tiles.append(from_compiler(found, hue))
    if not tiles or (spec.product and len(tiles) < 3):
        return provenance.nothing()
    if spec.product:
        check_sizes([tile.spec for tile in tiles])

    owners: dict[str, set[int]] = {}
    for tile in tiles:
        for name in tile.owner:
            owners.setdefault(name, set()).update(tile.values[name])
    pickers = {name: sorted(found) for name, found in owners.items() if len(found) <= MAX_OPTIONS}
    arrangement = _arrangement(spec, tiles)
    notation = list(dict.fromkeys(sentence for tile in tiles for sentence in _notation(tile)))
    context = {
        "notation": notation,
        "tiles": tiles,
        "arrangement": arrangement,
        "pickers": pickers,
        "max_buttons": MAX_BUTTONS,
        "names": list(dict.fromkeys(name for tile in tiles for name in tile.values)),
        "data": {"product": spec.product, "tiles": [_data(tile) for tile in tiles]},
    }

    def height(width: int) -> float:
        formulas = sum(
            lines(" ".join([*tile.rules(), *tile.notes]), inner_width(width)) for tile in tiles
        )
        formulas += lines(" ".join(notation), inner_width(width))
        return _height(tiles, arrangement, pickers, width) + 17 * formulas + (26 if formulas else 0)

    return provenance.drawing(context, [_describe(tile) for tile in tiles], height, _table(tiles))


def _binaries(spec: LayoutSpec, results: Results, provenance: Provenance) -> list[Binary]:
    """Return the kernel's compiled code, or note why there is none."""
    if not spec.kernel:
        return []
    if not (kernel := results.kernels.get(spec.kernel)):
        if not isinstance(results, NoProject):
            advice = suggest(spec.kernel, results.kernels)
            provenance.warn(spec.at("kernel"), f'no kernel is named "{spec.kernel}"{advice}')
        provenance.lacks("its kernel is not part of this build")
        return []
    if all(kind.name != "ttgir" for kind in languages.get(kernel.language).listings):
        problem = (
            f"kernel: only Triton and Gluon have layouts to draw, and {kernel.name} is neither"
        )
        raise InputError(problem, spec.at("kernel"))
    found = [b for b in (results.binary(kernel.name), *results.binaries(kernel.name)) if b]
    if not found:
        provenance.lacks(f"kernel `{kernel.name}` has not been compiled")
    return found


def _arrangement(spec: LayoutSpec, tiles: list[Picture]) -> str:
    """Chooses a class of layout.css. If it fits, a product has B above D, and A beside D."""
    if any(tile.mapped for tile in tiles):
        return "spread" if len(tiles) == 1 and tiles[0].columns > tiles[0].rows else "stacked"
    if any(tile.broad for tile in tiles):
        return "stacked"
    if spec.product:
        a, b, d = tiles
        aligned = [a.spec.axes[0], b.spec.axes[1]] == d.spec.axes
        return "crossed" if aligned and d.columns <= 8 and a.columns >= 8 else "stacked"
    if len(tiles) == 2 and 8 <= tiles[1].columns <= 24 - tiles[0].columns <= 20:
        return "nested" if tiles[0].rows >= tiles[1].rows + 8 else "paired"
    return "beside" if len(tiles) == 1 else "stacked"


def _notation(tile: Picture) -> Iterator[str]:
    """Sentences that tell a reader how to read the tile's layout and the names of its elements."""
    if tile.spec.layout and strides.is_tirx(tile.spec.layout):
        yield (
            "In a TIRx layout, the shape splits the row-major index into digits. Each digit times "
            "its stride adds to the axis after the @, or else to the place in the lane’s registers."
        )
    elif tile.spec.layout:
        yield "A CuTe layout maps a thread and one of its values to the column-major index."
    if tile.spec.fragment:
        yield "The PTX ISA numbers a lane’s elements in order. Its names are given in brackets."


def _data(tile: Picture) -> dict[str, object]:
    return {
        "name": tile.spec.name.replace("`", ""),
        "axes": tile.spec.axes,
        "shape": tile.spec.shape,
        "label": tile.label,
        "colour": tile.colour,
        "owner": tile.owner,
        "fragment": tile.spec.fragment if "reg" in tile.values else "",
        "packed": tile.packed,
        "copies": tile.copies,
        # Only a window repaints its cells. This is the class of each colouring value, in order.
        "paints": "".join(tile.paints.values()) if tile.mapped else "",
        "values": [(name, pack(values, tile.columns)) for name, values in tile.values.items()],
    }


def _describe(tile: Picture) -> str:
    ranges = joined(f"{name} {min(v)} to {max(v)}" for name, v in tile.values.items())
    first = ", ".join(f"{name} {values[0]}" for name, values in tile.values.items())
    last = ", ".join(f"{name} {values[-1]}" for name, values in tile.values.items())
    rows, columns = tile.spec.axes
    return (
        (
            f"{tile.spec.name or 'The tile'} has {tile.rows} × {tile.columns} elements ({rows} by "
            f"{columns}), over {ranges}. Its first element has {first}; its last, {last}."
        )
        + "".join(f" Formula: {rule}." for rule in tile.rules())
        + "".join(f" {note}" for note in tile.notes)
    )


def _table(tiles: list[Picture]) -> list[list[str]]:
    """Each row of cells as one line, which stays narrow enough for a printed page."""
    table = [["Row", "Its elements, from column 0"]]
    for tile in tiles:
        (rows, columns), prefix = tile.shown, f"{tile.spec.name} {tile.spec.axes[0]}".strip()
        shown = list(dict.fromkeys([tile.label, tile.colour]))
        grids = [rows_of(tile.values[name], tile.columns) for name in shown]
        for row in range(rows):
            cells = ("/".join(str(grid[row][c]) for grid in grids) for c in range(columns))
            more = " …" if columns < tile.columns else ""
            table.append([f"{prefix} {row}", f"{'/'.join(shown)}: {' '.join(cells)}{more}"])
    return table


def _height(
    tiles: list[Picture], arrangement: str, pickers: dict[str, list[int]], width: int
) -> float:
    """Estimates the height from the sizes in layout.css."""
    inner, wide = inner_width(width), width >= 560
    per_row = 16 if wide and arrangement in ("stacked", "paired") else 8
    buttons = [
        math.ceil(len(v) / per_row) if len(v) <= MAX_BUTTONS else 1 for v in pickers.values()
    ]
    readout = 48 if per_row == 16 else 99 if wide else 82
    panel = readout + 38 + sum(26 + 26 * rows for rows in buttons)

    def tall(tile: Picture) -> float:
        if tile.spec.path and not tile.mapped:
            row = 32 if wide else 28
        else:
            row = 19 if not wide else 21 if arrangement in ("crossed", "spread", "nested") else 23
        if tile.broad:
            row = 19 if wide else 13
        cells = (58 if wide else 76) + tile.shown[0] * row
        overview = min(inner * tile.rows / tile.columns, 360 if wide else 240) + 30
        if not tile.mapped:
            return cells
        return max(cells, overview + 50) if wide and arrangement == "stacked" else cells + overview

    heights = [tall(tile) for tile in tiles]
    if arrangement == "crossed":
        a, b, d = heights
        return max(b, panel) + a + 12 if wide else a + max(b, d) + panel + 24
    if arrangement == "paired" and wide:
        return max(heights) + panel + 12
    if arrangement == "nested" and wide:
        return max(heights[0], heights[1] + panel - 39)
    if arrangement in ("beside", "spread") and wide:
        return max(heights[0], panel)
    return sum(heights) + 12 * len(tiles) + panel
