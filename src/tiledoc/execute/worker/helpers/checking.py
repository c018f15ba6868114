"""The ``check`` helper."""

from __future__ import annotations

import ast
import inspect
import linecache
import math
import sys
from types import FrameType
from typing import Any

import numpy as np

from tiledoc.execute.errors import CheckError
from tiledoc.execute.worker.helpers.comparison import compare, describe, picture
from tiledoc.execute.worker.interop.dtypes import Array, is_integer, is_numeric, to_host
from tiledoc.execute.worker.state import MAX_LABEL, current_line, fail, state
from tiledoc.model.record import MAX_LISTED, Check, Failure
from tiledoc.model.text import printable


def check(
    actual: Any,
    expected: Any,
    rtol: float = 0,
    atol: Any = 0,
    *,
    equal_nan: bool = False,
    label: str | None = None,
) -> None:
    """Fail the run unless each difference is at most ``atol + rtol * abs(expected)``.

    Integers compare exactly, and shapes must agree. ``atol`` may be an array.
    """
    allowed = to_host(atol).astype(np.float64)
    if not all(0 <= bound < math.inf for bound in (rtol, allowed.min(), allowed.max())):
        raise ValueError("rtol and atol must be finite, and not negative")
    ours, theirs = _numbers(actual, "actual"), _numbers(expected, "expected")
    exact = is_integer(ours.dtype) and is_integer(theirs.dtype)
    entry = Check(
        label=printable(str(label or first_argument(sys._getframe(1))))[:MAX_LABEL],
        line=current_line(),
        passed=False,
        shape=list(ours.shape),
        dtype=ours.dtype.name,
        rtol=0.0 if exact else float(rtol),
        atol=0.0 if exact else float(allowed.max()),
        max_error=0.0,
    )
    try:
        for guard in state.guards:
            guard()
        if ours.shape != theirs.shape:
            problem = f"has shape {ours.shape}, but the expected value has {theirs.shape}"
            raise CheckError(f"{entry.label} {problem}; shapes must agree, not just broadcast")
        if not ours.size:
            raise CheckError(f"{entry.label} is empty, so there is nothing to check")
        found = compare(ours, theirs, float(rtol), allowed, equal_nan, state.fill)
        entry.max_error, entry.share = found.max_error, found.share
        if found.wrong.any():
            difference = describe(ours, theirs, found, state.fill)
            raise CheckError(f"{entry.label}: {difference}", picture(found.wrong))
        entry.passed = True
    except CheckError as error:
        fail(Failure("failed-check", str(error), entry.line, picture=error.picture))
        keep(entry)
        raise
    keep(entry)


def _numbers(value: Any, role: str) -> Array:
    array = to_host(value)
    if not is_numeric(array.dtype):
        raise TypeError(f"check compares numbers, but its {role} value is {type(value).__name__}")
    return array


def keep(entry: Check) -> None:
    """Add a check to the record.

    Once the list is full, a check that passed only raises the error of the last one on its line.
    """
    checks = state.record.checks
    same = (check for check in reversed(checks) if check.line == entry.line)
    if len(checks) >= MAX_LISTED and entry.passed and (last := next(same, None)):
        last.max_error = max(last.max_error, entry.max_error)
        last.share = max(last.share or 0, entry.share or 0)
    else:
        checks.append(entry)


def first_argument(caller: FrameType) -> str:
    """Return the source text of the first argument of the call that the caller is making."""
    place = inspect.getframeinfo(caller, context=0).positions
    lines = linecache.getlines(caller.f_code.co_filename)
    if place and place.lineno and lines:
        text = "".join(lines[place.lineno - 1 : place.end_lineno]).encode()[place.col_offset :]
        beyond = len(lines[(place.end_lineno or 1) - 1].encode()) - (place.end_col_offset or 0)
        try:
            call = ast.parse(text[: len(text) - beyond], mode="eval").body
        except SyntaxError:
            return "result"
        if isinstance(call, ast.Call) and call.args:
            return ast.unparse(call.args[0])
    return "result"
