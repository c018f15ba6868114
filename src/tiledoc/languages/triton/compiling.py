"""The process that compiles Triton for a ``:signature:``. It needs neither a GPU nor PyTorch.

It stands in for what a launch would find: a driver, and an argument of each type.
With these, Triton's own code decides what to compile, so it honours annotations and decorators.
"""

from __future__ import annotations

import ast
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import takewhile
from typing import Any

import triton.language as tl
from triton.backends.compiler import GPUTarget
from triton.backends.nvidia.compiler import CUDAOptions
from triton.experimental.gluon import language as gl
from triton.experimental.gluon.nvidia import hopper
from triton.runtime import Autotuner, JITFunction, driver
from triton.tools.tensor_descriptor import TensorDescriptor

from tiledoc.languages.python.compiling import checked
from tiledoc.languages.python.module import Module
from tiledoc.languages.triton import products, signatures
from tiledoc.languages.triton.module_slice import needed_for
from tiledoc.languages.triton.signatures import Signature
from tiledoc.model.arch import capability
from tiledoc.model.binary import Compiled, Problem
from tiledoc.model.diagnostics import InputError, suggest
from tiledoc.model.packages import how_to_get
from tiledoc.model.translation_unit import Unit

_MAX_CHARACTERS = 1000
_OPTIONS = CUDAOptions.__dataclass_fields__


def compile_unit(unit: Unit) -> Compiled:
    carrier, problems = checked(unit)
    # For a GPU that `:arch:` does not name, the run's own compilation is all that is needed.
    if not carrier or unit.target not in unit.kernel.targets:
        return Compiled(carrier, problems)
    module: Module = carrier.host
    products.use_own_cache()
    driver.set_active(Driver(GPUTarget("cuda", capability(unit.target), 32)))
    try:
        asked = signatures.parse(unit.kernel.setting("signature"))
        compiled = [_compile(module, signature) for signature in asked]
        binary = products.binary_of(compiled[0])
    except InputError as error:
        return Compiled(None, (Problem(f":signature: {error}"),))
    except (Exception, SystemExit) as error:
        return Compiled(None, (_problem(error, module),))
    binary = binary._replace(kernel=module.name, target=unit.target, file=module.file, host=module)
    mistyped = (
        problem for pair in zip(asked, compiled, strict=True) for problem in _mistyped(*pair)
    )
    return Compiled(binary, (*problems, *mistyped))


def _compile(module: Module, signature: Signature) -> Any:
    """Have Triton prepare a launch with these arguments, and return the kernel that it compiles."""
    function, names = _function(module, signature, tuners=False)
    params = {param.name: param for param in function.params}
    known = [*params, *_OPTIONS]
    for name in signature.arguments():
        if name not in (params if name in signature.types else known):
            raise InputError(f"{signature.function} has no parameter {name}{suggest(name, known)}")
        if name in signature.types and params[name].is_constexpr:
            raise InputError(f"{name} is a constexpr, so it takes a value, as in {name}=128")
    values = {name: eval(text, names) for name, text in signature.arguments().items()}
    defaults = {name: param.default for name, param in params.items() if param.has_default}
    try:
        values = _configuration(module, signature, values) | values
    except (Exception, SystemExit):
        # An autotuner may need a GPU to list its configurations. A full signature can do without.
        if params.keys() - values.keys() - defaults.keys():
            raise
    values = defaults | values
    if absent := [name for name in params if name not in values]:
        ways = (f"{name}=..." if params[name].is_constexpr else f"{name}: ..." for name in absent)
        raise InputError(f"{signature.function} also needs {', '.join(ways)}")
    # A parameter called `grid` must be passed by position, and one called `num_warps` by name.
    leading = [values.pop(name) for name in takewhile(lambda name: name not in _OPTIONS, params)]
    return function.run(*leading, grid=None, warmup=True, **values)


def _mistyped(signature: Signature, compiled: Any) -> Iterator[Problem]:
    """Report each scalar whose type only an annotation could give, where there is none."""
    for param in compiled.src.fn.params:
        stated, passed = signature.types.get(param.name, ""), compiled.src.signature[param.name]
        if not param.annotation_type and (kind := signatures.never_inferred(stated)):
            yield Problem(
                f":signature: a launch passes {param.name} as {passed}, and never infers {kind}; "
                "to get that type, annotate the parameter in the function"
            )


def _function(module: Module, signature: Signature, *, tuners: bool) -> tuple[Any, dict[str, Any]]:
    """Return the function, and the names that its signature's values can use."""
    nodes = (node for text in signature.arguments().values() for node in ast.walk(ast.parse(text)))
    wanted = [signature.function, *(node.id for node in nodes if isinstance(node, ast.Name))]
    names = vars(module.create())
    tree = needed_for(wanted, module.text, tuners=tuners)
    exec(compile(tree, module.file, "exec", dont_inherit=True), names)
    if signature.function not in names:
        defined = [n.name for n in ast.parse(module.text).body if isinstance(n, ast.FunctionDef)]
        advice = suggest(signature.function, defined)
        raise InputError(f"the kernel defines no function {signature.function}{advice}")
    function = names[signature.function]
    while not tuners and not isinstance(function, JITFunction):
        if (function := getattr(function, "fn", None)) is None:
            raise InputError(f"{signature.function} is not a @triton.jit or @gluon.jit function")
    return function, NAMES | names


def _configuration(module: Module, signature: Signature, given: dict[str, Any]) -> dict[str, Any]:
    """Take an autotuner's first configuration that agrees with the signature, or else its first.

    Nothing can be timed without a GPU.
    """
    function = _function(module, signature, tuners=True)[0]
    while not isinstance(function, Autotuner | JITFunction):
        function = function.fn
    every: list[dict[str, Any]] = [c.all_kwargs() for c in getattr(function, "configs", ())] or [{}]
    agreeing = (each for each in every if all(given.get(n, v) == v for n, v in each.items()))
    return next(agreeing, every[0])


def _problem(error: BaseException, module: Module) -> Problem:
    message, line = products.compile_error(error, module.text) or (
        f"{type(error).__name__}: {error}",
        module.line_in(error),
    )
    if isinstance(error, ModuleNotFoundError) and error.name:
        message += f"; {how_to_get(error.name)}"
    # Triton ends an error of ptxas with a command line whose files are gone.
    message = message.partition("Repro command:")[0]
    return Problem(message.strip()[:_MAX_CHARACTERS], line)


#: Triton gives an integer the first of i32, i64 and u64 that can hold it.
_AT_LEAST = {"i64": 1 << 32, "u64": 1 << 63}


@dataclass
class Driver:
    """Tells Triton, and any code that asks, the target that the page states."""

    target: Any

    def get_current_target(self) -> Any:
        return self.target

    def get_current_device(self) -> int:
        return 0

    def get_current_stream(self, device: int) -> int:
        return 0

    def __getattr__(self, name: str) -> Any:
        raise RuntimeError(f"the function depends on driver.{name}, which needs a GPU")


@dataclass
class _Tensor:
    dtype: Any
    address: int = 0

    def data_ptr(self) -> int:
        return self.address


def _value(kind: str) -> Any:
    """Make a value of a type such as ``*fp32`` or ``i32:16``."""
    name, _, divisor = kind.partition(":")
    if name.startswith("*"):
        # Allocations are aligned, so a launch finds that 16 divides nearly every pointer.
        return _Tensor(tl.str_to_ty(name[1:], None), 8 if divisor == "1" else 0)
    if name in ("i1", "u1"):
        return True
    if name.startswith(("fp", "bf")):
        return 0.5
    # The number must not be 1, which Triton would make a constant.
    return _AT_LEAST.get(name, 0) + (16 if divisor == "16" else 3)


def _descriptor(element: str, box: list[int], layout: Any = None) -> Any:
    tensor = _value(f"*{element}"), box, [*(16 for _ in box[1:]), 1], box
    if layout is None:
        return TensorDescriptor(*tensor)
    return hopper.TensorDescriptor(*tensor, getattr(layout, "value", layout))


#: The names that every signature can use, beside those of its module.
NAMES = {
    "tl": tl,
    "gl": gl,
    "NVMMASharedLayout": gl.NVMMASharedLayout,
    "tiledoc_value": _value,
    "tiledoc_descriptor": _descriptor,
}
