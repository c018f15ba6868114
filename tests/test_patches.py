"""What we replace in other libraries, and their private names that we use, are still there."""

import functools
import inspect
import sys
import types
from pathlib import Path
from pkgutil import resolve_name

import pytest

from tiledoc import patches

#: The parameters that each wrapper relies on. Those before a "*" must be the first, in this order.
PARAMETERS = {
    "CompiledKernel.launch_metadata": "self grid stream args",
    "CompiledKernel._init_handles": "self",
    "KernelInterface.__getitem__": "self grid",
    "Autotuner.run": "self args kwargs",
    "Autotuner.prune_configs": "self kwargs",
    "Autotuner._bench": "self args config",
    "do_bench": "fn",
    "do_bench_cudagraph": "fn",
    "CompileOptions.apply_envar_settings": "self",
    "KernelLauncher.launch": "self",
    "CutlassBaseDSL.compile_and_cache": "self * funcBody full_args",
    "JitCompiledFunction.__call__": "self args kwargs",
    "JitCompiledFunction.run_compiled_program": "self exe_args",
    "benchmark": "callable",
    "_benchmark_for_autotune": "callable",
    "kernel._compile": "self signature",
    "launch": "stream grid kernel kernel_args",
    "exhaustive_search": "* kernel",
    "_find_compiler_bin": "",
    "Function.__call__": "self args",
    "show": "",
    "Figure.show": "self",
    "display": "objs",
    "assert_allclose": "* rtol atol",
    "assert_array_equal": "",
    "assert_equal": "",
    "assert_almost_equal": "* decimal",
    "assert_array_almost_equal": "* decimal",
    "assert_close": "actual expected * rtol atol",
}


@pytest.mark.parametrize("target", patches.PATCHED)
def test_a_patched_function_takes_what_its_wrapper_expects(target):
    module, _, name = target.partition(":")
    # A module that is missing from an installed library is a failure, and no reason to skip.
    pytest.importorskip("cuda.tile" if module.startswith("cuda.") else module.partition(".")[0])
    if name.endswith("_profiler"):  # These are compiled, and state no signature.
        source = inspect.getsource(resolve_name(f"{module}:profile"))
        assert callable(resolve_name(target)) and f" {name}(" in source
        return
    found = list(inspect.signature(resolve_name(target)).parameters)
    leading, _, named = (part.split() for part in PARAMETERS[name].partition("*"))
    assert found[: len(leading)] == leading
    assert set(named) <= set(found)


def test_a_wrapper_is_given_the_original_and_keeps_its_signature(monkeypatch):
    import numpy as np

    target, original = "numpy.testing:assert_allclose", np.testing.assert_allclose
    monkeypatch.setattr(np.testing, "assert_allclose", original)
    patches.wrap(target, lambda *args, **named: (args, named))
    assert np.testing.assert_allclose(1, 2, rtol=3) == ((original, 1, 2), {"rtol": 3})
    assert inspect.signature(np.testing.assert_allclose) == inspect.signature(original)
    with pytest.raises(AssertionError, match="numpy:sum must be listed"):
        patches.wrap("numpy:sum", print)


def test_a_method_is_wrapped_on_its_class_or_on_the_subclass_that_is_given(monkeypatch):
    base = type("Base", (), {"size": lambda self: 1})
    derived = type("Derived", (base,), {"size": lambda self: 2})
    monkeypatch.setitem(sys.modules, "library", types.SimpleNamespace(Base=base, __spec__=None))
    monkeypatch.setattr(patches, "PATCHED", ["library:Base.size"])
    patches.wrap("library:Base.size", lambda original, self: 10 * original(self))
    assert (base().size(), derived().size()) == (10, 2)
    patches.wrap("library:Base.size", lambda original, self: -original(self), derived)
    assert (base().size(), derived().size()) == (10, -2)


def test_triton_launches_through_the_wrapped_launcher():
    pytest.importorskip("triton")
    from triton.compiler import CompiledKernel

    compiled, seen = object.__new__(CompiledKernel), []
    compiled._run = functools.partial(seen.append, "launched")
    patches.wrap_triton_launcher(compiled, lambda launcher: (seen.append("seen"), launcher()))
    compiled.run()
    assert seen == ["seen", "launched"]


def test_tirx_gains_the_name_that_its_manual_writes(monkeypatch):
    tvm_tirx = pytest.importorskip("tvm_tirx")
    monkeypatch.setitem(vars(tvm_tirx), "compile", None)
    del tvm_tirx.compile
    patches.add_tirx_compile(tvm_tirx)
    assert tvm_tirx.compile is tvm_tirx.tirx.compile


def test_a_cutile_kernel_leads_back_to_its_function():
    ct = pytest.importorskip("cuda.tile")

    def nothing(x):
        pass

    assert patches.cutile_function(ct.kernel(nothing)) is nothing
    assert patches.cutile_function(nothing) is None


def test_pytorchs_default_tolerances_are_the_documented_ones():
    torch = pytest.importorskip("torch")
    half, single = torch.ones(1, dtype=torch.float16), torch.ones(1)
    assert patches.torch_tolerances(half, half) == (1e-3, 1e-5)
    assert patches.torch_tolerances(single, single) == (1.3e-6, 1e-5)


def test_sphinx_keeps_every_name_of_conf_py():
    from sphinx.config import Config

    assert patches.names_in_conf(Config({"tiledoc_typo": 1})) == ["tiledoc_typo"]


def test_sphinx_finds_a_document_outside_its_source_folder(tmp_path):
    from sphinx.project import Project

    env = types.SimpleNamespace(project=Project(tmp_path, [".rst"]))
    patches.add_document(env, "api/page", Path("../elsewhere.h"))
    assert "api/page" in env.project.docnames
    assert env.project.doc2path("api/page", False) == Path("../elsewhere.h")


def test_sphinxs_search_page_has_the_names_that_our_scripts_use():
    import sphinx

    script = Path(sphinx.__file__).parent / "themes/basic/static/searchtools.js"
    assert all(
        f"Search.{name}" in script.read_text("utf-8") for name in ("_performSearch(", "_index")
    )
