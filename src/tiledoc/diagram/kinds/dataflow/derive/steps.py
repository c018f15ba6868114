"""Makes the steps of a derived diagram: one for each kind of work that a statement does."""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass
from itertools import takewhile
from typing import TypeVar

from tiledoc.diagram.kinds.dataflow.derive.source import Loop, Site, Source
from tiledoc.ptx.dataflow import Array, Op, closure, is_multiply

T = TypeVar("T")
#: These change a value's format, or choose between it and padding.
FORMATS = ("cvt", "prmt", "selp", "shl", "shr", "and", "or", "bfe", "bfi")
ACROSS_LANES = ("shfl", "redux", "vote", "match")
#: The waits and fences that belong to their multiply, and need no row of their own.
_PART_OF_MULTIPLY = ("registers", "multiplies", "tensor")


@dataclass(eq=False)
class Step:
    #: ``copy`` moves data between arrays, and ``format`` only converts values. The others are
    #: ``load``, ``compute``, ``multiply``, ``store`` and ``gate``.
    kind: str
    ops: list[Op]
    site: Site
    loops: tuple[Loop, ...]
    #: The threads of its warp role, if the kernel has roles.
    role: frozenset[int] = frozenset()
    #: Whether the same work is also done before its loop, to fill a pipeline.
    has_prologue: bool = False


class Steps:
    def __init__(self, source: Source) -> None:
        self.source, self.flow = source, source.subject.flow
        self._users: dict[Op, list[Op]] = {op: [] for op in self.flow.work}
        for op in self.flow.work:
            for value in self.flow.sources(op) | self.flow.indices(op):
                self._users[value].append(op)
        #: The arrays through which a statement only passes values to itself. They are not drawn.
        self.scratch = self._scratch()
        sites: dict[Site, list[Op]] = {}
        for op in self.flow.work:
            sites.setdefault(source.site(op), []).append(op)
        self.steps = [step for ops in sites.values() for step in self._split(ops)]
        self._add_gates()
        self._find_roles()
        self.steps.sort(key=lambda step: (step.site, step.ops[0].index))

    def reads(self, step: Step) -> list[Array]:
        found = (array for op in step.ops for array in sorted(self.flow.reads(op)))
        return [array for array in dict.fromkeys(found) if array not in self.scratch]

    def writes(self, step: Step) -> list[Array]:
        found = (array for op in step.ops for array in sorted(self.flow.writes(op)))
        return [array for array in dict.fromkeys(found) if array not in self.scratch]

    def guarded(self, step: Step, side: str = "arrays") -> list[Array]:
        """Return what a gate protects, or only what was ``written`` or ``read`` before it."""
        guards = (self.flow.guards[op] for op in step.ops if op in self.flow.guards)
        found = (array for guard in guards for array in sorted(getattr(guard, side)))
        return [array for array in dict.fromkeys(found) if array not in self.scratch]

    def threads(self, step: Step) -> frozenset[int]:
        return frozenset[int]().union(*set(map(self.flow.integers.threads, step.ops)))

    def computes(self, op: Op) -> bool:
        """Whether an instruction is arithmetic, and not an access or a change of format."""
        return not (op.opcode in FORMATS or self.flow.reads(op) or self.flow.writes(op))

    def owners(self) -> dict[Op, Step]:
        return {op: step for step in self.steps for op in step.ops}

    def users(self, op: Op) -> list[Op]:
        return self._users.get(op, [])

    def join(self, kept: Step, other: Step) -> None:
        """Merge a step into another, which keeps its place."""
        kinds = {kept.kind, other.kind}
        order = ("multiply", "store", "copy", "compute", "load", "format", "gate")
        kept.kind = next(kind for kind in order if kind in kinds)
        kept.ops = sorted({*kept.ops, *other.ops}, key=lambda op: op.index)
        self.steps.remove(other)

    def join_outside(self, kept: Step, other: Step) -> None:
        """Merge a step into another, which leaves the loops and the role that they do not share."""
        kept.loops = common(kept.loops, other.loops)
        kept.role = kept.role if kept.role == other.role else frozenset()
        self.join(kept, other)

    def _scratch(self) -> set[Array]:
        flow = self.flow
        uses: dict[Array, dict[Site, list[Op]]] = {}
        for op in flow.work:
            for array in flow.reads(op) | flow.writes(op):
                uses.setdefault(array, {}).setdefault(self.source.site(op), []).append(op)

        def is_passing(array: Array, ops: list[Op]) -> bool:
            if any(map(is_multiply, ops)) or any(op.opcode == "cp" for op in ops[:1]):
                return False
            return array not in flow.reads(ops[0]) and array in flow.reads(ops[-1])

        def is_scratch(array: Array, sites: dict[Site, list[Op]]) -> bool:
            if array.space == "local" and not any(array in flow.reads(op) for op in flow.work):
                return True  # The arguments of printf.
            if array.space not in ("shared", "local") or not array.is_known:
                return False
            # A call that is the whole kernel has nothing to draw but its own arrays.
            is_small = len({self.source.site(op) for op in flow.work}) > len(sites)
            return is_small and all(is_passing(array, ops) for ops in sites.values())

        return {array for array, sites in uses.items() if is_scratch(array, sites)}

    def _split(self, ops: list[Op]) -> list[Step]:
        """Make one statement's steps. What it computes joins the stores or multiplies it feeds."""
        flow, inside = self.flow, set(ops)

        def visible(arrays: Iterable[Array]) -> frozenset[Array]:
            return frozenset(arrays) - self.scratch

        def behind(op: Op) -> list[Op]:
            found = [*flow.sources(op), *flow.indices(op)]
            if passed := flow.reads(op) & self.scratch:
                found += (other for other in ops if flow.writes(other) & passed)
            return [other for other in found if other in inside and other not in keys]

        keys: dict[Op, tuple[str, Hashable]] = {}
        for op in ops:
            reads, writes = visible(flow.reads(op)), visible(flow.writes(op))
            if is_multiply(op):
                keys[op] = "multiply", reads
            elif writes:
                keys[op] = ("copy" if reads and reads != writes else "store"), (reads, writes)
            elif reads and any(map(is_multiply, closure([op], self._formatted))):
                keys[op] = "load", reads
        groups: dict[tuple[str, Hashable], set[Op]] = {}
        for op, key in keys.items():
            groups.setdefault(key, set()).add(op)
        rest = inside - keys.keys()
        for group in groups.values():
            group |= closure(group, behind) & rest
            rest -= group
        computes = any(op.opcode not in FORMATS and not visible(flow.reads(op)) for op in rest)
        for op in (op for op in ops if op in rest):
            chain = () if computes else closure([op], behind)
            loaded = visible(array for other in chain for array in flow.reads(other))
            key = ("compute", None) if computes else ("load" if loaded else "format", loaded)
            groups.setdefault(key, set()).add(op)
        steps = []
        for (kind, _), group in groups.items():
            own = [op for op in ops if op in group]
            loops = max(map(self.source.loops, own), key=len)
            steps.append(Step(kind, own, self.source.site(own[0]), loops))
        return steps

    def _formatted(self, op: Op) -> list[Op]:
        """Return an instruction's users, unless it is arithmetic."""
        is_plain = self.flow.reads(op) or op.opcode in FORMATS
        return self.users(op) if is_plain and not is_multiply(op) else []

    def _add_gates(self) -> None:
        flow, gates = self.flow, dict[Hashable, Step]()
        lasts = {(op.block, flow.reads(op), flow.writes(op)): op for op in flow.work}.values()
        for op, guard in sorted(flow.guards.items(), key=lambda item: item[0].index):
            later = [other for other in lasts if flow.graph.reaches(op, other)]
            written = guard.written & {a for other in later for a in flow.reads(other)}
            read = guard.read & {a for other in later for a in flow.writes(other)}
            if guard.kind not in _PART_OF_MULTIPLY and (written | read) - self.scratch:
                site = self.source.site(op)
                # Waits for different mbarriers may share a line, but not a place.
                purpose = written if guard.kind == "mbarrier" else bool(written - self.scratch)
                new = Step("gate", [], site, self.source.loops(op))
                gates.setdefault((site, purpose), new).ops.append(op)
        self.steps += gates.values()

    def _find_roles(self) -> None:
        """A role is a group of warps that runs a loop while other warps run another."""
        threads = self.flow.integers.threads
        looping = {threads(branch) for branch, _ in self.flow.graph.loops}
        looping &= {threads(op) for step in self.steps if step.loops for op in step.ops}
        apart = [a for a in looping if any(not _warps(a) & _warps(b) for b in looping)]
        roles = [role for role in apart if not any(_warps(role) < _warps(b) for b in apart)]
        for step in self.steps:
            own = _warps(self.threads(step))
            step.role = max((r for r in roles if own <= _warps(r)), key=len, default=frozenset())


def _warps(threads: Iterable[int]) -> set[int]:
    return {thread // 32 for thread in threads}


def common(*nests: Sequence[T]) -> tuple[T, ...]:
    """Return the outer loops or frames that several steps share."""
    levels = takewhile(lambda level: len(set(level)) == 1, zip(*nests, strict=False))
    return tuple(level[0] for level in levels)
