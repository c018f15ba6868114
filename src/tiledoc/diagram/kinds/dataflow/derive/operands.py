"""Names and describes what a derived diagram's steps read and write.

A name that is one word comes from the source. A phrase, such as ``A tile``, is tiledoc's own.
"""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import cache
from typing import Any

from tiledoc.diagram.kinds.dataflow.declarations import declared
from tiledoc.diagram.kinds.dataflow.derive.source import Site
from tiledoc.diagram.kinds.dataflow.derive.steps import FORMATS, Step, Steps
from tiledoc.diagram.kinds.dataflow.shapes import numpy_name, size_in_bytes
from tiledoc.model.phrases import joined
from tiledoc.ptx.dataflow import Array, Op, closure, is_multiply


@dataclass(eq=False)
class Item:
    """An array, or a value that one step leaves in registers."""

    name: str
    space: str
    #: The other keys of its operand in a spec.
    details: dict[str, Any] = field(default_factory=dict)


@dataclass
class Effects:
    reads: list[Item] = field(default_factory=list)
    #: What it reads only to make addresses from.
    indexes: list[Item] = field(default_factory=list)
    writes: list[Item] = field(default_factory=list)
    guards: list[Item] = field(default_factory=list)


class Operands:
    def __init__(self, steps: Steps) -> None:
        self.steps, self.source, self.flow = steps, steps.source, steps.flow
        self.subject = steps.source.subject
        self.arrays: dict[Array, Item] = {}
        shown = [array for array in self.subject.arrays if array not in steps.scratch]
        # A tile may be named for the array that it is copied from.
        for array in sorted(shown, key=lambda array: array.space != "global"):
            name, details = self._describe(array)
            taken = [item.name for item in self.arrays.values()]
            names = (name, *(f"{name} ({n})" for n in range(2, len(taken) + 2)))
            self.arrays[array] = Item(
                next(n for n in names if n not in taken), array.space, details
            )
        self.effects = {step: Effects() for step in steps.steps}
        self._owners = steps.owners()
        self._values: dict[tuple[Step, str], Item] = {}
        self._peers: dict[tuple[Step, Site], list[Op]] = {}
        for op, step in self._owners.items():
            self._peers.setdefault((step, self.source.site(op)), []).append(op)
        self._endings = cache(self._last_opcodes)
        for step in steps.steps:
            self._connect(step)

    def _connect(self, step: Step) -> None:
        flow, effects, inside = self.flow, self.effects[step], set(step.ops)

        def within(op: Op) -> Iterable[Op]:
            if op not in inside:
                return ()
            passed = flow.reads(op) & self.steps.scratch
            return [*flow.sources(op), *(o for o in step.ops if passed and flow.writes(o) & passed)]

        results = (
            op for op in step.ops if flow.writes(op) or not {*self.steps.users(op)} <= inside
        )
        data = closure(results, within)
        addressing = closure((i for op in step.ops for i in flow.indices(op)), within)
        for op in sorted(inside | data | addressing, key=lambda op: op.index):
            is_index = op in addressing and op not in data
            if op in inside:
                # An atomic's own read of its target is part of writing it.
                arrays = flow.reads(op) - (frozenset() if self.steps.users(op) else flow.writes(op))
                items = [self.arrays[array] for array in sorted(arrays - self.steps.scratch)]
            else:
                items = list(self._taken(op, step))
            (effects.indexes if is_index else effects.reads).extend(items)
        effects.reads = list(dict.fromkeys(effects.reads))
        effects.indexes = [i for i in dict.fromkeys(effects.indexes) if i not in effects.reads]
        effects.writes += (self.arrays[array] for array in self.steps.writes(step))
        effects.guards = [self.arrays[a] for a in self.steps.guarded(step) if a in self.arrays]

    def _taken(self, op: Op, user: Step) -> Iterator[Item]:
        """Return the values by which an instruction's result reaches another step."""
        maker = self._owners[op]
        users = [other for other in self.steps.users(op) if self._owners[other] is user]
        lines = set(map(self.source.line, users))
        mentioned = {word for line in lines if line for word in self.source.words(line)}
        # What a multiply adds to is its own result, as an earlier step has left it.
        adding = (o for o in users if is_multiply(o) and op in self.flow.accumulated(o))
        named = next(adding, op)
        if named is not op:
            later = {self.source.line(o) for o in self.steps.users(named)}
            mentioned |= {word for line in later if line for word in self.source.words(line)}
        for name in self._names(named, mentioned):
            if (maker, name) not in self._values:
                types = [word for word in op.modifiers if re.fullmatch(r"[fs](16|32|64)", word)]
                details = {"type": numpy_name(types[0])} if types and is_multiply(op) else {}
                self._values[maker, name] = Item(name, "registers", details)
                self.effects[maker].writes.append(self._values[maker, name])
            yield self._values[maker, name]

    def _names(self, op: Op, mentioned: set[str]) -> list[str]:
        """``mentioned`` are the words of the statements that use the instruction's result."""
        source, flow = self.source, self.flow
        statement, line = (self._owners[op], source.site(op)), source.line(op)
        peers = self._peers[statement]
        behind = closure([op], lambda o: flow.sources(o) if o.opcode in FORMATS else ())
        loaded = [
            self.arrays[array].name
            for other in behind.intersection(peers)
            for array in flow.reads(other) - self.steps.scratch
            if not is_multiply(other)
        ]
        is_load = bool(loaded) and all(o.opcode in FORMATS or flow.reads(o) for o in behind)
        taken = {item.name for item in self.arrays.values()}
        if not self.subject.binary.file:
            own = op.operands[0]
            return [own if own.isidentifier() and own not in taken else self._phrase(op, loaded)]
        assigned = [(name, code) for name, code in source.assigned(line) if name not in taken]
        if any(flow.writes(other) - self.steps.scratch for other in peers):
            # In ``tile[i] = sum = a + b``, only ``sum`` is a register.
            assigned = [(n, c) for n, c in assigned if not re.search(rf"\*{n}\b|\b{n}[-.([]", c)]
        if is_load and len(assigned) > 1:
            assigned = [(n, code) for n, code in assigned if re.search(rf"\b{loaded[0]}\b", code)]
        names = list(dict.fromkeys(name for name, _ in assigned))
        if op.opcode not in self._endings(statement) or flow.writes(op) & self.steps.scratch:
            # The compiler computed a part of this statement once, for a later statement too.
            return [f"part of {names[0]}" if names and not is_load else self._phrase(op, loaded)]
        if len(names) > 1:
            return [name for name in names if name in mentioned] or [", ".join(names)]
        if names and not any(flow.writes(other) - self.steps.scratch for other in peers):
            return names
        filled = [] if source.assigned(line) else source.filled(line)
        used = [n for n in filled if n.partition(".")[0] in mentioned and n not in taken]
        if len(used) == 1 or (used and used[0] == filled[0]):
            return used[:1]
        return [name for name in names if name in mentioned] or [self._phrase(op, loaded)]

    def _last_opcodes(self, statement: tuple[Step, Site]) -> set[str]:
        """Return the kinds of instruction with which a statement ends."""
        inside = set(self._peers[statement])

        def is_last(other: Op) -> bool:
            users = inside.intersection(self.steps.users(other))
            later = [u for u in users if u.index > other.index and u.opcode not in FORMATS]
            return not any(u for u in later if self.flow.writes(u) <= self.steps.scratch)

        return {op.opcode for op in inside if is_last(op)}

    def _phrase(self, op: Op, loaded: list[str]) -> str:
        if is_multiply(op):
            return "accumulator"
        if op.opcode == "setp" or "pred" in op.modifiers:
            return "condition"
        if loaded:
            is_matrix = self._owners[op].kind == "load" and any(
                map(is_multiply, self.steps.users(op))
            )
            return f"{re.sub(' tiles?$', '', loaded[0])} {'fragments' if is_matrix else 'values'}"
        call = self.source.call(self.source.line(op))
        return f"{re.split('[.:]', call)[-1]} results".lstrip()

    def _describe(self, array: Array) -> tuple[str, dict[str, Any]]:
        subject = self.subject
        name = subject.name(array)
        if array.space == "tensor":
            return "TMEM", {"note": "all of its columns"}
        if not array.is_known:
            return "unknown array", {
                "note": "its address could not be followed",
                "argument": "none",
            }
        if array.space == "local":
            return "stack", {"per": "thread"}
        if array.space == "shared":
            size = self.flow.variables[array.symbol].size
            return (name, self._declared(array, size)) if size else self._tile(array, name)
        if sum(other.symbol == array.symbol for other in subject.arrays) > 1:
            note = f"the pointer at byte {array.offset} of this struct"
            return f"{name}+{array.offset}", {"note": note, "argument": "none"}
        if passed := subject.argument(array):
            shape = _shape(passed.shape or ()) if all(passed.shape or ()) else ""
            return name, {k: v for k, v in (("shape", shape), ("type", passed.dtype)) if v}
        element = numpy_name(subject.pointee(array))
        details = {"type": element} if size_in_bytes(["1"], element) else {}
        is_missing = subject.launch or name not in {*subject.parameters.values()} & subject.words
        return name, details | ({"argument": "none"} if is_missing else {})

    def _declared(self, array: Array, size: int) -> dict[str, Any]:
        shape, element = declared(self.subject, array)
        details = {"shape": _shape(shape)} if shape else {"note": f"{size:,} bytes"}
        return details | ({"type": element} if element else {})

    def _tile(self, array: Array, buffer: str) -> tuple[str, dict[str, Any]]:
        """Name a part of the dynamic buffer by its variable, or else by its contents."""
        flow, subject = self.flow, self.subject
        writers = [op for op in flow.work if array in flow.writes(op)]
        lines = {self.source.line(op) for op in writers}
        taken = {item.name for item in self.arrays.values()}
        tiles = subject.language.shared_tiles(subject.binary)
        named = {w for line in lines for w in self.source.words(line)}
        names = {t: next((n for n, _ in self.source.assigned(t.line)), "") for t in tiles}
        own = {t for t in tiles if t.line in lines} or {t for t in tiles if names[t] in named}
        if len(own) == 1:
            tile = own.pop()
            details: dict[str, Any] = {"shape": _shape(tile.shape), "type": numpy_name(tile.type)}
            if tile.stages > 1:
                details |= {"per": "stage", "note": f"{tile.stages} stages"}
            if names[tile]:
                return names[tile] if names[tile] not in taken else f"{names[tile]} tile", details
        is_named = buffer in subject.words
        if not array.tile:
            return buffer if is_named else "buffer", {"note": "all dynamic shared memory"}
        copied = closure(writers, lambda o: flow.sources(o) if o.opcode in (*FORMATS, "st") else ())
        ends = [a for op in copied for a in flow.reads(op) if a.space == "global"]
        readers = (op for op in flow.work if array in flow.reads(op))
        stores = closure(readers, lambda o: self.steps.users(o) if o.opcode != "st" else ())
        ends = ends or [a for op in stores for a in flow.writes(op) if a.space == "global"]
        held = sorted({self.arrays[end].name for end in ends})
        name = f"{joined(held)} {'tiles' if held[1:] else 'tile'}" if held else "tile"
        return name, {"note": f"in `{buffer}`"} if is_named else {}


def _shape(sizes: Iterable[object]) -> str:
    return "x".join(map(str, sizes)) or "1"
