"""Decides whether the records bear out the condition of a claim, on each GPU that has them."""

from __future__ import annotations

import math
import operator
from collections.abc import Callable, Mapping
from enum import IntEnum
from functools import partial
from itertools import product
from typing import NamedTuple

from tiledoc.instruments.profile import counters
from tiledoc.model import units
from tiledoc.model.diagnostics import InputError
from tiledoc.model.phrases import gettext
from tiledoc.project import conditions
from tiledoc.project.conditions import Comparison, Junction, Operand
from tiledoc.project.measurements import Found, Term, Value, look_up
from tiledoc.project.results import Status

_ARITHMETIC = {"+": operator.add, "-": operator.sub, "*": operator.mul, "/": operator.truediv}
#: For each comparison, the signs that the left side minus the right side may have.
_ACCEPTED = {"<": {-1}, "<=": {-1, 0}, "==": {0}, "!=": {-1, 1}, ">=": {0, 1}, ">": {1}}
_TEXTS: dict[str, Callable[[float], str]] = {
    "number": lambda amount: (
        f"{amount:,.0f}" if amount.is_integer() else units.three_digits(amount)
    ),
    "times": units.times,
    "percent": lambda share: counters.percent(100 * share),
    "seconds": units.duration,
    "flop rate": lambda rate: units.tflops(rate, 1),
    "byte rate": lambda rate: units.bandwidth(rate, 1),
    "bytes": lambda size: counters.text("dram_bytes", size),
}


class Truth(IntEnum):
    """In this order, ``and`` takes the least of its parts, and ``or`` the greatest."""

    FALSE = 0
    #: The spread of the timings allows both answers.
    NOT_SHOWN = 1
    HOLDS = 2


_SYMBOLS = {Truth.FALSE: "✗", Truth.NOT_SHOWN: "?", Truth.HOLDS: "✓"}


class Judgement(NamedTuple):
    #: What the page adds to the claim's words. This is empty if it holds wherever it was measured.
    mark: str
    #: The condition, and then the verdict and the numbers of each GPU.
    evidence: str
    #: The end of a warning that starts with the claim's words.
    problem: str = ""


class _Range(NamedTuple):
    """A value from the medians, and the least and the most that it is within the quartiles."""

    median: float
    low: float
    high: float


class _Outcome(NamedTuple):
    truth: Truth
    #: The comparison with its numbers in place of its terms.
    shown: str
    #: The same for a warning, which also names the terms.
    explained: str


def judge(text: str, statuses: Mapping[str, Status]) -> Judgement:
    condition = conditions.parse(text)
    parts = conditions.comparisons(condition)
    lines, problems, truths = [" ".join(text.split())], [], {}
    for arch in _architectures(parts, statuses):
        looked = [look_up(p.terms(), statuses, "" if _names_arch(p) else arch) for p in parts]
        if len(found := list(filter(None, looked))) < len(parts):
            continue
        outcomes = dict(zip(parts, map(_compare, parts, found), strict=True))
        device = " and ".join(dict.fromkeys(r.device.name for f in found for r in f.records))
        truth = truths[device] = _truth(condition, outcomes)
        verdict = {
            Truth.HOLDS: gettext("Holds on %(device)s"),
            Truth.NOT_SHOWN: gettext("Within the spread of the timings on %(device)s"),
            Truth.FALSE: gettext("False on %(device)s"),
        }[truth] % {"device": device}
        methods = "; ".join(dict.fromkeys(each.method for each in found if each.method))
        lines.append(f"{verdict} ({methods}):" if methods else f"{verdict}:")
        lines += [f"{_SYMBOLS[each.truth]} {each.shown}" for each in outcomes.values()]
        if truth != Truth.HOLDS:
            why = "; ".join(o.explained for o in outcomes.values() if o.truth != Truth.HOLDS)
            state = "false" if truth == Truth.FALSE else "not shown beyond the timings' spread"
            problems.append(f"is {state} on {device}: {why}")
    if holding := " and ".join(name for name, truth in truths.items() if truth == Truth.HOLDS):
        mark = gettext("holds only on %(device)s") % {"device": holding} if problems else ""
        problems += [f"holds only on {holding}"] if problems else []
    elif truths:
        mark = gettext("false") if min(truths.values()) == Truth.FALSE else gettext("not shown")
    else:
        mark = gettext("not measured")
    return Judgement(mark, "\n".join(lines), ". It ".join(problems))


def _names_arch(comparison: Comparison) -> bool:
    return any(term.arch for term in comparison.terms())


def _architectures(parts: list[Comparison], statuses: Mapping[str, Status]) -> list[str]:
    """List those that all the runs have records for. With none in common, `look_up` chooses."""
    free = (term for part in parts if not _names_arch(part) for term in part.terms())
    runs = (statuses[term.run] for term in free if term.run in statuses)
    recorded = [[record.device.arch for record in run.trusted] for run in runs]
    first, *rest = recorded or [[]]
    return [arch for arch in first if all(arch in other for other in rest)] or [""]


def _truth(condition: Comparison | Junction, outcomes: Mapping[Comparison, _Outcome]) -> Truth:
    if isinstance(condition, Comparison):
        return outcomes[condition].truth
    truths = [_truth(part, outcomes) for part in condition.parts]
    return min(truths) if condition.needs_all else max(truths)


def _compare(comparison: Comparison, found: Found) -> _Outcome:
    values = dict(zip(comparison.terms(), found.values, strict=True))
    sides = comparison.left, comparison.right
    left, right = ranges = [_range(side, values) for side in sides]
    possible = set(range(_sign(left.low, right.high), _sign(left.high, right.low) + 1))
    accepted = possible & _ACCEPTED[comparison.sign]
    truth = Truth.HOLDS if accepted == possible else Truth.NOT_SHOWN if accepted else Truth.FALSE

    kind = conditions.common_kind(*sides)
    show = _TEXTS[kind]
    if truth == Truth.NOT_SHOWN or (possible != {0} and show(left.median) == show(right.median)):
        show = partial(_in_full, kind)
    numbers = []
    for side, (median, low, high) in zip(sides, ranges, strict=True):
        number = side.text
        if any(side.terms()):
            number = f"-{show(-median)}" if median < 0 else show(median)
            if truth == Truth.NOT_SHOWN and low < high:
                number = gettext("%(low)s to %(high)s") % {"low": show(low), "high": show(high)}
        numbers.append(number)
    sign = f" {comparison.sign} "
    needed = sign.join(side.text for side in sides)
    explained = f"it needs {needed}, but the two sides are {' and '.join(numbers)}"
    return _Outcome(truth, sign.join(numbers), explained)


def _in_full(kind: str, amount: float) -> str:
    """Give enough digits to tell apart two values that a page would round alike."""
    unit, size = next((name, size) for name, (of, size) in conditions.UNITS.items() if of == kind)
    return f"{amount / size:.6g}{' ' * (len(unit) > 1)}{unit}"


def _sign(left: float, right: float) -> int:
    """Compare two numbers, ignoring what arithmetic on floats has rounded."""
    return 0 if math.isclose(left, right, rel_tol=1e-12) else 1 if left > right else -1


def _range(operand: Operand, values: Mapping[Term, Value]) -> _Range:
    what = operand.what
    if isinstance(what, Term):
        amount, _, spread = values[what]
        scale = 100 if operand.kind == "percent" else 1
        found = _Range(*(each / scale for each in (amount, *(spread or (amount, amount)))))
    elif what in ("min", "max"):
        among = zip(*(_range(part, values) for part in operand.parts), strict=True)
        found = _Range(*map(min if what == "min" else max, among))
    elif isinstance(what, str):
        left, right = (_range(part, values) for part in operand.parts)
        if what == "/" and min(right) <= 0 <= max(right):
            raise InputError(f"cannot divide by {operand.parts[1].text}, which may be 0")
        corners = [_ARITHMETIC[what](a, b) for a, b in product(left[1:], right[1:])]
        found = _Range(_ARITHMETIC[what](left.median, right.median), min(corners), max(corners))
    else:
        found = _Range(what, what, what)
    if not all(map(math.isfinite, found)):
        raise InputError(f"{operand.text} is {found.median}, so it cannot be compared")
    return found
