"""Formats measurements for a reader, with three digits and a unit.

Prose, panels, charts and downloads all round through this module, so a value looks the same
everywhere.
"""

from __future__ import annotations

import math
import re
from collections.abc import Sequence

from tiledoc.model.phrases import gettext
from tiledoc.model.record import SUSTAINED_SECONDS, Bench, Check

#: The meaning of each label that a timing can have.
METHODS = {
    "burst": f"the GPU had worked for less than {1000 * SUSTAINED_SECONDS:.0f} ms without a rest",
    "sustained": f"the GPU had worked for {1000 * SUSTAINED_SECONDS:.0f} ms or more without a rest",
    "cold": "the L2 cache was flushed before each call",
    "warm": "each call found the L2 cache as the call before it had left it",
}


#: The bits behind the point in each floating-point type. The name of a smaller one states them.
_FRACTION_BITS = {"bfloat16": 7, "float16": 10, "float32": 23, "float64": 52}


def timed_alike(one: Bench, other: Bench) -> bool:
    """Whether two timings can be compared. A pace that is not recorded matches either."""
    return one.cache == other.cache and len({one.pace, other.pace} - {""}) < 2


def three_digits(value: float) -> str:
    return f"{value:.0f}" if value >= 99.95 else f"{value:#.3g}"


def number(value: float) -> str:
    """Write a value of an emitted array. An integer keeps all its digits."""
    return f"{value:,}" if isinstance(value, int) else three_digits(value)


def duration(seconds: float) -> str:
    scale, unit = next(
        (pair for pair in ((1.0, "s"), (1e-3, "ms")) if seconds >= pair[0]), (1e-6, "µs")
    )
    return f"{three_digits(seconds / scale)} {unit}"


def tflops(flops: float, seconds: float) -> str:
    return f"{three_digits(flops / seconds / 1e12)} TFLOP/s"


def bandwidth(size: float, seconds: float) -> str:
    return f"{three_digits(size / seconds / 1e9)} GB/s"


def rates(bench: Bench) -> list[str]:
    """Format a bench's speed in TFLOP/s and in GB/s, as far as it states flops and bytes."""
    stated = ((tflops, bench.flops), (bandwidth, bench.bytes))
    return [unit(work, bench.seconds) for unit, work in stated if work]


def times(ratio: float) -> str:
    return f"{ratio:.2f}×" if 0.1 <= ratio < 10 else f"{three_digits(ratio)}×"


def error(difference: float) -> str:
    return f"{difference:.2g}"


def _is_rounding(check: Check) -> bool:
    """Whether a check comes close to its tolerance just because that allows only the last bit.

    Its ``atol`` must be too small to explain the error.
    """
    stated = re.search(r"_e\dm(\d)", check.dtype)
    bits = int(stated[1]) if stated else _FRACTION_BITS.get(check.dtype)
    is_tight = bits is not None and check.rtol <= 1.05 * 2.0**-bits
    return is_tight and (check.share or 0) >= 0.5 and check.atol <= check.max_error / 10


def tolerance_used(checks: Sequence[Check]) -> str:
    """Say how close checks came to failing. Return "" if one failed, or if none had any error."""
    inexact = [check for check in checks if check.max_error]
    if not inexact or not all(check.passed for check in checks):
        return ""
    if any(check.share is None for check in inexact):
        return gettext("within the tolerance")
    types = dict.fromkeys(check.dtype for check in inexact if _is_rounding(check))
    shares = [check.share or 0 for check in inexact if not _is_rounding(check)]
    text = gettext("at most %(percent)s%% of the tolerance")
    if types and not shares:
        text = gettext("as expected from rounding to %(types)s")
    elif types:
        text = gettext(
            "from rounding to %(types)s in some checks, "
            "and at most %(percent)s%% of the tolerance in the others"
        )
    percent = max(math.ceil(round(100 * max(shares, default=0), 6)), 1)
    return text % {"percent": percent, "types": gettext(" and ").join(types)}


def largest_error(checks: Sequence[Check]) -> str:
    """Describe the largest error. Return "" if no check compared arrays, as with only asserts."""
    if not (errors := [check.max_error for check in checks if check.measured]):
        return ""
    worst = gettext("largest error %(error)s") % {"error": error(max(errors))}
    return ", ".join(filter(None, [worst, tolerance_used(checks)]))


def within(one: float, other: float, factor: float) -> bool:
    return max(one, other) <= factor * min(one, other)
