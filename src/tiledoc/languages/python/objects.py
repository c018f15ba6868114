"""Finds a function of a Python package from its dotted name, without importing the package."""

from __future__ import annotations

import ast
import re
from collections.abc import Iterator, Sequence
from importlib.util import find_spec, resolve_name
from pathlib import Path
from typing import NamedTuple

from tiledoc.languages.imports import module_files, parse_python
from tiledoc.model.diagnostics import InputError, suggest
from tiledoc.model.source import Source, locate

Definition = ast.FunctionDef | ast.ClassDef


class Found(NamedTuple):
    #: Where it is defined, as ``module:name``.
    target: str
    #: Its text, with its decorators.
    source: Source
    #: The folder that holds its top-level package.
    root: Path
    #: Every file that was read to find it.
    files: tuple[Path, ...]


def dotted_name(value: str) -> str:
    if not re.fullmatch(r"\w+([.:]\w+)+", value):
        raise InputError(f'expected a name such as package.module.function, not "{value}"')
    return value.replace(":", ".")


def find(name: str, files: tuple[Path, ...] = ()) -> Found:
    """Follow a name through any ``from ... import`` that passes it on, to its definition."""
    root, parts = root_of(name.partition(".")[0]), name.split(".")
    for count in range(len(parts) - 1, 0, -1):
        candidates = (locate(each, [root]) for each in module_files("/".join(parts[:count])))
        if path := next(filter(None, candidates), None):
            break
    else:
        raise InputError(f"there is no Python file for {name.rpartition('.')[0]} in {root}")
    module, inner, source = ".".join(parts[:count]), parts[count:], Source.read(path)
    body = parse_python(source).body
    if lines := _span(body, inner):
        text = "\n".join(source.lines[lines.start - 1 : lines.stop - 1])
        own = Source.clean(text, *source.at(lines.start))
        return Found(f"{module}:{'.'.join(inner)}", own, root, (*files, path))
    package = module if path.stem == "__init__" else module.rpartition(".")[0]
    for node in (node for node in _statements(body) if isinstance(node, ast.ImportFrom)):
        for alias in node.names if files.count(path) < 2 else ():
            if (alias.asname or alias.name) == inner[0] and (package or not node.level):
                origin = resolve_name("." * node.level + (node.module or ""), package)
                return find(".".join([origin, alias.name, *inner[1:]]), (*files, path))
    known = [node.name for node in _statements(body) if isinstance(node, Definition)]
    known += [each.stem for each in path.parent.glob("*.py") if path.stem == "__init__"]
    raise InputError(f'{module} defines no "{".".join(inner)}"{suggest(inner[0], known)}')


def lines_in(path: Path, name: str) -> range:
    """Return the lines of a file that hold the definition of ``name``, such as ``Class.f``."""
    return _span(ast.parse(path.read_bytes()).body, name.split("."))


def root_of(package: str) -> Path:
    """Return the folder that holds a top-level package."""
    try:
        spec = find_spec(package)
    except ValueError:  # This is a mock, such as one of autodoc_mock_imports.
        spec = None
    folders = spec and spec.submodule_search_locations
    if not (place := next(iter(folders), None) if folders else spec and spec.origin):
        advice = "install it, or add its folder to sys.path in conf.py"
        raise InputError(f'there is no package "{package}"; {advice}')
    return Path(place).absolute().parent


def _statements(body: Sequence[ast.AST]) -> Iterator[ast.AST]:
    """List a scope's statements, with those under ``if``, ``try`` and ``with``."""
    for node in body:
        yield node
        if isinstance(node, ast.If | ast.Try | ast.ExceptHandler | ast.With):
            yield from _statements(list(ast.iter_child_nodes(node)))


def _span(body: Sequence[ast.AST], names: Sequence[str]) -> range:
    found = [n for n in _statements(body) if isinstance(n, Definition) and n.name == names[0]]
    if len(found) > 1:
        problem = f'"{names[0]}" is defined {len(found)} times, so it is not clear which one runs'
        raise InputError(problem)
    if not found or names[1:]:
        return _span(found[0].body, names[1:]) if found else range(0)
    first = min(each.lineno for each in (found[0], *found[0].decorator_list))
    return range(first, (found[0].end_lineno or first) + 1)
