"""Picks the statements of a module that some of its names depend on.

A Triton file usually imports PyTorch, asks for a GPU and launches its kernels as it is imported.
Compiling a function with no GPU has to leave all of that out.
"""

from __future__ import annotations

import ast
import symtable
from collections.abc import Iterable, Iterator

#: Methods by which a top-level statement adds to a value that another one made.
_MUTATORS = ("append", "extend", "update")


def needed_for(names: Iterable[str], text: str, *, tuners: bool) -> ast.Module:
    """Return the statements that some names depend on.

    Without ``tuners``, a ``jit`` function loses the decorators above that one.
    """
    statements = [part for node in ast.parse(text).body for part in _split(node)]
    for node in () if tuners else statements:
        if isinstance(node, ast.FunctionDef):
            marks = ["jit" in ast.unparse(each).partition("(")[0] for each in node.decorator_list]
            del node.decorator_list[: marks.index(True) if any(marks) else 0]
    uses = [_uses(node) for node in statements]
    wanted, chosen = {"*", *names}, set[int]()
    while more := {n for n, (made, _) in enumerate(uses) if made & wanted} - chosen:
        chosen |= more
        wanted.update(*(uses[n][1] for n in more))
    return ast.Module([statements[n] for n in sorted(chosen)], [])


def read_by_kernels(text: str) -> set[str]:
    """Return the globals that the bodies of a module's ``jit`` functions read."""
    try:
        functions = (n for n in ast.walk(ast.parse(text)) if isinstance(n, ast.FunctionDef))
        kernels = (f for f in functions if any("jit" in ast.unparse(d) for d in f.decorator_list))
        tables = [symtable.symtable(ast.unparse(kernel), "", "exec") for kernel in kernels]
    except (SyntaxError, ValueError, RecursionError):  # Compiling reports it.
        return set()
    return {name for top in tables for body in top.get_children() for name in _globals_read(body)}


def _split(node: ast.stmt) -> Iterator[ast.stmt]:
    """Split a statement such as ``import torch, triton`` into one for each module."""
    if isinstance(node, ast.Import):
        yield from (ast.copy_location(ast.Import([alias]), node) for alias in node.names)
    else:
        yield node


def _uses(node: ast.stmt) -> tuple[set[str], set[str]]:
    """Return the names that a statement sets, and those that it reads. ``*`` means any name."""
    if isinstance(node, ast.ImportFrom) and "*" in node.names[0].name:
        return {"*"}, set()
    if isinstance(node, ast.ImportFrom) and node.module == "__future__":
        return {"*"}, set()
    if isinstance(node, ast.If) and "__name__" in ast.unparse(node.test):
        return set(), set()
    top = symtable.symtable(ast.unparse(node), "", "exec")
    made = {s.get_name() for s in top.get_symbols() if s.is_assigned() or s.is_imported()}
    for call in () if isinstance(node, ast.FunctionDef | ast.ClassDef) else ast.walk(node):
        if isinstance(call, ast.Attribute) and call.attr in _MUTATORS:
            made.add(ast.unparse(call.value))
    return made, set(_globals_read(top))


def _globals_read(table: symtable.SymbolTable) -> Iterator[str]:
    yield from (s.get_name() for s in table.get_symbols() if s.is_global() and s.is_referenced())
    for inner in table.get_children():
        yield from _globals_read(inner)
