"""Reads Python source: its syntax, its names, and the modules that it might import."""

from __future__ import annotations

import ast
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple

from tiledoc.model.diagnostics import InputError
from tiledoc.model.source import Source

#: Code that uses one of these can define names in ways that nobody can foresee.
_DYNAMIC = {"exec", "globals", "locals", "vars"}
_MODULE = r"[\w -]+(\.[\w -]+)*"


class Names(NamedTuple):
    #: The names that the code defines at its top level, or None if it could define any name.
    bound: set[str] | None
    #: The names that it reads but does not define, each with the line of its first use.
    unbound: dict[str, int]


def module_files(stem: str) -> tuple[str, str]:
    return f"{stem}/__init__.py", f"{stem}.py"


def parse_python(source: Source) -> ast.Module:
    try:
        return ast.parse(source.text)
    except (SyntaxError, ValueError, RecursionError, MemoryError) as error:
        message = getattr(error, "msg", error)
        line = getattr(error, "lineno", None) or 1
        raise InputError(f"{type(error).__name__}: {message}", source.at(line)) from None


def imported(source: Source, package: str) -> Iterator[str]:
    """List every module that a source might load, with the packages that contain them."""
    if "import" not in source.text:
        return
    for node in ast.walk(parse_python(source)):
        names: list[str] = []
        if isinstance(node, ast.Import):
            names = [alias.name for alias in node.names]
        elif isinstance(node, ast.ImportFrom):
            parts = package.split(".")
            base = parts[: len(parts) - node.level + 1] if node.level else []
            names = [".".join(filter(None, [*base, node.module, a.name])) for a in node.names]
        elif isinstance(node, ast.Call):
            names = _imported_by_call(node)
        for name in names:
            parts = name.split(".")
            yield from (".".join(parts[: n + 1]) for n in range(len(parts)))


def _imported_by_call(call: ast.Call) -> list[str]:
    """Read ``import_module("03-copy")``, which is how people import a file with such a name."""
    match call:
        case ast.Call(
            ast.Name(function) | ast.Attribute(_, function), [ast.Constant(str(name)), *_]
        ) if function in ("import_module", "__import__") and re.fullmatch(_MODULE, name):
            return [name]
        # This is what a notebook's `%time import helpers` becomes.
        case ast.Call(ast.Attribute(ast.Name("__magic__"), "time"), [ast.Constant(str(code))]):
            with suppress(InputError):  # The run reports a syntax error, at its line.
                return list(imported(Source(code, ""), ""))
    return []


def names_of(source: Source) -> Names:
    from pyflakes.checker import Checker, ModuleScope
    from pyflakes.messages import UndefinedName

    try:
        tree = ast.parse(source.text)
        # Importing sets these too. Any module is allowed them, so the answer depends on text alone.
        checker = Checker(tree, builtins=["__cached__", "__path__"])
    # A syntax error is reported when the code is executed.
    except (SyntaxError, ValueError, RecursionError):
        return Names(None, {})
    scope = next(each for each in checker.deadScopes if isinstance(each, ModuleScope))
    used = {node.id for node in ast.walk(tree) if isinstance(node, ast.Name)}
    if scope.importStarred or used & _DYNAMIC:
        return Names(None, {})
    unbound: dict[str, int] = {}
    for message in sorted(checker.messages, key=lambda message: (message.lineno, message.col)):
        if isinstance(message, UndefinedName):
            unbound.setdefault(message.message_args[0], message.lineno)
    return Names(set(scope), unbound)
