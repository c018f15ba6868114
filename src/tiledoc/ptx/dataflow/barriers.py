"""What each barrier, wait and fence protects."""

from __future__ import annotations

import math
import re
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

from tiledoc.ptx.dataflow.accesses import Access, Array, arrays_of
from tiledoc.ptx.dataflow.integers import Integers
from tiledoc.ptx.dataflow.ssa import Block, Graph, Op
from tiledoc.ptx.dataflow.tiles import footprint
from tiledoc.ptx.dataflow.walks import closure
from tiledoc.ptx.reader import integer

_KINDS = {
    "warp": r"bar\.warp",
    "cluster": r"barrier\.cluster",
    "block": r"(?:bar|barrier)\.",
    "mbarrier": r"mbarrier\.(?:try|test)_wait",
    "arrival": r"mbarrier\.arrive|tcgen05\.commit|cp\.async\.mbarrier",
    "copies": r"cp\.async\.wait_",
    "bulk": r"cp\.async\.bulk\.wait_",
    "multiplies": r"wgmma\.wait_",
    "registers": r"wgmma\.fence",
    "tensor": r"tcgen05\.(?:wait|fence)",
    "proxy": r"fence\.proxy",
    "memory": r"fence\.|membar",
}
_KIND = re.compile("|".join(f"(?P<{kind}>{pattern})" for kind, pattern in _KINDS.items()))
#: The instructions that each kind of wait is for.
_AWAITED = {
    "copies": re.compile(r"cp\.async\.c[ag]"),
    "bulk": re.compile(r"cp\..*bulk_group"),
    "multiplies": re.compile(r"wgmma\.mma_async"),
    "tensor": re.compile(r"tcgen05\."),
}
#: These reach shared memory through the asynchronous proxy.
_PROXIED = re.compile(r"cp\..*bulk|wgmma|tcgen05")
#: These are complete only after a wait.
_ASYNC = re.compile(r"cp\.|wgmma|tcgen05")
_MOST_GROUPS = 32
#: A block, and how many commits back from its end a wait's own groups begin and end.
_Walk = tuple[Block, int, float]


class Guard(NamedTuple):
    #: A key of `_KINDS`.
    kind: str
    #: The arrays whose writes it completes, so that they may be read.
    written: frozenset[Array] = frozenset()
    #: The arrays whose reads it completes, so that they may be written again.
    read: frozenset[Array] = frozenset()
    #: These are used on both sides of it too, but another barrier is nearer.
    distant: frozenset[Array] = frozenset()
    #: The instructions whose registers it protects.
    results: frozenset[Op] = frozenset()

    @property
    def arrays(self) -> frozenset[Array]:
        return self.written | self.read


def find_guards(graph: Graph, integers: Integers, accesses: Sequence[Access]) -> dict[Op, Guard]:
    return _Barriers(graph, integers, accesses).guards


class _Barriers:
    def __init__(self, graph: Graph, integers: Integers, accesses: Sequence[Access]) -> None:
        self.graph = graph
        self.data = [access for access in accesses if access.verb != "barrier"]
        # Of an unrolled loop's many like accesses, one tells whether any is before or after.
        self._lasts = list({_likeness(a): a for a in self.data}.values())
        self._firsts = list({_likeness(a): a for a in reversed(self.data)}.values())
        self.signals = {a.op: a for a in accesses if a.verb == "barrier"}
        self.bytes = {op: footprint(a, integers).touched for op, a in self.signals.items()}
        found = ((op, _KIND.match(op.mnemonic)) for op in graph.ops if integers.threads(op))
        self.kinds = {op: str(match.lastgroup) for op, match in found if match}
        self.issued: dict[Op, list[Access]] = {}
        for access in self.data:
            self.issued.setdefault(access.op, []).append(access)
        #: The accesses that are complete once an instruction is. Asynchronous ones end at a wait.
        self.completed = {op: a for op, a in self.issued.items() if not _ASYNC.match(op.mnemonic)}
        waits = {op: kind for op, kind in self.kinds.items() if kind in (*_AWAITED, "registers")}
        self.guards = {op: self._wait(op, kind) for op, kind in waits.items()}
        for op, kind in self.kinds.items():
            if kind == "arrival":
                # Whatever came before it is protected at the wait, in another thread.
                self.guards[op] = Guard(kind, distant=_contested(self._before(op), self.data))
            elif op not in waits:
                self.guards[op] = self._mbarrier(op) if kind == "mbarrier" else self._barrier(op)

    def _wait(self, op: Op, kind: str) -> Guard:
        if kind == "registers":
            started = (a.op for a in self._after(op) if a.op.opcode == "wgmma")
            return Guard(kind, results=frozenset(started))

        def awaited(accesses: Iterable[Access]) -> list[Access]:
            found = [access for access in accesses if _AWAITED[kind].match(access.op.mnemonic)]
            return [access for access in found if access.reads or "read" not in op.modifiers]

        if "fence" in op.mnemonic:
            return Guard(kind, distant=arrays_of(awaited(self.data)))
        self.completed[op] = pending = awaited(self._groups(op))
        results = frozenset(a.op for a in pending if kind in ("multiplies", "tensor"))
        distant = _completing(kind, awaited(self._before(op))).arrays
        return _completing(kind, pending)._replace(distant=distant, results=results)

    def _groups(self, wait: Op) -> list[Access]:
        """Return the accesses that a wait completes, and that no earlier wait has.

        ``wait_group 1`` leaves the latest group pending, so the walk back counts the commits.
        """
        family, found = wait.mnemonic.partition("wait")[0], list[Access]()

        def commits(op: Op) -> int:
            return min(integer(op.operands[0]), _MOST_GROUPS) + 1 if op.operands else 0

        def scan(state: _Walk, first: Op | None = None) -> list[_Walk]:
            block, ahead, left = state
            for op in block.ops[: block.ops.index(first) if first else None][::-1]:
                if op.mnemonic.startswith(f"{family}commit_group"):
                    ahead, left = max(ahead - 1, 0), left - 1
                elif op.mnemonic in (wait.mnemonic, f"{family}wait_all", f"{family}wait_group"):
                    left = min(left, commits(op))
                elif not ahead:
                    found.extend(self.issued.get(op, ()))
                if left <= ahead:
                    return []
            return [(earlier, ahead, left) for earlier in block.before]

        closure(scan((wait.block, commits(wait), math.inf), wait), scan)
        return found

    def _mbarrier(self, wait: Op) -> Guard:
        """A wait completes the copies that report to its barrier, and what came before arrivals."""
        awaited: list[Access] = []
        arrived: list[Access] = []
        released: list[Access] = []
        for op, signal in self.signals.items():
            if not (
                signal.arrays & self.signals[wait].arrays and self.bytes[op] & self.bytes[wait]
            ):
                continue
            if op.mnemonic.startswith("tcgen05.commit"):
                awaited += (a for a in self._before(op) if a.op.mnemonic.startswith("tcgen05.mma"))
            elif op.mnemonic.startswith("cp.async.mbarrier"):
                awaited += (a for a in self._before(op) if _AWAITED["copies"].match(a.op.mnemonic))
            elif op.opcode != "mbarrier":
                awaited += (access for access in self.issued.get(op, ()) if access.writes)
            elif "arrive" in op.modifiers:
                arrived += self._before(op)
                # An arrival that announces bytes is there for its copy, and hands nothing over.
                released += () if "expect_tx" in op.modifiers else self._before(op)

        def is_wait(op: Op) -> bool:
            return self.kinds.get(op) == "mbarrier" and op.origins != wait.origins

        own, after = _completing("mbarrier", awaited), self._after(wait)
        done = [access for access in released if access.space != "global" and not _is_copy(access)]
        written, read = _conflicts(done, self._near(wait, self.issued, is_wait, forwards=True))
        return Guard("mbarrier", own.written | written, own.read | read, _contested(arrived, after))

    def _barrier(self, op: Op) -> Guard:
        kind = self.kinds[op]

        def is_barrier(other: Op) -> bool:
            stops = ("block", "cluster", kind)
            return self.kinds.get(other) in stops and "arrive" not in other.modifiers

        # Threads on another branch meet a barrier at an instruction of their own.
        sides = [op, *self._partners(op)]
        near = [a for side in sides for a in self._near(side, self.completed, is_barrier)]
        before = [access for side in sides for access in self._before(side)]
        after = [access for side in sides for access in self._after(side)]
        distant = _contested(before, after)
        if kind == "proxy":
            near = [access for access in before if not _PROXIED.match(access.op.mnemonic)]
            after = [access for access in after if _PROXIED.match(access.op.mnemonic)]
        elif kind == "memory":
            # A fence orders writes for other blocks, whose reads may be anywhere in the code.
            return Guard(kind, arrays_of(a for a in near if a.writes), distant=arrays_of(self.data))
        elif kind == "cluster":
            # It also keeps a block alive, or waits for it to start, while others use its memory.
            distant |= {array for array in arrays_of(self.data) if array.space == "shared"}
        # Loads and stores of global memory are mostly each thread's own, and need no barrier.
        written, read = (
            frozenset(array for array in arrays if array.space in ("shared", "tensor"))
            for arrays in _conflicts(near, after)
        )
        return Guard(kind, written, read, distant)

    def _partners(self, op: Op) -> Iterator[Op]:
        reaches = self.graph.reaches
        for other, kind in self.kinds.items():
            if other is not op and kind == self.kinds[op] in ("block", "cluster"):
                is_apart = not reaches(op, other) and not reaches(other, op)
                if is_apart and op.operands[:1] == other.operands[:1]:
                    yield other

    def _before(self, op: Op) -> list[Access]:
        return [access for access in self._firsts if self.graph.reaches(access.op, op)]

    def _after(self, op: Op) -> list[Access]:
        return [access for access in self._lasts if self.graph.reaches(op, access.op)]

    def _near(
        self,
        start: Op,
        accesses: Mapping[Op, list[Access]],
        is_end: Callable[[Op], bool],
        *,
        forwards: bool = False,
    ) -> list[Access]:
        """Return the accesses on one side of an instruction, along each path up to its end."""
        found: list[Access] = []

        def scan(block: Block, after: Op | None = None) -> list[Block]:
            ops = block.ops if forwards else block.ops[::-1]
            for op in ops[ops.index(after) + 1 if after else 0 :]:
                if is_end(op):
                    return []
                found.extend(accesses.get(op, ()))
            return block.after if forwards else block.before

        closure(scan(start.block, start), scan)
        return found


def _likeness(access: Access) -> Hashable:
    """A multiply is like no other, since a guard names the registers of each."""
    op = access.op
    return op.block, op.mnemonic, access.verb, access.arrays, op.opcode == "wgmma" and op


def _is_copy(access: Access) -> bool:
    """Whether it starts a copy into memory, which an arrival that follows does not complete."""
    return access.writes and access.op.opcode == "cp"


def _contested(before: Sequence[Access], after: Sequence[Access]) -> frozenset[Array]:
    """Return the arrays that both sides touch, and that at least one of them writes."""
    return (
        arrays_of(before) & arrays_of(after) & arrays_of(a for a in (*before, *after) if a.writes)
    )


def _completing(kind: str, awaited: Sequence[Access]) -> Guard:
    read = arrays_of(access for access in awaited if access.reads)
    sources = frozenset(array for array in read if array.space == "global")
    return Guard(kind, arrays_of(access for access in awaited if access.writes), read - sources)


def _conflicts(
    before: Sequence[Access], after: Sequence[Access]
) -> tuple[frozenset[Array], frozenset[Array]]:
    """Return the arrays that are written and then read, and those read and then written."""
    return (
        arrays_of(a for a in before if a.writes) & arrays_of(a for a in after if a.reads),
        arrays_of(a for a in before if a.reads) & arrays_of(a for a in after if a.writes),
    )
