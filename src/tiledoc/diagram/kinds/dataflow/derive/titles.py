"""The words of a derived step: its title, who executes it, and the instructions that it names."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Collection, Iterable

from tiledoc.diagram.kinds.dataflow.derive.operands import Item, Operands
from tiledoc.diagram.kinds.dataflow.derive.steps import ACROSS_LANES, FORMATS, Step
from tiledoc.diagram.kinds.dataflow.spec import SPACES
from tiledoc.model.phrases import joined
from tiledoc.ptx.dataflow import Flow, Op, closure, is_multiply
from tiledoc.ptx.dataflow.integers import MAX_THREADS

_MOST_INSTRUCTIONS = 3
#: Arithmetic, with the most telling first.
_NOTABLE = (
    *ACROSS_LANES, "ex2", "lg2", "tanh", "sin", "cos", "rsqrt", "sqrt", "div", "rcp", "max", "min",
    "fma", "dp4a", "mad", "add", "sub", "mul", "cvt",
)  # fmt: skip
#: The modifiers that a reader does not need in order to recognise an instruction.
_DETAIL = re.compile(
    r"aligned|row|col|m8n8|r[nzmp]i?|ftz|full|nc|volatile|relaxed|acquire|release|cta|gpu|tile|lo"
    r"|c[asv]|lu|wb|wt|L[12]::.*|mbarrier::.*|cta_group::.*|bulk_group"
)
_TYPE = re.compile(r"(?:[busf]|bf|tf)\d+(?:x\d)?|e\dm\d|pred")
_COMBINED = {"max": "Find the maximum", "min": "Find the minimum", "add": "Sum", "fma": "Sum"}
_ATOMICS = {"add": "Add atomically to", "inc": "Count atomically in"}


def title(step: Step, operands: Operands) -> str:
    flow, effects = operands.flow, operands.effects[step]
    stored = [item for item in effects.writes if item.space != "registers"]
    arrays = [item for item in effects.reads if item.space != "registers"]
    named = [item for item in effects.writes if item.space == "registers" and _is_own(item)]
    arithmetic = [op for op in _on_data(step, flow) if operands.steps.computes(op)]
    if step.kind == "gate":
        return _gate_title(step, operands)
    if step.kind == "multiply":
        return f"Multiply into {_listed(named)}" if named else "Multiply on the tensor cores"
    if stored:
        target = _listed(stored) if all(map(_is_own, stored)) else SPACES[stored[0].space].lower()
        if updates := [op for op in step.ops if flow.reads(op) & flow.writes(op)]:
            verbs = (_ATOMICS[word] for word in updates[0].modifiers if word in _ATOMICS)
            return f"{next(verbs, 'Atomically update')} {target}"
        if not effects.reads:
            return f"Fill {target}"
        if arithmetic and len(stored) == 1 and stored[0] in arrays:
            return f"Update {target} in place"
        if arithmetic:
            return (
                f"Compute and store {'' if stored[0].space == 'global' else 'to '}{_listed(stored)}"
            )
        if arrays == effects.reads:
            return f"Copy {_listed(arrays)} to {target}"
        return f"Store {_listed(stored)}" if stored[0].space == "global" else f"Store to {target}"
    if step.kind == "load" or (arrays and arrays == effects.reads and not arithmetic):
        if any(is_multiply(user) for op in step.ops for user in operands.steps.users(op)):
            return f"Load fragments of {_listed(arrays)}"
        return f"{'Gather' if effects.indexes else 'Load'} from {_listed(arrays)}"
    if verb := reduction(step, operands):
        return f"{verb} across {'warps' if any(map(flow.writes, step.ops)) else 'lanes'}"
    if named and len(named) == len(effects.writes):
        is_conversion = not arithmetic and len(effects.reads) == 1
        return f"{'Convert to' if is_conversion else 'Compute'} {_listed(named[:3])}"
    if calls := _calls(step, operands):
        return f"Call {joined(calls[:2])}"
    if [item.name for item in effects.writes] == ["condition"]:
        return "Test a condition"
    return f"Compute {_listed(named[:3])}" if named else "Compute" if arithmetic else "Convert"


def reduction(step: Step, operands: Operands) -> str:
    """Return a verb such as ``Sum`` if all that a step leaves behind is combined across lanes."""
    users = operands.steps.users
    crossing = [op for op in step.ops if op.opcode in ACROSS_LANES]
    verbs = {_COMBINED.get(user.opcode, "") for op in crossing for user in users(op)}
    if step.kind != "compute" or len(verbs) != 1 or len(operands.effects[step].writes) != 1:
        return ""
    # A step that goes on to use the result with other values does more than this.
    inside = set(step.ops)
    passed = (op for op in inside if operands.flow.reads(op) & operands.steps.scratch)
    later = closure([*crossing, *passed], lambda op: inside.intersection(users(op)))
    is_pure = all(operands.flow.sources(op) <= inside for op in later if not _is_combining(op))
    return verbs.pop() if is_pure and all(op.opcode != "ex2" for op in inside) else ""


def _is_combining(op: Op) -> bool:
    return op.opcode in (*ACROSS_LANES, *FORMATS, "max", "min", "add")


def _gate_title(step: Step, operands: Operands) -> str:
    written, read = (
        [operands.arrays[a] for a in operands.steps.guarded(step, side) if a in operands.arrays]
        for side in ("written", "read")
    )
    # A producer waits for free stages, whatever else has been written by then.
    later = operands.steps.steps[operands.steps.steps.index(step) + 1 :]
    following = [operands.effects[other] for other in later if other.kind != "gate"][:1]
    if any({*read} & {*f.writes} and not {*written} & {*f.reads} for f in following):
        written = [] if step.role else written
    items = written or read
    verb = "are" if items[1:] or items[0].name.endswith(" tiles") else "is"
    if is_fence(step, operands.flow) and all(op.opcode != "cp" for op in step.ops):
        return f"Fence for {_listed(items)}"
    return f"Wait until {_listed(items)} {verb} {'written' if written else 'read'}"


def is_fence(step: Step, flow: Flow) -> bool:
    """Whether a gate orders only each thread's own accesses."""
    return all(flow.guards[op].kind in ("proxy", "memory", "copies", "bulk") for op in step.ops)


def note(step: Step, operands: Operands, heading: str) -> str:
    parts = []
    calls = _calls(step, operands) if step.kind != "gate" else []
    if calls and calls[0] not in heading:
        parts.append(f"In {joined(calls[:2])}.")
    passed = {a.space for op in step.ops for a in operands.flow.reads(op) & operands.steps.scratch}
    if "shared" in passed:
        parts.append("It passes values through shared memory.")
    if step.has_prologue:
        started = "loads" if step.kind == "load" else "copies"
        parts.append(f"The first {started} start before the loop.")
    return " ".join(parts)


def _calls(step: Step, operands: Operands) -> list[str]:
    """Return the source's own functions that a step's statements call."""
    source = operands.source
    inlined = sorted({source.line(op) for op in step.ops if op.origins[1:] and source.line(op)})
    names = (name for name in map(source.call, inlined) if not source.subject.binary.origins)
    return [f"`{name}`" for name in dict.fromkeys(names) if name and not name.startswith("atomic")]


def instructions(step: Step, operands: Operands) -> list[str]:
    flow = operands.flow
    ops = [op for op in step.ops if operands.source.line(op)]
    scratch = operands.steps.scratch
    main = [op for op in ops if (flow.reads(op) | flow.writes(op)) - scratch or is_multiply(op)]
    if step.kind == "gate":
        main = ops
    computing = [] if step.kind == "multiply" else _on_data(step, flow)
    counts = Counter(
        (op.opcode, _short(op))
        for op in computing
        if op.opcode in _NOTABLE and operands.source.line(op)
    )
    notable = {code: short for (code, short), _ in reversed(counts.most_common())}
    touching = {(op.opcode, flow.reads(op), flow.writes(op)): _short(op) for op in reversed(main)}
    found = list(dict.fromkeys(map(_short, main) if step.kind == "gate" else touching.values()))
    ranked = [notable[code] for code in _NOTABLE if code in notable]
    chosen = {*found[:_MOST_INSTRUCTIONS], *ranked[: max(_MOST_INSTRUCTIONS - len(found), 0)][:2]}
    return [short for short in dict.fromkeys(map(_short, ops)) if short in chosen]


def _short(op: Op) -> str:
    """Leave out the modifiers that a spec need not give."""
    is_typed = op.opcode in _NOTABLE and op.opcode not in ACROSS_LANES
    dropped = ["shared", "global"] if op.opcode in ("cp", "mbarrier", "fence") else []
    if op.opcode not in ("bar", "barrier", "mma", "shfl"):
        dropped.append("sync")
    if op.opcode in ("ldmatrix", "stmatrix"):
        dropped.append("shared")
    words = (
        word
        for word in op.modifiers
        if not _DETAIL.fullmatch(word)
        and word.partition("::")[0] not in dropped
        and (is_typed or not _TYPE.fullmatch(word))
    )
    return ".".join((op.opcode, *words))


def who(threads: Collection[int], flow: Flow, *, is_role: bool = False) -> str:
    """Describe some of a block's threads. It gives "" for all of them, or if it cannot."""
    first, last, count = min(threads, default=0), max(threads, default=0), len(threads)
    reads = {text for op in flow.graph.ops if op.opcode == "mov" for text in op.operands}
    if count in (0, flow.integers.count) or (not flow.block and reads & {"%tid.y", "%tid.z"}):
        return ""
    # If the block's size is unknown, a long range may reach past its end.
    is_open = not flow.block and flow.integers.count == MAX_THREADS and count > 32
    if count == last - first + 1:
        unit, size = ("Warp", 32) if first % 32 == count % 32 == 0 else ("Thread", 1)
        if is_open and first and last == MAX_THREADS - 1:
            return f"{unit}s from {first // size} on"
        span = f"s {first // size} to {last // size}" if count > size else f" {first // size}"
        return unit + span if is_role or not is_open else ""
    is_leader = all(thread % 32 == 0 for thread in threads) and count == (last - first) // 32 + 1
    is_all = first == 0 and last + 32 >= flow.integers.count
    return "Lane 0 of each warp" if is_leader and is_all else ""


def _on_data(step: Step, flow: Flow) -> list[Op]:
    """Return a step's instructions, without those that make its own addresses."""
    addressing = flow.addressing(step.ops)
    return [op for op in step.ops if op not in addressing]


def _is_own(item: Item) -> bool:
    """Whether the source gave it its name."""
    return " " not in item.name and item.name not in ("accumulator", "condition", "results", "TMEM")


def _listed(items: Iterable[Item]) -> str:
    return joined(f"`{item.name}`" if _is_own(item) else f"the {item.name}" for item in items)
