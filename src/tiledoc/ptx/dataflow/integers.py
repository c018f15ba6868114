"""The values that an integer or a predicate can have, in each thread of a block.

Whatever follows from the thread's index and from constants is computed exactly. A value that a loop
carries, such as the stage of a ring, has a few cases. Of anything else, only a remainder is known.
The answer always includes every value that can occur.
"""

from __future__ import annotations

import math
import operator
import re
from collections.abc import Callable, Iterable, Sequence
from itertools import product, repeat
from typing import NamedTuple

from tiledoc.ptx.dataflow.ssa import Block, Graph, Op
from tiledoc.ptx.dataflow.walks import closure
from tiledoc.ptx.reader import integer

#: One number for all threads, or one for each.
Lanes = int | tuple[int, ...]
#: The choices that lead to a case: which case each phi took. Cases that disagree never combine.
Choices = frozenset[tuple[Op, int]]

MAX_THREADS = 1024
_MOST_CASES, _MOST_CARRIED = 32, 12
_INTEGER_TYPE = re.compile(r"([bsu])(8|16|32|64)|pred")
_COMPARISONS = {
    "eq": operator.eq, "ne": operator.ne, "lt": operator.lt, "le": operator.le, "gt": operator.gt,
    "ge": operator.ge, "lo": operator.lt, "ls": operator.le, "hi": operator.gt, "hs": operator.ge,
}  # fmt: skip
_BITWISE = {"and": operator.and_, "or": operator.or_, "xor": operator.xor}
_EXACT: dict[str, Callable[..., int]] = {
    **_BITWISE,
    "add": operator.add,
    "sub": operator.sub,
    "neg": operator.neg,
    "not": operator.invert,
    "min": min,
    "max": max,
    "shr": lambda a, by: a >> (by & 127),
    "div": lambda a, b: b and abs(a) // abs(b) * (1 if (a < 0) == (b < 0) else -1),
    "rem": lambda a, b: b and abs(a) % abs(b) * (1 if a >= 0 else -1),
    "bfi": lambda a, b, at, n: b ^ (b ^ a << (at & 255)) & (1 << (n & 255)) - 1 << (at & 255),
}
_FOLLOWED = {
    *_EXACT, "phi", "mov", "cvt", "cvta", "mapa", "shfl", "selp", "setp", "mul", "mad", "shl", "bfe"
}  # fmt: skip


class Number(NamedTuple):
    """The value is one of the cases, plus any multiple of the modulus."""

    cases: tuple[tuple[Choices, Lanes], ...]
    modulus: int = 0

    @classmethod
    def of(cls, *values: Lanes, modulus: int = 0) -> Number:
        return cls(tuple((frozenset(), value) for value in values), modulus)

    @property
    def values(self) -> list[Lanes]:
        return list(dict.fromkeys(value for _, value in self.cases))

    @property
    def constant(self) -> int | None:
        first, *others = self.values or [()]
        return first if isinstance(first, int) and not others and not self.modulus else None


UNKNOWN, EITHER = Number.of(0, modulus=1), Number.of(0, 1)


class Integers:
    """``block`` is the block's shape, if it is known. A shared array's own address counts as 0."""

    def __init__(self, graph: Graph, block: Sequence[int]) -> None:
        self._graph = graph
        self._known: dict[Op, Number] = {}
        self.count = math.prod(block) if block else MAX_THREADS
        threads = range(self.count)
        self._special = {"%tid.x": Number.of(tuple(threads))}
        if block:
            for axis, (name, size) in enumerate(zip("xyz", block, strict=False)):
                inner = math.prod(block[:axis])
                self._special[f"%tid.{name}"] = Number.of(tuple(t // inner % size for t in threads))
                self._special[f"%ntid.{name}"] = Number.of(size)
            self._special["%laneid"] = Number.of(tuple(t % 32 for t in threads))
        self._special["WARP_SZ"] = Number.of(32)
        self.solve(op.guard for op in graph.ops if op.guard)
        self._threads = self._reaching()

    def solve(self, wanted: Iterable[Op]) -> None:
        """Compute these values. Loops settle first, so that the rest is computed only once."""

        def needs(op: Op) -> list[Op]:
            return op.used() if op.opcode in _FOLLOWED and op not in self._known else []

        needed = closure(wanted, needs) - self._known.keys()
        carried = closure((op for op in needed if op.opcode == "phi"), needs) & needed
        for group in (carried, needed - carried):
            order = [op for op in self._graph.values if op in group]
            stale = set(order)
            users: dict[Op, list[Op]] = {}
            for op in order:
                for value in needs(op):
                    users.setdefault(value, []).append(op)
            while stale:
                for op in (op for op in order if op in stale):
                    stale.remove(op)
                    if (number := self._evaluate(op)) != self._known.get(op):
                        self._known[op] = number
                        stale.update(users.get(op, ()))

    def operand(self, op: Op, position: int) -> Number:
        """Return an operand's value, or that of an address without its constant offset."""
        if op.inputs[position]:
            if op.inputs[position][0] not in self._known:
                self.solve(op.inputs[position][:1])
            return self._known[op.inputs[position][0]]
        text = op.operands[position]
        if re.fullmatch(r"-?(?:0[xX][\da-fA-F]+|\d+)U?", text):
            return Number.of(integer(text))
        return self._special.get(text, UNKNOWN)

    def threads(self, op: Op) -> frozenset[int]:
        """Return the threads that can execute an instruction."""
        return self._passing(op, self._threads[op.block], taken=True)

    def is_certain(self, op: Op) -> bool:
        """Whether the thread's index alone decides the instruction's guard."""
        return not op.guard or len(self._known[op.guard].values) == 1

    def _passing(self, op: Op, threads: frozenset[int], *, taken: bool) -> frozenset[int]:
        if not op.guard or self._known[op.guard].modulus:
            return threads
        wanted, found = taken != op.is_negated, set[int]()
        for value in self._known[op.guard].values:
            if not isinstance(value, int):
                found.update(t for t in threads if value[t] & 1 == wanted)
            elif value & 1 == wanted:
                return threads
        return frozenset(found)

    def _reaching(self) -> dict[Block, frozenset[int]]:
        blocks = self._graph.blocks
        reaching = dict.fromkeys(blocks, frozenset[int]())
        reaching[blocks[0]] = frozenset(range(self.count))
        stale = {blocks[0]}
        while stale:
            for block in (block for block in blocks if block in stale):
                stale.remove(block)
                for position, following in enumerate(block.after):
                    threads = reaching[block]
                    if len(block.after) == 2 and block.ops[-1].opcode != "brx":
                        threads = self._passing(block.ops[-1], threads, taken=not position)
                    if not threads <= reaching[following]:
                        reaching[following] |= threads
                        stale.add(following)
        return reaching

    def _evaluate(self, op: Op) -> Number:
        if op.opcode == "symbol":
            return Number.of(0) if op.declaration and op.declaration.space == "shared" else UNKNOWN
        if op.opcode == "phi":
            arriving = [self._known[value] for value in (op, *op.used()) if value in self._known]
            joined = _union(arriving, _MOST_CARRIED) if arriving else UNKNOWN
            return _chosen_by(op, joined)
        number = self._compute(op) if op.opcode in _FOLLOWED else UNKNOWN
        if number.modulus and (op.opcode == "setp" or "pred" in op.modifiers):
            number = EITHER
        if op.opcode in _FOLLOWED and op.kept:
            return _union([number, *(self._known[value] for value in op.kept)], _MOST_CASES)
        return number

    def _compute(self, op: Op) -> Number:
        opcode, words = op.opcode, op.modifiers
        types = [found for word in words if (found := _INTEGER_TYPE.fullmatch(word))]
        if len(types) < (2 if opcode == "cvt" else 1) or {"sat", "cc", "relu"} & {*words}:
            return UNKNOWN
        if any(operand[0] == "!" for operand in op.operands):
            return UNKNOWN
        bits, signed = int(types[-1][2] or 1), types[-1][1] == "s"
        if opcode == "mov" and op.operands[1][0] == "{":
            # Only a pair's low half matters here: it holds a matrix descriptor's address.
            first = op.inputs[1][0] if len(op.inputs[1]) == op.operands[1].count(",") + 1 else None
            low = self._known[first] if first and bits == 64 else UNKNOWN
            return low._replace(modulus=math.gcd(low.modulus, 1 << 32))
        given = [self.operand(op, position) for position in range(1, len(op.operands))]
        if given[0].modulus and (divisor := self._divisor(op)) in range(2, _MOST_CARRIED + 1):
            return _chosen_by(op, Number.of(*range(divisor)))
        if opcode in ("cvt", "setp", "shr", "div", "rem", "min", "max") or {"wide", "hi"} & {
            *words
        }:
            given[:2] = (_as_type(number, bits, signed=signed) for number in given[:2])
        if opcode == "setp":
            compare = _COMPARISONS.get(words[0])
            if not compare or len(given) > 2 or any(number.modulus for number in given):
                return UNKNOWN
            return _apply(compare, given)
        width = int(types[0][2] or 1) * (2 if "wide" in words else 1)
        if opcode == "mov" and op.operands[0][0] == "{":
            width //= op.operands[0].count(",") + 1
        return _as_type(_arithmetic(op, given, bits, signed), width, signed=width > 1)

    def _divisor(self, op: Op) -> int:
        """Return 3 for ``x - x / 3 * 3``, whose division a compiler makes by multiplying, or 0."""
        if op.opcode != "sub" or not op.inputs[2] or op.inputs[2][0].opcode != "mul":
            return 0
        part, shift = op.inputs[2][0], 0
        divisor = self.operand(part, 2).constant or 0
        while part.inputs[1] and (part := part.inputs[1][0]).opcode in ("cvt", "shr"):
            shift += (self.operand(part, 2).constant or 0) if part.opcode == "shr" else 0
        if part.mnemonic not in ("mul.hi.u32", "mul.wide.u32") or part.inputs[1] != op.inputs[1]:
            return 0
        shift += 32 if "hi" in part.modifiers else 0
        excess = (self.operand(part, 2).constant or 0) % 2**32 * divisor - 2**shift
        return divisor if 0 <= excess << 32 <= 2**shift else 0


def _arithmetic(op: Op, given: list[Number], bits: int, signed: bool) -> Number:
    opcode, first = op.opcode, given[0]
    second = given[1].constant if len(given) > 1 else None
    modulus = math.gcd(*(number.modulus for number in given))
    match opcode:
        case "mov" | "cvt" | "cvta" | "mapa":
            return first
        case "shfl" if "idx" in op.modifiers and second is not None and given[2].constant == 31:
            return Number.of(*(_broadcast(v, second) for v in first.values), modulus=first.modulus)
        case "selp":
            choice = EITHER if given[2].modulus else given[2]
            modulus = math.gcd(first.modulus, given[1].modulus)
            return _apply(lambda a, b, p: a if p & 1 else b, [*given[:2], choice], modulus)
        case "add" | "sub" | "neg" | "not":
            return _apply(_EXACT[opcode], given, modulus)
        case "mul" if "hi" in op.modifiers and not modulus:
            return _apply(lambda a, b: a * b >> bits, given)
        case "mul" | "mad" if "hi" not in op.modifiers:
            total = _product(first, given[1])
            for addend in given[2:]:
                modulus = math.gcd(total.modulus, addend.modulus)
                total = _apply(operator.add, [total, addend], modulus)
            return total
        case "shl" if not given[1].modulus:
            return _product(first, _apply(lambda by: 1 << (by & 127), given[1:]))
        case "bfe" if second is not None and (length := given[2].constant):
            if not 0 <= second < second + length <= bits:
                return UNKNOWN
            field, sign = _masked(op, first, (1 << length) - 1 << second), signed << length - 1
            return (
                UNKNOWN if field.modulus else _apply(lambda a: (a >> second ^ sign) - sign, [field])
            )
        case _ if opcode in _EXACT and not modulus:
            return _apply(_EXACT[opcode], given)
        case "and" if second is not None:
            return _masked(op, first, second)
        case "and" | "or" | "xor":
            return _apply(_BITWISE[opcode], given, modulus & -modulus)
        case "shr" if second is not None and 0 <= second < bits and modulus % (1 << second) == 0:
            return _apply(operator.rshift, given, modulus >> second)
        case "rem" if second is not None and 0 < second <= _MOST_CARRIED:
            return _chosen_by(op, Number.of(*range(1 - second if signed else 0, second)))
    return UNKNOWN


def each(value: Lanes) -> Sequence[int]:
    return (value,) if isinstance(value, int) else value


def _lanewise(function: Callable[..., int], values: Sequence[Lanes]) -> Lanes:
    if all(isinstance(value, int) for value in values):
        return int(function(*values))
    lanes = tuple(map(function, *(repeat(v) if isinstance(v, int) else v for v in values)))
    return int(lanes[0]) if lanes.count(lanes[0]) == len(lanes) else lanes


def _apply(function: Callable[..., int], given: Sequence[Number], modulus: int = 0) -> Number:
    if modulus == 1:
        return UNKNOWN
    cases = []
    for combination in product(*(number.cases for number in given)):
        choices = frozenset[tuple[Op, int]]().union(*(choices for choices, _ in combination))
        if len(dict(choices)) == len(choices):
            cases.append((choices, _lanewise(function, [value for _, value in combination])))
    number = Number(tuple(dict.fromkeys(cases)), modulus)
    return number if 0 < len(number.cases) <= _MOST_CASES else _union([number], _MOST_CASES)


def _union(numbers: Sequence[Number], most: int) -> Number:
    """Join the cases of several numbers. Too many become one, with a modulus that covers them."""
    modulus = math.gcd(*(number.modulus for number in numbers))
    values = list(dict.fromkeys(value for number in numbers for value in number.values))
    if len(values) > most or (modulus and values):
        steps = (_lanewise(operator.sub, [value, values[0]]) for value in values)
        modulus, values = math.gcd(modulus, *(s for step in steps for s in each(step))), values[:1]
    return Number.of(*values, modulus=modulus) if values and modulus != 1 else UNKNOWN


def _chosen_by(op: Op, number: Number) -> Number:
    if len(number.cases) == 1:
        return number
    cases = ((frozenset({(op, i)}), value) for i, value in enumerate(number.values))
    return Number(tuple(cases), number.modulus)


def _product(a: Number, b: Number) -> Number:
    def divisor(number: Number) -> int:
        return math.gcd(number.modulus, *(n for value in number.values for n in each(value)))

    modulus = math.gcd(a.modulus and a.modulus * divisor(b), b.modulus and b.modulus * divisor(a))
    return _apply(operator.mul, [a, b], modulus)


def _masked(op: Op, number: Number, mask: int) -> Number:
    """Apply ``and``. If the mask leaves few unknown bits, each setting of them is a case."""
    unknown = mask & -(number.modulus & -number.modulus)
    if unknown < 0 or 1 << unknown.bit_count() > _MOST_CASES // 2:
        return _apply(lambda a: a & mask & ~unknown, [number], unknown & -unknown)
    bits = [(0, 1 << bit) for bit in range(unknown.bit_length()) if unknown >> bit & 1]
    settings = _chosen_by(op, Number.of(*map(sum, product(*bits))))
    return _apply(lambda a, rest: a & mask & ~unknown | rest, [number, settings])


def _as_type(number: Number, bits: int, *, signed: bool) -> Number:
    """Wrap a number into a type's range. One with a modulus is taken not to overflow."""
    low = -(1 << bits - 1) if signed else 0
    fits = all(low <= min(each(v)) and max(each(v)) < low + (1 << bits) for v in number.values)
    if number.modulus or fits:
        return number
    return _apply(lambda a: (a - low) % (1 << bits) + low, [number])


def _broadcast(value: Lanes, lane: int) -> Lanes:
    if isinstance(value, int):
        return value
    return tuple(value[min(t - t % 32 + lane % 32, len(value) - 1)] for t in range(len(value)))
