"""The counters of a profile: their names on a page, their metrics, and how they are shown."""

from __future__ import annotations

import statistics
from collections import Counter as Tally
from collections.abc import Callable, Sequence
from typing import Literal, NamedTuple

from tiledoc.instruments.profile.section import Profiled
from tiledoc.model import units
from tiledoc.model.diagnostics import InputError

_OF_PEAK = "avg.pct_of_peak_sustained_elapsed"
_FLOATS = "sm__sass_thread_inst_executed_ops_fadd_fmul_ffma_pred_on"
_DURATION = "gpu__time_duration.sum"


class Counter(NamedTuple):
    title: str
    metric: str
    #: A value in percent is from 0 to 100.
    unit: Literal["seconds", "percent", "bytes", "count", "times"] = "percent"


COUNTERS = {
    "duration": Counter("Duration", _DURATION, "seconds"),
    "tensor_busy": Counter("Tensor cores busy", f"sm__pipe_tensor_cycles_active.{_OF_PEAK}"),
    "float_busy": Counter("Float32 adds and multiplies, of their peak", f"{_FLOATS}.{_OF_PEAK}"),
    # The FMA unit also multiplies integers, so every kernel that computes an address uses it.
    "fma_busy": Counter(
        "Floats and integer multiplies busy", f"sm__pipe_fma_cycles_active.{_OF_PEAK}"
    ),
    "alu_busy": Counter("Logic and integer adds busy", f"sm__pipe_alu_cycles_active.{_OF_PEAK}"),
    "fp64_busy": Counter("Double precision busy", f"sm__pipe_fp64_cycles_active.{_OF_PEAK}"),
    "special_busy": Counter("Special functions busy", f"sm__inst_executed_pipe_xu.{_OF_PEAK}"),
    "l1_busy": Counter("L1 and shared memory busy", f"l1tex__throughput.{_OF_PEAK}"),
    "l2_busy": Counter("L2 cache busy", f"lts__throughput.{_OF_PEAK}"),
    "dram_busy": Counter("Device memory busy", f"gpu__dram_throughput.{_OF_PEAK}"),
    "dram_bytes": Counter("Bytes to and from device memory", "dram__bytes.sum", "bytes"),
    "l2_bytes": Counter("Bytes to and from L2", "lts__t_bytes.sum", "bytes"),
    "occupancy": Counter("Occupancy", "sm__warps_active.avg.pct_of_peak_sustained_active"),
    "occupancy_limit": Counter("Highest occupancy", "sm__maximum_warps_per_active_cycle_pct"),
    "registers": Counter("Registers for each thread", "launch__registers_per_thread", "count"),
    "waves": Counter("Waves of blocks", "launch__waves_per_multiprocessor", "count"),
}
#: Each metric gives the number of blocks that one resource of an SM would allow.
LIMITS = {
    "launch__occupancy_limit_warps": "its room for warps",
    "launch__occupancy_limit_registers": "registers",
    "launch__occupancy_limit_shared_mem": "shared memory",
    "launch__occupancy_limit_blocks": "its room for blocks",
}
METRICS = (*(counter.metric for counter in COUNTERS.values()), *LIMITS)

#: These are summed over the instructions of the page's own kernels.
TRAFFIC = {
    "wavefronts": Counter("Shared-memory wavefronts", "memory_l1_wavefronts_shared", "count"),
    "ideal_wavefronts": Counter("Ideal wavefronts", "memory_l1_wavefronts_shared_ideal", "count"),
    "sectors": Counter("Global sectors", "memory_l2_theoretical_sectors_global", "count"),
    "ideal_sectors": Counter(
        "Ideal sectors", "memory_l2_theoretical_sectors_global_ideal", "count"
    ),
}
_RATIOS = {f"{name}_over_ideal": name for name in ("wavefronts", "sectors")}

STALL_METRIC = "smsp__pcsamp_warps_issue_stalled_"
#: A GPU that can sample stalls at all has this metric.
SAMPLED = f"{STALL_METRIC}wait"
#: What a warp that is stalled for each reason waits for, as Nsight Compute's Profiling Guide
#: defines the reasons.
STALLS = {
    "long_scoreboard": "global, local or texture memory",
    "short_scoreboard": "an MIO operation, such as a shared load or a special function",
    "mio_throttle": "room in the MIO queue, which shared memory and special functions use",
    "lg_throttle": "room in the queue to global and local memory",
    "tex_throttle": "room in the texture queue",
    "math_pipe_throttle": "a busy arithmetic unit",
    "wait": "the fixed latency of an earlier instruction",
    "barrier": "other warps at a barrier",
    "membar": "a memory fence",
    "warpgroup_arrive": "their warpgroup to arrive or wait around a wgmma",
    "not_selected": "their turn while another warp issued",
    "dispatch_stall": "the dispatcher",
    "branch_resolving": "a branch's target",
    "no_instructions": "an instruction to be fetched",
    "imc_miss": "a miss in the constant cache",
    "drain": "their memory operations to finish after they exited",
    "sleeping": "threads that slept, yielded or were blocked",
    "misc": "something else in the hardware",
}


class _OtherWait(NamedTuple):
    """A wait that Hopper counts under a reason whose definition does not mention it."""

    what: str
    #: Only a function with this SASS opcode waits so.
    opcode: str
    #: The samples fall on this opcode.
    sampled_at: str


_OTHER_WAITS = {
    "long_scoreboard": _OtherWait("an mbarrier", "SYNCS.PHASECHK", "BRA"),
    "barrier": _OtherWait("the end of a wgmma", "WARPGROUP.DEPBAR", "WARPGROUP.DEPBAR"),
}

#: Everything that ``measured`` can quote and a chart can draw.
QUOTABLE = {
    **COUNTERS,
    **TRAFFIC,
    **{
        name: Counter(f"{TRAFFIC[of].title} over the ideal", TRAFFIC[of].metric, "times")
        for name, of in _RATIOS.items()
    },
    **{
        f"stall_{reason}": Counter(f"Stall samples in {reason}", STALL_METRIC + reason)
        for reason in STALLS
    },
}


def value(name: str, launches: Sequence[Profiled]) -> float:
    """Compute one of `QUOTABLE` over some launches.

    Amounts are added up, and percentages are averaged by duration.
    """
    counter = QUOTABLE[name]
    needed = SAMPLED if counter.metric.startswith(STALL_METRIC) else counter.metric
    if any(needed in launch.lacking for launch in launches):
        raise InputError(f"{name} needs {counter.metric}, which Nsight Compute lacks on this GPU")
    if name in _RATIOS:
        if not (ideal := value(f"ideal_{_RATIOS[name]}", launches)):
            raise InputError(f'"{launches[0].label}" has no {_RATIOS[name]}')
        return value(_RATIOS[name], launches) / ideal
    if name in TRAFFIC:
        if not all(launch.kernel for launch in launches):
            raise InputError(f"{name} are counted only in the page's own kernels")
        return sum(getattr(counts, name) for launch in launches for counts in launch.counts())
    if name not in COUNTERS:
        if not (found := stalls(launches)):
            raise InputError(f'"{launches[0].label}" was too short for any stall to be sampled')
        return 100 * found[name.removeprefix("stall_")] / found.total()
    if not all(counter.metric in launch.metrics for launch in launches):
        raise InputError(f'the profile has no {name}; make it again with "tiledoc check --update"')
    values = [launch.metrics[counter.metric] for launch in launches]
    if counter.unit == "percent":
        return statistics.fmean(values, [each.metrics.get(_DURATION) or 1 for each in launches])
    if counter.unit == "count":
        return max(values)
    return sum(values) / 1e9 if counter.unit == "seconds" else sum(values)


def stalls(launches: Sequence[Profiled]) -> Tally[str]:
    return sum((Tally(launch.stalls) for launch in launches), Tally())


def meaning(reason: str, sampled: Sequence[str], function: str) -> str:
    """Say what warps waited for, from the SASS instructions on which a reason's samples fell.

    ``function`` is all of the SASS around them. Both are empty if the SASS is not known.
    """
    usual = STALLS.get(reason, f"what Nsight Compute calls {reason}")
    other = _OTHER_WAITS.get(reason)
    if not other or (function and other.opcode not in function):
        return usual
    found = {other.what if other.sampled_at in text else usual for text in sampled}
    return found.pop() if len(found) == 1 else f"{other.what} or for {usual}"


def lacking(launches: Sequence[Profiled]) -> list[str]:
    """Return the titles of the counters that the GPU could not supply."""
    titles = {counter.metric: counter.title for counter in (COUNTERS | TRAFFIC).values()}
    titles[SAMPLED] = "Stall samples"
    missing = {metric for launch in launches for metric in launch.lacking}
    return [title for metric, title in titles.items() if metric in missing]


def text(name: str, amount: float) -> str:
    return _TEXTS[QUOTABLE[name].unit](amount)


def percent(share: float) -> str:
    return f"{share:.0f}%" if share >= 9.95 or share < 0.05 else f"{share:.1f}%"


def _size(amount: float) -> str:
    scales = ((1e9, "GB"), (1e6, "MB"), (1e3, "kB"))
    scale, unit = next((pair for pair in scales if amount >= pair[0]), (1, "B"))
    return f"{units.three_digits(amount / scale)} {unit}" if scale > 1 else f"{amount:.0f} B"


_TEXTS: dict[str, Callable[[float], str]] = {
    "seconds": units.duration,
    "percent": percent,
    "bytes": _size,
    "count": lambda amount: f"{amount:,.0f}" if amount == int(amount) else f"{amount:,.2f}",
    "times": units.times,
}
