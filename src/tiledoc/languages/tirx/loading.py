"""What a run sees of a TIRx kernel: one function for each plan. This needs no TIRx."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from functools import partial
from typing import Any

from tiledoc.execute.worker.arguments import describe
from tiledoc.execute.worker.launcher import Launcher, Module
from tiledoc.execute.worker.names import Function
from tiledoc.languages.tirx import planned
from tiledoc.languages.tirx.plan import Plan
from tiledoc.model.binary import Binary


def functions(binary: Binary) -> Iterator[Function]:
    module = Module(binary)
    launchers = {entry.symbol: Launcher(module, entry) for entry in binary.entries}
    for plan in binary.host:
        yield Function(binary.kernel, plan.name, plan.name, partial(_call, plan, launchers))


def _call(plan: Plan, launchers: Mapping[str, Launcher], /, *args: Any, **kwargs: Any) -> None:
    """The record lists the function's own arguments, not those that TIRx passes on."""
    given = dict(zip((parameter.name for parameter in plan.parameters), args, strict=False))
    shown = [describe(name, value) for name, value in (given | kwargs).items()]
    entries = {symbol: partial(each.launch, shown=shown) for symbol, each in launchers.items()}
    planned.call(plan, args, kwargs, entries)
