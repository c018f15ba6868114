"""What a kernel's source says about its instructions: their statements, loops and variables."""

from __future__ import annotations

import re
from collections.abc import Hashable, Iterable, Iterator
from functools import cache, cached_property
from typing import NamedTuple

from tiledoc.diagram.kinds.dataflow.calls import Calls
from tiledoc.diagram.kinds.dataflow.subject import Subject
from tiledoc.ptx.dataflow import Op, closure, is_multiply

#: Where an instruction stands: the line of each call that led to it, and then its own.
Site = tuple[int, ...]

_FUNCTION = re.compile(r"def |@[\w.]+(?:\(|$)|.*\b__(?:global|device)__\b[^;]*$")
_LOOP = re.compile(r"(?:for|while|do)\b")
_CONTROL = re.compile(
    r"[{}]|(?:for|while|switch|if(?: constexpr)?)\s*\(\)|else\s|case\b[^:]*:|default:"
)
_ASSIGNMENT = re.compile(r"(?<![=!<>])(?:[-+*/%&|^]|<<|>>)?=(?!=)")
_VARIABLE = r"[A-Za-z_]\w*(?:\.[A-Za-z_]\w*\b(?!\())*"
#: What a variable starts as, if it is only a place for a later call to fill.
_EMPTY = re.compile(r"\s*(?:\{|[\w.]*(?:alloc|fragment|rmem|make_tensor))")


class Loop(NamedTuple):
    #: Its first line, or that of the call that holds it.
    site: Site
    title: str
    note: str = ""


class Source:
    def __init__(self, subject: Subject) -> None:
        self.subject = subject
        self.text = cache(subject.statement)
        self._is_container = cache(self._is_declared_empty)
        self._lines = subject.syntax.code.split("\n")
        self._sites: dict[Op, Site] = {}
        self._calls = Calls(subject.syntax.code, [subject.entry.name])
        flow = subject.flow
        self._chains = chains = {op: self._chain(op) for op in (*flow.work, *flow.guards)}
        if subject.binary.file:
            self._mend_callers()
            self._add_callers()
            self._place(chains, 0)
        else:
            # In PTX each instruction has a line, so a statement is all that lies between barriers.
            starts: dict[object, Site] = {}
            for op in sorted(chains, key=lambda op: op.index):
                key = op.block, sum(gate.index <= op.index for gate in flow.guards)
                self._sites[op] = (
                    chains[op] if op in flow.guards else starts.setdefault(key, chains[op])
                )
        self._adopt(sorted(chains, key=lambda op: op.index))

    def site(self, op: Op) -> Site:
        return self._sites[op]

    def line(self, op: Op) -> int:
        """Return the line to show for an instruction, or 0 if the compiler lost it."""
        own = self._chains[op]
        if not self.subject.binary.file:
            return next(iter(own), 0)
        return next((line for line in reversed(self.site(op)) if line in own), 0)

    def shown(self, op: Op) -> set[int]:
        """Return the lines to light for an instruction. In Python, they include its own."""
        starts = {self.line(op), *(n for n in self._chain(op)[:1] if self._calls.function(n))}
        return {line for start in starts - {0} for line in self.subject.syntax.statement(start)}

    def _start(self, line: int) -> int:
        return self.subject.syntax.statement(line).start or line

    def _chain(self, op: Op) -> Site:
        lines = (self._start(line) for line in reversed(self.subject.lines(op)))
        return tuple(line for line in lines if not _FUNCTION.match(self.text(line)))

    def _mend_callers(self) -> None:
        """PTX names a caller only by its position, which two calls into one library can share.

        An unrolled loop's later accesses then get the line of whichever call came last. They go
        back to the loop's statement that begins with the same kind of access to the same arrays.
        """
        flow, chains = self.subject.flow, dict(self._chains)
        works: dict[Op, Hashable] = {}
        for op in flow.work:
            is_library = len(op.origins) > 2 and op.origins[0][0] != self.subject.binary.file
            arrays = flow.reads(op), flow.writes(op)
            if is_library and any(arrays) and (loop := next(self._loops_at(chains[op]), None)):
                works[op] = loop, op.opcode, arrays
        begins = {chains[op]: work for op, work in reversed(works.items())}
        homes = {work: chain for chain, work in begins.items()}
        for op, work in works.items():
            partners = flow.influences(op) | flow.influenced(op)
            if begins[chains[op]] != work and all(chains[o] != chains[op] for o in partners):
                self._chains[op] = homes.get(work, chains[op])

    def _add_callers(self) -> None:
        """Put the calls before the line of each instruction of a Python helper, if they are known.

        Of several calls, the right one takes the variables that flow in, and gives those that flow
        out. Unless that decides for all of a helper's instructions, none is given a call.
        """
        flow, chains = self.subject.flow, dict(self._chains)
        helpers: dict[str, set[Op]] = {}
        for op, chain in chains.items():
            if chain and any(self._calls.paths(chain[0])):
                helpers.setdefault(self._calls.function(chain[0]), set()).add(op)

        def passes(maker: int, user: int) -> bool:
            return maker == user or any(n in self.words(user) for n, _ in self.assigned(maker))

        def lines(ops: Iterable[Op]) -> set[int]:
            return {line for op in ops for line in chains.get(op, ())[:1]}

        def choose(paths: list[Site], part: set[Op]) -> Site:
            makers = lines({o for op in part for o in flow.influences(op)} - part)
            users = lines({o for op in part for o in flow.influenced(op)} - part)

            def score(path: Site) -> int:
                taken = sum(any(passes(maker, call) for call in path) for maker in makers)
                return taken + sum(any(passes(call, user) for call in path) for user in users)

            best, *others = sorted(paths, key=score, reverse=True)
            return () if others and score(others[0]) == score(best) else best

        for inside in helpers.values():
            paths = [tuple(map(self._start, p)) for p in self._calls.paths(min(lines(inside)))]
            chosen: dict[Op, Site] = {}
            for op in (op for op in inside if op not in chosen):
                part = closure([op], lambda o: (flow.influences(o) | flow.influenced(o)) & inside)  # noqa: B023
                chosen |= dict.fromkeys(part, choose(paths, part))
            if all(chosen.values()):
                self._chains |= {op: (*path, *chains[op]) for op, path in chosen.items()}

    def _place(self, chains: dict[Op, Site], depth: int) -> None:
        """An instruction stands at its outermost call, unless that call is most of the kernel."""
        flow = self.subject.flow
        calls: dict[Site, dict[Op, Site]] = {}
        for op, chain in chains.items():
            calls.setdefault(chain[: depth + 1], {})[op] = chain
        spaces = {op: [a.space for a in flow.reads(op) | flow.writes(op)] for op in flow.work}
        outer = {op for op in flow.work if "global" in spaces[op]}
        for site, inside in calls.items():
            computes = any(op.opcode in ("ex2", "shfl") or flow.writes(op) for op in inside)
            is_large = outer <= inside.keys() or (computes and any(map(is_multiply, inside)))
            if is_large and len({chain[: depth + 2] for chain in inside.values()}) > 2:
                self._place(inside, depth + 1)
            elif site:
                # If the call is unknown, a helper's own statements stand at the first one.
                callers = next(iter(self._calls.paths(site[0])), ())
                self._sites |= dict.fromkeys(inside, (*map(self._start, callers), *site))

    def _adopt(self, ops: list[Op]) -> None:
        """An instruction whose line was lost joins one that uses it, or else the one before it."""
        flow = self.subject.flow
        for op in reversed(ops):
            for source in flow.sources(op) | flow.indices(op) if op in self._sites else ():
                self._sites.setdefault(source, self._sites[op])
        last: Site = (0,)
        for op in ops:
            last = self._sites.setdefault(op, last)

    def loops(self, op: Op) -> tuple[Loop, ...]:
        """Return the loops around an instruction, outermost first. An unrolled one counts too."""
        found = [self._loop(site) for site in self._loops_at(self.site(op))]
        if not self.subject.binary.file:
            for branch, blocks in self.subject.flow.graph.loops:
                if op.block in blocks:
                    title = f"The loop at `{branch.operands[-1]}`" if branch.operands else "A loop"
                    found.append(Loop(self.subject.lines(branch), title))
        return tuple(found)

    def _loops_at(self, site: Site) -> Iterator[Site]:
        for depth, line in enumerate(site):
            yield from ((*site[:depth], at) for at, body in self._bodies.items() if line in body)

    @cached_property
    def _bodies(self) -> dict[int, range]:
        starts = (n for n, text in enumerate(self._lines, 1) if _LOOP.match(text.lstrip()))
        return {n: self.subject.syntax.with_body(n) for n in starts if self._start(n) == n}

    def _loop(self, site: Site) -> Loop:
        head = self.text(site[-1])
        if counted := re.match(r"for\s*\([^;=]*?(\w+)\s*=[^;]*;\s*([^;]*);", head):
            return Loop(site, f"For each `{counted[1]}`", _short("while", counted[2]))
        if ranged := re.match(r"for\s+(.+?)\s+in\s+(.*):", head):
            return Loop(site, f"For each `{ranged[1]}`", _short("in", ranged[2]))
        condition = re.match(r"while\s*\(?(.*?)\)?\s*[:{]|for\s*\([^;]*;\s*([^;]*);", head)
        return Loop(
            site, "Repeat", _short("while", condition[1] or condition[2]) if condition else ""
        )

    def words(self, line: int) -> set[str]:
        return set(re.findall(r"[A-Za-z_]\w*", self.text(line)))

    def assigned(self, line: int) -> list[tuple[str, str]]:
        """Return each variable that a statement assigns, with the code of its value."""
        text = self.text(line)
        if outputs := re.findall(rf'"[=+]\w"\s*\(\s*({_VARIABLE})', text):
            return [(name, "") for name in dict.fromkeys(outputs)]
        found: list[tuple[str, str]] = []
        waiting: list[str] = []
        for piece, outline in _pieces(text):
            *targets, value = _ASSIGNMENT.split(outline)
            # A declaration has its type first, and an annotation has it after a colon.
            names = [re.findall(_VARIABLE, re.split(r"(?<!:):(?!:)", t)[0])[-1:] for t in targets]
            if targets:
                found += [(n, piece) for n in (*waiting, *(n for last in names for n in last))]
                waiting = []
            elif not found and re.fullmatch(r"\s*\w+\s*", value):
                waiting.append(value.strip())
        # A counter holds data if it starts from some, but the work of a loop's body is not its own.
        counter = re.fullmatch(r"for\s*\([^;=]*?(\w+)\s*=\s*([^\s\d][^;]*);[^;]*;[^;]*", text)
        return found or ([(counter[1], counter[2])] if counter else [])

    def filled(self, line: int) -> list[str]:
        """Return the arguments of a call that can hold its results, in their order."""
        pieces = [piece for piece, _ in _pieces(self.text(line)) if "(" in piece]
        arguments = re.sub(r'"[^"]*"|\[[^]]*\]', "", "".join(pieces[-1:])).partition("(")[2]
        names = re.findall(rf"(?<![\w.:]){_VARIABLE}\b(?!\s*[(<:=])", arguments)
        return [name for name in dict.fromkeys(names) if self._is_container(name.partition(".")[0])]

    def _is_declared_empty(self, name: str) -> bool:
        """Whether a variable is declared empty, as in ``float d[4];``, and never assigned whole."""
        code = self.subject.syntax.code
        values = re.findall(rf"\b{name}\s*=(?!=)(.*)", code)
        declaration = rf"\s*[\w:]+(?:<.*>)?\s+(?:[\w\[\], ]*,\s*)?{name}\s*[\[;,]"
        declared = any(re.match(declaration, line) for line in self._lines if name in line)
        return all(map(_EMPTY.match, values)) and bool(values or declared)

    def call(self, line: int) -> str:
        """Return the function that a statement calls, if the call is all that it does."""
        outline = next((outline for _, outline in _pieces(self.text(line))), "")
        found = re.fullmatch(r"\s*([\w.:]+)(?:<.*>)?\(\)\s*", outline)
        return found[1] if found else ""


def _short(word: str, code: str) -> str:
    return f"{word} `{code.strip()}`" if 0 < len(code.strip()) <= 44 else ""


def _pieces(statement: str) -> Iterator[tuple[str, str]]:
    """Split a statement at its outer commas. Each piece also comes with its brackets emptied."""
    piece, outline, depth = "", "", 0
    for char in f"{statement};":
        depth -= char in ")]"
        if depth <= 0 and char in ",;":
            yield piece, outline
            piece = outline = ""
            continue
        piece, outline = piece + char, outline + (char if depth <= 0 else "")
        depth += char in "(["
        if _CONTROL.fullmatch(outline.lstrip()):
            piece = outline = ""
