"""An entry function as a control-flow graph, in which each register leads to what defined it.

This is static single assignment form. Calls are inlined, so an analysis sees one function.
"""

from __future__ import annotations

import re
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property

from tiledoc.model.diagnostics import InputError
from tiledoc.ptx.dataflow.walks import closure, dominators, frontiers, ordered
from tiledoc.ptx.reader import (
    NAME,
    Declaration,
    Function,
    Instruction,
    Module,
    Origins,
    Scope,
    Statement,
    integer,
    value_bytes,
)

#: With the functions that it calls, an entry function may have this many instructions.
MAX_INSTRUCTIONS = 50_000
_DEEPEST_CALL = 100
_NO_RESULT = re.compile(
    r"bra|brx|call|nanosleep|stackrestore|tcgen05\.dealloc|(?:bar|barrier)\b(?!.*\.red)"
)
_OFFSET = re.compile(r"\[[^+,]*\+(-?\w+)\]")


class TooLargeError(InputError):
    """The function would take too long to analyse."""


@dataclass(eq=False, repr=False)
class Block:
    """Instructions that execute one after another."""

    ops: list[Op] = field(default_factory=list)
    before: list[Block] = field(default_factory=list)
    #: After a branch with a predicate, its target comes first.
    after: list[Block] = field(default_factory=list)
    #: Its place in an order in which only a loop leads backwards.
    index: int = 0


@dataclass(eq=False, repr=False)
class Op:
    """An instruction, or a value that no instruction states.

    Those values have the opcodes ``phi`` (one of several values, by the path that was taken),
    ``symbol`` (the address of a variable) and ``part`` (a further result of an instruction).
    """

    mnemonic: str
    block: Block
    operands: Sequence[str] = ()
    instruction: Instruction | None = None
    #: The instruction's own source lines, followed by those of the calls that led to it.
    origins: Origins = ()
    #: For each operand, what defined the registers that it reads.
    inputs: list[list[Op]] = field(default_factory=list)
    guard: Op | None = None
    #: What its results held before. They keep that if the guard is false.
    kept: list[Op] = field(default_factory=list)
    declaration: Declaration | None = None
    index: int = -1

    def __post_init__(self) -> None:
        self.opcode, *self.modifiers = self.mnemonic.split(".")

    @property
    def is_negated(self) -> bool:
        return bool(self.instruction and self.instruction.guard.startswith("!"))

    def used(self) -> list[Op]:
        """Return every value that it depends on."""
        found = [value for values in self.inputs for value in values] + self.kept
        return [*found, self.guard] if self.guard else found


@dataclass
class _Registers:
    """The registers of one instruction, before they are tied to their definitions."""

    read: list[list[Hashable]]
    written: list[Hashable]
    guard: Hashable = None


class _Frame:
    """One inlined call, which has registers and labels of its own."""

    def __init__(self, function: Function, call: Op | None, outer: _Frame | None) -> None:
        self.function = function
        self.origins = call.origins if call else ()
        self.stack: tuple[Function, ...] = (*outer.stack, function) if outer else (function,)
        #: The caller's name for each parameter and result.
        self.passed: dict[str, Hashable] = {}
        self.labels = {(label.text, label.scope): Block() for label in function.body.labels}
        self.end = Block()
        self._known: dict[tuple[str, Scope], Hashable] = {}

    def meaning(self, name: str, user: Instruction) -> Hashable:
        """Return a key for a register, the declaration of a variable, or None for anything else."""
        if (name, user.scope) not in self._known:
            found = self.function.lookup(name, user)
            key: Hashable = found
            if found and found in (*self.function.params, *self.function.results):
                key = self.passed.get(name, found)
            elif found and found.space in ("reg", "param"):
                key = (self, found.statement.start, name)
            self._known[name, user.scope] = key
        return self._known[name, user.scope]

    def label(self, name: str, scope: Scope) -> Block | None:
        scopes = (scope[:depth] for depth in range(len(scope), -1, -1))
        return next((self.labels[name, s] for s in scopes if (name, s) in self.labels), None)


class Graph:
    def __init__(self, module: Module, symbol: str) -> None:
        self.entry = module.functions[symbol]
        self._functions = module.functions
        self._registers: dict[Op, _Registers] = {}
        self._size = 0
        first = Block()
        self._exit = self._inline(_Frame(self.entry, None, None), first)
        self.blocks = ordered(first, lambda block: block.after)
        for index, block in enumerate(self.blocks):
            block.index = index
            for following in block.after:
                following.before.append(block)
        self._dominator = dominators(self.blocks, lambda block: block.before)
        self.ops = [op for block in self.blocks for op in block.ops]
        for index, op in enumerate(self.ops):
            op.index = index
        self._connect()

    def _inline(self, frame: _Frame, block: Block) -> Block:
        """Add a function's instructions after a block, and return the block that follows them."""
        body = frame.function.body
        self._size += len(body.instructions)
        if self._size > MAX_INSTRUCTIONS or len(frame.stack) > _DEEPEST_CALL:
            limit = f"{MAX_INSTRUCTIONS:,} instructions, in calls up to {_DEEPEST_CALL} deep"
            raise TooLargeError(
                f"the kernel is too large for a derived diagram; the limit is {limit}"
            )
        items: list[Instruction | Statement] = [*body.instructions, *body.labels]
        for item in sorted(items, key=lambda item: item.start):
            if not isinstance(item, Instruction):
                block.after.append(block := frame.labels[item.text, item.scope])
                continue
            op = Op(item.mnemonic, block, item.operands, item, item.origins + frame.origins)
            self._add(op, item, frame)
            if op.opcode == "call" and (callee := self._callee(op, item, frame)):
                op.mnemonic = op.opcode = "bra"
                self._registers[op] = _Registers([], [], self._registers[op].guard)
                block.after.append(start := Block())
                end = self._inline(callee, start)
                block.after += [end] if item.guard else []
                block = end
            elif op.opcode in ("bra", "brx", "ret", "exit", "trap"):
                if op.opcode == "brx":
                    block.after += frame.labels.values()
                elif op.opcode == "bra":
                    block.after.append(frame.label(op.operands[0], item.scope) or frame.end)
                else:
                    block.after.append(frame.end if op.opcode == "ret" else Block())
                following = Block()
                block.after += [following] if item.guard else []
                block = following
        block.after.append(frame.end)
        return frame.end

    def _callee(self, op: Op, call: Instruction, frame: _Frame) -> _Frame | None:
        results, name, arguments = _call_parts(op)
        function = self._functions.get(name)
        if not function or function in frame.stack:
            return None
        callee = _Frame(function, op, frame)
        pairs = zip((*function.results, *function.params), results + arguments, strict=False)
        callee.passed = {own.name: frame.meaning(given, call) for own, given in pairs}
        return callee

    def _add(self, op: Op, instruction: Instruction, frame: _Frame) -> None:
        def keys(text: str) -> list[Hashable]:
            return [key for name in NAME.findall(text) if (key := frame.meaning(name, instruction))]

        def add(op: Op, read: list[list[Hashable]], written: list[Hashable]) -> None:
            op.block.ops.append(op)
            self._registers[op] = _Registers(read, written, guard)

        guard = next(iter(keys(instruction.guard)), None)
        named = [keys(operand) for operand in op.operands]
        if op.opcode in ("ld", "st") and any(word.startswith("param") for word in op.modifiers):
            # A field of a call's parameter is a register. One of a kernel's is loaded alone.
            at = op.opcode == "ld"
            values = op.operands[1 - at].strip("{}").split(",")
            for position, value in enumerate(values):
                offset = offset_in(op.operands[at])
                offset += position * value_bytes(op.mnemonic) // len(values)
                part = Op(op.mnemonic, op.block, [value, f"[_+{offset}]"], instruction, op.origins)
                if _is_call_parameter(named[at]):
                    slot: list[Hashable] = [(key, offset) for key in named[at]]
                    part.opcode, part.operands = "mov", ["_", "_" if at else value]
                    add(part, [[], slot if at else keys(value)], keys(value) if at else slot)
                else:
                    part.opcode = "parameter"
                    add(part, [[], named[at]], keys(value))
        elif op.opcode == "call":
            results, _, arguments = _call_parts(op)
            given, taken = ([(k, 0) for k in keys(",".join(n))] for n in (arguments, results))
            add(op, [[*given]], [*taken])
        elif not op.operands or op.operands[0][0] == "[" or _NO_RESULT.match(op.mnemonic):
            add(op, named, [])
        elif op.opcode == "wgmma":
            add(op, named, named[0])
        elif "|" in op.operands[0] or (op.opcode == "mov" and len(named[0]) > 1):
            first = keys(re.split("[|,]", op.operands[0])[0])
            add(op, [[], *named[1:]], first)
            part = Op("part", op.block, inputs=[[op]], origins=op.origins)
            add(part, [], [key for key in named[0] if key not in first])
        else:
            add(op, [[], *named[1:]], named[0])

    def _connect(self) -> None:
        """Tie each register that is read to its definition, adding a phi where paths meet."""
        last: dict[Hashable, dict[Block, Op]] = {}
        for op in self.ops:
            for key in self._registers[op].written:
                last.setdefault(key, {})[op.block] = op
        meeting = frontiers(self.blocks, self._dominator, lambda block: block.before)
        joins: dict[frozenset[Block], set[Block]] = {}
        made: dict[Hashable, Op] = {}
        unfilled: list[tuple[Op, Hashable]] = []

        def on_entry(key: Hashable, block: Block) -> list[Op]:
            if isinstance(key, Declaration):
                return [made.setdefault(key, Op("symbol", self.blocks[0], declaration=key))]
            defined = last.get(key, {})
            if (places := frozenset(defined)) not in joins:
                joins[places] = closure((b for p in places for b in meeting[p]), meeting.get)
            while block not in joins[places]:
                if block is self.blocks[0]:
                    return []
                if (block := self._dominator[block]) in defined:
                    return [defined[block]]
            if (key, block) not in made:
                unfilled.append((made.setdefault((key, block), Op("phi", block)), key))
            return [made[key, block]]

        for block in self.blocks:
            own: dict[Hashable, list[Op]] = {}

            def values(keys: Iterable[Hashable]) -> list[Op]:
                return [v for k in keys for v in own.get(k) or on_entry(k, block)]  # noqa: B023

            for op in block.ops:
                registers = self._registers[op]
                op.inputs += map(values, registers.read)
                if registers.guard:
                    op.guard = next(iter(values([registers.guard])), None)
                    op.kept = values(registers.written)
                own |= {key: [op] for key in registers.written}
        while unfilled:
            phi, key = unfilled.pop()
            defined = last[key]
            phi.inputs = [
                [defined[block]] if block in defined else on_entry(key, block)
                for block in phi.block.before
            ]
        #: Every value, each after those that it uses, unless a loop carries them.
        self.values = sorted([*made.values(), *self.ops], key=lambda o: (o.block.index, o.index))

    @cached_property
    def _later(self) -> dict[Block, int]:
        """For each block, a bit for each block that can execute after it."""
        later = dict.fromkeys(self.blocks, 0)
        while True:
            known = dict(later)
            for block in reversed(self.blocks):
                for following in block.after:
                    later[block] |= later[following] | 1 << following.index
            if later == known:
                return later

    def reaches(self, first: Op, second: Op) -> bool:
        """Whether one thread can execute the second instruction after the first."""
        if first.block is second.block and first.index < second.index:
            return True
        return bool(self._later[first.block] >> second.block.index & 1)

    def precedes(self, first: Op, second: Op) -> bool:
        """Whether the second instruction can follow the first within one turn of their loops."""
        is_forward = first.index < second.index or not self.reaches(second, first)
        return is_forward and self.reaches(first, second)

    @cached_property
    def loops(self) -> list[tuple[Op, set[Block]]]:
        """Each loop's branch back to its start, and its blocks. Outer loops come first."""
        found = []
        for block in self.blocks:
            for head in (b for b in block.after if b.index <= block.index and block.ops):
                body = closure([block], lambda b: [] if b is head else b.before)  # noqa: B023
                if self.blocks[0] not in body:
                    found.append((block.ops[-1], body))
        return sorted(found, key=lambda loop: -len(loop[1]))

    @cached_property
    def _branches(self) -> dict[Block, list[Op]]:
        """For each block, the nearest branches that decide whether it executes."""
        ends = ordered(self._exit, lambda block: block.before)
        known = set(ends)

        def after(block: Block) -> list[Block]:
            return [following for following in block.after if following in known]

        deciding = frontiers(ends, dominators(ends, after), after)
        return {
            block: [b.ops[-1] for b in deciding.get(block, ()) if b.ops and b.ops[-1].guard]
            for block in self.blocks
        }

    def conditions(self, block: Block) -> set[Op]:
        """Return the predicates of all the branches that decide whether a block executes."""
        branches = closure(self._branches[block], lambda branch: self._branches[branch.block])
        return {branch.guard for branch in branches if branch.guard}

    @cached_property
    def choices(self) -> dict[Block, list[Op]]:
        """For each block, its nearest conditions, without those that begin or end a loop."""
        heads = (min(blocks, key=lambda block: block.index) for _, blocks in self.loops)
        bounds = {guard for head in heads for guard in self.conditions(head)}
        return {
            block: [b.guard for b in branches if b.guard and b.guard not in bounds]
            for block, branches in self._branches.items()
        }


def offset_in(address: str) -> int:
    """Return 16 for ``[%rd1+16]``."""
    found = _OFFSET.fullmatch(address)
    return integer(found[1]) if found else 0


def _is_call_parameter(keys: Sequence[Hashable]) -> bool:
    """Whether an address names a call's parameter, and not the kernel's or a register."""
    if not keys or isinstance(keys[0], Declaration) or not isinstance(keys[0], tuple):
        return False
    owner, start, _ = keys[0]
    declared = owner.function.body.declarations
    return any(found.space == "param" and found.statement.start == start for found in declared)


def _call_parts(op: Op) -> tuple[list[str], str, list[str]]:
    """Return a call's results, the function that it calls, and its arguments."""
    operands = list(op.operands)
    results = NAME.findall(operands.pop(0)) if operands[0].startswith("(") else []
    return results, operands[0], NAME.findall("".join(operands[1:2]))
