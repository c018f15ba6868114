"""Orders a derived diagram's steps, so that each follows what feeds it in one turn of a loop."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

from tiledoc.diagram.kinds.dataflow.derive.steps import Step, Steps
from tiledoc.ptx.dataflow import Array, Op, closure

#: For each use of an array, the earlier uses that it depends on.
_NEEDS = {
    "reads": ("writes", "awaits writes"),
    "writes": ("awaits reads",),
    "awaits writes": ("writes",),
    "awaits reads": ("reads",),
}


def sort(steps: Steps) -> None:
    """Order the steps, with a role that only fetches before the other roles."""
    found = _in_order(steps.steps, feeders(steps), 0)
    fetching = {step.role for step in found if step.role and step.kind == "copy"}
    fetching -= {step.role for step in found if step.kind in ("multiply", "compute")}
    first = next((at for at, step in enumerate(found) if step.role), 0)
    steps.steps = found[:first] + sorted(found[first:], key=lambda step: step.role not in fetching)


def feeders(steps: Steps) -> dict[Step, set[Step]]:
    """For each step, return those whose values, arrays or signal it needs in its first turn."""
    flow, owners = steps.flow, steps.owners()
    found: dict[Step, set[Step]] = {step: set() for step in steps.steps}
    firsts: dict[tuple[Array, str], dict[Step, Op]] = {}
    for step in steps.steps:
        # In an unrolled loop, later copies of an instruction take values from earlier turns.
        once = {(op.mnemonic, op.origins): op for op in reversed(step.ops)}.values()
        for op in once if step.loops else step.ops:
            values = flow.sources(op) | flow.indices(op)
            found[step].update(owners[v] for v in values if flow.graph.precedes(v, op))
        for op in step.ops:
            uses = {"reads": flow.reads(op), "writes": flow.writes(op)}
            if guard := flow.guards.get(op):
                uses = {"awaits writes": guard.written, "awaits reads": guard.read}
            for use, arrays in uses.items():
                for array in arrays - steps.scratch:
                    firsts.setdefault((array, use), {}).setdefault(step, op)
    for (array, use), users in firsts.items():
        earlier = [item for need in _NEEDS[use] for item in firsts.get((array, need), {}).items()]
        for step, op in users.items():
            found[step].update(other for other, first in earlier if flow.graph.precedes(first, op))
    return {step: others - {step} for step, others in found.items()}


def _in_order(steps: Sequence[Step], fed: Mapping[Step, set[Step]], depth: int) -> list[Step]:
    """Order the steps of one frame. Those of a loop or a role inside it move together.

    They keep the source's order if they can. In a pipeline they cannot, since its copies come last
    in the loop but start before it. There the order of the compiled code decides.
    """
    frames: dict[object, list[Step]] = {}
    for step in steps:
        around = (step.role, *step.loops) if step.role else step.loops
        frames.setdefault(around[depth : depth + 1] or step, []).append(step)
    groups = [_in_order(own, fed, depth + 1) if own[1:] else own for own in frames.values()]
    place = {step: at for at, group in enumerate(groups) for step in group}
    needs = [{place[f] for step in group for f in fed[step] if f in place} for group in groups]
    # Groups that feed each other may stand in either order.
    behind = [closure(own, needs.__getitem__) for own in needs]
    needs = [{other for other in own if at not in behind[other]} for at, own in enumerate(needs)]
    waiting = list(range(len(groups)))
    if any(other > at for at in waiting for other in needs[at]):
        waiting.sort(key=lambda at: min(map(_start, groups[at])))
    found: list[Step] = []
    while waiting:
        waiting.remove(at := next(at for at in waiting if needs[at].isdisjoint(waiting)))
        found += groups[at]
    return found


def _start(step: Step) -> int:
    """Return a step's place in the compiled code, where a store's value may be ready early."""
    return next((op for op in step.ops if op.opcode == "st"), step.ops[0]).index
