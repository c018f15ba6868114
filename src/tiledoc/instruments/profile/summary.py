"""Describes a profile in plain words."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from typing import NamedTuple

from tiledoc.instruments.profile import counters
from tiledoc.instruments.profile.section import Profiled
from tiledoc.model.diagnostics import InputError
from tiledoc.model.phrases import joined

#: With fewer stall samples than this, their shares are mostly chance.
FEW_SAMPLES = 100
#: The compiler sends some plain moves through the tensor cores' pipe, so it is rarely at 0%.
_NEARLY_IDLE = 5
_ARITHMETIC = {
    "fma_busy": "floats and integer multiplies",
    "alu_busy": "logic and integer adds",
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
    launches: Sequence[Profiled], found: dict[str, Figure], meaning: Callable[[str], str]
) -> dict[str, Sentence]:
    """Summarise launches in a sentence or two under each heading.

    ``meaning`` gives the words for a stall reason.
    """
    sentences = {
        "Time": _time(launches, found),
        "Arithmetic": _arithmetic(found),
        "Memory": _memory(found),
        "Occupancy": _occupancy(launches, found),
        "Stalls": _stalls(launches, meaning),
        "Not counted": _lacking(launches),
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
        if name == "fma_busy" and "float_busy" in found:
            yield from (" Float32 arithmetic alone ran at ", found["float_busy"], " of its peak.")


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


def _stalls(launches: Sequence[Profiled], meaning: Callable[[str], str]) -> Iterator[str | Figure]:
    samples = counters.stalls(launches)
    if any(counters.SAMPLED in launch.lacking for launch in launches):
        return
    if samples.total() < FEW_SAMPLES:
        yield f"The launch was too short to tell: it gave {samples.total()} samples."
        return
    main: list[Sentence] = []
    for reason, count in samples.most_common(3):
        if (share := 100 * count / samples.total()) >= 10 or not main:
            metric, text = counters.STALL_METRIC + reason, counters.percent(share)
            main.append([f"for {meaning(reason)} (", Figure(reason, "", metric, share, text), ")"])
    yield from ("Over all lines, stalled warps waited ", *_listed(main), ".")


def _lacking(launches: Sequence[Profiled]) -> Iterator[str | Figure]:
    if titles := counters.lacking(launches):
        quoted = joined([f"“{title}”" for title in titles])
        yield f"On this GPU, Nsight Compute has no metric for {quoted}."
