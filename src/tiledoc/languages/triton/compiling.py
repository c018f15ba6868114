"""The process that compiles Triton for a ``:signature:``. It needs neither a GPU nor PyTorch."""

from __future__ import annotations

import ast
from typing import Any, NamedTuple

import triton
from triton.backends.compiler import GPUTarget
from triton.backends.nvidia.compiler import CUDAOptions
from triton.compiler import ASTSource
from triton.experimental.gluon._runtime import GluonASTSource
from triton.runtime import Autotuner, JITFunction, driver

from tiledoc.languages.python.compiling import checked
from tiledoc.languages.python.module import Module
from tiledoc.languages.triton import products, signatures
from tiledoc.languages.triton.needed import needed_for
from tiledoc.languages.triton.signatures import Signature
from tiledoc.model.arch import capability
from tiledoc.model.binary import Binary, Compiled, Problem
from tiledoc.model.diagnostics import InputError, suggest
from tiledoc.model.packages import how_to_get
from tiledoc.model.translation_unit import Unit

_MAX_CHARACTERS = 1000


class _Offline(NamedTuple):
    """Stands for Triton's driver, so that code which asks for the target learns the stated one."""

    target: Any

    def get_current_target(self) -> Any:
        return self.target

    def __getattr__(self, name: str) -> Any:
        raise RuntimeError(f"the function depends on driver.{name}, which needs a GPU")


def compile_unit(unit: Unit) -> Compiled:
    carrier, problems = checked(unit)
    # For a GPU that `:arch:` does not name, the run's own compilation is all that is needed.
    if not carrier or unit.target not in unit.kernel.targets:
        return Compiled(carrier, problems)
    module: Module = carrier.host
    products.use_own_cache()
    target = GPUTarget("cuda", capability(unit.target), 32)
    driver.set_active(_Offline(target))
    try:
        asked = signatures.parse(unit.kernel.setting("signature"))
        binary, *_ = [_compile(module, signature, target) for signature in asked]
    except InputError as error:
        return Compiled(None, (Problem(f":signature: {error}"),))
    except (Exception, SystemExit) as error:
        return Compiled(None, (_problem(error, module),))
    binary = binary._replace(kernel=module.name, target=unit.target, file=module.file, host=module)
    return Compiled(binary, problems)


def _compile(module: Module, signature: Signature, target: Any) -> Binary:
    function, names = _function(module, signature, tuners=False)
    values = {name: eval(text, names) for name, text in signature.values.items()}
    params = {param.name: param for param in function.params}
    known = [*params, *CUDAOptions.__dataclass_fields__]
    for name in (*signature.types, *values):
        if name not in (params if name in signature.types else known):
            raise InputError(f"{signature.function} has no parameter {name}{suggest(name, known)}")
    defaults = {name: param.default for name, param in params.items() if param.has_default}
    if params.keys() - signature.types.keys() - values.keys() - defaults.keys():
        values = _first_configuration(module, signature) | values
    values = {n: value for n, value in defaults.items() if n not in signature.types} | values
    if absent := [name for name in params if name not in signature.types and name not in values]:
        ways = (f"{name}=..." if params[name].is_constexpr else f"{name}: ..." for name in absent)
        raise InputError(f"{signature.function} also needs {', '.join(ways)}")

    types, divisible = dict.fromkeys(params, "constexpr"), {}
    for name, kind in signature.types.items():
        if params[name].is_constexpr:
            raise InputError(f"{name} is a constexpr, so it takes a value, as in {name}=128")
        types[name] = kind.removesuffix(":16").removesuffix(":1")
        # Allocations are aligned, so a launch finds that 16 divides nearly every pointer.
        if kind.endswith(":16") or (kind.startswith("*") and not kind.endswith(":1")):
            divisible[(params[name].num,)] = [["tt.divisibility", 16]]
    constants = {name: value for name, value in values.items() if name in params}
    options = {n: v for n, v in values.items() if n in CUDAOptions.__dataclass_fields__}
    source = GluonASTSource if function.is_gluon() else ASTSource
    compiled = triton.compile(source(function, types, constants, divisible), target, options)
    return products.binary_of(compiled)


def _function(module: Module, signature: Signature, *, tuners: bool) -> tuple[Any, dict[str, Any]]:
    """Return the function, and the names that its signature's values can use."""
    nodes = (node for text in signature.values.values() for node in ast.walk(ast.parse(text)))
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
    return function, {"tl": triton.language, **names}


def _first_configuration(module: Module, signature: Signature) -> dict[str, Any]:
    """Take an autotuner's first configuration, because nothing can be timed without a GPU."""
    function = _function(module, signature, tuners=True)[0]
    while not isinstance(function, Autotuner | JITFunction):
        function = function.fn
    return dict(function.configs[0].all_kwargs()) if isinstance(function, Autotuner) else {}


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
