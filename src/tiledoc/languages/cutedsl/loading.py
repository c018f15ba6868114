"""What a run sees of a CuTe DSL kernel. The library compiles and launches as it always does."""

from __future__ import annotations

import inspect
import os
import re
from collections.abc import Callable, Iterable
from functools import cache, partial
from pathlib import Path
from typing import Any

from tiledoc import patches
from tiledoc.execute.worker.launch.arguments import describe
from tiledoc.execute.worker.names import Function
from tiledoc.execute.worker.state import record_version, state
from tiledoc.languages.cubin import entries_of
from tiledoc.languages.python import launches, running
from tiledoc.languages.python.module import brief, causes
from tiledoc.model.binary import Binary
from tiledoc.model.record import Argument, Failure
from tiledoc.ptx.reader import read

#: The functions marked ``@cute.kernel`` that the current compilation has called, by symbol.
_traced: dict[str, Any] = {}


def names(binary: Binary) -> list[Function]:
    _listen()
    launches.watch()
    return running.execute(binary.host)


@cache
def _listen() -> None:
    # The library reads these as it is imported. Its cache of files would skip the compiler.
    os.environ |= {
        "CUTE_DSL_DISABLE_FILE_CACHING": "1",
        "CUTE_DSL_DUMP_DIR": str(Path(".cutedsl").absolute()),
        "CUTE_DSL_LINEINFO": "1",
    }
    Path(".cutedsl").mkdir(exist_ok=True)
    import cutlass

    record_version("CuTe DSL", cutlass.__version__)
    patches.wrap("cutlass.base_dsl.compiler:CompileOptions.apply_envar_settings", _keeping_code)
    patches.wrap("cutlass.cutlass_dsl.cutlass:KernelLauncher.launch", _tracing)
    patches.wrap("cutlass.cutlass_dsl.cutlass:CutlassBaseDSL.compile_and_cache", _compiling)
    patches.wrap("cutlass.testing:benchmark", launches.as_timer)
    patches.wrap("cutlass.testing:_benchmark_for_autotune", launches.as_trial)
    state.explainers.append(_explain)


def _keeping_code(original: Callable[..., None], options: Any, *args: Any) -> None:
    """Keep the code that is compiled.

    ``CUTE_DSL_KEEP`` would do the same, but would also compile again at every call.
    """
    from cutlass.base_dsl.compiler import KeepCUBIN, KeepPTX

    options.options[KeepPTX].value = options.options[KeepCUBIN].value = True
    original(options, *args)


def _tracing(original: Callable[..., Any], launcher: Any, /, *args: Any, **kwargs: Any) -> Any:
    result = original(launcher, *args, **kwargs)
    for symbol in launcher.dsl.kernel_info:
        _traced.setdefault(symbol, inspect.unwrap(launcher.funcBody))
    return result


def _compiling(original: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Any:
    import cutlass

    compiled = original(*args, **kwargs)
    ptx, cubin, traced = compiled.__ptx__, compiled.__cubin__, dict(_traced)
    _traced.clear()
    if not traced or not isinstance(cubin, bytes):  # It has host code only.
        return compiled
    entries = tuple(
        entry._replace(name=traced[entry.symbol].__name__) if entry.symbol in traced else entry
        for entry in entries_of(cubin)
    )
    written = inspect.signature(kwargs["funcBody"]).parameters
    given = list(zip(written, kwargs["full_args"], strict=False))
    binary = Binary("", read(ptx).target, cubin, ptx.rstrip("\0"), entries, "", "")
    binary = binary._replace(
        toolchain=f"CuTe DSL {cutlass.__version__}",
        variant=", ".join([*dict.fromkeys(entry.name for entry in entries), *_constants(given)]),
    )
    program = launches.Program([running.attributed(binary, next(iter(traced.values())))])
    launches.programs.append(program)
    taken = list(compiled.execution_args.signature.parameters)
    compiled.tiledoc_program = program, taken, given
    _listen_to_calls(compiled.__class__)
    return compiled


def _constants(given: list[tuple[str, Any]]) -> list[str]:
    """Label one compilation of a function, by its first tensor and its plain values."""
    tensors = (arg for arg in _described(given) if arg.shape)
    first = [f"{'×'.join(map(str, arg.shape or ()))} {arg.dtype}" for arg in tensors][:1]
    return [*first, *(f"{name}={brief(v)}" for name, v in given if type(v) in (int, bool, str))]


@cache
def _listen_to_calls(kind: Any) -> None:
    base = "cutlass.base_dsl.jit_executor:JitCompiledFunction"
    patches.wrap(f"{base}.__call__", _calling, kind)
    patches.wrap(f"{base}.run_compiled_program", _calling_directly, kind)


def _calling(original: Callable[..., Any], compiled: Any, /, *args: Any, **kwargs: Any) -> Any:
    """Wrap a call of what ``cute.compile`` returned."""
    if known := getattr(compiled, "tiledoc_program", None):
        program, taken, _ = known
        compiled.tiledoc_program = program, taken, None
        program.called(partial(_described, [*zip(taken, args, strict=False), *kwargs.items()]))
    return original(compiled, *args, **kwargs)


def _calling_directly(original: Callable[..., Any], compiled: Any, packed: Any) -> Any:
    """Wrap a direct call of a ``@cute.jit`` function, with the arguments it was compiled for."""
    program, taken, given = getattr(compiled, "tiledoc_program", (None, None, None))
    if program and given:
        compiled.tiledoc_program = program, taken, None
        program.called(partial(_described, given))
    return original(compiled, packed)


def _described(args: Iterable[tuple[str, Any]]) -> list[Argument]:
    from cutlass import cute

    def one(name: str, value: Any) -> Argument:
        if isinstance(value, cute.Tensor) and all(type(size) is int for size in value.shape):
            dtype = re.sub(r"^float8", "float8_", value.element_type.__name__.lower())
            return Argument(name, dtype, list(value.shape))
        return describe(name, value)

    return [one(name, value) for name, value in args if name != "self"]


def _explain(error: BaseException, failure: Failure) -> None:
    """Take only the words of the library's message, which is formatted for a terminal."""
    from cutlass.base_dsl.common import DSLBaseError, DSLCudaRuntimeError

    for each in causes(error):
        own = isinstance(each, DSLBaseError)
        if own and each is error:
            failure.message = f"{type(error).__name__}: {vars(error)['message']}"
            if not isinstance(error, DSLCudaRuntimeError):
                failure.kind = "compile-error"
        for module in running.modules:
            running.blame(failure, module, module.line_in(each))
            if own and Path(vars(each).get("filename") or "").name == module.file:
                running.blame(failure, module, vars(each)["line"] or 0)
