"""Checks a Python kernel's syntax and names. This needs none of the libraries that it imports."""

from __future__ import annotations

import re

from tiledoc.languages.python.module import Module
from tiledoc.model.binary import Binary, Compiled, Problem
from tiledoc.model.diagnostics import suggest
from tiledoc.model.translation_unit import Unit
from tiledoc.processes import child
from tiledoc.project.imports import names_of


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
    return Compiled(binary._replace(host=module, launches_itself=True), _undefined(unit))


def _undefined(unit: Unit) -> tuple[Problem, ...]:
    """Find undefined names. They do not stop a run, which may never reach their lines."""
    if unit.kernel.is_continued:  # A later block may define the name, and is checked with this one.
        return ()
    unbound = names_of(unit.kernel.source).unbound
    words = set(re.findall(r"\w+", unit.kernel.source.text)) - unbound.keys()
    return tuple(
        Problem(f'the name "{name}" is not defined{suggest(name, words)}', line)
        for name, line in unbound.items()
    )
