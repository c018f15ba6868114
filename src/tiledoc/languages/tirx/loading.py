"""Gives a run one function for each plan of a TIRx kernel. Calling them needs no TIRx."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from functools import partial
from typing import Any

from tiledoc.execute.worker.interop.dlpack import adopt
from tiledoc.execute.worker.launch.launcher import Launcher, Module
from tiledoc.execute.worker.names import Function
from tiledoc.execute.worker.state import state
from tiledoc.languages.tirx import own_api, planned
from tiledoc.languages.tirx.plan import Plan
from tiledoc.model.binary import Binary


def functions(binary: Binary) -> list[Function]:
    found = list(_planned(binary))
    if state.job and own_api.is_used_by(state.job.run):
        return own_api.names(binary, binary.host.module, found)
    return found


def _planned(binary: Binary) -> Iterator[Function]:
    module = Module(binary)
    launchers = {entry.symbol: Launcher(module, entry) for entry in binary.entries}
    for plan in binary.host.plans:
        yield Function(binary.kernel, plan.name, plan.name, partial(_call, plan, launchers))


def _call(plan: Plan, launchers: Mapping[str, Launcher], /, *args: Any, **kwargs: Any) -> None:
    """The record lists the function's own arguments, not those that TIRx passes on."""
    given = dict(zip((parameter.name for parameter in plan.parameters), args, strict=False))
    shown = given | kwargs
    entries = {symbol: partial(each.launch, shown=shown) for symbol, each in launchers.items()}
    by_name = {name: adopt(value) for name, value in kwargs.items()}
    planned.call(plan, list(map(adopt, args)), by_name, entries)
