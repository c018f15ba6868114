"""A dataflow in words: its labels, and its readable form."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator

from tiledoc import languages
from tiledoc.diagram.kinds.dataflow.graph import Graph, Work
from tiledoc.diagram.kinds.dataflow.spec import SPACES, Action, Dataflow, Frame, Memory, Operand
from tiledoc.model.phrases import counted, joined


def tag(spec: Dataflow) -> str:
    if not spec.threads or "scope" in spec.stated_threads():
        return spec.scope
    return " · ".join(filter(None, [spec.scope, counted(spec.threads, "thread")]))


def details(operand: Operand) -> str:
    """An operand's shape and type, as ``16 × 16 · float16`` or ``4 uint32 per lane``."""
    shape = " × ".join(operand.shape)
    joint = " " if operand.per and len(operand.shape) == 1 else " · "
    share = f" per {operand.per}" if operand.per else ""
    return joint.join(filter(None, [shape, operand.type])) + share


def instructions(action: Action) -> list[str]:
    """The instructions that a step names, in any language."""
    return list(dict.fromkeys(c for name in languages.names() for c in action.ptx_in(name)))


def describe(spec: Dataflow, graph: Graph) -> Iterator[str]:
    computes = f"Computes `{spec.equation}`" if spec.equation else ""
    if opening := sentence(tag(spec), computes):
        yield opening.replace(" · ", ", ")
    yield from (_step(work, "Set-up, step") for work in graph.setup)
    for layer in graph.layers:
        row = layer.row
        if isinstance(row, Memory):
            held = joined(_operand(value.operand) for value in layer.values)
            place = _with_aside(SPACES[row.memory], row.title)
            yield sentence(f"{place}: {held}", row.note)
        elif isinstance(row, Frame) and layer.kind == "open":
            yield sentence(f"A {row.kind} begins: {row.title}", row.note)
        elif isinstance(row, Frame):
            yield sentence(f"The {row.kind} ends: {row.title}")
        label = "In parallel, step" if len(layer.works) > 1 else "Step"
        yield from (_step(work, label) for work in layer.works)
    yield from (_step(work, "Release, step") for work in graph.release)


def _operand(operand: Operand) -> str:
    about = ", ".join(filter(None, [details(operand).replace(" · ", " "), operand.note]))
    return _with_aside(f"`{operand.name}`", about.strip())


def _step(work: Work, label: str) -> str:
    action = work.action
    kind = "" if action.kind in f"step {action.title.lower()}" else f", a {action.kind}"
    head = _with_aside(f"{label} {work.index + 1}{kind}: {action.title}", action.by)
    facts = {**work.effects(), "uses": instructions(action)}
    said = "; ".join(f"{verb} {as_code(names)}" for verb, names in facts.items() if names)
    return sentence(head, said and f"It {said}", action.note)


def effects(work: Work) -> list[str]:
    """What the frame says of a step, such as ``reads a, b`` and ``writes d``."""
    return [f"{verb} {', '.join(names)}" for verb, names in work.effects().items()]


def _with_aside(text: str, aside: str) -> str:
    return f"{text} ({aside})" if aside else text


def as_code(names: Iterable[str]) -> str:
    return joined(f"`{name}`" for name in names)


def sentence(*parts: str) -> str:
    """Makes each part that is not empty a sentence, with a capital and a full stop."""
    ended = (part if part[-1] in ".!?" else f"{part}." for part in parts if part)
    return " ".join(re.sub("^[a-z]", lambda letter: letter[0].upper(), part) for part in ended)
