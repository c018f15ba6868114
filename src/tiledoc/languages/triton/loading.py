"""What a run sees of a Triton kernel. Triton launches as usual, and tiledoc's hooks take note."""

from __future__ import annotations

import sys
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import cache
from typing import Any

import triton

from tiledoc import patches
from tiledoc.execute.errors import LaunchError
from tiledoc.execute.worker.interop import pytorch
from tiledoc.execute.worker.launch.arguments import describe
from tiledoc.execute.worker.names import Function
from tiledoc.execute.worker.state import record_version, state, timed
from tiledoc.execute.worker.timing import recheck
from tiledoc.languages.python import running
from tiledoc.languages.python.module import brief
from tiledoc.languages.triton import products, watched
from tiledoc.model.arch import LANES
from tiledoc.model.binary import Binary
from tiledoc.model.packages import how_to_install, too_old
from tiledoc.model.record import Argument, Failure, Launch
from tiledoc.support import child
from tiledoc.support.supervisor import cpu_count

#: The autotuners whose calls are under way. None stands for one that is timing a candidate.
_tuners: list[Any] = []
_seen: set[tuple[object, ...]] = set()


def names(binary: Binary) -> list[Function]:
    _listen()
    return running.execute(binary.host)


@cache
def binary_of(compiled: Any) -> Binary:
    """Turn a `CompiledKernel` into a binary of the page's kernel that defines its function."""
    return running.attributed(products.binary_of(compiled), compiled.src.fn.fn)


@cache
def _listen() -> None:
    if fault := too_old("triton", triton.__version__):
        raise LaunchError(f"{fault}: {how_to_install('torch', 'triton')}")
    products.use_own_cache()
    record_version("Triton", triton.__version__)
    patches.wrap("triton.compiler:CompiledKernel.launch_metadata", _launching)
    patches.wrap("triton.runtime:KernelInterface.__getitem__", _rechecked)
    patches.wrap("triton.runtime:Autotuner.run", _tuning)
    patches.wrap("triton.runtime:Autotuner.prune_configs", _compiling_candidates)
    patches.wrap("triton.runtime:Autotuner._bench", _timing_candidate)
    patches.wrap("triton.testing:do_bench", _timing)
    patches.wrap("triton.testing:do_bench_cudagraph", _timing)
    state.explainers.append(_explain)
    if state.watcher:
        watched.connect(state.watcher, binary_of)


def _rechecked(original: Callable[..., Any], kernel: Any, grid: Any) -> Any:
    """Show ``kernel[grid](...)`` to the recheck of timings as one launch, autotuning included."""
    plain = original(kernel, grid)

    def launch(*args: Any, **kwargs: Any) -> Any:
        torch = sys.modules.get("torch")
        if not recheck.watching() or not torch or torch.cuda.current_stream().cuda_stream:
            return plain(*args, **kwargs)
        values = [_described(value) for value in (*args, *kwargs.values())]
        given = [(v.data_ptr(), v.shape) if pytorch.is_tensor(v) else v for v in values]
        key = id(kernel), repr([None if callable(grid) else grid, given, list(kwargs)])
        addresses = [value.data_ptr() for value in values if pytorch.is_tensor(value)]
        with recheck.launching(_name(kernel), key, addresses):
            return plain(*args, **kwargs)

    return launch


def _name(kernel: Any) -> str:
    """Return a kernel's name, from under its autotuner and its heuristics."""
    return _name(kernel.fn) if hasattr(kernel, "fn") else str(kernel.__name__)


def _launching(original: Callable[..., Any], compiled: Any, grid: Any, *rest: Any) -> Any:
    """Every launch passes through here, with its stream and then its arguments."""
    # A timed launch was noted before the timing began, and any delay now would enter its time.
    is_timed = state.timing and not state.under
    if not is_timed and None not in _tuners and hasattr(compiled.src, "fn"):
        # Describing a launch takes longer than making it, so one that repeats is skipped quickly.
        shapes = (getattr(value, "shape", None) for value in rest[1:])
        key = compiled, *map(int, grid), *(tuple(s) for s in shapes if isinstance(s, tuple | list))
        if key not in _seen:
            _seen.add(key)
            _note(compiled, [*grid, 1, 1][:3], rest[1:])
    return original(compiled, grid, *rest)


def _note(compiled: Any, grid: list[int], args: Iterable[Any]) -> None:
    if 0 in grid:  # Triton launches nothing.
        return
    binary, stated, function = binary_of(compiled), compiled.metadata, compiled.src.fn
    tuner = _tuners[-1] if _tuners else None
    tuned = tuner and tuner.base_fn is function.fn and tuner.configs[1:]
    running.keep(binary)
    running.note(
        Launch(
            kernel=binary.kernel,
            entry=binary.entries[0].name,
            grid=[int(grid[0]) * stated.num_ctas, int(grid[1]), int(grid[2])],
            block=[stated.num_warps * LANES, 1, 1],
            shared=stated.shared,
            cluster=[stated.num_ctas, 1, 1] if stated.num_ctas > 1 else None,
            args=_arrays(zip(function.arg_names, args, strict=False)),
            tuned=_settings(tuner.best_config) if tuner and tuned else {},
        ),
        compiled.name,
    )


def _arrays(args: Iterable[tuple[str, Any]]) -> list[Argument]:
    return [describe(name, _described(value)) for name, value in args]


def _described(value: Any) -> Any:
    """Return the tensor of a tensor descriptor, and any other value unchanged."""
    return value.base if hasattr(value, "block_shape") else value


def _settings(config: Any) -> dict[str, str]:
    return {name: brief(value) for name, value in config.all_kwargs().items()}


def _tuning(original: Callable[..., Any], tuner: Any, /, *args: Any, **kwargs: Any) -> Any:
    _tuners.append(tuner)
    try:
        return original(tuner, *args, **kwargs)
    finally:
        _tuners.pop()


def _compiling_candidates(original: Callable[..., Any], tuner: Any, given: dict[str, Any]) -> Any:
    """Compile an autotuner's candidates in parallel.

    Triton would compile them one after another, while every other run is kept off the GPU.
    """
    configs = original(tuner, given)
    if state.under:
        return configs
    with ThreadPoolExecutor(cpu_count()) as pool, triton.AsyncCompileMode(pool, ignore_errors=True):
        for config in configs:
            stated = given | config.all_kwargs()
            # A candidate that fails here fails again when it is timed, and Triton deals with that.
            with suppress(Exception):
                if config.pre_hook:  # It may change the arguments, and with them the code.
                    config.pre_hook(tuner.nargs | stated)
                tuner.fn.run(*tuner.nargs.values(), **stated | {"grid": None, "warmup": True})
    return configs


def _timing_candidate(original: Callable[..., Any], tuner: Any, /, *args: Any, **rest: Any) -> Any:
    """Time a candidate. Under an instrument, repeat the plain execution's choice instead."""
    if not (state.under and state.job):
        _tuners.append(None)
        try:
            return original(tuner, *args, **rest)
        finally:
            _tuners.pop()
    given = [arg for arg in _arrays((tuner.nargs | rest).items()) if arg.shape is not None]
    chosen = (
        launch
        for launch in state.job.launches
        if launch.entry == tuner.base_fn.__name__ and launch.tuned == _settings(rest["config"])
    )
    # The autotuner picks the least time. So the plain execution's choice for these arrays gets the
    # least, and its choice for other arrays the next least.
    ranks = [0.0 if all(arg in launch.args for arg in given) else 1.0 for launch in chosen]
    return [min(ranks, default=2.0)] * 3


def _timing(original: Callable[..., Any], /, fn: Callable[[], Any], *args: Any, **rest: Any) -> Any:
    """Triton's timers, which its autotuner uses too, get the GPU to themselves as `bench` does.

    They count the time that the GPU waits for a launch. So the hooks look only at the first call,
    which is a warm-up.
    """
    before = state.timing

    def call() -> Any:
        result = fn()
        state.timing = before or not state.under
        return result

    def timer() -> Any:
        child.wait_until_alone()
        try:
            return original(call, *args, **rest)
        finally:
            state.timing = before

    if None in _tuners:  # A control does not time an autotuner's candidates at all.
        return timer()
    return timed(original.__name__, timer, fn)


def _explain(error: BaseException, failure: Failure) -> None:
    for module in running.modules:
        if found := products.compile_error(error, module.text):
            failure.kind, failure.message = "compile-error", found[0]
            running.blame(failure, module, found[1])
