"""A machine that only executes archives needs no more than the manual's page on CI names."""

import ast
import sys
from pathlib import Path

from support.project import REPOSITORY

SOURCE = REPOSITORY / "src"
#: CuPy brings NumPy and cuda-pathfinder with it.
ALWAYS = {"cupy", "numpy", "cuda", "ml_dtypes"}
#: These are imported only for a run that uses them.
FOR_SOME_RUNS = {"cupti", "cutlass", "torch", "triton", "tvm_ffi", "tvm_tirx"}
#: The files that can be executed there, from the command down to each instrument and loader.
ON_A_RUNNER = ("cli.py", "gpu.py", "commands/run.py", "execute/**/*.py", "outputs/*.py")
ON_A_RUNNER += ("languages/**/loading.py", "instruments/*/observer.py", "instruments/*/worker.py")


def imports(node, *, lazy):
    """Every module that a file imports as it loads, and with ``lazy`` also in its functions."""
    match node:
        case ast.Import():
            yield from (alias.name for alias in node.names)
        case ast.ImportFrom():
            yield from (f"{node.module}.{alias.name}" for alias in node.names)
        case ast.If(ast.Name("TYPE_CHECKING")):
            pass
        case _ if lazy or not isinstance(node, ast.FunctionDef):
            for child in ast.iter_child_nodes(node):
                yield from imports(child, lazy=lazy)


def test_what_a_runner_imports_needs_only_what_the_manual_says():
    package = SOURCE / "tiledoc"
    roots = {path for pattern in ON_A_RUNNER for path in package.glob(pattern)}
    # The command line loads every command, to list their options.
    pending, seen, needed = [*roots, *package.glob("commands/*.py")], set(), {}
    while pending:
        if (path := pending.pop()) in seen or not path.is_file():
            continue
        seen.add(path)
        for module in imports(ast.parse(path.read_text("utf-8")), lazy=path in roots):
            parts = module.split(".")
            needed.setdefault(parts[0], path.relative_to(SOURCE))
            for step in (Path(*parts[:end]) for end in range(1, len(parts) + 1)):
                pending += [SOURCE / step / "__init__.py", SOURCE / f"{step}.py"]
    allowed = {"tiledoc", *sys.stdlib_module_names, *ALWAYS, *FOR_SOME_RUNS}
    assert needed.keys() >= ALWAYS
    assert {name: path for name, path in needed.items() if name not in allowed} == {}
