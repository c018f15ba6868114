"""Lets a run compile and launch a TIRx kernel through TVM's own API. This needs TIRx."""

from __future__ import annotations

import ast
import os
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

from tiledoc import patches
from tiledoc.execute.worker.names import Function
from tiledoc.languages.python import launches, running
from tiledoc.languages.python.module import Module
from tiledoc.model.binary import Binary
from tiledoc.model.run import Run

#: Each function of a kernel, with the launcher that a run gets when it does not use TVM's API.
_callable: list[tuple[Any, Callable[..., None]]] = []


def is_used_by(run: Run) -> bool:
    """Whether a run names TVM's package, or the module that has its compiler."""
    trees = (ast.parse(block.source.text) for block in (*run.earlier, run))
    nodes = (node for tree in trees for node in ast.walk(tree))
    named = (getattr(node, field, None) for node in nodes for field in ("id", "name", "module"))
    return any(str(name).partition(".")[0] in ("tvm_tirx", "tirx") for name in named)


def names(binary: Binary, module: Module, planned: Sequence[Function]) -> list[Function]:
    """Return the module's own names. A run can still call its functions as in any other run."""
    import tvm_tirx
    from tvm_tirx.script import tirx as T

    _prepare(tvm_tirx)
    launches.watch()
    launches.programs.append(launches.Program([binary], handed_over=False))
    found = {each.name: each for each in running.execute(module, T=T, tvm_tirx=tvm_tirx)}
    for function in planned:
        own = found.setdefault(function.name, function).call
        if isinstance(own, tvm_tirx.tirx.Function):
            _callable.append((own, function.call))
    return list(found.values())


@cache
def _prepare(tvm_tirx: Any) -> None:
    _find_headers()
    patches.add_tirx_compile(tvm_tirx)
    patches.wrap("tvm_tirx.tirx:Function.__call__", _calling)


def _calling(original: Callable[..., Any], function: Any, /, *args: Any, **kwargs: Any) -> Any:
    """Launch a function if it is called with arrays. Otherwise TIRx builds a call, as usual."""
    launch = next((call for own, call in _callable if own is function), None)
    if launch and any(hasattr(value, "__dlpack__") for value in (*args, *kwargs.values())):
        return launch(*args, **kwargs)
    return original(function, *args, **kwargs)


def _find_headers() -> None:
    """Point TVM at the CUDA headers of the wheels, if there is no toolkit for it to find."""
    from cuda.pathfinder import find_nvidia_header_directory
    from tvm_tirx.support.nvcc import find_cuda_path

    with suppress(RuntimeError):
        if Path(find_cuda_path(), "include", "cuda_runtime.h").exists():
            return
    if headers := find_nvidia_header_directory("cudart"):
        toolkit = Path(".toolkit").absolute()
        include = toolkit / "targets" / f"{os.uname().machine}-linux" / "include"
        if not include.exists():
            include.parent.mkdir(parents=True)
            include.symlink_to(headers)
        os.environ["CUDA_PATH"] = str(toolkit)
