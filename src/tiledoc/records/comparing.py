"""Decides what becomes of a stored record when the same inputs have been executed again."""

from __future__ import annotations

import re
from dataclasses import replace

from tiledoc.model.record import Bench, Record

#: Two benches agree if their medians are within this factor, or their quartiles overlap.
BENCH_NOISE = 1.1
#: A timing that a run prints is often of a single call, so it may vary by this factor.
PRINTED_NOISE = 2
_NUMBER = re.compile(r"(\d+(?:,\d{3})*(?:\.\d+)?(?:e[-+]?\d+)?)")
_UNIT = (
    r"([nuµμm]?s|[nuµμm]?secs?|(nano|micro|milli)?seconds|cycles"
    r"|[kmgt]i?b/s(ec)?|[kmgt]bps|[mgtp]?flops|[mgtp]?(fl)?op/s)\b"
)
#: What follows a timing, as in ``1.5 ms``, and what leads up to one, as in ``time (ms): 1.5``.
_AFTER = re.compile(rf" *{_UNIT}", re.IGNORECASE)
_BEFORE = re.compile(rf"\b({_UNIT}|time|elapsed|latency|speed-?up)\)?[ :=]+\Z", re.IGNORECASE)


def overrules(old: Record, new: Record) -> bool:
    """Whether the old record holds a failure that the new execution did not look for.

    The sanitizer finds races that an execution without it passes, or fails only by chance.
    """
    finder = old.failure.instrument if old.failure else ""
    return bool(finder) and not new.sanitized and not (new.failure and new.failure.instrument)


def repeats(old: Record, new: Record) -> bool:
    """Whether a page would say the same of both, but for the noise of timings.

    The same toolchain makes the same code, and `Record.adds_to` compares the instruments' sections.
    """
    return (
        _exact_part(old) == _exact_part(new)
        and all(map(_same_timing, old.benches, new.benches))
        and same_output(old.stdout, new.stdout)
    )


def _exact_part(record: Record) -> Record:
    benches = [
        replace(bench, seconds=0, spread=[], samples=0, load_seconds=None)
        for bench in record.benches
    ]
    return replace(
        record, stdout="", benches=benches, code=[], sanitized=[], profile=None, trace=None
    )


def _same_timing(old: Bench, new: Bench) -> bool:
    overlap = old.spread[0] <= new.spread[1] and new.spread[0] <= old.spread[1]
    return old.pace == new.pace and (overlap or _within(old.seconds, new.seconds, BENCH_NOISE))


def same_output(old: str, new: str) -> bool:
    """Whether two printed texts differ only in timings, and in those only by noise."""
    # Splitting gives words, a number, words, and so on. Columns are padded to fit their numbers.
    before, after = (_NUMBER.split(text) for text in (old, new))
    if [words.split() for words in before[::2]] != [words.split() for words in after[::2]]:
        return False
    for at in (at for at in range(1, len(before), 2) if before[at] != after[at]):
        # After a label, a whole number is more likely a count, as in "time: 3".
        labelled = "." in before[at] and _BEFORE.search(before[at - 1])
        was, now = (float(parts[at].replace(",", "")) for parts in (before, after))
        if not (labelled or _AFTER.match(before[at + 1])) or not _within(was, now, PRINTED_NOISE):
            return False
    return True


def _within(one: float, other: float, factor: float) -> bool:
    return max(one, other) <= factor * min(one, other)
