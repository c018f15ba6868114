"""What a run sees of a PyTorch extension: its module's names, its operators and its kernels."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator
from functools import wraps
from importlib.util import module_from_spec, spec_from_file_location
from types import BuiltinFunctionType
from typing import Any

from tiledoc import patches
from tiledoc.execute.errors import LaunchError
from tiledoc.execute.worker.names import Function
from tiledoc.execute.worker.state import state
from tiledoc.languages.cuda.whole import pytorch
from tiledoc.languages.cuda.whole.loading import Library, exported
from tiledoc.languages.python import launches
from tiledoc.model.binary import Binary


def functions(binary: Binary) -> Iterator[Function]:
    """Calls are left as they are, so launches are watched for the whole run."""
    if (built_for := binary.host.interface) != pytorch.interface():
        raise LaunchError(
            f"kernel {binary.kernel} was compiled for {built_for}, but this machine has "
            f"{pytorch.interface()}; pack it with the same versions"
        )
    import torch

    before = patches.torch_operators(torch)
    library = Library(binary)
    launches.watch()
    launches.programs.append(launches.Program([binary], handed_over=False))
    state.exits.enter_context(library.launches.during([]))
    state.guards.append(library.raise_pending_error)
    names = _module_names(library)
    for operator in sorted(patches.torch_operators(torch) - before):
        space, _, name = operator.partition(".")[0].partition("::")
        names.setdefault(name, getattr(getattr(torch.ops, space), name))
    for name, value in names.items():
        yield Function(binary.kernel, name, name, _watched(library, value), gives_way=True)
    yield from (function for function in exported(library) if function.name not in names)


def _module_names(library: Library) -> dict[str, Any]:
    """Import what ``PYBIND11_MODULE`` defines, under whichever name the file gave it."""
    names: dict[str, Any] = {}
    for name in set(re.findall(rb"\0PyInit_(\w+)\0", library.binary.host.library)):
        spec = spec_from_file_location(name.decode(), library.path)
        assert spec and spec.loader
        spec.loader.exec_module(module := module_from_spec(spec))
        names |= {key: value for key, value in vars(module).items() if not key.startswith("__")}
    return names


def _watched(library: Library, function: Callable[..., Any]) -> Any:
    """Show a function's arguments to an instrument, which names memory by them."""
    if not state.watcher or not isinstance(function, BuiltinFunctionType):
        return function

    @wraps(function)
    def call(*args: Any, **named: Any) -> Any:
        with library.launches.during([*(("", value) for value in args), *named.items()]):
            return function(*args, **named)

    return call
