"""Places a graph's rows in columns, and routes the wires between them.

Every position is a percentage of the width, so the picture needs no script, and reflows.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from tiledoc.diagram.kinds.dataflow.graph import Graph, Layer, Node, Value, Work, is_index

#: The width of a column that only lets a wire pass, and the most that all such may take.
_LANE, _LANES = 6, 36


class Wire(NamedTuple):
    """A piece of wire, from ``x`` at its top to ``end`` at its bottom."""

    x: float
    end: float
    color: str
    #: The steps that light it up, by index.
    steps: tuple[int, ...]
    #: Whether it carries only an index.
    is_index: bool


class Cell(NamedTuple):
    """A column of a row: a node with the wires into and out of it, or only a wire."""

    width: float
    node: Node | None
    above: Wire | None
    below: Wire | None


@dataclass
class Band:
    layer: Layer
    #: The bends that lead to it; none if every wire comes straight down.
    bends: list[Wire] = field(default_factory=list)
    cells: list[Cell] = field(default_factory=list)
    #: The wires behind a gate, or behind the edge of a loop.
    rails: list[Wire] = field(default_factory=list)


Edge = tuple[Node, Node]


def lay_out(graph: Graph) -> list[Band]:
    bands = []
    #: Where each unfinished edge has got to.
    pending: dict[Edge, float] = {}
    previous: Sequence[Node] = ()
    for layer in graph.layers:
        band = Band(layer)
        if layer.nodes:
            pending = _place(band, pending, previous)
            previous = layer.nodes
        else:
            band.rails = _bundle({edge: (x, x) for edge, x in pending.items()})
            band.cells = [Cell(100 / len(layer.works), work, None, None) for work in layer.works]
        bands.append(band)
    return bands


def _place(band: Band, pending: dict[Edge, float], previous: Sequence[Node]) -> dict[Edge, float]:
    nodes = band.layer.nodes
    passing = {edge[0]: x for edge, x in pending.items() if edge[1] not in nodes}
    # Where the row above holds just these columns, each wire keeps its own and runs straight.
    straight = len(previous) == len(nodes) + len(passing) and passing.keys() <= set(previous)
    lane = 100 / len(previous) if straight else min(_LANE, _LANES / max(1, len(passing)))
    width = (100 - lane * len(passing)) / len(nodes)

    wanted, least = dict(passing), 0.0
    for index, node in enumerate(nodes):
        arriving = [x for edge, x in pending.items() if edge[1] is node]
        spread = (index + 0.5) * 100 / len(nodes)
        least = wanted[node] = max(least, sum(arriving) / len(arriving) if arriving else spread)
    moves: dict[Edge, tuple[float, float]] = {}
    onward: dict[Edge, float] = {}
    left = 0.0
    for node in sorted([*nodes, *passing], key=wanted.__getitem__):
        size = lane if node in passing else width
        x, left = round(left + size / 2, 2), left + size
        if node in passing:
            entering = leaving = [e for e in pending if e[0] is node and e[1] not in nodes]
        else:
            entering = [edge for edge in pending if edge[1] is node]
            leaving = [(node, target) for target in node.targets]
        moves |= {edge: (pending[edge], x) for edge in entering}
        onward |= dict.fromkeys(leaving, x)
        above, below = (_wire(edges, x, x) if edges else None for edges in (entering, leaving))
        band.cells.append(Cell(round(size, 2), None if node in passing else node, above, below))
    if any(start != end for start, end in moves.values()):
        band.bends = _bundle(moves)
    return onward


def _bundle(moves: dict[Edge, tuple[float, float]]) -> list[Wire]:
    """Edges that run along the same path share a wire."""
    paths: dict[tuple[float, float], list[Edge]] = {}
    for edge, path in moves.items():
        paths.setdefault(path, []).append(edge)
    return [_wire(edges, *path) for path, edges in paths.items()]


def _wire(edges: Sequence[Edge], x: float, end: float) -> Wire:
    """Makes one wire for these edges, in the colour of the operand that they carry."""
    colors = {(target if isinstance(target, Value) else source).color for source, target in edges}
    steps = {node.index for edge in edges for node in edge if isinstance(node, Work)}
    if len(colors) > 1:
        shared = {source for source, _ in edges}
        colors = {(edges[0][0] if len(shared) == 1 else edges[0][1]).color}
    return Wire(x, end, colors.pop(), tuple(sorted(steps)), all(is_index(*e) for e in edges))
