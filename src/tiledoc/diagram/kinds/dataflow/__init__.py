"""Dataflow diagrams: operands on their way through a kernel's memory spaces."""

from __future__ import annotations

import math
from functools import partial
from typing import TYPE_CHECKING

from tiledoc import languages
from tiledoc.diagram.kinds import Drawing, NoProject, Standing
from tiledoc.diagram.kinds.dataflow import arrows, shared_memory, wording
from tiledoc.diagram.kinds.dataflow.claims import Verdict, is_chosen, verify
from tiledoc.diagram.kinds.dataflow.derive import derive
from tiledoc.diagram.kinds.dataflow.evidence import Findings, derivation, summarise
from tiledoc.diagram.kinds.dataflow.graph import Graph, Value, Work
from tiledoc.diagram.kinds.dataflow.height import estimate
from tiledoc.diagram.kinds.dataflow.operand_checks import arguments_of, compare
from tiledoc.diagram.kinds.dataflow.snippets import snippets
from tiledoc.diagram.kinds.dataflow.spec import SPACES, Dataflow, Operand
from tiledoc.diagram.kinds.dataflow.subject import first_subject, subjects
from tiledoc.diagram.kinds.dataflow.wiring import lay_out
from tiledoc.diagram.spec.yaml_reader import located
from tiledoc.model.binary import Binary
from tiledoc.model.diagnostics import Diagnostic, suggest
from tiledoc.model.kernel import Kernel

if TYPE_CHECKING:
    from tiledoc.project.results import Results

SPEC = Dataflow


def draw(spec: Dataflow, results: Results) -> Drawing:
    kernels, problems = _kernels(spec, results)
    if not spec.flow:
        return _draw_derived(spec, kernels, results, problems)
    graph = Graph(spec)
    steps = [work.action for work in graph.works]
    arguments = arguments_of(graph.operands_in("global"))
    findings = []
    for kernel in kernels:
        binary = _binary(spec, kernel, results)
        verdict = verify(spec, steps, kernel, binary)
        launch = compare(spec, arguments, kernel, results)
        sizes = shared_memory.check(spec, graph.operands_in("shared"), verdict, launch.shared)
        entries = subjects(spec, kernel, binary, results) if binary else ()
        confirmed = arrows.check(graph, verdict, entries)
        findings.append(Findings(verdict, launch, sizes, confirmed))
        problems += [*verdict.problems, *launch.problems, *sizes.problems]
    evidence, standing = summarise(spec, graph, findings, contradicted=bool(problems))
    verdicts = [found.verdict for found in findings]
    return _drawing(spec, graph, verdicts, evidence, standing, problems)


def _draw_derived(
    spec: Dataflow, kernels: list[Kernel], results: Results, problems: list[Diagnostic]
) -> Drawing:
    binary = _binary(spec, kernels[0], results) if kernels else None
    if not binary:
        # A machine with no compiler and no record cannot help that, so it gets no warning.
        why = "there is no PTX of its kernel" if kernels else "its kernel is not part of this build"
        spec = spec.model_copy(update={"title": spec.title or "Dataflow"})
        evidence = f"This diagram could not be derived: {why}."
        return _drawing(spec, Graph(spec), [], evidence, "unverified", problems)
    subject = first_subject(spec, kernels[0], binary, results)
    derived = derive(spec, subject)
    filled = Dataflow.model_validate(located(derived.keys, spec.at()))
    stated = {key: getattr(spec, key) for key in spec.model_fields_set if getattr(spec, key)}
    launch = compare(spec, [], kernels[0], results)
    problems += [*derived.problems, *launch.problems]
    evidence = derivation(spec, subject, derived.gaps, launch)
    spec = filled.model_copy(update=stated)
    verdict = Verdict(kernels[0], binary, derived.lines)
    standing: Standing = "contradicted" if problems else "verified"
    return _drawing(spec, Graph(spec), [verdict], evidence, standing, problems)


def _drawing(
    spec: Dataflow,
    graph: Graph,
    verdicts: list[Verdict],
    evidence: str,
    standing: Standing,
    problems: list[Diagnostic],
) -> Drawing:
    bands = lay_out(graph)
    code = ({"kernels": kernels} for kernels in snippets(verdicts))
    context = {
        "graph": graph,
        "bands": bands,
        "wrong": {index for verdict in verdicts for index in verdict.wrong},
        "spaces": SPACES,
        "wording": wording,
        "tile": _tile,
        "lit": list(map(_lit, graph.works)),
        **next(code),
    }
    height = partial(estimate, spec, graph, bands, evidence)
    text = list(wording.describe(spec, graph))
    return Drawing(context, text, evidence, standing, height, problems, leaner=code, spec=spec)


def _lit(work: Work) -> tuple[list[int], list[int], list[str]]:
    """The operands that a step reads or guards, those that it writes, and all that in words."""
    read = [value.index for value in (*work.reads, *work.guards)]
    return read, [value.index for value in work.writes], wording.effects(work)


def _binary(spec: Dataflow, kernel: Kernel, results: Results) -> Binary | None:
    """Choose the binary that has the spec's entry function."""
    # A binary with no PTX can neither confirm an instruction nor refute it.
    offered = [
        b for b in (results.binary(kernel.name), *results.binaries(kernel.name)) if b and b.ptx
    ]
    chosen = [b for b in offered if any(is_chosen(spec, entry.name) for entry in b.entries)]
    binary = next(iter(chosen or offered), None)
    if binary and any(results.kept[kernel.name].omits(e) for e in spec.entry if binary.omitted):
        # The build has compiled the kernel if the spec names an entry that the record left out.
        binary = results.built.binaries.get(kernel.name, {}).get(binary.target, binary)
    return binary


def _kernels(spec: Dataflow, results: Results) -> tuple[list[Kernel], list[Diagnostic]]:
    found: dict[str, Kernel] = {}
    problems = []
    for index, name in enumerate(spec.kernel):
        kernel = results.kernels.get(name)
        if not kernel and isinstance(results, NoProject):
            continue
        if not kernel:
            problem = f'no kernel is named "{name}"{suggest(name, results.kernels)}'
            problems.append(spec.problem(problem, "kernel", index))
        elif found.setdefault(kernel.language, kernel) is not kernel:
            title = languages.get(kernel.language).title
            both = f"{found[kernel.language].name} and {name} are both {title}"
            problems.append(spec.problem(f"{both}; name one kernel a language", "kernel", index))
    return list(found.values()), problems


def _tile(value: Value) -> tuple[int, int]:
    """The columns and rows of the small grid that suggests an operand's proportions."""
    sizes = _sizes(value.operand)
    if len(sizes) == 1:
        return min(sizes[0] or 4, 4), 1
    if not all(sizes):
        return 4, 4
    matrices = (both for both in map(_sizes, value.memory.holds) if len(both) == 2)
    scale = min(1.0, 4 / max(map(max, matrices)))
    return math.ceil(sizes[1] * scale), math.ceil(sizes[0] * scale)


def _sizes(operand: Operand) -> list[int]:
    return [int(size) if size.isdecimal() else 0 for size in operand.shape[-2:]]
