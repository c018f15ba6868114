"""Which step reads and writes which operand, and the colours that follow from it."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import accumulate, count, pairwise

from tiledoc.diagram.kinds.dataflow.spec import (
    Action,
    Dataflow,
    Loop,
    Memory,
    Operand,
    Parallel,
    Row,
    Step,
)
from tiledoc.model.diagnostics import InputError, suggest


@dataclass(eq=False)
class Node:
    """An operand or a step."""

    #: Operands and steps are each counted from 0, in reading order.
    index: int
    color: str = "neutral"
    sources: list[Node] = field(default_factory=list)
    targets: list[Node] = field(default_factory=list)


@dataclass(eq=False, kw_only=True)
class Value(Node):
    operand: Operand
    memory: Memory


@dataclass(eq=False, kw_only=True)
class Work(Node):
    action: Action
    #: The operands that it lights up, also those at the far end of a chain of steps.
    reads: list[Value] = field(default_factory=list)
    writes: list[Value] = field(default_factory=list)


@dataclass(eq=False)
class Layer:
    """One row of the picture."""

    #: memory, steps, gate (a barrier or a fence), or the open or close of a loop.
    kind: str
    row: Row
    values: list[Value] = field(default_factory=list)
    works: list[Work] = field(default_factory=list)

    @property
    def nodes(self) -> Sequence[Node]:
        """What wires end at. They pass behind a gate."""
        return self.works if self.kind == "steps" else self.values


class Graph:
    def __init__(self, spec: Dataflow) -> None:
        self.values: list[Value] = []
        self.works: list[Work] = []
        self.setup = [self._work(action) for action in spec.setup]
        self.layers = list(self._flatten(spec.flow))
        self.release = [self._work(action) for action in spec.release]
        #: The layers that wires join.
        self.stages = [layer for layer in self.layers if layer.nodes]
        edges = ((layer.kind == "open") - (layer.kind == "close") for layer in self.layers)
        self.loop_depth = max(accumulate(edges))
        self._resolve_names()
        for upper, lower in pairwise(self.stages):
            _join(upper, lower)
        self._light()
        self._paint()

    def _work(self, action: Action) -> Work:
        self.works.append(Work(len(self.works), action=action))
        return self.works[-1]

    def _flatten(self, rows: Sequence[Row]) -> Iterator[Layer]:
        for row in rows:
            if isinstance(row, Memory):
                first = len(self.values)
                held = [Value(i, operand=o, memory=row) for i, o in enumerate(row.holds, first)]
                self.values += held
                yield Layer("memory", row, values=held)
            elif isinstance(row, Loop):
                yield Layer("open", row)
                yield from self._flatten(row.flow)
                yield Layer("close", row)
            else:
                actions = row.parallel if isinstance(row, Parallel) else [row]
                kind = "steps" if any(isinstance(action, Step) for action in actions) else "gate"
                yield Layer(kind, row, works=[self._work(action) for action in actions])

    def _resolve_names(self) -> None:
        """A name that lies on the wrong side, as an accumulator may, is lit but gets no wire."""
        passed = 0
        for layer in (None, *self.layers):
            above, below = self.values[:passed][::-1], self.values[passed:]
            for work in layer.works if layer else self.setup:
                work.reads = self._named(work.action, "from", work.action.reads, above + below)
                work.writes = self._named(work.action, "to", work.action.writes, below + above)
                if layer and layer.kind == "steps":
                    for value in work.reads:
                        if value.index < passed:
                            _link(value, work)
                    for value in work.writes:
                        if value.index >= passed:
                            _link(work, value)
            passed += len(layer.values) if layer else 0
        for work in self.release:
            work.reads = self._named(work.action, "from", work.action.reads, self.values[::-1])
            work.writes = self._named(work.action, "to", work.action.writes, self.values[::-1])

    def _named(self, action: Action, key: str, names: list[str], order: list[Value]) -> list[Value]:
        found = []
        for index, name in enumerate(names):
            value = next((value for value in order if value.operand.name == name), None)
            if not value:
                known = list(dict.fromkeys(value.operand.name for value in self.values))
                advice = suggest(name, known) or f"; the operands are {', '.join(known[:12])}"
                raise InputError(f'{key}: no operand "{name}"{advice}', action.at(key, index))
            found.append(value)
        return list(dict.fromkeys(found))

    def _light(self) -> None:
        def ends(nodes: Sequence[Node], side: str) -> list[Value]:
            return [v for n in nodes for v in ([n] if isinstance(n, Value) else getattr(n, side))]

        for work in self.works:
            work.reads = list(dict.fromkeys(work.reads or ends(work.sources, "reads")))
        for work in reversed(self.works):
            work.writes = list(dict.fromkeys(work.writes or ends(work.targets, "writes")))
        # A gate guards what was last written: the operands above it, or those on their way down.
        guarded: list[Value] = []
        for layer in self.layers:
            if layer.kind == "gate":
                for work in layer.works:
                    work.reads = work.reads or ([] if work.writes else guarded)
            elif layer.nodes:
                guarded = layer.values or [value for work in layer.works for value in work.writes]

    def _paint(self) -> None:
        fresh = ("abc"[i] if i < 3 else "neutral" for i in count())
        by_name: dict[str, str] = {}
        for layer in self.stages:
            for work in layer.works:
                work.color = _blend(work.sources)
            for value in layer.values:
                name = value.operand.name
                given = value.operand.color or by_name.get(name)
                value.color = given or (_inherited(value) if value.sources else next(fresh))
                by_name[name] = value.color


def _link(source: Node, target: Node) -> None:
    if target not in source.targets:
        source.targets.append(target)
        target.sources.append(source)


def _join(upper: Layer, lower: Layer) -> None:
    """The wires that no ``from`` or ``to`` spells out."""
    if upper.values and lower.values:
        for first in upper.values:
            for second in lower.values:
                if first.operand.name == second.operand.name:
                    _link(first, second)
        return
    sources = [n for n in upper.nodes if not (isinstance(n, Work) and n.action.writes)]
    targets = [n for n in lower.nodes if not (isinstance(n, Work) and n.action.reads)]
    if upper.works and lower.works:
        # Between steps, one side's silence is enough.
        sources, targets = (
            list(upper.nodes if targets else sources),
            list(lower.nodes if sources else targets),
        )
    if not sources or not targets:
        return
    above, below = len(upper.nodes), len(lower.nodes)
    if above % below and below % above:
        key, layer = ("from", lower) if lower.works else ("to", upper)
        raise InputError(
            f'{above} above cannot be paired with {below} below; give each of these steps "{key}"',
            layer.row.at(),
        )
    for i, source in enumerate(upper.nodes):
        for j, target in enumerate(lower.nodes):
            overlap = i * below < (j + 1) * above and j * above < (i + 1) * below
            if overlap and source in sources and target in targets:
                _link(source, target)


def _blend(sources: Sequence[Node]) -> str:
    colors = {source.color for source in sources} - {"neutral"}
    return "d" if len(colors) > 1 else next(iter(colors), "neutral")


def _inherited(value: Value) -> str:
    """A step with as many outputs as inputs moves each across unchanged."""
    if len(value.sources) == 1 and isinstance(work := value.sources[0], Work):
        if len(work.reads) == len(work.writes) > 1 and value in work.writes:
            return work.reads[work.writes.index(value)].color
        if work.color == "neutral" and not work.sources:
            return "d"
    return _blend(value.sources)
