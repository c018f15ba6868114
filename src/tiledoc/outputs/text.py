"""What a run prints."""

from __future__ import annotations

import re

from tiledoc.model.record import Record
from tiledoc.model.units import within
from tiledoc.outputs.interface import Output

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


class Text(Output):
    key = "stdout"
    in_cells = True

    def repeats(self, old: Record, new: Record) -> bool:
        return same_output(old.stdout, new.stdout)

    def lines(self, record: Record) -> list[str]:
        return [record.stdout.rstrip()] if record.stdout else []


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
        if not (labelled or _AFTER.match(before[at + 1])) or not within(was, now, PRINTED_NOISE):
            return False
    return True


OUTPUT = Text()
