"""Describes a profile in plain words."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import NamedTuple

from tiledoc.model import counters
from tiledoc.model.diagnostics import InputError
from tiledoc.model.profile import Profiled

#: With fewer stall samples than this, their shares are mostly chance.
FEW_SAMPLES = 100
#: The compiler sends some plain moves through the tensor cores' pipe, so it is rarely at 0%.
_NEARLY_IDLE = 5
_ARITHMETIC = {
    "fma_busy": "float arithmetic",
    "alu_busy": "integers and logic",
    "fp64_busy": "double precision",
    "special_busy": "special functions",
}
_MEMORY = {"dram_busy": "device memory", "l2_busy": "L2", "l1_busy": "L1 with shared memory"}
_UNITS = {"tensor_busy": "tensor cores", **_ARITHMETIC, **_MEMORY}


class Figure(NamedTuple):
    #: The name by which ``measured`` quotes it.
    name: str
    title: str
    metric: str
    value: float
    text: str


#: Words, with the figures among them.
Sentence = list[str | Figure]


def figures(launches: Sequence[Profiled]) -> dict[str, Figure]:
    """Return every counter that these launches have, except stall reasons that never occurred."""
    found = {}
    for name, counter in counters.QUOTABLE.items():
        with suppress(InputError):
            value = counters.value(name, launches)
            if value or name in counters.COUNTERS:
                text = counters.text(name, value)
                found[name] = Figure(name, counter.title, counter.metric, value, text)
    return found


def headline(found: dict[str, Figure]) -> str:
    busiest = max(
        (name for name in _UNITS if name in found), key=lambda n: found[n].value, default=""
    )
    parts = [found["duration"].text] if "duration" in found else []
    return ", ".join(
        [*parts, f"{_UNITS[busiest]} {found[busiest].text} busy"] if busiest else parts
    )


def account(
    launches: Sequence[Profiled], found: dict[str, Figure], meanings: dict[str, str]
) -> dict[str, Sentence]:
    """Summarise launches in a sentence or two under each heading."""
    sentences = {
        "Time": _time(launches, found),
        "Arithmetic": _arithmetic(found),
        "Memory": _memory(found),
        "Occupancy": _occupancy(launches, found),
        "Stalls": _stalls(launches, found, meanings),
    }
    return {heading: words for heading, parts in sentences.items() if (words := list(parts))}


def _listed(items: Sequence[Sentence]) -> Iterator[str | Figure]:
    for index, item in enumerate(items):
        if index:
            yield ", and " if index == len(items) - 1 else ", "
        yield from item


def _time(launches: Sequence[Profiled], found: dict[str, Figure]) -> Iterator[str | Figure]:
    if "duration" in found:
        first = launches[0]
        grid, block = (_shape(sizes) for sizes in (first.grid, first.block))
        blocks = "One block" if grid == "1" else f"{grid} blocks"
        what = f"{len(launches)} launches" if launches[1:] else f"{blocks} of {block} threads"
        yield from (f"{what} took ", found["duration"], " under the profiler, with cold caches.")


def _shape(sizes: Sequence[int]) -> str:
    return " × ".join(f"{size:,}" for size in sizes).removesuffix(" × 1").removesuffix(" × 1")


def _arithmetic(found: dict[str, Figure]) -> Iterator[str | Figure]:
    tensor = found.get("tensor_busy")
    if tensor and tensor.value >= _NEARLY_IDLE:
        yield from ("The tensor cores were busy for ", tensor, " of the time. ")
    elif tensor and tensor.value >= 0.05:
        yield from ("The tensor cores were all but idle, at ", tensor, ". ")
    elif tensor:
        yield "The tensor cores were idle. "
    if others := [name for name in _ARITHMETIC if name in found]:
        name = max(others, key=lambda name: found[name].value)
        yield from (f"The busiest other unit was for {_ARITHMETIC[name]}, at ", found[name], ".")


def _memory(found: dict[str, Figure]) -> Iterator[str | Figure]:
    if "dram_bytes" in found and _MEMORY.keys() <= found.keys():
        yield from ("Device memory moved ", found["dram_bytes"], ", at ", found["dram_busy"])
        yield from (" of its peak. L2 ran at ", found["l2_busy"])
        yield from (", and L1 with shared memory at ", found["l1_busy"], ".")


def _occupancy(launches: Sequence[Profiled], found: dict[str, Figure]) -> Iterator[str | Figure]:
    if not {"occupancy", "occupancy_limit", "waves"} <= found.keys():
        return
    yield from ("An SM held ", found["occupancy"], " of the warps that it can hold")
    allowed = {what: launches[0].metrics.get(metric) for metric, what in counters.LIMITS.items()}
    if launches[1:] or not all(allowed.values()):
        yield ", averaged over the launches." if launches[1:] else "."
        return
    blocks = min(filter(None, allowed.values()))
    causes = " and by ".join(what for what, count in allowed.items() if count == blocks)
    if found["occupancy_limit"].value >= 100:
        yield ". The kernel's registers and shared memory would let it fill up."
    else:
        yield f". It is limited to {blocks:.0f} block{'' if blocks == 1 else 's'}, or "
        yield from (found["occupancy_limit"], f", by {causes}.")
    if found["waves"].value < 0.9:
        yield " The grid is too small to fill the GPU."


def _stalls(
    launches: Sequence[Profiled], found: dict[str, Figure], meanings: dict[str, str]
) -> Iterator[str | Figure]:
    samples = counters.stalls(launches)
    if samples.total() < FEW_SAMPLES:
        yield f"The launch was too short to tell: it gave {samples.total()} samples."
        return
    reasons = [reason for reason, _ in samples.most_common(3) if f"stall_{reason}" in found]
    main = [reason for reason in reasons if found[f"stall_{reason}"].value >= 10] or reasons[:1]
    yield "Stalled warps waited "
    yield from _listed([[f"for {meanings[r]} (", found[f"stall_{r}"], ")"] for r in main])
    yield "."
