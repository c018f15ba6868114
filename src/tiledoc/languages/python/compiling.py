"""Checks a Python kernel's syntax and names. This needs none of the libraries that it imports."""

from __future__ import annotations

import re

from tiledoc.languages.imports import names_of
from tiledoc.languages.python.module import Module
from tiledoc.model.binary import Binary, Compiled, Problem
from tiledoc.model.diagnostics import suggest
from tiledoc.model.translation_unit import Unit
from tiledoc.support import child

#: These decorators make a kernel whose launches are sure to be recognised, as do the broader ones
#: in a language that has hooks in its library. ``@cute.jit`` also marks host functions.
_KERNEL = re.compile(r"^\s*@((triton|cuda)\.jit|wp\.kernel)\b", re.MULTILINE)
_HOOKED_KERNEL = re.compile(r"^\s*@(?!cute\.jit)[\w.]*\b(jit|kernel)\b", re.MULTILINE)


def compile_unit(unit: Unit) -> Compiled:
    child.offer_reuse()
    return checked(unit)


def checked(unit: Unit) -> Compiled:
    """Check a module, and return a binary with no code that carries it to its runs."""
    module = Module.of(unit)
    try:
        module.code()
    except (SyntaxError, ValueError, RecursionError, MemoryError) as error:
        message = f"{type(error).__name__}: {getattr(error, 'msg', error)}"
        return Compiled(None, (Problem(message, getattr(error, "lineno", None) or 1),))
    binary = Binary(module.name, unit.target, b"", "", (), "", module.file)
    defines = _defines_kernels(module, unit.kernel.language)
    binary = binary._replace(host=module, launches_itself=True, defines_kernels=defines)
    return Compiled(binary, _undefined(unit))


def _defines_kernels(module: Module, language: str) -> bool:
    own = "\n".join(module.text.split("\n")[-module.blocks[-1][1] :])
    if language != "python":
        return bool(_HOOKED_KERNEL.search(own))
    return bool(_KERNEL.search(own)) or ("__global__" in own and "namespace" not in own)


def _undefined(unit: Unit) -> tuple[Problem, ...]:
    """Find undefined names. They do not stop a run, which may never reach their lines."""
    # A later block may define the name, and is checked with this one. A script is checked as a run,
    # and a package's function takes names from its module.
    if unit.kernel.is_continued or unit.kernel.is_script or unit.kernel.package:
        return ()
    unbound = names_of(unit.kernel.source).unbound
    words = set(re.findall(r"\w+", unit.kernel.source.text)) - unbound.keys()
    return tuple(
        Problem(f'the name "{name}" is not defined{suggest(name, words)}', line)
        for name, line in unbound.items()
    )
