"""Groups a kernel's instructions into about as many steps as a person would draw.

Each statement first becomes a step for each kind of work that it does. Steps then merge, in ways
that keep every arrow true, until few enough are left.
"""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass
from itertools import pairwise, takewhile

from tiledoc.diagram.kinds.dataflow.derive.source import Loop, Site, Source
from tiledoc.ptx.dataflow import Array, Op, closure, is_multiply

#: Steps go on merging while there are more than this.
ENOUGH = 11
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
        self._sort()
        self._merge_repeats()
        self._merge(self._is_trivial)
        self._place_gates()
        self._merge_gates()
        for rule in (self._is_chain, self._is_only_use, self._is_neighbour, self._feeds_multiply):
            self._merge(rule, ENOUGH if rule != self._is_chain else 6)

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

    def _sort(self) -> None:
        """Put the steps in the source's order, with a role that only fetches before the others."""
        threads = self.flow.integers.threads
        looping = {threads(branch) for branch, blocks in self.flow.graph.loops if len(blocks)}
        looping &= {threads(op) for step in self.steps if step.loops for op in step.ops}
        apart = [a for a in looping if any(not _warps(a) & _warps(b) for b in looping)]
        roles = [role for role in apart if not any(_warps(role) < _warps(b) for b in apart)]
        for step in self.steps:
            own = _warps(self.threads(step))
            step.role = max((r for r in roles if own <= _warps(r)), key=len, default=frozenset())
        self.steps.sort(key=lambda step: (step.site, step.ops[0].index))
        fetching = {s.role for s in self.steps if s.role and s.kind == "copy"}
        fetching -= {s.role for s in self.steps if s.kind in ("multiply", "compute")}
        first = next((i for i, step in enumerate(self.steps) if step.role), 0)
        self.steps[first:] = sorted(self.steps[first:], key=lambda step: step.role not in fetching)

    def _merge_repeats(self) -> None:
        """Draw a pipeline's prologue, or a peeled turn of a loop, as part of the loop."""

        def work(step: Step) -> Hashable:
            code = frozenset((op.mnemonic, op.origins[:1]) for op in step.ops if _is_main(op, step))
            arrays = *self.reads(step), None, *self.writes(step), None, *self.guarded(step)
            return step.kind, step.role, arrays, code

        for step in [step for step in self.steps if step.kind in ("copy", "multiply", "gate")]:
            same = (other for other in self.steps if work(other) == work(step))
            deepest = max(same, key=lambda other: (len(other.loops), other.loops and other.site))
            is_peeled = len(deepest.loops) > len(step.loops) or step.site < deepest.site
            is_peeled = is_peeled and step.loops != deepest.loops
            if is_peeled and (step.kind != "gate" or step.ops[0].opcode == "mbarrier"):
                self.join(deepest, step)
        graph = self.flow.graph
        for step in [step for step in self.steps if step.kind == "copy" and step.loops]:
            depths = {sum(op.block in blocks for _, blocks in graph.loops) for op in step.ops}
            step.has_prologue = len(depths) > 1
            if step.has_prologue:
                # What it fetches is used in a later turn, so the picture starts with it.
                members = (s for s in self.steps if s.loops[: len(step.loops)] == step.loops)
                first = next(s for s in members if s is step or not s.has_prologue)
                if first is not step and (step.role == first.role):
                    self.steps.remove(step)
                    self.steps.insert(self.steps.index(first), step)

    def _place_gates(self) -> None:
        """A gate that a compiler added has the line of a copy or a loop, which is not its place."""
        for gate in [step for step in self.steps if step.kind == "gate"]:
            sites = [step.site for step in self.steps if step.kind == "copy"]
            if not gate.loops or gate.site not in (*sites, gate.loops[-1].site):
                continue
            written = {*self.guarded(gate, "written")}
            arrays = written or {*self.guarded(gate)}
            later = self.steps[self.steps.index(gate) + 1 :]
            readers = [s for s in later if s.loops == gate.loops and arrays & {*self.reads(s)}]
            if readers:
                self.steps.remove(gate)
                at = self.steps.index(readers[0]) if written else self.steps.index(readers[-1]) + 1
                self.steps.insert(at, gate)

    def _merge_gates(self) -> None:
        for first, second in reversed(list(pairwise(self.steps))):
            is_together = (first.loops, first.role) == (second.loops, second.role)
            if first.kind == second.kind == "gate" and is_together:
                self.join(first, second)

    def _merge(self, rule: Callable[[Step, Step, bool], bool], most: int = 0) -> None:
        """Merge steps into later ones that use their values, for as long as a rule allows it."""
        while len(self.steps) > most:
            owners = self.owners()
            for step in self.steps:
                users = {owners[user] for op in step.ops for user in self.users(op)} - {step}
                at = self.steps.index(step)
                later = next((other for other in self.steps[at + 1 :] if other in users), None)
                if later and rule(step, later, len(users) == 1) and self._can_sink(step, later):
                    later.loops = common(step.loops, later.loops)
                    self.join(later, step)
                    break
            else:
                return

    def _can_sink(self, step: Step, later: Step) -> bool:
        between = self.steps[self.steps.index(step) + 1 : self.steps.index(later)]
        touched = {*self.reads(step)}
        if self.writes(step) or step.role != later.role:
            return False
        if any(other.kind == "gate" or touched & {*self.writes(other)} for other in between):
            return False
        # A loop that only one of the two is in must have nothing else to draw.
        lost = {*step.loops} ^ {*later.loops}
        return not any(lost & {*other.loops} for other in self.steps if other not in (step, later))

    def _is_trivial(self, step: Step, later: Step, is_only: bool) -> bool:
        if step.kind == "load" and later.kind in ("store", "format"):
            return is_only and not self._computes(later) and not self._indexes(step, later)
        if step.kind == "format" or (later.kind == "format" and step.kind == "compute"):
            return is_only
        # A sum within each thread and then across the lanes is one sum.
        names = [{name for name, _ in self.source.assigned(s.site[-1])} for s in (step, later)]
        return is_only and step.kind == later.kind == "compute" and bool(names[0] & names[1])

    def _is_chain(self, step: Step, later: Step, is_only: bool) -> bool:
        crosses = [any(op.opcode in ACROSS_LANES for op in s.ops) for s in (step, later)]
        if step.kind == "compute" and later.kind == "store":
            return is_only and not crosses[0] and step.loops == later.loops
        # What follows a reduction joins it only if it needs nothing else, as a mean does.
        both = {*step.ops, *later.ops}
        is_tail = not crosses[1] and all(self.flow.sources(op) <= both for op in later.ops)
        return is_only and step.kind == later.kind == "compute" and (is_tail or not crosses[0])

    def _is_only_use(self, step: Step, later: Step, is_only: bool) -> bool:
        is_plain = step.kind in ("load", "compute") and later.kind in ("compute", "store")
        return is_only and is_plain and not self._indexes(step, later)

    def _is_neighbour(self, step: Step, later: Step, _: bool) -> bool:
        is_plain = step.kind in ("load", "compute") and later.kind == "compute"
        return is_plain and not self._indexes(step, later)

    def _feeds_multiply(self, step: Step, later: Step, is_only: bool) -> bool:
        return is_only and step.kind in ("load", "compute") and later.kind == "multiply"

    def _computes(self, step: Step) -> bool:
        flow = self.flow
        return any(
            not (op.opcode in FORMATS or flow.reads(op) or flow.writes(op)) for op in step.ops
        )

    def _indexes(self, step: Step, later: Step) -> bool:
        """Whether the later step's addresses depend on the other's values."""
        behind = closure((i for op in later.ops for i in self.flow.indices(op)), self.flow.sources)
        return not behind.isdisjoint(step.ops)


def _is_main(op: Op, step: Step) -> bool:
    return step.kind == "gate" or op.opcode == "cp" or is_multiply(op)


def _warps(threads: Iterable[int]) -> set[int]:
    return {thread // 32 for thread in threads}


def common(first: Sequence[Loop], second: Sequence[Loop]) -> tuple[Loop, ...]:
    """Return the outer loops that two steps share."""
    return tuple(a for a, _ in takewhile(lambda p: p[0] == p[1], zip(first, second, strict=False)))
