"""Compares two host arrays, and describes how they differ."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np

from tiledoc.execute.worker.interop.dtypes import Array, holds_fill, is_float, is_integer

#: This many elements are compared at a time, so that the temporaries stay in the CPU's cache.
_CHUNK = 1 << 16
_PICTURE_ROWS, _PICTURE_COLUMNS = 16, 32


class Comparison(NamedTuple):
    wrong: Array
    #: The largest finite difference, among all elements.
    max_error: float
    #: The largest finite ratio of an element's difference to its tolerance.
    share: float
    #: The flat index of the wrong element that differs most.
    worst: int


def compare(
    actual: Array, expected: Array, rtol: float, atol: Array, equal_nan: bool, fill: int
) -> Comparison:
    """Compare two arrays of the same shape. ``atol`` may be any array that broadcasts to it."""
    flat = [np.broadcast_to(array, actual.shape).reshape(-1) for array in (actual, expected, atol)]
    wrong = np.empty(actual.size, bool)
    max_error, share, worst, worst_error = 0.0, 0.0, 0, -1.0
    for start in range(0, actual.size, _CHUNK):
        ours, theirs, allowed = (array[start : start + _CHUNK] for array in flat)
        with np.errstate(all="ignore"):
            bad, error, used = _differences(ours, theirs, rtol, allowed, equal_nan, fill)
        wrong[start : start + _CHUNK] = bad
        max_error, share = max(max_error, _largest(error)), max(share, _largest(used))
        if bad.any():
            ranked = np.where(bad, np.where(np.isnan(error), np.inf, error), -1)
            if ranked.max() > worst_error:
                worst, worst_error = start + int(ranked.argmax()), float(ranked.max())
    return Comparison(wrong.reshape(actual.shape), max_error, share, worst)


def _largest(values: Array) -> float:
    return float(values.max(where=values <= np.finfo(np.float64).max, initial=0))


def _differences(
    actual: Array, expected: Array, rtol: float, atol: Array, equal_nan: bool, fill: int
) -> tuple[Array, Array, Array]:
    """Return which elements are wrong, their errors, and each error as a share of its tolerance."""
    dtypes = (actual.dtype, expected.dtype)
    wide: Any = np.float64
    if any(dtype.kind == "c" for dtype in dtypes):
        wide = np.complex128
    elif any(is_integer(dtype) and dtype.itemsize == 8 for dtype in dtypes):
        wide = np.longdouble
    ours, theirs = actual.astype(wide), expected.astype(wide)
    error, allowed = np.abs(ours - theirs), atol + rtol * np.abs(theirs)
    if all(map(is_integer, dtypes)):
        right = actual == expected
    else:
        right = (ours == theirs) | (np.isfinite(error) & (error <= allowed))
        if equal_nan:
            right |= np.isnan(ours) & np.isnan(theirs) & ~holds_fill(actual, fill)
    if actual.dtype.kind == "b":
        right &= ~holds_fill(actual, fill)
    return ~right, error, error / allowed


def describe(actual: Array, expected: Array, found: Comparison, fill: int) -> str:
    count = int(found.wrong.sum())
    index = tuple(map(int, np.unravel_index(found.worst, actual.shape)))
    differing = actual[found.wrong]
    unwritten = int(holds_fill(differing, fill).sum())
    causes = [f"{unwritten:,} never written"] if unwritten else []
    if is_float(actual.dtype):
        with np.errstate(all="ignore"):
            nans = int(np.isnan(differing).sum()) - unwritten
        if nans > 0:
            causes.append(f"{nans:,} NaN")
    return (
        f"{count:,} of {actual.size:,} elements differ"
        + (f" ({', '.join(causes)})" if causes else "")
        + f"; the worst is at {list(index)}: got {_number(actual[index])}, "
        + f"expected {_number(expected[index])}"
    )


def _number(value: Any) -> str:
    return repr(float(value)) if value.dtype.itemsize < 4 and is_float(value.dtype) else str(value)


def picture(wrong: Array) -> str:
    """Draw where a matrix differs, in at most 16 lines of 32 characters.

    With more than two axes, all but the last count as rows.
    """
    if wrong.ndim < 2:
        return ""
    matrix = wrong.reshape(-1, wrong.shape[-1])
    rows, columns = matrix.shape
    height, width = -(-rows // _PICTURE_ROWS), -(-columns // _PICTURE_COLUMNS)
    lines = []
    for row in range(0, rows, height):
        cells = (matrix[row : row + height, c : c + width] for c in range(0, columns, width))
        marks = "".join("#" if cell.all() else "+" if cell.any() else "." for cell in cells)
        lines.append(f"{row:>{len(str(rows))}} {marks}")
    if height * width == 1:
        return "\n".join([*lines, "# wrong  . right"])
    return "\n".join([*lines, f"each mark is {height} × {width}: # all wrong  + some  . none"])
