"""Estimates a dataflow's height, so that a page moves little when the frame reports its own."""

from __future__ import annotations

from collections.abc import Sequence

from tiledoc.diagram.kinds.dataflow import wording
from tiledoc.diagram.kinds.dataflow.graph import Graph, Value, Work
from tiledoc.diagram.kinds.dataflow.spec import Dataflow, Frame, Memory
from tiledoc.diagram.kinds.dataflow.wiring import Band
from tiledoc.diagram.render.sizing import frame_height, inner_width, lines


def estimate(
    spec: Dataflow, graph: Graph, bands: Sequence[Band], evidence: str, width: int
) -> float:
    """Each row takes a fixed margin, and the lines of text in its fullest card."""
    wide = width >= 580
    room = inner_width(width) - (104 if wide else 0)
    height = frame_height(spec, evidence, width) + (50 if wide else 70)
    height += sum(34 + _cards([work], room) for work in (*graph.setup, *graph.release))
    for band in bands:
        layer = band.layer
        height += 29 + _cards([*layer.values, *layer.works], room)
        if isinstance(layer.row, Memory | Frame):
            height += 16 * lines(layer.row.note, room)
        if band.bends:
            height += 20
        # On a narrow frame, the name of a memory space stands above its operands.
        if layer.values and not wide:
            height += 20
    return height


def _cards(nodes: Sequence[Value | Work], room: int) -> float:
    heights = [0]
    for node in nodes:
        if isinstance(node, Value):
            head, note = [node.operand.name, wording.details(node.operand)], node.operand.note
        else:
            head = [node.action.title, node.action.by, *wording.instructions(node.action)]
            note = node.action.note
        column = max(40, room / len(nodes) - 30)
        heights.append(19 * lines(" ".join(head), column, 13) + 16 * lines(note, column))
    return max(heights)
