"""Estimates a dataflow's height at a width, by following dataflow.css with average glyphs."""

from __future__ import annotations

import math
import re
from collections.abc import Iterable, Sequence

from tiledoc.diagram.kinds.dataflow import wording
from tiledoc.diagram.kinds.dataflow.graph import Graph, Node, Value, Work
from tiledoc.diagram.kinds.dataflow.spec import SPACES, Dataflow, Loop, Memory
from tiledoc.diagram.kinds.dataflow.wiring import Band
from tiledoc.diagram.sizing import frame_height, inner_width

#: A glyph's mean width in ems.
_SANS, _BOLD, _MONO = 0.47, 0.52, 0.602


def _rows(widths: Iterable[float], room: float, gap: float) -> int:
    """How many lines these unbreakable pieces wrap to."""
    rows, used = 0, math.inf
    for width in widths:
        if used + gap + width > room:
            rows, used = rows + math.ceil(width / max(room, 8)), width % max(room, 8)
        else:
            used += gap + width
    return rows


def _width(text: str, size: float, glyph: float = _SANS) -> float:
    code = sum(map(len, re.findall(r"`([^`]+)`", text)))
    return size * (glyph * (len(text.replace("`", "")) - code) + 0.92 * _MONO * code)


def _words(text: str, size: float, glyph: float) -> list[float]:
    return [_width(word, size, glyph * 1.07) for word in text.split()]


def _lines(text: str, room: float, size: float, glyph: float = _SANS) -> int:
    return _rows(_words(text, size, glyph), room, 0.28 * size)


def _note(text: str, room: float) -> float:
    return 16 * _lines(text, room, 12)


def _step(work: Work, room: float) -> float:
    action, room = work.action, room - 28
    widths = _words(action.title, 13, _BOLD)
    widths[0] += 24
    chips = [10 + _width(claim, 11.5, _MONO) for claim in wording.instructions(action)]
    # These wrap as wholes, and take whole lines once they are too wide.
    for block in filter(None, [chips, [] if action.note else _words(action.by, 12, _SANS)]):
        lines = _rows(block, room, 5)
        widths.append(sum(block) + 5 * len(block) if lines == 1 else room * lines - 0.01)
    small = " · ".join(filter(None, [action.by, action.note])) if action.note else ""
    return 10 + 20 * _rows(widths, room, 3.6) + _note(small, room)


def _operand(value: Value, room: float) -> float:
    operand = value.operand
    room -= 26 + (32 if room > 200 and operand.shape else 0)
    name, details = _width(operand.name, 14, _MONO), wording.details(operand)
    if name + 8 + _width(details, 12.5) <= room:
        text = 20.0
    else:
        text = 20 * _rows([name], room, 0) + 18 * _lines(details, room, 12.5)
    return 12 + max(22, text + _note(operand.note, room))


def _node(node: Node | None, room: float) -> float:
    if isinstance(node, Work):
        return _step(node, room)
    return _operand(node, room) if isinstance(node, Value) else 0


def _band(band: Band, room: float, gutter: float) -> float:
    row = band.layer.row
    if isinstance(row, Loop):
        label = 20 * _lines(row.loop, room + gutter - 40, 12.5, _BOLD) + _note(row.note, room)
        return 16 + label if band.layer.kind == "open" else 18
    cards = max(_node(cell.node, room * cell.width / 100) for cell in band.cells)
    bends = 20 * bool(band.bends)
    if not isinstance(row, Memory):
        return bends + cards + (12 if band.layer.kind == "gate" else 20)
    note = 4 + _note(row.note, room - 16) if row.note else 0
    if gutter:
        name = 14 * _lines(SPACES[row.memory], gutter - 16, 10.5, 0.7)
        return bends + max(18 + cards + note, 12 + name + _note(row.title, gutter - 16))
    title = _note(f"{SPACES[row.memory].upper()} {row.title}", room / 1.2)
    return bends + cards + note + title + (16 if len(band.cells) == 1 and not row.title else 22)


def _aside(works: Sequence[Work], room: float, gutter: float) -> float:
    if not works:
        return 0
    columns = min(len(works), 2 if room > 420 else 1)
    groups = [works[start : start + columns] for start in range(0, len(works), columns)]
    cards = sum(6 + max(_step(work, room / len(group)) for work in group) for group in groups)
    return cards + 16 + 20 * (not gutter)


def estimate(
    spec: Dataflow, graph: Graph, bands: Sequence[Band], evidence: str, width: int
) -> float:
    inner = inner_width(width)
    gutter = 104 if width >= 580 else 0
    room = inner - gutter - 8 - 14 * graph.loop_depth
    title, tag = _width(spec.title, 16, _BOLD), wording.tag(spec)
    height = frame_height(spec, evidence, width)
    if tag:
        height += 2 if title + 32 + _width(tag, 12, _BOLD) <= inner else 30
    equation = _width(spec.equation, 14, _MONO)
    height += 40 + (0 if equation + 180 <= inner else 6 + 20 * math.ceil(equation / inner))
    height += sum(_aside(works, inner - gutter, gutter) for works in (graph.setup, graph.release))
    return height + sum(_band(band, room, gutter) for band in bands)
