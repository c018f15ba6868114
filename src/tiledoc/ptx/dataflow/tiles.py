"""Splits a dynamic shared buffer into tiles, by the bytes that each instruction can touch.

A read and a write belong to one tile if the read can see a byte of the write. So a buffer that is
used again for something else gives two tiles, and one whose offsets are unknown stays whole.
"""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple

from tiledoc.ptx.dataflow.accesses import Access
from tiledoc.ptx.dataflow.integers import Integers, each
from tiledoc.ptx.dataflow.ssa import Block, Graph, offset_in
from tiledoc.ptx.dataflow.walks import closure
from tiledoc.ptx.reader import value_bytes

#: No block has more shared memory than this.
_BYTES = 1 << 18
_ALL = (1 << _BYTES) - 1
#: A matrix descriptor holds bits 4 to 17 of its address.
_DESCRIPTOR_SHIFT, _DESCRIPTOR_MASK = 4, 0x3FFF


class Footprint(NamedTuple):
    #: A bit for each byte that an access can touch.
    touched: int
    #: Whether it touches all of them whenever it executes.
    is_exact: bool = False
    #: Whether its address is known, apart from a few cases or a long stride.
    is_placed: bool = True


def footprint(access: Access, integers: Integers) -> Footprint:
    """Where the code does not state how far an access reaches, this gives only its first byte."""
    op = access.op
    number, threads = integers.operand(op, access.position), sorted(integers.threads(op))
    size, modulus = _size(access, integers), number.modulus
    if op.opcode in ("ldmatrix", "stmatrix"):
        # Each matrix takes its eight rows from eight lanes, and the other lanes are ignored.
        lanes = 8 * next((int(word[1:]) for word in op.modifiers if word[0] == "x"), 4)
        threads = [thread for thread in threads if thread % 32 < lanes]
    if access.is_descriptor:
        modulus = modulus << _DESCRIPTOR_SHIFT if modulus % (_DESCRIPTOR_MASK + 1) else 0
    if modulus and modulus <= max(size, 16):
        return Footprint(_ALL, is_placed=False)
    touched = 0
    for value in number.values:
        starts = set(each(value)) if isinstance(value, int) else {value[t] for t in threads}
        if access.is_descriptor:
            starts = {(start & _DESCRIPTOR_MASK) << _DESCRIPTOR_SHIFT for start in starts}
        offset = offset_in(op.operands[access.position])
        starts = {(s + offset) % modulus if modulus else s + offset for s in starts}
        if inside := sorted(start for start in starts if 0 <= start < _BYTES):
            touched |= _pattern(tuple(s - inside[0] for s in inside), size or 1) << inside[0]
    if modulus:
        touched |= touched >> modulus
        while modulus < _BYTES:
            touched, modulus = touched | touched << modulus, 2 * modulus
    is_exact = bool(size) and len(number.values) == 1 and not modulus and integers.is_certain(op)
    return Footprint(touched & _ALL, is_exact)


def _size(access: Access, integers: Integers) -> int:
    """Return the bytes at each address, or 0 if the instruction does not state them."""
    op = access.op
    if access.verb == "barrier":
        return 8
    if access.is_descriptor or op.opcode == "wmma" or {"tensor", "bulk"} <= {*op.modifiers}:
        return 0
    if op.opcode == "cp" or "bulk" in op.modifiers:
        return max(integers.operand(op, 2 if op.opcode == "cp" else 1).constant or 0, 0)
    return 16 if op.opcode in ("ldmatrix", "stmatrix") else value_bytes(op.mnemonic)


@lru_cache(256)
def _pattern(starts: tuple[int, ...], size: int) -> int:
    return sum(1 << start for start in starts) if size == 1 else _spread(_pattern(starts, 1), size)


def _spread(bits: int, size: int) -> int:
    """Lengthen each bit to a run of ``size`` bits."""
    done = 1
    while done < min(size, _BYTES):
        step = min(done, size - done)
        bits, done = bits | bits << step, done + step
    return bits


def split(
    graph: Graph,
    integers: Integers,
    accesses: Sequence[Access],
    purpose: Callable[[Access], Hashable],
) -> tuple[list[list[Access]], bool]:
    """Group the accesses to one buffer by tile, and say whether all of them could be placed.

    Writes with the same ``purpose``, such as the copies of one unrolled loop, fill one tile.
    """
    integers.solve(value for a in accesses for value in a.op.inputs[a.position][:1])
    prints = {access: footprint(access, integers) for access in accesses}
    writes = [access for access in accesses if access.writes]
    unbounded = [access for access in writes if not _size(access, integers)]
    starts = 0
    for access in unbounded:
        starts |= prints[access].touched if "tensor" in access.op.modifiers else 0
    for access in unbounded:
        # A tensor map holds the size of its box. The box ends before the next box begins.
        stops = starts if "tensor" in access.op.modifiers else 0
        prints[access] = prints[access]._replace(touched=_up_to(prints[access].touched, stops))

    links: dict[Hashable, list[Hashable]] = {access: [] for access in accesses}
    pairs: list[tuple[Hashable, Hashable]] = [(write, purpose(write)) for write in writes]
    # One line of a function may fill the same bytes again, each time that the function is called.
    pairs += ((write, (write.op.origins[:1], prints[write].touched)) for write in writes)
    by_block: dict[Block, list[Access]] = {}
    for write in reversed(writes):
        by_block.setdefault(write.op.block, []).append(write)
    for read in (access for access in accesses if access.reads):
        seen = set(_visible(read, by_block, prints))
        # Threads on another branch, such as a producer's, write without ever reaching the read.
        seen.update(
            write
            for write in writes
            if not (graph.reaches(write.op, read.op) or graph.reaches(read.op, write.op))
            and (None in seen and prints[write].touched & prints[read].touched)
        )
        # Bytes that nothing is known to write stay with whatever else touches them.
        overlapping = (a for a in accesses if prints[a].touched & prints[read].touched)
        pairs += ((read, other) for other in seen - {None} or overlapping)
    for one, other in pairs:
        links[one].append(other)
        links.setdefault(other, []).append(one)
    return list(_groups(accesses, links.get)), all(p.is_placed for p in prints.values())


def _up_to(starts: int, stops: int) -> int:
    """Lengthen each bit of ``starts`` up to the next bit of ``stops``."""
    free = _ALL & ~stops
    # Adding a bit at the foot of a run of ones carries through the whole run.
    return starts | (free ^ free + (starts << 1 & free) | starts << 1) & free


def _visible(
    read: Access, writes: dict[Block, list[Access]], prints: dict[Access, Footprint]
) -> Iterator[Access | None]:
    """Walk back from a read to the writes that it can see. None stands for the kernel's start."""
    searched: dict[Block, int] = {}
    pending = [(read.op.block, prints[read].touched, read.op.index)]
    while pending:
        block, wanted, limit = pending.pop()
        for write in writes.get(block, ()):
            if (limit < 0 or write.op.index < limit) and prints[write].touched & wanted:
                yield write
                if prints[write].is_exact and write.verb == "write":
                    wanted &= ~prints[write].touched
        if wanted and not block.before:
            yield None
        for earlier in block.before:
            if new := wanted & ~searched.get(earlier, 0):
                searched[earlier] = searched.get(earlier, 0) | new
                pending.append((earlier, new, -1))


def _groups(
    accesses: Sequence[Access], links: Callable[[Hashable], Iterable[Hashable] | None]
) -> Iterator[list[Access]]:
    done: set[Hashable] = set()
    for access in accesses:
        if access not in done:
            start: list[Hashable] = [access]
            done |= (group := closure(start, links))
            yield [member for member in accesses if member in group]
