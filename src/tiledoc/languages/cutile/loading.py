"""What a run sees of a cuTile kernel. The library compiles and launches as it always does."""

from __future__ import annotations

import inspect
import os
from collections.abc import Callable
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Any

from tiledoc import patches
from tiledoc.execute.worker.launch.arguments import describe
from tiledoc.execute.worker.names import Function
from tiledoc.execute.worker.state import record_version, state
from tiledoc.languages.cubin import entries_of
from tiledoc.languages.python import launches, running
from tiledoc.languages.python.module import brief
from tiledoc.model.binary import Binary
from tiledoc.model.packages import how_to_get
from tiledoc.model.record import Failure

#: The key is the ``id`` of each ``ct.kernel``. The kernel is kept alive, so that no other object
#: gets the same one.
_programs: dict[int, tuple[Any, launches.Program]] = {}
#: The configuration that the last search chose for each Python function.
_chosen: dict[Any, dict[str, str]] = {}


def names(binary: Binary) -> list[Function]:
    _listen()
    launches.watch()
    return running.execute(binary.host)


@cache
def _listen() -> None:
    # The library reads this as it is imported. It compiles afresh, whatever its own cache holds.
    os.environ["CUDA_TILE_CACHE_DIR"] = "off"
    os.environ["CUDA_TILE_TEMP_DIR"] = str(Path(".cutile").absolute())
    import cuda.tile as ct

    record_version("cuTile", ct.__version__)
    patches.wrap("cuda.tile._compile:_find_compiler_bin", _with_its_own_tools)
    patches.wrap("cuda.tile:kernel._compile", _compiling)
    patches.wrap("cuda.tile:launch", _launching)
    patches.wrap("cuda.tile.tune:exhaustive_search", _tuning)
    state.explainers.append(_explain)


def _with_its_own_tools(original: Callable[..., Any]) -> Any:
    """Hide ``CUDA_HOME`` from tileiras, which fails with the tools of an older toolkit."""
    return replace(original(), pass_cuda_home_var=False)


def _program(kernel: Any) -> launches.Program:
    if id(kernel) not in _programs:
        _programs[id(kernel)] = kernel, launches.Program()
        launches.programs.append(_programs[id(kernel)][1])
    return _programs[id(kernel)][1]


def _compiling(original: Callable[..., Any], kernel: Any, signature: Any, *args: Any) -> Any:
    import cuda.tile as ct

    assert state.job
    result = original(kernel, signature, *args)
    function, cubin = patches.cutile_function(kernel), bytes(result[0])
    given = zip(inspect.signature(function).parameters, signature.parameters, strict=False)
    constants = [f"{n}={brief(p.value)}" for n, p in given if hasattr(p, "value")]
    entries = tuple(entry._replace(name=function.__name__) for entry in entries_of(cubin))
    binary = Binary("", state.job.gpu, cubin, "", entries, f"cuTile {ct.__version__}", "")
    binary = binary._replace(variant=", ".join([function.__name__, *constants]))
    _program(kernel).binaries.append(running.attributed(binary, function))
    return result


def _launching(original: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Any:
    result = original(*args, **kwargs)
    *_, kernel, given = args
    program, function = _program(kernel), patches.cutile_function(kernel)
    program.tuned = _chosen.get(function, {})
    parameters = function.__code__.co_varnames
    program.called(lambda: [describe(*pair) for pair in zip(parameters, given, strict=False)])
    return result


def _tuning(original: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Any:
    result = launches.as_trial(original, *args, **kwargs)
    kernel = inspect.signature(original).bind(*args, **kwargs).arguments["kernel"]
    best = result.best.config
    fields = best if isinstance(best, dict) else getattr(best, "__dict__", {"config": best})
    if function := patches.cutile_function(kernel):
        _chosen[function] = {str(n): brief(value) for n, value in fields.items()}
    return result


def _explain(error: BaseException, failure: Failure) -> None:
    from cuda.tile import TileError

    if isinstance(error, TileError):
        failure.kind, place = "compile-error", vars(error)["loc"]
        failure.message = f"{type(error).__name__}: {vars(error)['message']}"
        while place:
            for module in running.modules:
                if Path(place.filename or "").name == module.file:
                    return running.blame(failure, module, place.line)
            place = place.call_site
    elif isinstance(error, FileNotFoundError) and "tileiras" in str(error):
        failure.message = f"cuTile's compiler, tileiras, is missing; {how_to_get('cuda.tile')}"
