"""Checks each step against one kernel: its lines must exist, and compile to what it names."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from difflib import SequenceMatcher

from tiledoc.diagram.kinds.dataflow.calls import Calls
from tiledoc.diagram.kinds.dataflow.mnemonics import matches, named_in
from tiledoc.diagram.kinds.dataflow.spec import Action, Dataflow, selector_keys
from tiledoc.listings.finder import Finder
from tiledoc.model.binary import Binary, Entry
from tiledoc.model.diagnostics import Diagnostic, InputError, suggest
from tiledoc.model.kernel import Kernel, answers_to
from tiledoc.ptx.reader import read


@dataclass
class Verdict:
    """The result of checking a spec's steps against one kernel."""

    kernel: Kernel
    binary: Binary | None
    #: The lines to show for each step.
    lines: list[list[int]] = field(default_factory=list)
    #: The lines that each step selects itself.
    selected: list[frozenset[int]] = field(default_factory=list)
    #: The instructions that were found in their steps' own lines, and those found only elsewhere.
    placed: list[str] = field(default_factory=list)
    unplaced: list[str] = field(default_factory=list)
    #: The steps that it contradicts, by index.
    wrong: set[int] = field(default_factory=set)
    problems: list[Diagnostic] = field(default_factory=list)


class Program:
    """The instructions of some entry functions, indexed by mnemonic, with their kernel lines."""

    def __init__(self, code: str, binary: Binary, entries: Sequence[Entry]) -> None:
        self.binary = binary
        self.functions = read(binary.ptx).functions
        #: Each mnemonic's lines. 0 stands for an instruction whose line the compiler lost.
        self.lines: dict[str, set[int]] = {}
        self._visited: set[tuple[str, frozenset[int]]] = set()
        for entry in entries:
            self._visit(entry.symbol, frozenset())
        calls = Calls(code, (entry.name for entry in entries))
        for lines in self.lines.values():
            lines |= {call for line in lines for path in calls.paths(line) for call in path}

    def _visit(self, function: str, callers: frozenset[int]) -> None:
        """Indexes a function and its callees, whose instructions count for the calling lines."""
        if (function, callers) in self._visited or function not in self.functions:
            return
        self._visited.add((function, callers))
        for instruction in self.functions[function].body.instructions:
            lines = callers | set(instruction.kernel_lines(self.binary))
            self.lines.setdefault(instruction.mnemonic, set()).update(lines or {0})
            if instruction.opcode == "call":
                for name in instruction.operands:
                    self._visit(name, lines)

    def where(self, claim: str) -> set[int]:
        return {n for mnemonic, at in self.lines.items() if matches(claim, mnemonic) for n in at}

    def nearest(self, claim: str, lines: set[int]) -> list[str]:
        """The instructions most like the claim, in these lines or, if none is given, anywhere."""
        here = [mnemonic for mnemonic, at in self.lines.items() if not lines or at & lines]
        opcode = claim.lower().partition(".")[0]
        alike = [mnemonic for mnemonic in here if mnemonic.partition(".")[0] == opcode]

        def likeness(mnemonic: str) -> float:
            return SequenceMatcher(None, claim[:100], mnemonic).ratio()

        return sorted(alike or here, key=likeness, reverse=True)[:3]


def verify(
    spec: Dataflow, steps: Sequence[Action], kernel: Kernel, binary: Binary | None
) -> Verdict:
    verdict, finder = Verdict(kernel, binary), Finder(kernel)
    program = _program(spec, verdict, finder.syntax.code)
    for index, step in enumerate(steps):
        before = len(verdict.problems)
        lines = _select(step, finder, verdict)
        verdict.selected.append(frozenset(lines))
        if program:
            found = _check(step, lines, program, finder, verdict)
            lines = lines or found
        verdict.lines.append(sorted(lines))
        if len(verdict.problems) > before:
            verdict.wrong.add(index)
    return verdict


def _program(spec: Dataflow, verdict: Verdict, code: str) -> Program | None:
    kernel, binary = verdict.kernel, verdict.binary
    if not binary:
        return None
    entries = [entry for entry in binary.entries if is_chosen(spec, entry.name)]
    if spec.entry and not entries:
        verdict.problems.append(spec.problem(no_entry(spec, kernel, binary), "entry"))
        return None
    return Program(code, binary, entries)


def no_entry(spec: Dataflow, kernel: Kernel, binary: Binary) -> str:
    """Say that a kernel lacks the entry function that a spec is about."""
    if not spec.entry:
        return f"kernel {kernel.name} has no entry function; a template needs :instantiate:"
    names = [entry.name for entry in binary.entries]
    advice = suggest(spec.entry[0], names) or f"; it has {', '.join(names[:12]) or 'none'}"
    return f'kernel {kernel.name} has no entry function "{spec.entry[0]}"{advice}'


def is_chosen(spec: Dataflow, entry: str) -> bool:
    """Whether the spec is about this entry."""
    return not spec.entry or any(answers_to(entry, name) for name in spec.entry)


def _select(step: Action, finder: Finder, verdict: Verdict) -> set[int]:
    language = verdict.kernel.language
    lines: set[int] = set()
    for index, selector in enumerate(step.lines_in(language)):
        try:
            lines.update(finder.select(**selector_keys(selector)))
        except InputError as error:
            verdict.problems.append(step.problem(str(error), "lines", language, index))
            return set()
    return lines


def _check(
    step: Action, lines: set[int], program: Program, finder: Finder, verdict: Verdict
) -> set[int]:
    """Returns the lines behind the step's instructions, for a step that selects none."""
    kernel = verdict.kernel
    claims: dict[str, tuple[set[int], tuple[str | int, ...]]] = {}
    # A note may speak of another step's instruction.
    for claim in named_in(" ".join(re.findall(r"`([^`]+)`", step.note))):
        claims[claim] = set(), ("note",)
    for claim in named_in(step.title):
        claims[claim] = lines, (step.kind,)
    for index, claim in enumerate(step.ptx_in(kernel.language)):
        claims[claim] = lines, ("ptx", kernel.language, index)
    behind: set[int] = set()
    for claim, (own, path) in claims.items():
        found = program.where(claim)
        if found & own:
            verdict.placed.append(claim)
        elif 0 in found or (found and not own):
            verdict.unplaced.append(claim)
            behind |= found - {0} if path != ("note",) else set()
        else:
            if found:
                places = ", ".join(map(finder.describe, sorted(found)[:4]))
                problem = f"comes from {places}, not from this step's lines"
            else:
                problem = "is not in the compiled PTX"
            instead = ", ".join(program.nearest(claim, own)) or "no instruction"
            subject = f"{finder.describe(min(own))} compiles to" if own else "the nearest:"
            message = f"{claim.lstrip('.')} {problem} of kernel {kernel.name}; {subject} {instead}"
            verdict.problems.append(step.problem(message, *path))
    return behind
