"""A dataflow in words: its labels, its readable form, and what was verified."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence

from tiledoc import languages
from tiledoc.diagram.kinds.dataflow.claims import Verdict
from tiledoc.diagram.kinds.dataflow.graph import Graph, Value, Work
from tiledoc.diagram.kinds.dataflow.launches import Comparison
from tiledoc.diagram.kinds.dataflow.spec import SPACES, Action, Dataflow, Loop, Memory, Operand


def tag(spec: Dataflow) -> str:
    if not spec.threads or "scope" in spec.stated_threads():
        return spec.scope
    return " · ".join(filter(None, [spec.scope, _counted(spec.threads, "thread")]))


def details(operand: Operand) -> str:
    """``16 × 16 · float16``, or for a share, ``4 uint32 per lane``."""
    shape = " × ".join(operand.shape)
    joint = " " if operand.per and len(operand.shape) == 1 else " · "
    share = f" per {operand.per}" if operand.per else ""
    return joint.join(filter(None, [shape, operand.type])) + share


def instructions(action: Action) -> list[str]:
    """Those of every language."""
    return list(dict.fromkeys(c for name in languages.names() for c in action.ptx_in(name)))


def describe(spec: Dataflow, graph: Graph) -> Iterator[str]:
    if opening := _sentence(tag(spec), f"Computes `{spec.equation}`" * bool(spec.equation)):
        yield opening.replace(" · ", ", ")
    yield from (_step(work, "Set-up, step") for work in graph.setup)
    for layer in graph.layers:
        row = layer.row
        if isinstance(row, Memory):
            held = _listed([_operand(value.operand) for value in layer.values])
            place = SPACES[row.memory] + f" ({row.title})" * bool(row.title)
            yield _sentence(f"{place}: {held}", row.note)
        elif isinstance(row, Loop) and layer.kind == "open":
            yield _sentence(f"A loop begins: {row.loop}", row.note)
        elif isinstance(row, Loop):
            yield _sentence(f"The loop ends: {row.loop}")
        label = "In parallel, step" if len(layer.works) > 1 else "Step"
        yield from (_step(work, label) for work in layer.works)
    yield from (_step(work, "Release, step") for work in graph.release)


def _operand(operand: Operand) -> str:
    about = ", ".join(filter(None, [details(operand).replace(" · ", " "), operand.note]))
    return f"`{operand.name}`" + f" ({about.strip()})" * bool(about)


def _step(work: Work, label: str) -> str:
    action = work.action
    kind = "" if action.kind in f"step {action.title.lower()}" else f", a {action.kind}"
    head = f"{label} {work.index + 1}{kind}: {action.title}" + f" ({action.by})" * bool(action.by)
    used = [f"`{claim}`" for claim in instructions(action)]
    facts = [
        f"reads {_names(work.reads)}" * bool(work.reads and action.kind == "step"),
        f"writes {_names(work.writes)}" * bool(work.writes),
        f"uses {_listed(used)}" * bool(used),
    ]
    return _sentence(head, f"It {'; '.join(filter(None, facts))}" * any(facts), action.note)


def _names(values: Sequence[Value]) -> str:
    return _listed([f"`{value.operand.name}`" for value in values])


def _listed(items: Sequence[str]) -> str:
    return " and ".join(filter(None, [", ".join(items[:-1]), *items[-1:]]))


def _sentence(*parts: str) -> str:
    ended = (part + "." * (part[-1] not in ".!?") for part in parts if part)
    return " ".join(re.sub("^[a-z]", lambda letter: letter[0].upper(), part) for part in ended)


def _counted(count: int, noun: str) -> str:
    return f"{count} {noun}{'s' * (count != 1)}"


def evidence(
    spec: Dataflow,
    verdicts: Sequence[Verdict],
    comparisons: Sequence[Comparison],
    operands: Sequence[Operand],
) -> tuple[str, bool]:
    """For a spec that nothing contradicts: what was verified and what not, and whether any was."""

    def only(chosen: Sequence[Verdict]) -> str:
        names = [languages.get(verdict.kernel.language).title for verdict in chosen]
        return f" for {_listed(names)}" * (len(chosen) < len(verdicts))

    held, open_ = [], []
    compiled = [verdict for verdict in verdicts if verdict.binary]
    if found := {claim for v in compiled for claim in (*v.placed, *v.unplaced)}:
        targets = _listed(list(dict.fromkeys(v.binary.target for v in compiled if v.binary)))
        loose = any(verdict.unplaced for verdict in compiled)
        titles = _listed([languages.get(verdict.kernel.language).title for verdict in compiled])
        where = "the kernel" if loose else "the steps’ own lines"
        held.append(f"{_counted(len(found), 'instruction')} in {where} ({titles}, {targets})")
    if lacking := [verdict for verdict in verdicts if not verdict.binary]:
        open_.append(f"instructions{only(lacking)} not verified: no compiled kernel")

    subjects = ["shapes"] * any(operand.shape for operand in operands)
    subjects += ["types"] * any(operand.type for operand in operands)
    subjects += ["threads"] * bool(spec.stated_threads())
    pairs = list(zip(verdicts, comparisons, strict=True))
    if subjects and (launched := [verdict for verdict, outcome in pairs if outcome.device]):
        device = next(outcome.device for outcome in comparisons if outcome.device)
        held.append(f"{_listed(subjects)}{only(launched)} against a launch on {device}")
    if subjects and (unrun := [verdict for verdict, outcome in pairs if not outcome.device]):
        open_.append(f"{_listed(subjects)}{only(unrun)} not verified: no recorded launch")

    if not verdicts:
        return "This diagram is not verified: its kernel is not part of this build.", False
    said = _sentence(f"Verified: {'; '.join(held)}" * bool(held), *open_)
    return said or "This diagram is not verified: it names no instruction or shape.", bool(held)
