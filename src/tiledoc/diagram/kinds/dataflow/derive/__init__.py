"""Derives a dataflow spec's rows from a compiled kernel, and applies its author's edits."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from tiledoc.diagram.kinds.dataflow.derive import titles
from tiledoc.diagram.kinds.dataflow.derive.merging import simplify
from tiledoc.diagram.kinds.dataflow.derive.operands import Item, Operands
from tiledoc.diagram.kinds.dataflow.derive.rows import Card, Frame, lay_out
from tiledoc.diagram.kinds.dataflow.derive.source import Source
from tiledoc.diagram.kinds.dataflow.derive.steps import Step, Steps
from tiledoc.diagram.kinds.dataflow.spec import Dataflow, StepEdit, selector_keys
from tiledoc.diagram.kinds.dataflow.subject import Subject
from tiledoc.listings.finder import Finder
from tiledoc.model.binary import last_name
from tiledoc.model.diagnostics import Diagnostic, InputError, suggest
from tiledoc.model.phrases import counted


class Derived(NamedTuple):
    #: A whole spec as plain data, but without its steps' ``lines``.
    keys: dict[str, Any]
    #: The kernel's lines for each step, in reading order.
    lines: list[list[int]]
    #: What the analysis could not resolve, in sentences.
    gaps: list[str]
    problems: list[Diagnostic]


def derive(spec: Dataflow, subject: Subject) -> Derived:
    steps = Steps(Source(subject))
    if not steps.steps:
        raise InputError(f"{subject.entry.name} touches no memory, so it has no dataflow to draw")
    simplify(steps)
    operands = Operands(steps)
    problems: list[Diagnostic] = []
    edits = _choose(spec, operands, problems)
    if any(len(chosen) > 1 and edit.merge for edit, chosen in edits):
        edits = [
            (edit, [_merge(steps, chosen)] if edit.merge else chosen) for edit, chosen in edits
        ]
        operands = Operands(steps)
    problems += _edit_operands(spec, operands)
    cards = {step: _card(step, operands) for step in steps.steps}
    for edit, chosen in edits:
        for step in chosen:
            _apply(edit, step, cards)
    if not cards:
        raise InputError("every step is hidden, so there is nothing to draw", spec.at("steps"))
    name = last_name(subject.entry.name)
    keys: dict[str, Any] = {"kind": "dataflow", "title": f"The dataflow of `{name}`"}
    keys["kernel"] = subject.kernel.name
    keys |= {"entry": subject.entry.name} if subject.binary.entries[1:] else {}
    keys |= {"threads": math.prod(subject.flow.block)} if subject.flow.block else {}
    keys["flow"] = lay_out(list(cards.values()))
    problems += _edit_frames(spec, keys["flow"])
    return Derived(keys, [card.lines for card in cards.values()], list(_gaps(operands)), problems)


def _card(step: Step, operands: Operands) -> Card:
    flow, source = operands.flow, operands.source
    kind = "step" if step.kind != "gate" else "fence" if titles.is_fence(step, flow) else "barrier"
    title = titles.title(step, operands)
    threads = operands.steps.threads(step)
    keys = {
        kind: title[0].upper() + title[1:],
        "by": titles.who(threads, flow) if threads != step.role else "",
        "note": titles.note(step, operands, title),
        "ptx": titles.instructions(step, operands),
    }
    frames: list[Frame] = [
        (loop, (("loop", loop.title), ("note", loop.note))) for loop in step.loops
    ]
    if step.role:
        role = titles.who(step.role, flow, is_role=True) or "Some of the threads"
        frames.insert(0, (step.role, (("role", role),)))
    sort = step.kind if step.kind in ("load", "copy", "store") else ""
    is_reduction = titles.reduction(step, operands) != ""
    lines = {line for op in step.ops for line in source.shown(op)}
    return Card(keys, operands.effects[step], tuple(frames), sort, is_reduction, sorted(lines))


def _choose(
    spec: Dataflow, operands: Operands, problems: list[Diagnostic]
) -> list[tuple[StepEdit, list[Step]]]:
    """Find the steps that each edit is about, by their derived titles or by their lines."""
    if not spec.steps:
        return []
    cards = {step: _card(step, operands) for step in operands.steps.steps}
    headings = {step: _plain(next(iter(card.keys.values()))) for step, card in cards.items()}
    finder = Finder(operands.subject.kernel)
    edits, merged = [], set[Step]()
    for edit in (edit for edit in spec.steps if not edit.loop):
        try:
            lines = {n for one in edit.lines for n in finder.select(**selector_keys(one))}
        except InputError as error:
            problems.append(edit.problem(str(error), "lines"))
            continue
        wanted = [_plain(title) for title in edit.step]
        chosen = [
            step
            for step, card in cards.items()
            if (not wanted or headings[step] in wanted) and (not lines or lines & {*card.lines})
        ]
        # A barrier that the compiler added has the line of the step that needs it.
        chosen = [step for step in chosen if wanted or step.kind != "gate"] or chosen
        missing = [title for title in wanted if title not in map(headings.get, chosen)]
        known = list(dict.fromkeys(headings.values()))
        if missing or not chosen:
            advice = suggest(missing[0], known) if missing and not lines else ""
            which = f'"{missing[0]}"' if missing else "in these lines"
            advice = advice or f"; the steps are: {'; '.join(known)}"
            problems.append(edit.problem(f"the derived diagram has no step {which}{advice}"))
        elif merged.intersection(chosen):
            problems.append(edit.problem("an earlier edit has merged this step; edit it there"))
        else:
            edits.append((edit, chosen))
            merged.update(chosen if edit.merge else ())
    return edits


def _plain(title: str) -> str:
    return " ".join(title.replace("`", "").split())


def _merge(steps: Steps, chosen: Sequence[Step]) -> Step:
    """The merged step stands where the last one that moves data did."""
    last = next((step for step in reversed(chosen) if step.kind != "gate"), chosen[-1])
    for step in (step for step in chosen if step is not last):
        steps.join_outside(last, step)
    return last


def _apply(edit: StepEdit, step: Step, cards: dict[Step, Card]) -> None:
    if not (card := cards.get(step)):
        return
    given = {next(iter(card.keys)): edit.title, "by": edit.by, "note": edit.note}
    card.keys |= {key: value for key, value in given.items() if value is not None}
    if edit.hide:
        # Those that used its results now lead straight from what it read.
        del cards[step]
        values = [item for item in card.effects.writes if item.space == "registers"]
        for other in cards.values():
            for items in (other.effects.reads, other.effects.indexes):
                if any(value in items for value in values):
                    items[:] = [item for item in items if item not in values] + card.effects.reads
                    other.effects.indexes += card.effects.indexes


def _edit_frames(spec: Dataflow, rows: list[dict[str, Any]]) -> Iterator[Diagnostic]:
    def frames(rows: list[dict[str, Any]]) -> list[dict[str, Any]]:
        return [frame for row in rows if "flow" in row for frame in (row, *frames(row["flow"]))]

    titled = [(_plain(frame.get("loop") or frame["role"]), frame) for frame in frames(rows)]
    for edit in spec.steps:
        chosen = [frame for title, frame in titled if title == _plain(edit.loop or "")]
        for frame in chosen:
            given = {next(iter(frame)): edit.title, "note": edit.note}
            frame |= {key: value for key, value in given.items() if value is not None}
        if edit.loop and not chosen:
            known = "; ".join(dict.fromkeys(title for title, _ in titled)) or "none"
            yield edit.problem(f'the derived diagram has no loop "{edit.loop}"; it has: {known}')


def _edit_operands(spec: Dataflow, operands: Operands) -> Iterator[Diagnostic]:
    items: dict[str, list[Item]] = {}
    for effects in operands.effects.values():
        for item in (*effects.reads, *effects.indexes, *effects.writes):
            items.setdefault(item.name, []).append(item)
    for edit in spec.operands:
        if edit.operand not in items:
            advice = suggest(edit.operand, items) or f"; the operands are {', '.join(items)}"
            yield edit.problem(f'the derived diagram has no operand "{edit.operand}"{advice}')
        elif edit.name != edit.operand and any(i[0].name == edit.name for i in items.values()):
            yield edit.problem(f'another operand is already called "{edit.name}"', "name")
        else:
            for item in items[edit.operand]:
                item.details |= edit.model_dump(exclude={"operand", "name"}, exclude_unset=True)
                item.name = edit.name or item.name


def _gaps(operands: Operands) -> Iterator[str]:
    flow = operands.flow
    for array, item in operands.arrays.items():
        is_dynamic = (
            array.space == "shared" and array.symbol and not flow.variables[array.symbol].size
        )
        if is_dynamic and not array.tile and "shape" not in item.details:
            yield f"`{item.name}` is drawn as one region, as its offsets show no separate tiles"
        elif array.symbol in flow.unsplit and array.tile == 1:
            yield "Some offsets in shared memory are unknown, so a region may hold several tiles"
    lost = [op for op in flow.work if not all(a.is_known for a in flow.reads(op) | flow.writes(op))]
    if lost:
        yield f"The array is unknown for {counted(len(lost), 'instruction')}"
    if flow.opaque:
        yield f"{counted(len(flow.opaque), 'call')} could not be followed"
