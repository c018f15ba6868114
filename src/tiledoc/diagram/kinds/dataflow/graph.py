"""Which step reads and writes which operand, and the colours that follow from it."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import accumulate, count, pairwise

from tiledoc.diagram.kinds.dataflow.spec import (
    Action,
    Dataflow,
    Frame,
    Gate,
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
    reads: list[Value] = field(default_factory=list)
    writes: list[Value] = field(default_factory=list)
    guards: list[Value] = field(default_factory=list)
    #: The results of earlier steps that it reads. Those have names, but no place in a memory row.
    takes: list[str] = field(default_factory=list)
    #: Whether the spec says what it reads, and what it writes. If not, its neighbours decide.
    names_inputs: bool = False
    names_outputs: bool = False

    @property
    def makes(self) -> list[str]:
        return self.action.makes if isinstance(self.action, Step) else []

    @property
    def indexes(self) -> list[str]:
        """The names of what it reads in order to make addresses."""
        return self.action.index if isinstance(self.action, Step) else []

    def effects(self) -> dict[str, list[str]]:
        """The names of what it reads, writes and guards, for each verb that applies."""
        found = {
            "reads": [n for n in (*_names(self.reads), *self.takes) if n not in self.indexes],
            "indexes with": self.indexes,
            "writes": [*_names(self.writes), *self.makes],
            "guards": _names(self.guards),
        }
        return {verb: names for verb, names in found.items() if names}


@dataclass(eq=False)
class Layer:
    """One row of the picture."""

    #: memory, steps, gate (it moves no data), or the open or close of a frame.
    kind: str
    row: Row
    values: list[Value] = field(default_factory=list)
    works: list[Work] = field(default_factory=list)

    @property
    def nodes(self) -> Sequence[Node]:
        """The nodes at which wires can end. A gate has none, so wires pass behind it."""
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
        edges = ({"open": 1, "close": -1}.get(layer.kind, 0) for layer in self.layers)
        self.loop_depth = max(accumulate(edges), default=0)
        self._resolve_names()
        for upper, lower in pairwise(self.stages):
            _join(upper, lower)
        self._follow_wires()
        self._paint()

    def operands_in(self, memory: str) -> list[Operand]:
        return [value.operand for value in self.values if value.memory.memory == memory]

    def _work(self, action: Action) -> Work:
        work = Work(len(self.works), action=action)
        work.names_inputs = action.reads is not None
        work.names_outputs = action.writes is not None or bool(work.makes)
        self.works.append(work)
        return work

    def _flatten(self, rows: Sequence[Row]) -> Iterator[Layer]:
        for row in rows:
            if isinstance(row, Memory):
                first = len(self.values)
                held = [Value(i, operand=o, memory=row) for i, o in enumerate(row.holds, first)]
                self.values += held
                yield Layer("memory", row, values=held)
            elif isinstance(row, Frame):
                yield Layer("open", row)
                yield from self._flatten(row.flow)
                yield Layer("close", row)
            else:
                actions = row.parallel if isinstance(row, Parallel) else [row]
                kind = "steps" if any(map(_moves_data, actions)) else "gate"
                yield Layer(kind, row, works=[self._work(action) for action in actions])

    def _resolve_names(self) -> None:
        passed = 0
        for work in self.setup:
            self._resolve(work, passed, wired=False)
        for layer in self.layers:
            for work in layer.works:
                self._resolve(work, passed, wired=layer.kind == "steps")
            passed += len(layer.values)
        for work in self.release:
            self._resolve(work, passed, wired=False)

    def _resolve(self, work: Work, passed: int, *, wired: bool) -> None:
        """Finds the operands that a step names. ``passed`` counts those that lie above it.

        One that lies on the wrong side, as an accumulator may, lights up but gets no wire.
        """
        action = work.action
        above, below = self.values[:passed][::-1], self.values[passed:]
        makers = {name: w for w in self.works[: work.index] for name in w.makes}
        work.takes = [name for name in (*(action.reads or ()), *work.indexes) if name in makers]
        work.reads = self._named(action, "from", action.reads, above + below, list(makers))
        indexes = self._named(action, "index", work.indexes, above + below, list(makers))
        work.reads += (value for value in indexes if value not in work.reads)
        work.writes = self._named(action, "to", action.writes, below + above)
        if wired:
            for value in work.reads:
                if value.index < passed:
                    _link(value, work)
            for value in work.writes:
                if value.index >= passed:
                    _link(work, value)
            earlier = [w for s in self.stages if work not in s.works for w in s.works]
            for name in work.takes:
                if makers[name] in earlier:
                    _link(makers[name], work)
        if isinstance(action, Gate):
            # Before there was "guards", a barrier named its operands with "from".
            guarded = self._named(action, "guards", action.guards, above + below)
            work.guards, work.reads = list(dict.fromkeys(guarded + work.reads)), []
        for index, name in enumerate(work.makes):
            if name in _names(self.values):
                problem = f'makes: "{name}" is an operand of a memory row; name it with "to"'
                raise InputError(problem, action.at("makes", index))

    def _named(
        self,
        action: Action,
        key: str,
        names: list[str] | None,
        order: list[Value],
        results: Sequence[str] = (),
    ) -> list[Value]:
        """The first operand of each name in ``order``. Names among ``results`` are skipped."""
        found = []
        for index, name in enumerate(names or ()):
            if value := next((value for value in order if value.operand.name == name), None):
                found.append(value)
            elif name not in results and not _says_none(names):
                known = list(dict.fromkeys([*_names(self.values), *results]))
                advice = suggest(name, known) or f"; the operands are {', '.join(known[:12])}"
                if key == "to" and isinstance(action, Step):
                    advice += ' (a result with no memory row goes under "makes")'
                raise InputError(f'{key}: no operand "{name}"{advice}', action.at(key, index))
        return list(dict.fromkeys(found))

    def _follow_wires(self) -> None:
        """A step that names nothing reads and writes what it is wired to, and nothing further."""
        for work in self.works:
            if not isinstance(work.action, Step):
                continue
            if not work.names_inputs:
                work.reads = [node for node in work.sources if isinstance(node, Value)]
                work.takes = [n for w in work.sources if isinstance(w, Work) for n in w.makes]
            if not work.names_outputs:
                work.writes = [node for node in work.targets if isinstance(node, Value)]

    def _paint(self) -> None:
        fresh = ("abc"[i] if i < 3 else "neutral" for i in count())
        by_name: dict[str, str] = {}
        # The operands at the head of the chain of steps that leads to each step.
        carried: dict[Node, list[Node]] = {}
        for layer in self.stages:
            for work in layer.works:
                # An index chooses the data, but is no part of it.
                data = [node for node in work.sources if not is_index(node, work)]
                work.color = _blend(data)
                heads = (head for node in data for head in carried.get(node, [node]))
                named = (value for value in work.reads if not is_index(value, work))
                carried[work] = list(dict.fromkeys(named if work.names_inputs else heads))
            for value in layer.values:
                name = value.operand.name
                given = value.operand.color or by_name.get(name)
                value.color = given or (
                    _inherited(value, carried) if value.sources else next(fresh)
                )
                by_name[name] = value.color


def is_index(source: Node, target: Node) -> bool:
    """Whether a wire carries an index, and not data."""
    indexes = target.indexes if isinstance(target, Work) else []
    return isinstance(source, Value) and source.operand.name in indexes


def _names(values: Sequence[Value]) -> list[str]:
    return [value.operand.name for value in values]


def _says_none(names: list[str] | None) -> bool:
    return names is not None and [name.lower() for name in names] in ([], ["none"])


def _moves_data(action: Action) -> bool:
    if not isinstance(action, Step):
        return False
    is_idle = _says_none(action.reads) and _says_none(action.writes)
    return bool(action.makes or action.index) or not is_idle


def _link(source: Node, target: Node) -> None:
    if target not in source.targets:
        source.targets.append(target)
        target.sources.append(source)


def _join(upper: Layer, lower: Layer) -> None:
    """Adds the wires that no ``from`` or ``to`` spells out."""
    if upper.values and lower.values:
        for first in upper.values:
            for second in lower.values:
                if first.operand.name == second.operand.name:
                    _link(first, second)
        return
    sources = [n for n in upper.nodes if not (isinstance(n, Work) and n.names_outputs)]
    targets = [n for n in lower.nodes if not (isinstance(n, Work) and n.names_inputs)]
    if upper.works and lower.works:
        # Two steps are joined if either names nothing on that side, unless the other says "none".
        givers: list[Node] = [w for w in upper.works if w.makes or not _says_none(w.action.writes)]
        takers: list[Node] = [w for w in lower.works if not _says_none(w.action.reads)]
        sources, targets = givers if targets else sources, takers if sources else targets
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


def _inherited(value: Value, carried: dict[Node, list[Node]]) -> str:
    """The colour of a result. A step with as many outputs as inputs keeps the colour of each."""
    if len(value.sources) == 1 and isinstance(work := value.sources[0], Work):
        if len(carried[work]) == len(work.writes) > 1 and value in work.writes:
            return carried[work][work.writes.index(value)].color
        if work.color == "neutral" and not work.sources:
            return "d"
    return _blend(value.sources)
