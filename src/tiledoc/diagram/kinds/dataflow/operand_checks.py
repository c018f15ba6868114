"""Checks a spec's global operands and thread count against a kernel's launches.

Those are the recorded launches or, where there is none, the ones that the code itself declares.
"""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, NamedTuple

from tiledoc import languages
from tiledoc.diagram.kinds.dataflow.claims import is_chosen
from tiledoc.diagram.kinds.dataflow.shapes import numpy_name
from tiledoc.diagram.kinds.dataflow.spec import Dataflow, Operand
from tiledoc.model.binary import Binary
from tiledoc.model.diagnostics import Diagnostic, suggest
from tiledoc.model.kernel import Kernel
from tiledoc.model.record import Argument, Launch

if TYPE_CHECKING:
    from tiledoc.project.results import Results


class Comparison(NamedTuple):
    """The outcome for the launch that agrees best."""

    #: What the spec was checked against, such as ``a launch on NVIDIA H100``, if anything.
    against: str = ""
    operands: Sequence[Operand] = ()
    threads: bool = False
    problems: Sequence[Diagnostic] = ()
    #: The most dynamic shared memory that any launch asks for, if that is known.
    shared: int | None = None


def arguments_of(operands: Sequence[Operand]) -> list[Operand]:
    """The operands in global memory that stand for a whole argument."""
    return [o for o in operands if [name.lower() for name in o.argument] != ["none"]]


def recorded_launches(
    spec: Dataflow, kernel: Kernel, results: Results
) -> list[tuple[str, str, Launch]]:
    """Return each launch of the spec's entries, after the run and the GPU that made it."""
    return [
        (f"run {name}", record.device.name, launch)
        for name, run in results.runs.items()
        if kernel.name in run.kernels and name in results.statuses
        for record in results.statuses[name].trusted
        for launch in record.launches
        if launch.kernel == kernel.name and is_chosen(spec, launch.entry)
    ]


def launches(spec: Dataflow, kernel: Kernel, binary: Binary, results: Results) -> list[Launch]:
    recorded = [launch for *_, launch in recorded_launches(spec, kernel, results)]
    return recorded or languages.get(kernel.language).declared_launches(binary)


def compare(
    spec: Dataflow, operands: Sequence[Operand], kernel: Kernel, results: Results
) -> Comparison:
    recorded = recorded_launches(spec, kernel, results)
    outcomes = []
    for run, device, launch in recorded:
        # Where other code made the launch, tiledoc may not have seen all of its arguments.
        seen = [o for o in operands if not launch.symbol or _argument(o, launch)]
        problems = list(_differences(spec, seen, launch, f"{run} launches", f"{run} passes"))
        shared = max(other.shared for *_, other in recorded)
        outcomes.append(Comparison(f"a launch on {device}", seen, True, problems, shared))
    if not outcomes and (binary := results.binary(kernel.name)):
        declared = languages.get(kernel.language).declared_launches(binary)
        outcomes = [_declared(spec, operands, d) for d in declared if is_chosen(spec, d.entry)]
    # A launch that shows no operand must not hide one that contradicts the spec.
    return min(outcomes, key=lambda o: (not o.operands, len(o.problems)), default=Comparison())


def _declared(spec: Dataflow, operands: Sequence[Operand], launch: Launch) -> Comparison:
    """A signature may leave an operand out, or a size open. Neither contradicts the spec."""
    named = [(o, argument) for o in operands if (argument := _argument(o, launch))]
    present = [operand for operand, _ in named]
    problems = _differences(spec, present, launch, "the code launches", f"{launch.entry} takes")
    settled = [operand for operand, argument in named if all(argument.shape or ())]
    return Comparison("the kernel’s signature", settled, all(launch.block), list(problems))


def _differences(
    spec: Dataflow, operands: Sequence[Operand], launch: Launch, launches: str, passes: str
) -> Iterator[Diagnostic]:
    """``launches`` and ``passes`` begin the clauses that say what was found instead."""
    threads = math.prod(launch.block)
    for key, stated in spec.stated_threads().items():
        if threads and stated != threads:
            found = f"{launches} {launch.entry} with {threads} threads in a block"
            yield spec.problem(f"{key} says {stated}, but {found}", key)
    symbols: dict[str, int] = {}
    for operand in operands:
        argument = _argument(operand, launch)
        if not argument:
            names = [argument.name for argument in launch.args if argument.shape is not None]
            name = (operand.argument or [operand.name])[0]
            advice = suggest(name, names) or f"; its arrays are {', '.join(names) or 'none'}"
            yield operand.problem(
                f'{launch.entry} has no array argument "{name}"{advice} (name it with "argument:", '
                'or write "argument: none")',
                "argument" if operand.argument else "name",
            )
            continue
        if operand.shape and not _fits(operand.shape, argument.shape or [], symbols):
            known = "".join(f", with {s} = {symbols[s]}" for s in operand.shape if s in symbols)
            passed = " × ".join(str(n or "any") for n in argument.shape or ()) or "a single element"
            stated_shape = f"{operand.name} is {' × '.join(operand.shape)} here{known}"
            yield operand.problem(f"{stated_shape}, but {passes} {passed}", "shape")
        if operand.type and numpy_name(operand.type) != argument.dtype:
            problem = f"{operand.name} is {operand.type} here, but {passes} {argument.dtype}"
            yield operand.problem(problem, "type")


def _argument(operand: Operand, launch: Launch) -> Argument | None:
    """Finds the operand's array. An exact name is preferred to one in another letter case."""
    names = operand.argument or [operand.name]
    arrays = [argument for argument in launch.args if argument.shape is not None]
    exact = [argument for argument in arrays if argument.name in names]
    loose = [argument for argument in arrays if argument.name.lower() in map(str.lower, names)]
    return next(iter(exact + loose), None)


def _fits(shape: Sequence[str], actual: Sequence[int], symbols: dict[str, int]) -> bool:
    """Whether a stated shape agrees with an actual one, in which 0 stands for any size.

    A symbol such as ``M`` is bound in ``symbols`` to the size that it first meets.
    """
    bound = dict(symbols)
    fits = len(shape) == len(actual) and all(
        (int(size) if size.isdecimal() else bound.setdefault(size, found)) == found
        for size, found in zip(shape, actual, strict=True)
        if found
    )
    if fits:
        symbols.update(bound)
    return fits
