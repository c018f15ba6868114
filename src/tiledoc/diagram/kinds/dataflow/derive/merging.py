"""Merges steps, in ways that keep every arrow true, until a person might have drawn as many."""

from __future__ import annotations

from collections.abc import Callable, Hashable
from itertools import pairwise

from tiledoc.diagram.kinds.dataflow.derive.order import feeders, sort
from tiledoc.diagram.kinds.dataflow.derive.steps import ACROSS_LANES, Step, Steps, common
from tiledoc.ptx.dataflow import Array, Op, closure, is_multiply

#: With no more steps than this, even each link of a chain of arithmetic keeps its own.
_FEW = 6
#: Steps go on merging while there are more than this.
_ENOUGH = 11
#: Only above this do neighbours merge, which no longer shows which input goes to which output.
_MOST = 12


def simplify(steps: Steps) -> None:
    """Merge and order the steps. The rules that lose the most detail come last."""
    _merge_repeats(steps)
    sort(steps)
    _sink(steps, _is_trivial, 0)
    _merge_neighbours(steps, lambda first, _: first.kind == "gate", 0)
    _sink(steps, _is_chain, _FEW)
    _merge_fills(steps)
    for rule in (_is_only_use, _is_any_use, _feeds_multiply):
        _sink(steps, rule, _ENOUGH)
    _merge_lookups(steps)
    sort(steps)
    fed = feeders(steps)
    _merge_neighbours(steps, lambda first, second: first not in fed[second], _MOST)


def _merge_repeats(steps: Steps) -> None:
    """Draw a pipeline's prologue, or a peeled turn of a loop, as part of the loop."""
    fed, owners = feeders(steps), steps.owners()
    alike: dict[Hashable, list[Step]] = {}
    for step in steps.steps:
        if step.kind in ("copy", "load", "multiply", "gate"):
            alike.setdefault(_work(steps, step, owners), []).append(step)
    repeats: dict[Step, Step] = {}
    for same in alike.values():
        deepest = max(same, key=lambda step: (len(step.loops), step.loops and step.site))
        repeats |= {step: deepest for step in same if step.loops != deepest.loops}

    def must_stay(step: Step) -> bool:
        """A step stays for one before the loop that needs it, and a barrier for what it guards."""
        loops, before = repeats[step].loops, steps.steps[: steps.steps.index(repeats[step])]
        staying = {s for s in before if s not in repeats and common(s.loops, loops) != loops}
        is_barrier = step.kind == "gate" and step.ops[0].opcode != "mbarrier"
        if is_barrier and (step not in before or fed[step] & staying):
            return True
        return any(step in fed[other] for other in staying)

    while stuck := next(filter(must_stay, repeats), None):
        del repeats[stuck]
    for step, deepest in repeats.items():
        deepest.has_prologue |= step.kind == "load" and step.site < deepest.site
        steps.join(deepest, step)
    # A compiler's own prologue has the lines of the loop, so only its place in the code shows it.
    loops = steps.flow.graph.loops
    for step in (step for step in steps.steps if step.kind == "copy" and step.loops):
        depths = {sum(op.block in blocks for _, blocks in loops) for op in step.ops}
        step.has_prologue = len(depths) > 1


def _work(steps: Steps, step: Step, owners: dict[Op, Step]) -> Hashable:
    """Return a key that two steps share if one repeats the other."""
    code: set[Hashable]
    if step.kind == "gate":
        # Each barrier has a line of its own, but waits for an mbarrier share their function's.
        code = {(op.mnemonic, op.opcode == "mbarrier" and op.origins[:1]) for op in step.ops}
    elif step.kind == "load":
        code = {op.origins[:1] for op in step.ops}
        code |= {owners[user] for op in step.ops for user in steps.users(op)} - {step}
    else:
        main = (op for op in step.ops if op.opcode == "cp" or is_multiply(op))
        code = {(op.mnemonic, op.origins[:1]) for op in main}
    arrays = steps.reads(step), steps.writes(step), steps.guarded(step)
    return step.kind, step.role, frozenset(code), tuple(map(frozenset, arrays))


def _merge_neighbours(steps: Steps, rule: Callable[[Step, Step], bool], most: int) -> None:
    """Merge each step with the next, if they do one kind of work in one frame."""
    for first, second in reversed(list(pairwise(steps.steps))):
        is_alike = (first.kind, first.loops, first.role) == (second.kind, second.loops, second.role)
        if len(steps.steps) > most and is_alike and rule(first, second):
            steps.join(first, second)


def _merge_fills(steps: Steps) -> None:
    """Stores of no data to an array that nothing reads, such as time stamps, are one step."""
    read = {array for step in steps.steps for array in steps.reads(step)}
    lasts: dict[Hashable, Step] = {}
    for step in steps.steps[::-1] if len(steps.steps) > _ENOUGH else ():
        is_fill = step.kind == "store" and not any(map(steps.flow.sources, step.ops))
        if is_fill and read.isdisjoint(written := steps.writes(step)):
            last = lasts.setdefault(tuple(written), step)
            if last is not step:
                steps.join_outside(last, step)


def _merge_lookups(steps: Steps) -> None:
    """Loads from one table of indices, and what is computed from them alone, are one step."""
    flow = steps.flow
    indices = flow.addressing(flow.work)
    tables = {array for op in indices for array in flow.reads(op)}
    tables -= {array for op in flow.work for array in flow.writes(op)}
    firsts: dict[Array, Step] = {}
    for step in [step for step in steps.steps if step.kind in ("load", "compute")]:
        arrays = {array for op in closure(step.ops, flow.influences) for array in flow.reads(op)}
        if len(arrays) == 1 and arrays <= tables and len(steps.steps) > _ENOUGH:
            first = firsts.setdefault(arrays.pop(), step)
            if first is not step:
                steps.join_outside(first, step)


def _sink(steps: Steps, rule: Callable[[Steps, Step, Step, bool], bool], most: int) -> None:
    """Merge steps into later ones that use their values, for as long as a rule allows it.

    The rule is given both steps, and whether the later one is the only user.
    """
    while len(steps.steps) > most:
        owners = steps.owners()
        for at, step in enumerate(steps.steps):
            users = {owners[user] for op in step.ops for user in steps.users(op)} - {step}
            later = next((other for other in steps.steps[at + 1 :] if other in users), None)
            if (
                later
                and rule(steps, step, later, len(users) == 1)
                and _can_sink(steps, step, later)
            ):
                steps.join_outside(later, step)
                break
        else:
            return


def _can_sink(steps: Steps, step: Step, later: Step) -> bool:
    between = steps.steps[steps.steps.index(step) + 1 : steps.steps.index(later)]
    touched = {*steps.reads(step)}
    if steps.writes(step) or step.role != later.role:
        return False
    if any(other.kind == "gate" or touched & {*steps.writes(other)} for other in between):
        return False
    # A loop that only one of the two is in must have nothing else to draw.
    lost = {*step.loops} ^ {*later.loops}
    return not any(lost & {*other.loops} for other in steps.steps if other not in (step, later))


def _is_trivial(steps: Steps, step: Step, later: Step, is_only: bool) -> bool:
    if step.kind == "load" and later.kind in ("store", "format"):
        is_plain = not any(map(steps.computes, later.ops))
        return is_only and is_plain and not _indexes(steps, step, later)
    if step.kind == "format" or (later.kind == "format" and step.kind == "compute"):
        return is_only
    # A sum within each thread and then across the lanes is one sum.
    names = [{name for name, _ in steps.source.assigned(s.site[-1])} for s in (step, later)]
    return is_only and step.kind == later.kind == "compute" and bool(names[0] & names[1])


def _is_chain(steps: Steps, step: Step, later: Step, is_only: bool) -> bool:
    crosses = [any(op.opcode in ACROSS_LANES for op in s.ops) for s in (step, later)]
    if step.kind == "compute" and later.kind == "store":
        return is_only and not crosses[0] and step.loops == later.loops
    # What follows a reduction joins it only if it needs nothing else, as a mean does.
    both = {*step.ops, *later.ops}
    is_tail = not crosses[1] and all(steps.flow.sources(op) <= both for op in later.ops)
    return is_only and step.kind == later.kind == "compute" and (is_tail or not crosses[0])


def _is_only_use(steps: Steps, step: Step, later: Step, is_only: bool) -> bool:
    is_plain = step.kind in ("load", "compute") and later.kind in ("compute", "store")
    return is_only and is_plain and not _indexes(steps, step, later)


def _is_any_use(steps: Steps, step: Step, later: Step, _: bool) -> bool:
    is_plain = step.kind in ("load", "compute") and later.kind == "compute"
    return is_plain and not _indexes(steps, step, later)


def _feeds_multiply(_: Steps, step: Step, later: Step, is_only: bool) -> bool:
    return is_only and step.kind in ("load", "compute") and later.kind == "multiply"


def _indexes(steps: Steps, step: Step, later: Step) -> bool:
    """Whether the later step's addresses depend on the other's values."""
    return not steps.flow.addressing(later.ops).isdisjoint(step.ops)
