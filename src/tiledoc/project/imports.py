"""Reads Python source: its syntax, and the modules that it might import."""

from __future__ import annotations

import ast
from collections.abc import Iterator

from tiledoc.model.diagnostics import InputError
from tiledoc.model.source import Source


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
    """Every module that a source might load, with the packages above it."""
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
        for name in names:
            parts = name.split(".")
            yield from (".".join(parts[: n + 1]) for n in range(len(parts)))
