"""The entry function that a diagram is about: its dataflow, and its source's names for arrays."""

from __future__ import annotations

import math
import re
from collections.abc import Iterator, Sequence
from functools import cached_property

from tiledoc import languages
from tiledoc.diagram.kinds.dataflow.claims import is_chosen, no_entry
from tiledoc.diagram.kinds.dataflow.operand_checks import launches
from tiledoc.diagram.kinds.dataflow.spec import Dataflow
from tiledoc.model.binary import Binary, Entry, last_name
from tiledoc.model.diagnostics import InputError
from tiledoc.model.kernel import Kernel
from tiledoc.model.record import Argument, Launch
from tiledoc.project.results import Results
from tiledoc.ptx.dataflow import Array, Op, analyse
from tiledoc.ptx.reader import read

_NUMBERED = re.compile(r"(?:.*_param_\d+)?")


class Subject:
    """``launches`` are the kernel's recorded ones. The largest of this entry's gives the shapes."""

    def __init__(
        self, kernel: Kernel, binary: Binary, entry: Entry, launches: Sequence[Launch]
    ) -> None:
        self.kernel, self.binary, self.entry = kernel, binary, entry
        self.language = languages.get(kernel.language)
        self.syntax = self.language.syntax(kernel.source)
        own = [launch for launch in launches if launch.entry == entry.name]
        # The diagram must hold for every launch, so it relies only on a block that they all have.
        blocks = {tuple(launch.block) for launch in own}
        block = blocks.pop() if len(blocks) == 1 and all(own[0].block) else ()
        pointers = tuple(i for i, param in enumerate(entry.params) if "*" in param.cpp_type)
        self.flow = analyse(binary.ptx, entry.symbol, block, pointers)
        # Only a launch with the block that the code requires can have run this code.
        fitting = [x for x in own if math.prod(x.block) == math.prod(self.flow.block)]
        self._launches = fitting or own
        self.launch = max(self._launches, key=elements, default=None)

    def lines(self, op: Op) -> tuple[int, ...]:
        """Return an instruction's lines in the kernel, innermost first."""
        if not self.binary.file:
            return self.binary.in_kernel([op.instruction.line] if op.instruction else [])
        return self.binary.in_kernel(n for file, n in op.origins if file == self.binary.file)

    def statement(self, line: int) -> str:
        """Return the code of the statement that a line belongs to, on one line."""
        return " ".join(self._code[n - 1].strip() for n in self.syntax.statement(line))

    @cached_property
    def _code(self) -> list[str]:
        return self.syntax.code.split("\n")

    @cached_property
    def arrays(self) -> list[Array]:
        """The arrays that the code touches, in the order in which it first does."""
        flow = self.flow
        found = (a for op in flow.work for a in sorted(flow.reads(op) | flow.writes(op)))
        return list(dict.fromkeys(found))

    def name(self, array: Array) -> str:
        """Return what the source calls an array or, for a tile, its buffer. It may be unknown."""
        if array.symbol in self.parameters:
            return self.parameters[array.symbol]
        # C++ mangles a function's ``tile`` as ``_ZZ...E4tile``.
        ends = re.finditer(r"(?=(\d+)(\D\w*?)(?:E|_\d+)?$)", array.symbol)
        mangled = [end[2] for end in ends if int(end[1]) == len(end[2])]
        name = mangled[-1] if mangled and array.symbol.startswith("_Z") else array.symbol
        # Generated code adds ``_ptr``.
        return next((n for n in (name, name.removesuffix("_ptr")) if n in self.words), name)

    def argument(self, array: Array) -> Argument | None:
        """Return the array that the launch passes for a parameter.

        Its type is left out if launches differ in it, since each type has code of its own.
        """
        name = self.parameters.get(array.symbol)
        types = {a.dtype for launch in self._launches for a in launch.args if a.name == name}
        for passed in self.launch.args if self.launch else ():
            if passed.shape is not None and passed.name == name:
                return Argument(passed.name, "" if len(types) > 1 else passed.dtype, passed.shape)
        return None

    def pointee(self, array: Array) -> str:
        """Return the C++ type that a parameter points to, if that is known."""
        symbols = (declared.name for declared in self.flow.graph.entry.params)
        types = dict(zip(symbols, (param.cpp_type for param in self.entry.params), strict=False))
        found = re.fullmatch(r"(?:const )?([\w ]+)\*", types.get(array.symbol, ""))
        return found[1] if found else ""

    @cached_property
    def words(self) -> frozenset[str]:
        return frozenset(re.findall(r"\w+", self.syntax.code))

    @cached_property
    def parameters(self) -> dict[str, str]:
        """Each parameter's name in the source, by its symbol."""
        symbols = [declared.name for declared in self.flow.graph.entry.params]
        passed = [a.name for a in (self.launch.args if self.launch else ()) if a.shape is not None]
        stated = self.language.parameter_names(self.kernel, self.binary, self.entry)
        names = dict.fromkeys(symbols, "")
        for symbol, name in zip(symbols, stated, strict=False):
            names[symbol] = "" if _NUMBERED.fullmatch(name) else name
            if name not in self.words and name.removesuffix("_ptr") in self.words:
                names[symbol] = name.removesuffix("_ptr")
        for number, (symbol, name) in enumerate(names.items(), 1):
            if name not in self.words:
                # A tensor map that the compiler made is for the array that its copies name.
                named = self._words_at(symbol) & {*passed} - {*names.values()}
                names[symbol] = named.pop() if len(named) == 1 else name or f"parameter {number}"
        return names

    def _words_at(self, symbol: str) -> set[str]:
        flow = self.flow
        ops = (
            op for op in flow.work if Array("global", symbol) in flow.reads(op) | flow.writes(op)
        )
        lines = {line for op in ops for line in self.lines(op)}
        return {word for line in lines for word in re.findall(r"\w+", self.statement(line))}


def subjects(spec: Dataflow, kernel: Kernel, binary: Binary, results: Results) -> Iterator[Subject]:
    """Analyse the spec's entry functions in turn, starting with the one that ran on most data."""
    known = launches(spec, kernel, binary, results)
    sizes = {launch.entry: elements(launch) for launch in sorted(known, key=elements)}
    functions = read(binary.ptx).functions
    entries = [e for e in binary.entries if is_chosen(spec, e.name) and e.symbol in functions]
    # A library adds entry functions of its own, such as CUB's empty one.
    entries.sort(key=lambda entry: last_name(entry.name) not in kernel.source.text)
    for entry in sorted(entries, key=lambda entry: -sizes.get(entry.name, -1)):
        yield Subject(kernel, binary, entry, known)


def first_subject(spec: Dataflow, kernel: Kernel, binary: Binary, results: Results) -> Subject:
    """Return the entry function that a derived diagram shows."""
    if subject := next(subjects(spec, kernel, binary, results), None):
        return subject
    raise InputError(no_entry(spec, kernel, binary), spec.at("entry"))


def elements(launch: Launch) -> int:
    return sum(math.prod(argument.shape) for argument in launch.args if argument.shape)
