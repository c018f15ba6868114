"""Checks that the launches which ``bench`` has timed still write their outputs.

A kernel that leaves a counter dirty does its work once, and less or none of it afterwards. Its
output keeps the first, right result, so comparing that again would show nothing. Instead, the
output gets its fill back, and the same launch must overwrite it again.

Values are not compared, because a right kernel may give others each time: it may add floats
atomically, draw random numbers, or update an input. For the same reason, a launch is rechecked only
if it found its output untouched and left none of it unwritten. That leaves out every kernel that
accumulates, works in place, or writes only a part.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Collection, Hashable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any

import cupy as cp
import numpy as np

from tiledoc.execute.errors import CheckError
from tiledoc.execute.worker.helpers import arrays
from tiledoc.execute.worker.interop.dtypes import fill_bits
from tiledoc.execute.worker.state import current_line, fail, state
from tiledoc.execute.worker.timing.stopwatch import own_kernel
from tiledoc.model.job import Job
from tiledoc.model.record import Failure

#: An integer result may equal the fill by chance, so one word in this many is let pass.
_CHANCE = 1 << 16


@dataclass
class _Launches:
    #: Whether the run can call ``bench`` at all. No other run pays for watching its launches.
    wanted: bool = False
    #: The addresses of the outputs that a kernel has been given.
    given: set[int] = field(default_factory=set)
    #: The outputs that each launch wrote in full when it was first made.
    written: dict[Hashable, list[arrays.Output]] = field(default_factory=dict)
    #: What `verify` has found so far. It is None at any other time.
    problems: list[str] | None = None


_launches = _Launches()


def start(job: Job) -> None:
    global _launches
    texts = [run.source.text.encode() for run in (*job.run.earlier, job.run)]
    # A script has no helpers unless it imports them.
    sign = rb"\btiledoc\b" if job.run.cells else rb"\bbench\b"
    _launches = _Launches(any(re.search(sign, text) for text in (*texts, *job.files.values())))


def watching() -> bool:
    """Whether a launch on the default stream should be made inside `launching`."""
    return _launches.wanted and not state.timing and not state.under


@contextmanager
def launching(name: str, key: Hashable, addresses: Collection[int]) -> Iterator[None]:
    """Surround a launch that is given these addresses.

    Two launches have the same ``key`` if their kernels, sizes and arguments are the same.
    """
    if (problems := _launches.problems) is not None:
        outputs = _launches.written.get(key, [])
        for made in outputs:
            arrays.fill(made.array)
        yield
        problems += (
            f"{name} wrote all of the output from the run's line {made.line} when it was first "
            f"launched, but the same launch now leaves {100 * share:.3g}% of it unwritten"
            for made in outputs
            if (share := _unwritten(made.array))
        )
        return
    new = arrays.outputs_at(set(addresses) - _launches.given)
    _launches.given.update(made.array.data.ptr for made in new)
    untouched = [made for made in new if _unwritten(made.array) == 1]
    yield
    if whole := [made for made in untouched if not _unwritten(made.array)]:
        _launches.written[key] = whole


def verify(label: str, fn: Callable[[], object]) -> None:
    """Call a timed function once more, and fail the run if one of its launches skips work."""
    if not _launches.written:
        return
    problems = _launches.problems = []
    try:
        cp.cuda.Device().synchronize()
        fn()
    finally:
        _launches.problems = None
    if problems:
        message = (
            f'bench "{label}" timed less work than was checked: {problems[0]}. If the kernel '
            "keeps a counter or a flag, reset it in the kernel or in the timed function"
        )
        fail(Failure("failed-check", message, current_line()))
        raise CheckError(message)


def _unwritten(array: Any) -> float:
    """Return the share of an output's 4-byte words that hold its fill."""
    words, total = array.nbytes // 4, cp.zeros(1, "uint64")
    value = np.uint32(0x10001 * fill_bits(array.dtype, state.fill))
    own_kernel("count")(
        (1024,), (256,), (np.uint64(array.data.ptr), np.uint64(words), value, total)
    )
    found = int(total.get()[0])
    return found / words if found > words // _CHANCE else 0
