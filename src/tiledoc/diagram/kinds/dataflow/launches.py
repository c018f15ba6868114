"""Holds a spec's global operands and thread count against a kernel's recorded launches."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, NamedTuple

from tiledoc.diagram.kinds.dataflow.claims import is_chosen
from tiledoc.diagram.kinds.dataflow.shapes import numpy_name
from tiledoc.diagram.kinds.dataflow.spec import Dataflow, Operand
from tiledoc.model.diagnostics import Diagnostic, suggest
from tiledoc.model.record import Argument, Launch

if TYPE_CHECKING:
    from tiledoc.project.results import Results


class Comparison(NamedTuple):
    """The outcome for the launch that agrees best. With no launch, there is no ``device``."""

    device: str = ""
    problems: Sequence[Diagnostic] = ()


def arguments_of(operands: Sequence[Operand]) -> list[Operand]:
    """Those operands in global memory that stand for a whole argument."""
    return [o for o in operands if [name.lower() for name in o.argument] != ["none"]]


def compare(
    spec: Dataflow, operands: Sequence[Operand], kernel: str, results: Results
) -> Comparison:
    outcomes = [
        Comparison(record.device.name, list(_differences(spec, operands, launch, name)))
        for name, run in results.runs.items()
        if kernel in run.kernels and name in results.statuses
        for record in results.statuses[name].trusted
        for launch in record.launches
        if launch.kernel == kernel and is_chosen(spec, launch.entry)
    ]
    return min(outcomes, key=lambda outcome: len(outcome.problems), default=Comparison())


def _differences(
    spec: Dataflow, operands: Sequence[Operand], launch: Launch, run: str
) -> Iterator[Diagnostic]:
    threads = math.prod(launch.block)
    for key, stated in spec.stated_threads().items():
        if stated != threads:
            found = f"run {run} launches {launch.entry} with {threads} threads in a block"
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
            passed = " × ".join(map(str, argument.shape or ())) or "a single element"
            stated_shape = f"{operand.name} is {' × '.join(operand.shape)} here{known}"
            yield operand.problem(f"{stated_shape}, but run {run} passes {passed}", "shape")
        if operand.type and numpy_name(operand.type) != argument.dtype:
            problem = (
                f"{operand.name} is {operand.type} here, but run {run} passes {argument.dtype}"
            )
            yield operand.problem(problem, "type")


def _argument(operand: Operand, launch: Launch) -> Argument | None:
    """The exact name goes before one that differs in letter case."""
    names = operand.argument or [operand.name]
    arrays = [argument for argument in launch.args if argument.shape is not None]
    exact = [argument for argument in arrays if argument.name in names]
    loose = [argument for argument in arrays if argument.name.lower() in map(str.lower, names)]
    return next(iter(exact + loose), None)


def _fits(shape: Sequence[str], actual: Sequence[int], symbols: dict[str, int]) -> bool:
    """A symbol takes its size where it first occurs."""
    bound = dict(symbols)
    fits = len(shape) == len(actual) and all(
        (int(size) if size.isdecimal() else bound.setdefault(size, found)) == found
        for size, found in zip(shape, actual, strict=True)
    )
    if fits:
        symbols.update(bound)
    return fits
