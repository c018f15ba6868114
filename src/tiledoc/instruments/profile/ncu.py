"""Nsight Compute's command line, and the table that it prints."""

from __future__ import annotations

import csv
import io
import re
import subprocess
from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple

from tiledoc.instruments.profile.counters import METRICS, SAMPLED, STALL_METRIC, TRAFFIC
from tiledoc.instruments.profile.section import Counts

#: Older versions refuse some of `options`, and cannot print a value for each instruction.
OLDEST = (2024, 1)
#: ncu writes numbers as the locale does, so a million may be ``1.000.000``.
IN_PLAIN_LOCALE = ("env", "LC_ALL=C")
#: Each launch is replayed several times, so one process profiles no more than this many.
MAX_LAUNCHES = 64
#: The NVTX range around a bench is named by this and the bench's position.
RANGE = "tiledoc-bench-"

#: A warp that is "selected" is issuing, so it is not stalled. The "not issued" samples repeat ones
#: that are already counted.
_STALL = re.compile(rf"{STALL_METRIC}(?!selected)(\w+)(?<!_not_issued)")
_START = "launch__function_pcs"
#: These are in the order of the fields of `Counts`.
_TRAFFIC = [TRAFFIC[name].metric for name in Counts._fields[2:]]
#: One reason stands for all, as each generation of GPUs has some that the others lack.
_EXPECTED = [*METRICS, *_TRAFFIC, SAMPLED]
_INSTANCE = re.compile(r"(0x[\da-f]+|\d+): (\d+)")


class Row(NamedTuple):
    """One profiled launch."""

    symbol: str
    #: The position of the bench that made it, if one did.
    bench: int | None
    grid: list[int]
    block: list[int]
    metrics: dict[str, float]
    stalls: dict[str, int]
    counts: list[Counts]
    #: The metrics that ncu does not have for this GPU.
    lacking: list[str]


def version(tool: str) -> tuple[int, ...]:
    """Ask ncu for its version, such as ``(2025, 3, 1)``. This is empty if it does not say."""
    command = [*IN_PLAIN_LOCALE, tool, "--version"]
    about = subprocess.run(command, capture_output=True, text=True, check=False)
    found = re.search(r"Version (\d+)\.(\d+)\.(\d+)", about.stdout)
    return tuple(map(int, found.groups())) if found else ()


def options(log: str, symbols: Iterable[str] | None, number: int = 0) -> list[str]:
    """Return the options that make ncu profile launch ``number`` of each function in ``symbols``.

    With no number, it profiles the launches within NVTX ranges. If ``symbols`` is None, it profiles
    the kernels of libraries too.
    """
    metrics = [*METRICS, _START, *_TRAFFIC, "group:smsp__pcsamp_warp_stall_reasons"]
    words = ["--metrics", ",".join(metrics), "--disable-extra-suffixes", "--apply-rules", "no"]
    # Locking the clocks would change them for every user of the GPU.
    words += ["--clock-control", "none", "--config-file", "no", "--target-processes", "all"]
    words += ["--log-file", log, "--csv", "--page", "raw", "--print-metric-instances", "details"]
    words += ["--print-units", "base", "--print-kernel-base", "mangled"]
    words += ["--kernel-name-base", "mangled", "--launch-count", str(MAX_LAUNCHES + 1)]
    pattern = f"regex:^({'|'.join(map(re.escape, symbols or ()))})$"
    if number:
        return [*words, "--kernel-id", f"::{pattern}:{number}"]
    words += ["--profile-from-start", "off", "--nvtx"]
    return words if symbols is None else [*words, "--kernel-name", pattern]


def errors(log: str) -> str:
    """Read ncu's own errors from its log, leaving out those of the program that it started."""
    return " ".join(re.findall(r"^==ERROR== (?!The application returned)(.*)", log, re.MULTILINE))


def rows(log: str) -> list[Row]:
    table = "\n".join(line for line in log.split("\n") if line.startswith('"'))
    # A large kernel has one value for each of its instructions in a single cell.
    csv.field_size_limit(max(csv.field_size_limit(), len(table)))
    # The row after the heading gives units.
    return [_row(cells) for cells in csv.DictReader(io.StringIO(table)) if cells["ID"]]


def _row(cells: dict[str, str]) -> Row:
    def instances(metric: str) -> dict[int, int]:
        pairs = _INSTANCE.findall(cells.get(metric, ""))
        return {int(place, 0): int(value) for place, value in pairs if int(value)}

    def sizes(heading: str) -> list[int]:
        return [int(size) for size in re.findall(r"\d+", cells[heading])]

    stalls: dict[int, dict[str, int]] = defaultdict(dict)
    totals = {}
    for metric in cells:
        if (reason := _STALL.fullmatch(metric)) and (found := instances(metric)):
            totals[reason[1]] = sum(found.values())
            for address, samples in found.items():
                stalls[address][reason[1]] = samples
    traffic = [instances(metric) for metric in _TRAFFIC]
    start = instances(_START).get(0, 0)
    counts = [
        Counts(address - start, stalls[address], *(each.get(address, 0) for each in traffic))
        for address in sorted({*stalls, *(address for each in traffic for address in each)})
    ]
    # A metric that this GPU lacks has no column, or reads "n/a". ncu gives no error for it.
    stated = {m: n[0] for m in _EXPECTED if (n := re.match(r"\d[\d.]*", cells.get(m, "")))}
    bench = re.search(rf"{RANGE}(\d+)", " ".join(cells.values()))
    return Row(
        symbol=cells["Kernel Name"],
        bench=int(bench[1]) if bench else None,
        grid=sizes("Grid Size"),
        block=sizes("Block Size"),
        metrics={metric: float(stated[metric]) for metric in METRICS if metric in stated},
        stalls=totals,
        counts=counts,
        lacking=[metric for metric in _EXPECTED if metric not in stated],
    )
