"""Which arrays a kernel's instructions touch, and which values flow from where to where.

It works from PTX text alone. What it cannot resolve is an `Array` that is not known, never a guess.
"""

from __future__ import annotations

import re
from collections.abc import Hashable, Iterable, Sequence
from functools import cache, cached_property, lru_cache

from tiledoc.ptx.dataflow import tiles
from tiledoc.ptx.dataflow.accesses import Access, Array, arrays_of, find_accesses
from tiledoc.ptx.dataflow.barriers import Guard, find_guards
from tiledoc.ptx.dataflow.integers import Integers
from tiledoc.ptx.dataflow.ssa import Block, Graph, Op, TooLargeError
from tiledoc.ptx.dataflow.walks import closure
from tiledoc.ptx.reader import integer, read

__all__ = ["Array", "Flow", "Guard", "Op", "TooLargeError", "analyse", "closure", "is_multiply"]

_MULTIPLY = re.compile(r"mma\.|wmma\.mma|wgmma\.mma_async|tcgen05\.mma")
#: These pass a value on unchanged.
_MOVES = ("phi", "mov", "part")
#: Calls that touch none of a kernel's arrays, though their code is not there to show it.
_HARMLESS = ("vprintf", "__assertfail")
#: The maths library's own tables, such as the digits of 2/π, are no data of the kernel's.
_TABLES = "__cudart_"
_NOTHING = frozenset[Array]()


def is_multiply(op: Op) -> bool:
    return bool(_MULTIPLY.match(op.mnemonic))


class Flow:
    """The dataflow of one entry function. *Data* is whatever depends on a value from memory."""

    def __init__(
        self, ptx: str, symbol: str, block: Sequence[int], pointers: Sequence[int]
    ) -> None:
        module = read(ptx)
        self.graph = graph = Graph(module, symbol)
        #: The block's shape, from the launch or from the code. It is empty if neither gives it.
        self.block = tuple(_required_block(graph.entry.tuning) or block)
        self.integers = Integers(graph, self.block or _largest_block(graph))
        self.variables = {
            op.declaration.name: op.declaration for op in graph.values if op.declaration
        }
        self._accesses: dict[Op, list[Access]] = {}
        for access in find_accesses(graph, {graph.entry.params[at].name for at in pointers}):
            is_table = any(array.symbol.startswith(_TABLES) for array in access.arrays)
            if self.integers.threads(access.op) and not is_table:
                self._accesses.setdefault(access.op, []).append(access)
        self.integers.solve(
            v for op in self._accesses if op.opcode == "wgmma" for v in op.inputs[3]
        )
        self._note_arrays()
        #: The tests that end a loop, for each instruction that takes the count of its turns.
        self._counted: dict[Op, list[Op]] = {}
        self._carriers = self._find_carriers()
        self._sources: dict[Op, frozenset[Op]] = {}
        #: The dynamic shared buffers that may hold several tiles, but could not be split.
        self.unsplit: set[str] = set()
        self._split_dynamic()
        self._note_arrays()
        #: The calls whose code is missing or recursive. They may touch anything.
        self.opaque = [
            op
            for op in graph.ops
            if op.opcode == "call" and not any(name in op.operands for name in _HARMLESS)
        ]

    def reads(self, op: Op) -> frozenset[Array]:
        return self._reads.get(op, _NOTHING)

    def writes(self, op: Op) -> frozenset[Array]:
        return self._writes.get(op, _NOTHING)

    def _note_arrays(self) -> None:
        accesses = self._accesses.items()
        self._reads = {op: arrays_of(a for a in found if a.reads) for op, found in accesses}
        self._writes = {op: arrays_of(a for a in found if a.writes) for op, found in accesses}

    def sources(self, op: Op) -> frozenset[Op]:
        """Return the instructions whose data it takes from registers, looking through moves."""
        if op not in self._sources:
            self._sources[op] = self.producers(self._operands(op))
        return self._sources[op]

    def indices(self, op: Op) -> frozenset[Op]:
        """Return the instructions whose data goes into its addresses."""
        if not (accesses := self._accesses.get(op)):
            return frozenset()
        at = [a.position for a in accesses if a.space != "tensor" and a.verb != "barrier"]
        return self.producers(value for position in at for value in op.inputs[position])

    def addressing(self, ops: Iterable[Op]) -> set[Op]:
        """Return all the instructions whose data leads to the addresses of these."""
        return closure((index for op in ops for index in self.indices(op)), self.sources)

    def accumulated(self, multiply: Op) -> frozenset[Op]:
        """Return the instructions whose data a matrix multiply adds its product to."""
        at = {"wgmma": 0, "mma": 3, "wmma": 3}.get(multiply.opcode)
        found = self.producers(multiply.inputs[at]) if at is not None else frozenset()
        return found & self.sources(multiply)

    def producers(self, values: Iterable[Op]) -> frozenset[Op]:
        """Return the instructions that made the data in these registers."""

        def data(values: Iterable[Op]) -> list[Op]:
            return [value for value in values if value in self._carriers]

        def moved(op: Op) -> list[Op]:
            return data(self._operands(op) if op.opcode in _MOVES else op.kept)

        return frozenset(op for op in closure(data(values), moved) if op.opcode not in _MOVES)

    def influences(self, op: Op) -> frozenset[Op]:
        """Return all the instructions whose data it depends on, even only as a loop's bound."""
        return self._influences[0].get(op, frozenset())

    def influenced(self, op: Op) -> frozenset[Op]:
        """The reverse of `influences`."""
        return self._influences[1].get(op, frozenset())

    @cached_property
    def _influences(self) -> tuple[dict[Op, frozenset[Op]], dict[Op, frozenset[Op]]]:
        work = set(self.work)

        @cache
        def deciding(block: Block) -> frozenset[Op]:
            tests = self.producers(self.graph.conditions(block))
            found = closure(tests, lambda o: () if o in work else self.sources(o))
            return frozenset(found & work)

        back = {op: self.sources(op) | self.indices(op) | deciding(op.block) for op in self.work}
        forth: dict[Op, set[Op]] = {op: set() for op in self.work}
        for op, values in back.items():
            for value in values:
                forth[value].add(op)
        return back, {op: frozenset(users) for op, users in forth.items()}

    @cached_property
    def work(self) -> list[Op]:
        """The instructions that touch memory, or that compute what is stored or addressed."""
        ends = [op for op in self._accesses if self.writes(op) or self._is_input(op)]
        live = closure(ends, lambda op: self.sources(op) | self.indices(op))
        return [op for op in self.graph.ops if op in live]

    @cached_property
    def guards(self) -> dict[Op, Guard]:
        accesses = [access for found in self._accesses.values() for access in found]
        return find_guards(self.graph, self.integers, accesses)

    def _is_input(self, op: Op) -> bool:
        return any(array.space == "global" or is_multiply(op) for array in self.reads(op))

    def _operands(self, op: Op) -> list[Op]:
        """Return the registers whose values decide what it computes or stores."""
        if op.opcode == "phi":
            return [*op.used(), *self._counted.get(op, ())]
        skipped = {access.position for access in self._accesses.get(op, ())}
        if op.opcode == "wgmma" and op in self._accesses and "sp" not in op.modifiers:
            # With a false predicate, it overwrites its accumulator.
            skipped |= {0} if self.integers.operand(op, 3).constant == 0 else set()
        found = [v for at, values in enumerate(op.inputs) if at not in skipped for v in values]
        found += [op.guard] if op.guard else []
        found += self._counted.get(op, ())
        # A branch on data decides whether a store happens, and which constant a variable gets.
        if self.writes(op) or (op.opcode == "mov" and not found and "%" not in op.operands[1]):
            found += self.graph.choices[op.block]
        return found

    def _find_carriers(self) -> set[Op]:
        users: dict[Op, list[Op]] = {}
        for op in self.graph.values:
            for value in (*self._operands(op), *op.kept):
                users.setdefault(value, []).append(op)
        loads = (op for op in self.graph.ops if self.reads(op) or is_multiply(op))
        carriers = closure(loads, users.get)
        # Where data ends a loop, as in a search, a counter that outlives the loop is its result.
        for _, blocks in self.graph.loops:
            ends = (block.ops[-1] for block in blocks if not blocks.issuperset(block.after))
            if tests := [end.guard for end in ends if end.guard in carriers and end.guard]:
                phis = (op for op in self.graph.values if op.opcode == "phi" and op.block in blocks)
                counters = (op for op in phis if op not in carriers)
                for op in closure(counters, lambda op: () if op in carriers else users.get(op)):
                    if op.block not in blocks and (op in carriers or self.writes(op)):
                        self._counted.setdefault(op, []).extend(tests)
        return carriers

    def _split_dynamic(self) -> None:
        names = [v.name for v in self.variables.values() if v.space == "shared" and not v.size]
        buffers = {Array("shared", name) for name in names}
        inside = [
            access
            for found in self._accesses.values()
            for access in found
            if access.arrays & buffers and access.verb != "barrier"
        ]
        if not inside:
            return
        # All dynamic arrays start at the same address, so they are one buffer.
        groups, is_placed = tiles.split(self.graph, self.integers, inside, self._purpose)
        self.unsplit = set() if is_placed else set(names[:1])
        for number, group in enumerate(groups, 1):
            tile = Array("shared", names[0], tile=number if len(groups) > 1 else 0)
            for access in group:
                found = self._accesses[access.op]
                arrays = access.arrays - buffers | {tile}
                found[found.index(access)] = access._replace(arrays=arrays)

    def _purpose(self, write: Access) -> Hashable:
        """Writes fill one tile if they come from one source line, and copy the same arrays."""
        op = write.op
        behind = closure([op], lambda o: () if o.opcode in ("ld", "mma") else self._copied(o))
        copied = frozenset(
            a for source in behind for a in self.reads(source) if a.space == "global"
        )
        return op.origins or op.opcode, copied

    def _copied(self, op: Op) -> Iterable[Op]:
        return self.sources(op) if op.opcode in ("st", "cvt", "selp", "prmt") else ()


@lru_cache(16)
def analyse(
    ptx: str, symbol: str, block: tuple[int, ...] = (), pointers: tuple[int, ...] = ()
) -> Flow:
    """Analyse an entry function. The answer is shared, so nothing may change it.

    ``block`` is the shape that it is launched with, and ``pointers`` are the positions of the
    parameters that its source declares as pointers. Both only make the answer sharper.
    """
    return Flow(ptx, symbol, block, pointers)


def _required_block(tuning: str, directive: str = "reqntid") -> list[int]:
    stated = re.search(rf"\.{directive}([\s\d,]+)", tuning)
    return [integer(size) for size in stated[1].split(",")] if stated else []


def _largest_block(graph: Graph) -> list[int]:
    """Return the launch bound, if it limits the only index that the code reads."""
    reads = {text for op in graph.ops if op.opcode == "mov" for text in op.operands}
    if reads & {"%tid.y", "%tid.z", "%ntid.x", "%ntid.y", "%ntid.z"}:
        return []
    bound = _required_block(graph.entry.tuning, "maxntid")
    return bound if bound[1:] in ([], [1, 1]) else []
