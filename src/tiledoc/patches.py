"""All that tiledoc replaces in other libraries, or takes from their private names.

When a library changes, this is the list to check; ``tests/test_patches.py`` holds each entry
against the real library. Nothing here imports a library until a caller patches it.
"""

from __future__ import annotations

import functools
from collections.abc import Callable
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

_ARRAYS = ("assert_allclose", "assert_array_equal", "assert_array_almost_equal")
#: The testing functions that count as checks, by module. None has a hook for a check that passes.
ASSERTIONS = {
    "numpy.testing": (*_ARRAYS, "assert_equal", "assert_almost_equal"),
    "cupy.testing": _ARRAYS,
    "torch.testing": ("assert_close",),
}

#: Every function that a run's process may replace, as ``module:name``.
PATCHED = (
    *(f"{module}:{name}" for module, names in ASSERTIONS.items() for name in names),
    # PyTorch's profiler takes CUPTI for itself, and has no hook for its start and its end.
    "torch.autograd.profiler:_prepare_profiler",
    "torch.autograd.profiler:_disable_profiler",
    # Triton's launch hooks are given neither the grid nor the arguments.
    "triton.compiler:CompiledKernel.launch_metadata",
    "triton.runtime:KernelInterface.__getitem__",
    # Its hooks around the loading of a kernel cannot change the code that is loaded.
    "triton.compiler:CompiledKernel._init_handles",
    # Only an autotuner's author can give it hooks, and the timers have none.
    "triton.runtime:Autotuner.run",
    "triton.runtime:Autotuner.prune_configs",
    "triton.runtime:Autotuner._bench",
    "triton.testing:do_bench",
    "triton.testing:do_bench_cudagraph",
    # CuTe DSL does not say which Python function a kernel came from, or what it was called with.
    "cutlass.base_dsl.compiler:CompileOptions.apply_envar_settings",
    "cutlass.cutlass_dsl.cutlass:KernelLauncher.launch",
    "cutlass.cutlass_dsl.cutlass:CutlassBaseDSL.compile_and_cache",
    "cutlass.base_dsl.jit_executor:JitCompiledFunction.__call__",
    "cutlass.base_dsl.jit_executor:JitCompiledFunction.run_compiled_program",
    "cutlass.testing:benchmark",
    "cutlass.testing:_benchmark_for_autotune",
    # Nor does cuTile, which also has no setting for its compiler's environment.
    "cuda.tile:kernel._compile",
    "cuda.tile:launch",
    "cuda.tile.tune:exhaustive_search",
    "cuda.tile._compile:_find_compiler_bin",
    # Only a backend is told that figures are shown, and a script may choose a backend itself.
    "matplotlib.pyplot:show",
    "matplotlib.figure:Figure.show",
    # Outside Jupyter, this only prints.
    "IPython.display:display",
    # Calling a TIRx function builds a call within another function, and launches nothing.
    "tvm_tirx.tirx:Function.__call__",
)


def replace(target: str, make: Callable[[Any], Any], owner: Any = None) -> None:
    """Replace one of `PATCHED` with what ``make`` returns for it.

    ``owner`` stands in for the target's own module or class, as a subclass that overrides it must.
    """
    assert target in PATCHED, f"{target} must be listed in {__name__}"
    path, _, name = target.rpartition("." if "." in target.partition(":")[2] else ":")
    owner = owner or resolve_name(path)
    setattr(owner, name, make(getattr(owner, name)))


def wrap(target: str, function: Callable[..., Any], owner: Any = None) -> None:
    """Replace one of `PATCHED` with a function that is given the original as its first argument."""

    def make(original: Any) -> Any:
        return functools.wraps(original)(lambda *args, **named: function(original, *args, **named))

    replace(target, make, owner)


def wrap_triton_launcher(compiled: Any, function: Callable[..., None]) -> None:
    """Like `wrap`, for the launcher of one kernel that Triton has loaded."""
    compiled._run = functools.partial(function, compiled._run)


def add_tirx_compile(tvm_tirx: Any) -> None:
    """TVM's manual writes this name, which the pinned release has only under ``tvm_tirx.tirx``."""
    vars(tvm_tirx).setdefault("compile", tvm_tirx.tirx.compile)


def cutile_function(kernel: Any) -> Any:
    """Return the Python function behind a ``ct.kernel``, or None for any other value."""
    return getattr(kernel, "_pyfunc", None)


def torch_operators(torch: Any) -> set[str]:
    """Return every operator that PyTorch knows, in the form ``space::name.overload``."""
    return set(torch._C._dispatch_get_all_op_names())


def torch_tolerances(actual: Any, expected: Any) -> tuple[float, float]:
    """Return the ``rtol`` and ``atol`` that ``assert_close`` uses when it is given none."""
    rtol, atol = resolve_name("torch.testing._comparison:default_tolerances")(actual, expected)
    return rtol, atol


# Sphinx's search page has no hook that can reorder its results, so `search.js` also replaces
# ``Search._performSearch``. It and `header-symbols.js` read ``Search._index``.


def names_in_conf(config: Any) -> list[str]:
    """Return every name that Sphinx found in ``conf.py``, whether or not it is a setting."""
    return list(config._raw_config)


def add_document(env: Any, docname: str, path: Path) -> None:
    """Make a document of a file that Sphinx did not find in the source folder."""
    env.project.docnames.add(docname)
    env.project._docname_to_path[docname] = path
