"""A dataflow's last line: what was verified, and what its author only stated."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Sequence
from typing import NamedTuple

from tiledoc import languages
from tiledoc.diagram.kinds import Standing
from tiledoc.diagram.kinds.dataflow.arrows import Arrow, arrows_of
from tiledoc.diagram.kinds.dataflow.claims import Verdict, is_chosen
from tiledoc.diagram.kinds.dataflow.graph import Graph
from tiledoc.diagram.kinds.dataflow.operand_checks import Comparison
from tiledoc.diagram.kinds.dataflow.shared_memory import Sizes
from tiledoc.diagram.kinds.dataflow.spec import Dataflow, Operand
from tiledoc.diagram.kinds.dataflow.subject import Subject
from tiledoc.diagram.kinds.dataflow.wording import as_code, sentence
from tiledoc.model.phrases import counted, joined


class Findings(NamedTuple):
    """All that one kernel says of a spec."""

    verdict: Verdict
    launch: Comparison
    sizes: Sizes
    #: The arrows that its code confirms.
    arrows: Collection[Arrow]

    @property
    def language(self) -> str:
        return languages.get(self.verdict.kernel.language).title


def summarise(
    spec: Dataflow, graph: Graph, findings: Sequence[Findings], *, contradicted: bool
) -> tuple[str, Standing]:
    unverified = "This diagram is not verified"
    if contradicted:
        said = f"{unverified}: it disagrees with its kernel. See the build’s warnings."
        return said, "contradicted"
    if not findings:
        return f"{unverified}: its kernel is not part of this build.", "unverified"

    holders: dict[str, list[Findings]] = {}
    for found in findings:
        for fact in _facts(spec, found):
            holders.setdefault(fact, []).append(found)
    held = list(_instructions(findings))
    # An arrow counts once every kernel that has code confirms it.
    compiled = [found for found in findings if found.verdict.binary]
    drawn = arrows_of(graph)
    sure = sum(all(arrow in f.arrows for f in compiled) for arrow in drawn) if compiled else 0
    if sure:
        share = f"{sure} of " if sure < len(drawn) else "all " if sure > 1 else ""
        held.append(f"{share}{counted(len(drawn), 'arrow')}{_only(compiled, findings)}")
    held += (fact + _only(by, findings) for fact, by in holders.items())
    parts = [f"Verified: {'; '.join(held)}" if held else unverified]
    if lacking := [found for found in findings if not found.verdict.binary]:
        parts.append(f"Instructions{_only(lacking, findings)} not verified: no compiled kernel")
    stated = [counted(len(drawn) - sure, "arrow")] if sure < len(drawn) else []
    if stated := [*stated, *_only_stated(spec, graph, findings)]:
        parts.append(f"Only stated: {'; '.join(stated)}")
    return sentence(*parts), "verified" if held else "unverified"


def derivation(spec: Dataflow, subject: Subject, gaps: Sequence[str], launch: Comparison) -> str:
    """The last line of a derived diagram."""
    binary = subject.binary
    code = f"the compiled code of `{subject.entry.name}`"
    if (count := sum(is_chosen(spec, entry.name) for entry in binary.entries)) > 1:
        code += f", one of {count} entry functions"
    parts = [f"Derived from {code} ({subject.language.title}, {binary.target})"]
    if any(map(subject.argument, subject.arrays)) and launch.against:
        parts.append(f"The arguments’ shapes are from {launch.against}")
    if spec.stated_threads() and not launch.threads:
        parts.append("The thread count is only stated")
    if spec.steps or spec.operands:
        parts.append("Its author has edited it")
    return sentence(*parts, *gaps)


def _only(chosen: Sequence[Findings], findings: Sequence[Findings]) -> str:
    """Names the languages that a statement is true of, unless it is true of all."""
    return f" ({joined(f.language for f in chosen)})" if len(chosen) < len(findings) else ""


def _instructions(findings: Sequence[Findings]) -> Iterator[str]:
    compiled = [found for found in findings if found.verdict.binary]
    verdicts = [found.verdict for found in compiled]
    if claims := {claim for v in verdicts for claim in (*v.placed, *v.unplaced)}:
        targets = joined(verdict.binary.target for verdict in verdicts if verdict.binary)
        where = "the kernel" if any(v.unplaced for v in verdicts) else "the steps’ own lines"
        titles = joined(found.language for found in compiled)
        yield f"{counted(len(claims), 'instruction')} in {where} ({titles}, {targets})"


def _facts(spec: Dataflow, found: Findings) -> Iterator[str]:
    launch = found.launch
    subjects = ["the thread count"] if launch.threads and spec.stated_threads() else []
    if subjects := subjects + _described(launch.operands):
        yield f"{' and '.join(subjects)}, against {launch.against}"
    if confirmed := found.sizes.confirmed:
        yield f"the bytes of {as_code(o.name for o in confirmed)}, against the compiled kernel"


def _only_stated(spec: Dataflow, graph: Graph, findings: Sequence[Findings]) -> Iterator[str]:
    if spec.stated_threads() and not any(found.launch.threads for found in findings):
        yield "the thread count"
    compared = {id(operand) for found in findings for operand in found.launch.operands}
    yield from _described([v.operand for v in graph.values if id(v.operand) not in compared])


def _described(operands: Sequence[Operand]) -> list[str]:
    """One phrase, such as ``the shape and type of A and B``, or none if they state neither."""
    stating = [operand for operand in operands if operand.shape or operand.type]
    keys = [key for key in ("shape", "type") if any(getattr(o, key) for o in stating)]
    return [f"the {joined(keys)} of {as_code(o.name for o in stating)}"] if stating else []
