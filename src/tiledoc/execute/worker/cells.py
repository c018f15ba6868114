"""Executes a script or a notebook cell by cell, and notes where each cell's output ends."""

from __future__ import annotations
import __future__

import ast
import builtins
import os
import sys
import warnings
from pathlib import Path
from types import CodeType, ModuleType
from typing import Any

from tiledoc import patches
from tiledoc.execute.worker.helpers import assertions
from tiledoc.execute.worker.interop.on_import import on_import
from tiledoc.execute.worker.magics import Magics
from tiledoc.execute.worker.state import SCRIPT, record_version, state
from tiledoc.model.run import Run
from tiledoc.model.text import END_OF_CELL, PLACE
from tiledoc.support import child

#: A script's record states the versions of those of these that it loaded.
_LIBRARIES = {"pandas": "pandas", "scipy": "SciPy", "torch": "PyTorch"}
#: The cell that is being executed, and how many items it has displayed.
_cell = _turn = 0


def main_module(run: Run) -> dict[str, Any]:
    """Make the process look as it would under ``python FILE``. Return the script's names."""
    # The file of a notebook such as `triton.ipynb` must not hide the library of that name.
    file = Path(f"{Path(run.source.path).name.removesuffix('.py')}.py")
    # Compilers of Python read a function's source again, from the file that its code names.
    for path in (Path(SCRIPT), file):
        if not path.exists():
            path.write_text(f"{run.source.canonical}\n", "utf-8")
    module = sys.modules["__main__"] = ModuleType("__main__", "")
    module.__file__ = str(file.absolute())
    sys.argv[:] = [file.name]
    vars(builtins).update(display=display, __magic__=Magics(vars(module)))
    on_import("IPython.display", _replace_display)
    # A warning would name a line of the code without its comments, or a folder of this machine.
    warnings.formatwarning = lambda message, kind, *_, **__: f"{kind.__name__}: {message}\n"
    return vars(module)


def _replace_display(module: ModuleType) -> None:
    patches.replace("IPython.display:display", lambda original: display, module)


def execute(run: Run, scope: dict[str, Any]) -> None:
    """A statement that spans several cells is executed with the last of them."""
    global _cell, _turn
    statements = assertions.counting(run.source.canonical, SCRIPT, scope).body
    lines, flags = run.source.canonical.encode().split(b"\n"), 0
    for cell in run.cells:
        own = [each for each in statements if (each.end_lineno or 0) <= cell.end]
        del statements[: len(own)]
        after = lines[(own[-1].end_lineno or 0) - 1][own[-1].end_col_offset :] if own else b""
        # A semicolon is how a notebook hides a value.
        shows_value = cell.shows_value and not after.lstrip().startswith(b";")
        try:
            with vars(builtins)["__magic__"].of_cell:
                flags |= _execute_cell(own, scope, flags, shows_value)
        except SystemExit as exit:  # Many a script ends with `sys.exit(main())`.
            if exit.code or cell.end < len(lines):
                raise
        except Exception as error:
            if not cell.may_raise:
                raise
            print(f"{type(error).__name__}: {error}")
        if not cell.defers_figures or cell.end == len(lines):
            collect()
        _mark(END_OF_CELL)
        _cell, _turn = _cell + 1, 0
    for name, title in _LIBRARIES.items():
        if version := getattr(sys.modules.get(name), "__version__", None):
            record_version(title, version)


def _execute_cell(
    statements: list[ast.stmt], scope: dict[str, Any], flags: int, shows_value: bool
) -> int:
    """Return the flags of any ``__future__`` import, which holds for the later cells too."""
    last = statements[-1] if statements and shows_value else None
    value = ast.Expression(last.value) if isinstance(last, ast.Expr) else None
    # With `pass` before it, a string at the start of a cell does not become the docstring.
    may_be_string = statements and isinstance(statements[0], ast.Expr)
    body = [*([ast.Pass()] if may_be_string else []), *statements[: -1 if value else None]]
    tree = ast.fix_missing_locations(ast.Module(body, []))
    code: CodeType = compile(tree, SCRIPT, "exec", flags, dont_inherit=True, optimize=0)
    exec(code, scope)
    result = value and eval(compile(value, SCRIPT, "eval", dont_inherit=True), scope)
    if result is not None:
        display(result)
    return code.co_flags & __future__.annotations.compiler_flag


def collect() -> None:
    for collector in state.collectors:
        collector()


def display(*values: object, **options: object) -> None:
    """Show values under the cell, as the function of this name does in Jupyter."""
    for value in values:
        any(present(value) for present in state.presenters)


def representation(value: object, kind: str) -> Any:
    """Return what a value offers to Jupyter as ``html``, ``png`` and so on, or None."""
    # Asking the type leaves out classes, and objects that claim to have every attribute.
    name = f"_repr_{kind}_"
    try:
        offered = getattr(value, name)() if hasattr(type(value), name) else None
    except NotImplementedError:  # This is another way to offer nothing.
        return None
    return offered[0] if isinstance(offered, tuple) else offered


def place() -> tuple[int, int]:
    """Return the cell and the turn of an item that is displayed now."""
    global _turn
    if state.job and state.job.run.cells:
        _mark(PLACE)
    _turn += 1
    return _cell, _turn - 1


def _mark(mark: str) -> None:
    if not state.under:  # An instrument may be reading the output, which no page shows.
        child.flush()
        os.write(1, mark.encode())
