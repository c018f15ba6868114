"""Reading Nsight Compute's table, and putting its counters into words."""

from dataclasses import replace
from functools import partial

import pytest
from support.observing import observe

from tiledoc.instruments.profile import PROFILER, counters, ncu, summary
from tiledoc.instruments.profile import observer as profiler
from tiledoc.instruments.profile.margin import margins, waited_for
from tiledoc.instruments.profile.section import Counts, Profiled
from tiledoc.model.binary import Sass
from tiledoc.model.choice import Choices
from tiledoc.model.diagnostics import InputError, Location
from tiledoc.model.job import Job
from tiledoc.model.record import Bench, Record
from tiledoc.model.run import Run
from tiledoc.model.source import Source
from tiledoc.support.supervisor import Outcome

STALL = counters.STALL_METRIC
#: One launch, with every metric that is asked for.
CELLS = {
    "ID": "0",
    "Kernel Name": "k",
    "Block Size": "(32, 1, 1)",
    "Grid Size": "(2048, 1, 1)",
    **dict.fromkeys(counters.METRICS, "1"),
    **dict.fromkeys((counter.metric for counter in counters.TRAFFIC.values()), "0"),
    "launch__function_pcs": "4096 (0: 4096)",
    f"{STALL}wait": "150 (0x1010: 150)",
}


def launch_of(cells):
    log = "\n".join(",".join(f'"{cell}"' for cell in row) for row in (cells, cells.values()))
    (row,) = ncu.rows(log)
    sizes = row.grid, row.block
    return Profiled("k", "k", "", "k", "k", *sizes, row.metrics, row.stalls, "", row.lacking)


def said(launch):
    meaning = partial(waited_for, [margins([], [])])
    found = summary.account([launch], summary.figures([launch]), meaning)
    return {
        heading: "".join(getattr(word, "text", word) for word in words)
        for heading, words in found.items()
    }


@pytest.mark.parametrize(
    ("version", "problem"),
    [("2023.2.2", "2023.2.2 is too old, as tiledoc reads 2024.1"), ("2024.1.0", "says: locale C.")],
)
def test_ncu_runs_in_the_plain_locale_and_is_not_too_old(tmp_path, monkeypatch, version, problem):
    # This ncu states its version, and gives its locale as an error.
    tool = tmp_path / "ncu"
    about = f"Version {version}.0 (build 1) (public-release)"
    tool.write_text(f'#!/bin/sh\necho "{about}"; echo "==ERROR== locale $LC_ALL" > .log\n')
    tool.chmod(0o755)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PATH", str(tmp_path), prepend=":")
    monkeypatch.setenv("LC_ALL", "de_DE.UTF-8")
    monkeypatch.setattr("tiledoc.support.child.channel_descriptor", lambda: None)
    record = replace(Record.blank(), benches=[Bench("b", 1, [1, 1], 1)])
    report = profiler.watch(profiler.Session(None, Choices(("b",), {}), None))
    run = Run("r", (), Source("", "/p"), Location("/p", 1), asks=(("profile", ("b",)),))
    observe("profile", Job(run, record.inputs, "sm_90", (), {}), record, [Outcome(report)])
    assert problem in PROFILER.of(record).problem
    assert PROFILER.of(record).unavailable


@pytest.mark.parametrize(
    ("metric", "name", "title"),
    [
        ("dram__bytes.sum", "dram_bytes", "Bytes to and from device memory"),
        ("memory_l1_wavefronts_shared", "wavefronts", "Shared-memory wavefronts"),
        (f"{STALL}wait", "stall_barrier", "Stall samples"),
    ],
)
def test_a_metric_that_the_gpu_lacks_is_named_and_never_reads_as_zero(metric, name, title):
    assert "Not counted" not in said(launch_of(CELLS))
    for cells in (CELLS | {metric: "n/a"}, {k: v for k, v in CELLS.items() if k != metric}):
        launch = launch_of(cells)
        with pytest.raises(InputError, match="which Nsight Compute lacks on this GPU"):
            counters.value(name, [launch])
        assert said(launch)["Not counted"].endswith(f"has no metric for “{title}”.")
        assert "too short" not in str(said(launch))
        assert counters.value("duration", [launch]) == 1e-9


def test_integer_multiplies_are_not_called_float_work():
    fma, floats = (counters.COUNTERS[name].metric for name in ("fma_busy", "float_busy"))
    launch = launch_of(CELLS | {fma: "48.5", floats: "0"})
    words = "for floats and integer multiplies, at 48%."
    assert said(launch)["Arithmetic"].endswith(
        f"{words} Float32 arithmetic alone ran at 0% of its peak."
    )
    # An older record has only the FMA unit's figure.
    del launch.metrics[floats]
    assert said(launch)["Arithmetic"].endswith(words)
    with pytest.raises(InputError, match="tiledoc check --update"):
        counters.value("float_busy", [launch])


def test_a_reason_that_we_do_not_know_keeps_its_place():
    launch = launch_of(
        CELLS | {f"{STALL}novel": "850 (0x1020: 850)", f"{STALL}selected": "9 (0x1020: 9)"}
    )
    assert (
        "waited for what Nsight Compute calls novel (85%), and for the fixed"
        in said(launch)["Stalls"]
    )


def test_a_line_is_given_its_own_meaning_of_a_reason():
    code = [
        (1, "SYNCS.PHASECHK.TRANS64.TRYWAIT P0, [UR4], R0", {}),
        (1, "@!P0 BRA `(.L_x_7)", {"long_scoreboard": 5}),
        (2, "WARPGROUP.DEPBAR.LE gsb0, 0x0", {"barrier": 7}),
        (3, "BAR.SYNC.DEFER_BLOCKING 0x0", {}),
        (4, "STS [R25], R12", {"barrier": 2, "long_scoreboard": 3}),
    ]

    def counted(code):
        sass = [Sass(16 * n, text, (), 0, (line,)) for n, (line, text, _) in enumerate(code)]
        return [margins([Counts(16 * n, row[2]) for n, row in enumerate(code)], sass)]

    memory, barrier = counters.STALLS["long_scoreboard"], counters.STALLS["barrier"]
    assert waited_for(counted(code), "long_scoreboard", 1) == "an mbarrier"
    assert waited_for(counted(code), "long_scoreboard", 4) == memory
    assert waited_for(counted(code[1:]), "long_scoreboard", 1) == memory
    assert waited_for(counted(code), "barrier", 2) == "the end of a wgmma"
    assert waited_for(counted(code), "barrier", 4) == barrier
    # Both are named for the whole launch, and for one whose code is not known.
    for launches in (counted(code), [*counted(code[3:]), margins([], [])]):
        assert waited_for(launches, "barrier") == f"the end of a wgmma or for {barrier}"
