"""Include graphs: pruned to what can be read at a glance, and laid out by Graphviz."""

from __future__ import annotations

from collections import Counter
from collections.abc import Container
from functools import cache
from typing import NamedTuple

from tiledoc.headers.resolve.include_graph import Edges, reach

#: The most boxes in the column next to the file, and in each further one.
NEAR, FAR = 16, 6
#: With more arrows than this, each file keeps only the one on its shortest route.
_ARROWS = 14
#: In pixels: a page's width, a character of each of a box's lines, and the space around them.
_PAGE, _CHARACTER, _SMALL, _PADDING, _GAP = 760, 6.9, 6.1, 18, 48
_LONGEST = 36


class Box(NamedTuple):
    name: str
    folder: str
    label: str
    x: float
    y: float
    width: float
    height: float


class Graph(NamedTuple):
    width: float
    height: float
    boxes: list[Box]
    #: The includer, the included, and the SVG path from the one to the other.
    arrows: list[tuple[str, str, str]]
    #: How many files can be reached, and whether arrows between those drawn were left out.
    total: int
    thinned: bool


@cache
def why_unavailable() -> str:
    """Say why Graphviz cannot load, or return "". A slim image may lack libraries it needs."""
    try:
        import pygraphviz  # noqa: F401
    except ImportError as error:
        return str(error)
    return ""


def _shorten(text: str) -> str:
    half = _LONGEST // 2
    return text if len(text) <= _LONGEST else f"{text[:half]}…{text[1 - half :]}"


def _box(name: str) -> Box:
    folder, _, label = ("", "", name) if name.startswith("<") else name.rpartition("/")
    folder, label = _shorten(folder and f"{folder}/"), _shorten(label)
    width = max(len(label) * _CHARACTER, len(folder) * _SMALL) + _PADDING
    return Box(name, folder, label, 0, 0, round(width), 32 if folder else 24)


def prune(before: dict[str, str], edges: Edges, documented: Container[str]) -> list[str]:
    """Choose the files to draw, a column at a time, while the page has room.

    Documented files are preferred, and then those with the most connections.
    """
    kept = column = [next(iter(before))]
    room = _PAGE - _box(kept[0]).width
    while True:
        votes = Counter(target for name in column for target in edges.get(name, ()))
        found = [name for name in votes if before[name] in column]
        found.sort(key=lambda name: (name not in documented, name[0] == "<", -votes[name]))
        chosen = set(found[: NEAR if len(kept) == 1 else FAR])
        column = [name for name in votes if name in chosen]
        room -= max((_box(name).width for name in column), default=0) + _GAP
        if not column or (room < 0 and len(kept) > 1):
            return kept
        kept = kept + column


def draw(name: str, edges: Edges, documented: Container[str], backwards: bool) -> Graph:
    """Draw what ``edges`` reach from a file. With ``backwards``, they lead to its includers."""
    import pygraphviz

    before = reach(edges, [name])
    boxes = {file: _box(file) for file in prune(before, edges, documented)}
    every = [(a, b) for a in boxes for b in edges.get(a, ()) if b in boxes]
    pairs = every if len(every) <= _ARROWS else [(a, b) for a, b in every if before[b] == a]
    # Nodes are numbered, so that no file's name is read as Graphviz's language.
    number = {file: str(n) for n, file in enumerate(boxes)}
    graph = pygraphviz.AGraph(directed=True, rankdir="LR", nodesep=0.09, ranksep=_GAP / 72)
    graph.node_attr.update(shape="box", fixedsize="true", label="")
    graph.edge_attr.update(dir="none", tailport="e", headport="w")
    depth = {name: 0}
    for file in list(boxes)[1:]:
        depth[file] = depth[before[file]] + 1
    widths = {n: max(b.width for f, b in boxes.items() if depth[f] == n) for n in depth.values()}
    for file, box in boxes.items():
        boxes[file] = box = box._replace(width=widths[depth[file]])
        graph.add_node(number[file], width=box.width / 72, height=box.height / 72)
    for a, b in pairs:
        graph.add_edge(number[a], number[b])
    graph.layout("dot")
    *_, width, height = map(float, graph.graph_attr["bb"].split(","))

    def point(text: str) -> tuple[float, float]:
        x, y = map(float, text.split(","))
        return round(x, 1), round(height - y, 1)

    for file, box in boxes.items():
        x, y = point(graph.get_node(number[file]).attr["pos"])
        boxes[file] = box._replace(x=round(x - box.width / 2, 1), y=round(y - box.height / 2, 1))
    arrows = []
    for a, b in pairs:
        route = [point(p) for p in graph.get_edge(number[a], number[b]).attr["pos"].split()]
        # Between neighbouring columns, one even curve is tidier than Graphviz's.
        tail, head = boxes[a], boxes[b]
        if 0 < head.x - tail.x - tail.width < 1.5 * _GAP:
            start, end = tail.x + tail.width, head.x
            first, last = tail.y + tail.height / 2, head.y + head.height / 2
            bend = start + (end - start) * (0.6 if backwards else 0.4)
            route = [(start, first), (bend, first), (bend, last), (end, last)]
        points = [f"{x:.1f},{y:.1f}" for x, y in (route[::-1] if backwards else route)]
        arrows.append((a, b, f"M{points[0]}C{' '.join(points[1:])}"))
    graph.close()
    return Graph(width, height, [*boxes.values()], arrows, len(before) - 1, len(pairs) < len(every))
