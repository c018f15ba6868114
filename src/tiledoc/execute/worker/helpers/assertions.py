"""Counts a run's ``assert`` statements, and the testing functions of libraries, as checks.

They keep their own meaning: one that fails raises what it always raises, and a run may catch that.
"""

from __future__ import annotations

import ast
import functools
import inspect
import re
import sys
from collections.abc import Callable, Mapping
from contextlib import suppress
from traceback import StackSummary
from types import ModuleType
from typing import Any

import numpy as np

from tiledoc import patches
from tiledoc.execute.worker.helpers.checking import first_argument, keep
from tiledoc.execute.worker.helpers.comparison import compare
from tiledoc.execute.worker.interop import pytorch
from tiledoc.execute.worker.interop.dtypes import is_numeric, to_host
from tiledoc.execute.worker.interop.on_import import on_import
from tiledoc.execute.worker.state import MAX_LABEL, SCRIPT, current_line, is_module, state
from tiledoc.model.record import Check
from tiledoc.model.text import printable

#: Decorators whose functions become device code, which cannot call back into Python.
_COMPILES = re.compile(r"jit\b|\bkernel\b|\bfunction\b")
#: What an ``assert`` can say of an array without a look at its values.
_OF_LAYOUT = re.compile(
    r"[\w.]+\.((dtype|device) == [\w.]+|shape|stride|ndim|is_cuda|is_contiguous)\b"
    r"|\b(and|or|not|in|len)\b"
)
_HOOK, _AROUND = "__tiledoc_assert__", "__tiledoc_statement__"
_depth = 0


class _Counting(ast.NodeTransformer):
    """Turns ``assert test`` into ``assert hook(test, "test")``."""

    def visit_FunctionDef(self, node: ast.FunctionDef) -> ast.AST:
        compiled = any(_COMPILES.search(ast.unparse(each)) for each in node.decorator_list)
        return node if compiled else self.generic_visit(node)

    def visit_Assert(self, node: ast.Assert) -> ast.AST:
        if _can_check(node.test):
            label = ast.Constant(ast.unparse(node.test))
            call = ast.Call(ast.Name(_HOOK, ast.Load()), [node.test, label], [])
            node.test = ast.copy_location(call, node.test)
        return node


def _can_check(test: ast.expr) -> bool:
    """Whether a test may depend on what a kernel has computed.

    A run's test of a shape is left to the control, which warns of it. In a script, it is a
    wrapper's guard, and a control could take minutes to find that out.
    """
    if state.job and state.job.run.cells and not state.job.run.on_cpu:
        rest = _OF_LAYOUT.sub("", ast.unparse(test))
        if not re.search(r"[^\W\d]", rest):
            return False
    return not isinstance(test, ast.Constant | ast.Tuple)


def counting(text: str, file: str, scope: dict[str, Any]) -> ast.Module:
    """Parse code so that, executed in ``scope``, it counts each ``assert`` that holds."""
    scope[_HOOK] = _asserted
    tree: ast.Module = _Counting().visit(ast.parse(text, file))
    return tree


def execute(text: str, file: str, scope: dict[str, Any]) -> None:
    """Execute a run's own code, counting each ``assert`` in it that holds."""
    tree = counting(text, file, scope)
    if state.watcher and file != SCRIPT:
        scope[_AROUND] = state.watcher.earlier_statement
        tree.body = list(map(_surrounded, tree.body))
    tree = ast.fix_missing_locations(tree)
    exec(compile(tree, file, "exec", dont_inherit=True, optimize=0), scope)


def _surrounded(statement: ast.stmt) -> ast.stmt:
    if isinstance(statement, ast.ImportFrom):  # One from `__future__` must stay at the top level.
        return statement
    around = ast.withitem(ast.Call(ast.Name(_AROUND, ast.Load()), [], []))
    return ast.copy_location(ast.With([around], [statement]), statement)


def is_refuted(error: BaseException, frames: StackSummary) -> bool:
    """Whether an exception is the failure of something that would have counted as a check."""
    file = frames[-1].filename
    own = file.startswith(SCRIPT.removesuffix(">")) or is_module(file)
    wrapped = any((frame.filename, frame.name) == (__file__, "counted") for frame in frames)
    return isinstance(error, AssertionError) and (own or wrapped)


def _asserted(value: object, test: str) -> bool:
    if not (held := bool(value)) or state.timing:
        return held
    entry = Check(printable(test)[:MAX_LABEL], current_line(), True, [], "", 0, 0, 0, kind="assert")
    if entry not in state.record.checks:
        keep(entry)
    return held


def _count_calls(module: ModuleType) -> None:
    for name in patches.ASSERTIONS[module.__name__]:
        count = functools.partial(_counted, kind=f"{module.__name__}.{name}")
        patches.replace(f"{module.__name__}:{name}", count, module)


def _counted(function: Callable[..., Any], kind: str) -> Callable[..., Any]:
    @functools.wraps(function)
    def counted(*args: Any, **kwargs: Any) -> None:
        global _depth
        _depth += 1
        try:
            function(*args, **kwargs)
        finally:
            _depth -= 1
        if not _depth:  # CuPy's functions call NumPy's.
            given = inspect.signature(function).bind(*args, **kwargs)
            given.apply_defaults()
            label = printable(first_argument(sys._getframe(1)))[:MAX_LABEL]
            entry = Check(label, current_line(), True, [], "", 0, 0, 0, kind=kind)
            with suppress(ValueError):  # `assert_equal` also takes lists that are no arrays.
                _describe(entry, given.arguments)
            # Two empty arrays are always equal, so comparing them checks nothing.
            if 0 not in entry.shape:
                keep(entry)

    return counted


def _describe(entry: Check, given: Mapping[str, Any]) -> None:
    """Add the tolerances and the error, where the two values are arrays of numbers."""
    actual, expected = list(given.values())[:2]
    rtol, atol = given.get("rtol", 0), given.get("atol", 0)
    if "decimal" in given:
        atol = 1.5 * 10.0 ** -given["decimal"]
    if entry.kind.startswith("torch"):
        if pytorch.is_tensor(actual) and pytorch.is_tensor(expected):
            pytorch.measure(entry, actual, expected, rtol, atol)
        return
    ours, theirs = np.broadcast_arrays(to_host(actual), to_host(expected))
    if is_numeric(ours.dtype) and is_numeric(theirs.dtype):
        entry.shape, entry.dtype = list(ours.shape), ours.dtype.name
        entry.rtol, entry.atol = float(np.max(rtol)), float(np.max(atol))
        found = compare(ours, theirs, entry.rtol, np.asarray(atol, float), True, state.fill)
        entry.max_error, entry.share = found.max_error, found.share


for _name in patches.ASSERTIONS:
    on_import(_name, _count_calls)
