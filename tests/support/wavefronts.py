"""Thousands of requests to shared memory, and the wavefronts that Nsight Compute counts for each.

``wavefronts.json`` holds an H100's counts, so that a machine with no GPU holds the model of banks
to them. After a change to the requests, measure them again on a GPU with
``PYTHONPATH=tests python -m support.wavefronts``.
"""

import hashlib
import json
import random
import tempfile
from functools import cache
from pathlib import Path

from support import patterns
from support.batch import execute, kernel
from tiledoc.instruments.profile import PROFILER
from tiledoc.instruments.profile.margin import margins
from tiledoc.instruments.trace import traffic
from tiledoc.instruments.trace.section import Request, Site

TABLE = Path(__file__).with_suffix(".json")
LANES = range(32)
#: The lanes that take part.
SUBSETS = [
    lambda lane: lane < 16,
    lambda lane: lane >= 24,
    lambda lane: lane % 2,
    lambda lane: lane % 16 < 8,
    lambda lane: lane in (0, 31),
    lambda lane: lane != 5,
]
#: Each instruction: its operation, the bytes that a lane moves, the lanes whose addresses count,
#: and its statement in the kernel, where a negative ``at`` idles the lane.
FORMS = {
    **{
        f"{access.__name__} {width}": (
            access.__name__,
            width,
            32,
            access("shared", width, "at", "at >= 0"),
        )
        for access in (patterns.load, patterns.store)
        for width in (1, 2, 4, 8, 16)
    },
    **{f"ldmatrix x{n}": ("matrix load", 16, 8 * n, patterns.ldmatrix(n, "at")) for n in (1, 2, 4)},
    "ldmatrix x4 trans": ("matrix load", 16, 32, patterns.ldmatrix(4, "at", ".trans")),
    "stmatrix x4": ("matrix store", 16, 32, patterns.stmatrix(4, "at")),
    "atomic 4": ("atomic", 4, 32, patterns.atomic("shared", "at", "at >= 0")),
    **{
        f"cp.async {width}": (
            "copy in",
            width,
            32,
            patterns.copy(width, "at", f"{width} * l", "at >= 0"),
        )
        for width in (4, 8, 16)
    },
}


def _regular(row):
    """Strides, and broadcasts among neighbours or among lanes far apart."""
    for stride in (0, 1, 2, 3, row // 2, row, row + 1):
        yield [lane * stride for lane in LANES]
    for size in (2, 4, 8, 16):
        for stride in (1, 2, row):
            yield [lane // size * stride for lane in LANES]
            yield [lane % size * stride for lane in LANES]
    for mask in (0b11101, 0b11001, 0b10101, 0b01110, 0b01101):
        yield [lane & mask for lane in LANES]


def _irregular(row, chance):
    """Lanes that share an address with a partner, whom each part of the warp may choose anew."""
    span, part = (
        chance.choice([2, 4, row, row, 2 * row, 8 * row]),
        chance.choice([4, 8, 16, 32, 32, 32]),
    )
    slots = [chance.randrange(span) for _ in LANES]
    steps = [chance.choice([0, 1, 1, 1, 2, 2, 2, 3, 4]) for _ in LANES]
    shared = [slots[min(lane, lane ^ steps[lane // part])] for lane in LANES]
    busy = chance.choice([1, 1, 1, 0.9, 0.5, 0.15])
    return [slot if chance.random() < busy else None for slot in shared]


@cache
def requests(form):
    """The byte that each lane names, or None for an idle lane, in each request of one form."""
    operation, width, *_ = FORMS[form]
    row, chance = 128 // width, random.Random(form)
    found = list(_regular(row))
    # Only a wide load can serve more lanes at once when they share addresses.
    wide = operation == "load" and width > 4
    for slots in found[:]:
        for takes in SUBSETS if wide else [chance.choice(SUBSETS)]:
            found.append([slot if takes(lane) else None for lane, slot in enumerate(slots)])
    found += [_irregular(row, chance) for _ in range(400 if wide else 40)]
    # Every lane executes a matrix instruction.
    least = 32 if "matrix" in operation else 1
    kept = (slots for slots in found if 32 - slots.count(None) >= least)
    return [tuple(slot and slot * width for slot in slots) for slots in kept]


def digest():
    return hashlib.sha256(repr([requests(form) for form in FORMS]).encode()).hexdigest()[:16]


def source(name, chosen):
    """A kernel that makes each of some requests once, on the last lines but one."""
    table = ",".join(str(-1 if at is None else at) for _, lanes in chosen for at in lanes)
    head = [f"__device__ int table[] = {{{table}}};", patterns.PRELUDE.replace("patterns", name)]
    body = [f"{{ int at = table[{32 * n} + l]; {FORMS[f][3]} }}" for n, (f, _) in enumerate(chosen)]
    return "\n".join([*head, *body, "y[threadIdx.x] = sum; }"])


def measure(folder):
    """Profile every request. Return its wavefronts and their ideal, as pairs for each form."""
    every = [(form, lanes) for form in FORMS for lanes in requests(form)]
    # Several kernels compile faster than one, but each takes a second or two to profile.
    parts = {f"from{first}": every[first : first + 600] for first in range(0, len(every), 600)}
    kernels = [kernel(name, source(name, chosen), "sm_90") for name, chosen in parts.items()]
    call = '{}(cp.zeros(512, "int8"), output(32, "uint32"), 0, grid=1, block=32)'
    script = "\n".join(map(call.format, parts))
    record = execute(Path(folder), kernels, {"all": (script, {"profile": ()})})["all"]
    assert not (problem := record.failure or PROFILER.of(record).problem), problem
    code = {binary.kernel: binary.sass[0].instructions for binary in record.binaries if binary.ran}
    counts = {launch.kernel: launch.counts() for launch in PROFILER.of(record).launches}
    table = {"gpu": record.device.name, "ncu": PROFILER.of(record).version, "requests": digest()}
    for name, chosen in parts.items():
        lines = margins(counts[name], code[name]).lines
        for line, (form, _) in enumerate(chosen, patterns.PRELUDE.count("\n") + 3):
            table.setdefault(form, []).append(list(lines[line].wavefronts))
    return table


def cost(form, addresses):
    operation, width, lanes, _ = FORMS[form]
    addresses = (*addresses[:lanes], *[None] * (32 - lanes))
    return traffic.cost(Site("", (), operation, width), Request(0, 0, "shared", addresses))


def assert_agreement(form, table):
    """Each cost is Nsight Compute's. One that is called an estimate is at most one off."""
    assert table["requests"] == digest(), "the requests have changed; measure them again"
    for addresses, counted in zip(requests(form), table[form], strict=True):
        actual, ideal, exact = cost(form, addresses)
        assert [actual, ideal] == counted if exact else abs(actual - counted[0]) <= 1, addresses


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        rows = (
            f"{json.dumps(key)}:{json.dumps(value, separators=(',', ':'))}"
            for key, value in measure(scratch).items()
        )
        TABLE.write_text("{\n" + ",\n".join(rows) + "\n}\n")
