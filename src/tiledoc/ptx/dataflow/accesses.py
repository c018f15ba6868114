"""What each instruction does to memory, and which array each of its addresses lies in."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterable, Iterator
from typing import Literal, NamedTuple

from tiledoc.ptx.dataflow.ssa import Graph, Op, offset_in
from tiledoc.ptx.dataflow.walks import closure

_LOADS = re.compile(r"(?:ldu?|ldmatrix|wmma\.load|tcgen05\.ld|multimem\.ld_reduce|tex|tld4|suld)\b")
_STORES = re.compile(r"(?:st|stmatrix|wmma\.store|tcgen05\.st|multimem\.st|sust)\b")
_UPDATES = re.compile(r"(?:atom|red|multimem\.red|sured)\b")
_COPIES = re.compile(r"cp\.(?!.*\b(?:prefetch|mbarrier\.arrive|commit_group|wait_\w+)\b)")
_SIGNALS = re.compile(r"mbarrier\.|cp\.async\.mbarrier|tcgen05\.commit")
_SPACES = {"global": "global", "shared": "shared", "local": "local", "const": "constant"}
#: The operands through which an address passes. A matrix descriptor also shifts a shared address.
_CARRIES = {
    "mov": [1], "cvt": [1], "cvta": [1], "mapa": [1], "shfl": [1], "and": [1, 2], "selp": [1, 2],
    "add": [1, 2], "or": [1, 2], "xor": [1, 2], "sub": [1], "mad": [3], "part": [0],
}  # fmt: skip
_SHIFTS = {"shr": [1], "shl": [1], "bfe": [1], "bfi": [1, 2], "prmt": [1, 2]}


class Array(NamedTuple):
    """A place in memory that the code tells apart from the others."""

    #: ``global``, ``shared``, ``constant``, ``local`` or ``tensor``.
    space: str
    #: The variable, or the kernel's parameter that points to it. It is empty if that is unknown.
    symbol: str = ""
    #: Where the pointer lies in a parameter that is a struct.
    offset: int = 0
    #: The tiles of a dynamic shared buffer count from 1. A buffer that is not split has 0.
    tile: int = 0

    @property
    def is_known(self) -> bool:
        return bool(self.symbol) or self.space == "tensor"


class Access(NamedTuple):
    """One address of an instruction."""

    op: Op
    #: The operand that holds it.
    position: int
    #: An ``update`` reads and writes, as an atomic does. A ``barrier`` is an mbarrier's address.
    verb: Literal["read", "write", "update", "barrier"]
    #: Its state space, or "" for a generic address.
    space: str
    is_descriptor: bool = False
    #: There are several if the code chooses among them.
    arrays: frozenset[Array] = frozenset()

    @property
    def reads(self) -> bool:
        return self.verb in ("read", "update")

    @property
    def writes(self) -> bool:
        return self.verb in ("write", "update")


def arrays_of(accesses: Iterable[Access]) -> frozenset[Array]:
    return frozenset(array for access in accesses for array in access.arrays)


def find_accesses(graph: Graph, pointers: Collection[str]) -> list[Access]:
    """``pointers`` are the parameters that are known to be pointers, by their symbols."""
    found = [access for op in graph.ops for access in _addresses(op)]
    bases = _Bases(graph, pointers, (v for a in found for v in a.op.inputs[a.position][:1]))
    return [access._replace(arrays=bases.arrays(access)) for access in found]


def _addresses(op: Op) -> Iterator[Access]:
    name = op.mnemonic
    at = [position for position, text in enumerate(op.operands) if text.startswith("[")]
    if op.opcode in ("parameter", "mov") or not (at or name.startswith("wgmma.mma_async")):
        return
    spaces = [_SPACES[s] for word in op.modifiers if (s := word.partition("::")[0]) in _SPACES]
    space = "tensor" if op.opcode == "tcgen05" else next(iter(spaces), "")
    if _SIGNALS.match(name):
        yield Access(op, at[0], "barrier", "shared")
    elif _LOADS.match(name):
        yield Access(op, at[0], "read", space)
    elif _STORES.match(name) or _UPDATES.match(name):
        yield Access(op, at[0], "write" if _STORES.match(name) else "update", space)
        yield from (Access(op, position, "barrier", "shared") for position in at[1:])
    elif _COPIES.match(name) and len(at) > 1 and len(spaces) > 1:
        yield Access(op, at[0], "update" if "reduce" in op.modifiers else "write", spaces[0])
        yield Access(op, at[1], "read", spaces[1])
        yield from (Access(op, position, "barrier", "shared") for position in at[2:])
    elif name.startswith(("wgmma.mma_async", "tcgen05.mma", "tcgen05.cp")):
        for position in at:
            yield Access(op, position, "read" if position else "write", "tensor")
        for position, text in enumerate(op.operands[1:3], 1):
            if text[0] not in "[{":
                yield Access(op, position, "read", "shared", is_descriptor=True)


class _Base(NamedTuple):
    array: Array
    #: A 64-bit value may be a size or an index. It is the base only if nothing surer is added.
    is_sure: bool


_LOST = frozenset({_Base(Array("global"), is_sure=True)})


class _Bases:
    """Follows each pointer from its parameter or variable to the addresses made from it."""

    def __init__(self, graph: Graph, pointers: Collection[str], addresses: Iterable[Op]) -> None:
        self._pointers = pointers
        self._converted = {v for op in graph.ops if op.opcode == "cvta" for v in op.inputs[1]}
        self._known: dict[Op, frozenset[_Base]] = {}
        followed = {"phi", *_CARRIES, *_SHIFTS}
        needed = closure(addresses, lambda op: op.used() if op.opcode in followed else ())
        order = [op for op in graph.values if op in needed]
        # Each round carries a pointer once around the loops. Code that never settles is unknown.
        for _ in range(20):
            before = dict(self._known)
            for op in order:
                self._known[op] = self._evaluate(op) | self._of(op.kept)
            if before == self._known:
                return
        self._known = dict.fromkeys(order, _LOST)

    def arrays(self, access: Access) -> frozenset[Array]:
        if access.space == "tensor":
            return frozenset({Array("tensor")})
        found = {base.array for base in self._of(access.op.inputs[access.position][:1])}
        if access.space and any(array.space == access.space for array in found):
            return frozenset(array for array in found if array.space == access.space)
        return frozenset(found if found and not access.space else {Array(access.space or "global")})

    def _of(self, values: Iterable[Op]) -> frozenset[_Base]:
        return frozenset(base for value in values for base in self._known.get(value, ()))

    def _evaluate(self, op: Op) -> frozenset[_Base]:
        if op.declaration:
            space = _SPACES.get(op.declaration.space, "global")
            return frozenset({_Base(Array(space, op.declaration.name), is_sure=True)})
        if op.opcode == "phi":
            return self._of(op.used())
        if op.opcode in _SHIFTS:
            bases = self._of(v for position in _SHIFTS[op.opcode] for v in op.inputs[position])
            return frozenset(base for base in bases if base.array.space == "shared")
        if op.opcode not in _CARRIES:
            is_loaded = op.opcode == "parameter" or _LOADS.match(op.mnemonic)
            is_wide = is_loaded and op.modifiers[-1] in ("u64", "s64", "b64")
            return frozenset({self._loaded(op)} if is_wide else ())
        terms = [bases for at in _CARRIES[op.opcode] if (bases := self._of(op.inputs[at]))]
        if op.opcode == "sub" and any(base.is_sure for base in self._of(op.inputs[2])):
            # The distance between two arrays leads from one to the other, so neither is the base.
            return frozenset() if terms in ([], [self._of(op.inputs[2])]) else _LOST
        if op.opcode != "selp" and len(set(terms)) > 1:
            sure = [bases for bases in terms if any(base.is_sure for base in bases)]
            # A sum of two values that may be sizes can still be added to a pointer.
            return sure[0] if len(sure) == 1 else frozenset({_Base(Array("global"), bool(sure))})
        return frozenset[_Base]().union(*terms)

    def _loaded(self, op: Op) -> _Base:
        source = op.inputs[1][0] if op.opcode == "parameter" and op.inputs[1] else op
        while source.opcode == "mov" and source.inputs[1]:
            source = source.inputs[1][0]
        if not (declared := source.declaration):
            return _Base(Array("global"), op in self._converted)
        is_sure = declared.name in self._pointers or ".ptr" in declared.statement.text
        array = Array("global", declared.name, offset_in(op.operands[1]))
        return _Base(array, is_sure or op in self._converted)
