"""Checks what a spec's steps read, write and guard against the dataflow of the compiled kernel.

A step stands for the instructions of its lines, and for those around them that no step claims.
An arrow is contradicted only if no fair reading of the step makes it true. Compilers share and
drop loads and stores, and authors leave lines out, so every case between is only stated.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from enum import IntEnum
from functools import cache, cached_property
from typing import NamedTuple

from tiledoc.diagram.kinds.dataflow.claims import Verdict
from tiledoc.diagram.kinds.dataflow.derive.source import Source
from tiledoc.diagram.kinds.dataflow.graph import Graph, Value, Work
from tiledoc.diagram.kinds.dataflow.spec import SPACES, Gate
from tiledoc.diagram.kinds.dataflow.subject import Subject
from tiledoc.model.phrases import joined
from tiledoc.ptx.dataflow import Array, Op, TooLargeError, closure, is_multiply

#: A kernel may have hundreds of template instances. With more than this, none is contradicted.
_MOST_ENTRIES = 12
_OTHER = {"from": "to", "to": "from"}


class Arrow(NamedTuple):
    work: Work
    #: ``from``, ``to`` or ``guards``.
    key: str
    name: str
    space: str
    #: The names that the kernel may have for it.
    spellings: tuple[str, ...] = ()

    @property
    def operand(self) -> tuple[str, str]:
        """Rows that repeat a name in one space show the same operand."""
        return self.name, self.space


class Outcome(IntEnum):
    #: The entry function has no instructions in the step's lines.
    ABSENT = 0
    WRONG = 1
    STATED = 2
    CONFIRMED = 3


def arrows_of(graph: Graph) -> list[Arrow]:
    def arrow(work: Work, key: str, value: Value) -> Arrow:
        space, operand = value.memory.memory, value.operand
        space = "shared" if space == "cluster" else space
        return Arrow(work, key, operand.name, space, tuple(operand.argument or [operand.name]))

    found: list[Arrow] = []
    for work in graph.works:
        for key, values in (("from", work.reads), ("to", work.writes), ("guards", work.guards)):
            found += (arrow(work, key, value) for value in values)
        for key, names in (("from", work.takes), ("to", work.makes)):
            found += (Arrow(work, key, name, "registers") for name in names)
    return list(dict.fromkeys(found))


def check(graph: Graph, verdict: Verdict, subjects: Iterable[Subject]) -> set[Arrow]:
    """Return the arrows that the code confirms, and add those that it contradicts to the verdict.

    An arrow need hold in only one of the entry functions.
    """
    arrows = arrows_of(graph)
    outcomes = dict.fromkeys(arrows, Outcome.ABSENT)
    reasons: dict[Arrow, str] = {}
    for subject in _within_limits(subjects) if arrows else ():
        if not subject:
            outcomes = {arrow: max(found, Outcome.STATED) for arrow, found in outcomes.items()}
            break
        checker = _Checker(subject, graph, arrows, verdict.selected)
        for arrow in arrows:
            outcomes[arrow] = max(outcomes[arrow], outcome := checker.judge(arrow))
            if outcome is Outcome.WRONG:
                reasons.setdefault(arrow, checker.explain(arrow))
        if min(outcomes.values()) >= Outcome.STATED:
            break
    # A step whose lines or instructions are wrong has had its warning.
    warned = set(verdict.wrong)
    for arrow in arrows:
        if outcomes[arrow] is Outcome.WRONG and arrow.work.index not in warned:
            key = "index" if arrow.key == "from" and arrow.name in arrow.work.indexes else arrow.key
            key = "makes" if key == "to" and arrow.name in arrow.work.makes else key
            verdict.problems.append(arrow.work.action.problem(f"{key}: {reasons[arrow]}", key))
            verdict.wrong.add(arrow.work.index)
    return {arrow for arrow in arrows if outcomes[arrow] is Outcome.CONFIRMED}


def _within_limits(subjects: Iterable[Subject]) -> Iterator[Subject | None]:
    """None stands for the entry functions that are too many or too large to analyse."""
    try:
        for count, subject in enumerate(subjects):
            yield subject if count < _MOST_ENTRIES else None
    except TooLargeError:
        yield None


class _Checker:
    """Judges a spec's arrows by one entry function."""

    def __init__(
        self, subject: Subject, graph: Graph, arrows: list[Arrow], lines: Sequence[frozenset[int]]
    ) -> None:
        self.subject, self.flow, self.arrows = subject, subject.flow, arrows
        self.lines = {work: lines[work.index] for work in graph.works}
        at = {op: subject.lines(op) for op in (*self.flow.work, *self.flow.guards)}
        self.ops: dict[Work, set[Op]] = {}
        for work, own in self.lines.items():
            pool = self.flow.guards if isinstance(work.action, Gate) else self.flow.work
            self.ops[work] = {op for op in pool if not own.isdisjoint(at[op])}
        self.free = set(self.flow.work).difference(*self.ops.values())
        #: The instructions whose lines the compiler lost. Any step may have them.
        self.lost = {op for op in self.flow.work if not at[op]}
        self.reach = cache(self._reach)

    def judge(self, arrow: Arrow) -> Outcome:
        if not self.ops[arrow.work]:
            return self._without_lines(arrow) if not self.lines[arrow.work] else Outcome.ABSENT
        if arrow.key == "guards":
            outcome = self._guard(arrow)
        else:
            outcome = self._value(arrow) if arrow.space == "registers" else self._array(arrow)
        if outcome is Outcome.WRONG and (self.flow.opaque or self._is_left_out(arrow)):
            return Outcome.STATED
        if (
            outcome is Outcome.CONFIRMED
            and arrow.key == "from"
            and arrow.name in arrow.work.indexes
        ):
            return outcome if self._is_index(arrow) else Outcome.STATED
        return outcome

    def _touched(self, ops: Iterable[Op], key: str) -> set[Array]:
        touch = self.flow.reads if key == "from" else self.flow.writes
        return {array for op in ops for array in touch(op)}

    def _next(self, key: str) -> Callable[[Op], Iterable[Op]]:
        """Follow registers backwards for a source, and forwards for a target."""
        return self.flow.influences if key == "from" else self.flow.influenced

    def _reach(self, work: Work, key: str) -> set[Op]:
        """Return a step's instructions, with the unclaimed ones that lead to them or from them."""

        def following(item: Op | Array) -> Iterable[Op | Array]:
            if isinstance(item, Array):
                return (op for op in self.free if item in self._touched([op], _OTHER[key]))
            return [*self.free.intersection(self._next(key)(item)), *self._touched([item], key)]

        start: list[Op | Array] = [*self.ops[work]]
        return {item for item in closure(start, following) if isinstance(item, Op)}

    def _partners(self, arrow: Arrow, key: str) -> list[Work]:
        """Return the steps that the spec gives this key for the same operand."""
        return [a.work for a in self.arrows if a.operand == arrow.operand and a.key == key]

    def _named(self, arrow: Arrow) -> set[Array]:
        """Return the arrays that the source calls by the operand's name."""
        # The name of a buffer does not say which of its tiles is meant.
        arrays = [array for array in self.subject.arrays if array.space == arrow.space]
        names = {array: self.subject.name(array) for array in arrays if array.symbol}
        found = {array for array, name in names.items() if name in arrow.spellings}
        if found or arrow.space != "global":
            return found
        loose = [name.lower() for name in arrow.spellings]
        return {array for array, name in names.items() if name.lower() in loose}

    def _candidates(self, arrow: Arrow) -> set[Array]:
        """Return the arrays that an operand may be.

        One with a name of the spec's own is whatever the steps at its other end touch.
        """
        if (named := self._named(arrow)) or self._is_untouched_parameter(arrow):
            return named
        found = {array for array in self.subject.arrays if array.space == arrow.space}
        for key in (key for key in ("to", "from") if key != arrow.key):
            others = self._partners(arrow, key)
            if others and all(self.ops[work] for work in others):
                touched = found & self._touched(
                    (o for w in others for o in self.reach(w, key)), key
                )
                if touched and all(array.is_known for array in touched):
                    return touched
        return found

    def _confirmed(self, arrow: Arrow) -> Outcome:
        """An arrow that fits is confirmed if the code tells its operand from the others."""
        makers = self._partners(arrow, "to")
        if arrow.space == "registers":
            # Registers have no names, so only the source tells one result of a step from another.
            made = [a for a in self.arrows if a.work in makers and a.key == "to"]
            is_apart = sum(a.space == "registers" for a in made) == 1
            is_apart = is_apart or self._mentions(arrow.work, {arrow.name})
        elif self._named(arrow):
            is_apart = True
        else:
            # Two operands may be two stages of one ring, or two tiles of one buffer.
            rivals = {a.name: self._filled(a) for a in self.arrows if a.space == arrow.space}
            own = rivals[arrow.name]
            is_apart = sum(bool(own & arrays) for arrays in rivals.values()) <= len(own)
            is_apart = is_apart and all(array.is_known for array in own)
            is_apart = is_apart and (len(makers) == 1 or self._mentions(arrow.work, {arrow.name}))
        return Outcome.CONFIRMED if is_apart else Outcome.STATED

    def _filled(self, arrow: Arrow) -> set[Array]:
        """Return the arrays that an operand's name means, or that its writers fill."""
        return self._candidates(arrow._replace(key="from"))

    def _is_untouched_parameter(self, arrow: Arrow) -> bool:
        names = self.subject.parameters.values()
        return arrow.space == "global" and any(name in names for name in arrow.spellings)

    def _array(self, arrow: Arrow) -> Outcome:
        work, key = arrow.work, arrow.key
        wanted = self._candidates(arrow)
        touched = self._touched(self.reach(work, key), key)
        if wanted & touched:
            return self._confirmed(arrow)
        touched |= self._touched(self.lost, key)
        # A generic address that could not be followed may lie in any space.
        if wanted & touched or any(not array.is_known for array in touched):
            return Outcome.STATED
        # The compiler is free to keep a constant or a thread's own array in registers.
        if arrow.space in ("constant", "local") or self._is_optimised_away(arrow, wanted):
            return Outcome.STATED
        # A parameter whose name was lost may be this one.
        unnamed = (a for a in touched if self.subject.name(a) not in self.subject.words)
        if arrow.space == "global" and not wanted and any(a.space == "global" for a in unnamed):
            return Outcome.STATED
        return Outcome.WRONG

    def _is_optimised_away(self, arrow: Arrow, wanted: set[Array]) -> bool:
        """Whether the step's source has an access that the compiler left to a register.

        It may reuse an earlier load, take a value from before its store, or merge two stores.
        """
        if not self._mentions(arrow.work, {*arrow.spellings, *map(self.subject.name, wanted)}):
            return False
        linked = closure(self.ops[arrow.work], self._next(arrow.key))
        if not wanted or wanted & self._touched(linked, arrow.key):
            return bool(wanted) or not self._is_untouched_parameter(arrow)
        stores = (op for op in self.flow.work if wanted & self.flow.writes(op))
        stored = {value for op in stores if op not in linked for value in self.flow.sources(op)}
        return arrow.key == "from" and not stored.isdisjoint(linked)

    def _mentions(self, work: Work, names: set[str]) -> bool:
        """Whether a step's lines have one of these names, or that of a pointer made from one."""
        words = {word for line in self.lines[work] for word in self._source.words(line)}
        return not words.isdisjoint(closure(names, self._pointers.get))

    @cached_property
    def _source(self) -> Source:
        return Source(self.subject)

    @cached_property
    def _pointers(self) -> dict[str, list[str]]:
        """For each word, the variables that are made from it with no work on data."""
        busy = {line for op in self.flow.work for line in self.subject.lines(op)}
        found: dict[str, list[str]] = {}
        for line in range(1, len(self.subject.kernel.source.lines) + 1):
            statement = self.subject.syntax.statement(line)
            if statement.start == line and busy.isdisjoint(statement):
                for name, code in self._source.assigned(line):
                    for word in re.findall(r"\w+", code):
                        found.setdefault(word, []).append(name)
        return found

    def _value(self, arrow: Arrow) -> Outcome:
        """A value in registers must pass between this step and one at the operand's other end."""
        work, key, ops = arrow.work, arrow.key, self.ops[arrow.work]
        reach = self.reach(work, key)
        met = reach.union(*map(self._next(key), reach))
        ends = self._partners(arrow, _OTHER[key])
        others = [other for other in ends if other is not work]
        if any(not met.isdisjoint(self.ops[other]) for other in others):
            return self._confirmed(arrow)
        if any(self._is_staged(*((work, o) if key == "to" else (o, work))) for o in others):
            return Outcome.STATED
        # The compiler may have moved a part of the step's work to the lines of another.
        linked = closure(ops, self._next(key)) if self._mentions(work, {arrow.name}) else set()
        if any(not linked.isdisjoint(self.ops[other]) for other in others):
            return Outcome.STATED
        # An array that is indexed at run time lies in local memory.
        if any(array.space == "local" for array in self._touched(reach, key)):
            return Outcome.STATED
        is_plain = all(self.flow.reads(op) or self.flow.writes(op) for op in ops)
        computes = not is_plain or any(map(is_multiply, ops))
        if work in ends and computes and (key == "from" or met - ops):
            # It updates the operand in place, as it does an accumulator.
            return Outcome.STATED
        if work in ends or (others and all(self.ops[other] for other in others)):
            return Outcome.WRONG
        # The other end is unknown. A copy from memory to memory still uses no register.
        return Outcome.WRONG if all(op.opcode == "cp" for op in ops) else Outcome.STATED

    def _is_staged(self, maker: Work, user: Work) -> bool:
        """Whether two steps are joined by shared memory that the spec leaves out."""
        passed = self._touched((op for op in self.reach(maker, "to") if op.opcode != "cp"), "to")
        passed &= self._touched(self.reach(user, "from"), "from")
        drawn = {arrow.space for arrow in self.arrows if (arrow.work, arrow.key) == (maker, "to")}
        return "shared" not in drawn and any(array.space == "shared" for array in passed)

    def _is_index(self, arrow: Arrow) -> bool:
        indices = {index for op in self.ops[arrow.work] for index in self.flow.indices(op)}
        behind = closure(indices, self.flow.influences)
        if arrow.space != "registers":
            return bool(self._candidates(arrow) & self._touched(behind, "from"))
        return any(not behind.isdisjoint(self.ops[work]) for work in self._partners(arrow, "to"))

    def _is_left_out(self, arrow: Arrow) -> bool:
        """Whether lines that no step selects do what the arrow says, beside the step's own.

        A step that copies two tiles may select the line of only one.
        """
        own = [a for a in self.arrows if a.work is arrow.work and a.space != "registers"]
        if arrow not in own or arrow.key == "guards":
            return False
        siblings = [a for a in own if a.key == arrow.key and a is not arrow]
        if all(self._array(sibling) is Outcome.WRONG for sibling in siblings):
            return False
        return bool(self._candidates(arrow) & self._touched(self.free, arrow.key))

    def _without_lines(self, arrow: Arrow) -> Outcome:
        """A step that selects no lines is wrong only if nothing in the kernel does as it says."""
        if self.flow.opaque or not (named := self._named(arrow)):
            return Outcome.STATED
        if arrow.key == "guards":
            guards = self.flow.guards.values()
            found = {array for guard in guards for array in guard.arrays | guard.distant}
        else:
            found = self._touched(self.flow.work, arrow.key)
        is_possible = named & found or not all(array.is_known for array in found)
        return Outcome.STATED if is_possible else Outcome.WRONG

    def _guard(self, arrow: Arrow) -> Outcome:
        guards = [self.flow.guards[op] for op in self.ops[arrow.work]]
        if arrow.space == "registers":
            results = {op for guard in guards for op in guard.results}
            makers = self._partners(arrow, "to")
            if any(not results.isdisjoint(self.reach(work, "to")) for work in makers):
                return Outcome.CONFIRMED
            is_open = not makers or not all(self.ops[work] for work in makers)
            return Outcome.STATED if results and is_open else Outcome.WRONG
        wanted = self._candidates(arrow)
        if any(wanted & guard.arrays for guard in guards):
            return self._confirmed(arrow)
        near = {array for guard in guards for array in guard.arrays | guard.distant}
        lost = any(not array.is_known for array in self.subject.arrays)
        return Outcome.STATED if wanted & near or lost else Outcome.WRONG

    def explain(self, arrow: Arrow) -> str:
        """Say what the spec claims, and what the code does."""
        work, key, kernel = arrow.work, arrow.key, self.subject.kernel.name
        verb = {"from": "read", "to": "write", "guards": "guard"}[key]
        claim = f'"{work.action.title}" does not {verb} {arrow.name}'
        if not self.ops[work]:
            return f"{claim}; nothing in kernel {kernel} does"
        if key == "guards":
            arrays = {array for op in self.ops[work] for array in self.flow.guards[op].arrays}
        else:
            arrays = self._touched(self.ops[work], key)
        found = [self._describe(array, work) for array in sorted(arrays)]
        if key != "guards":
            reach = self.reach(work, key)
            met = {other for op in reach for other in self._next(key)(op)} - reach
            steps = [f'"{w.action.title}"' for w, ops in self.ops.items() if met & ops]
            if steps:
                found.append(f"registers {'from' if key == 'from' else 'for'} {joined(steps)}")
        what = joined(found) if found else "no array"
        return f"{claim}; in kernel {kernel}, its lines {verb} {what}"

    def _describe(self, array: Array, work: Work) -> str:
        """Name an array as the source does or, failing that, by the step that fills it."""
        name, space = self.subject.name(array), SPACES[array.space].lower()
        if name in self.subject.words and not array.tile:
            return name
        writers = (w for w, ops in self.ops.items() if array in self._touched(ops, "to"))
        if writer := next((w for w in writers if w is not work), None):
            return f'the {space} that "{writer.action.title}" writes'
        readers = (w for w, ops in self.ops.items() if array in self._touched(ops, "from"))
        if reader := next((w for w in readers if w is not work), None):
            return f'the {space} that "{reader.action.title}" reads'
        return space
