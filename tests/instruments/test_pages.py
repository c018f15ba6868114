"""Pages with profiles and traces, built from records that an H100 made."""

import re
from dataclasses import replace

import pytest
from support import observed, patterns
from support.observed import figure
from support.observing import observe

from tiledoc import instruments
from tiledoc.instruments.interface import machine_code
from tiledoc.instruments.profile import PROFILER
from tiledoc.instruments.profile import observer as profiler
from tiledoc.instruments.profile.section import Profile
from tiledoc.instruments.trace import TRACER
from tiledoc.model.choice import Choices
from tiledoc.model.job import Job
from tiledoc.project.pipeline import build
from tiledoc.project.planning import Request
from tiledoc.records import comparing
from tiledoc.sphinx.build.reader import read_project
from tiledoc.support.supervisor import Outcome

QUOTES = """
Quoted: :measured:`turn.wavefronts[turn]`, :measured:`turn.wavefronts_over_ideal[turn]` and
:measured:`turn.fp64_busy[Library, twice]`.
"""
FIGURES = [
    figure("column", run="turn", lines="tile[x][y]"),
    figure("fifth", run="turn", lines="tile[x][y]", warp=5),
    figure("loop", run="walk", lines="sum += X["),
    figure("variable", run="walk", lines="return table["),
    figure("bars", "chart", run="turn", counter="fp64_busy", points='[turn, "library, twice"]'),
    figure("roof", "chart", run="turn", type="roofline", counter="dram_bytes", points="turn"),
]
#: Each mistake, and what its warning must say.
MISTAKES = {
    observed.UNEVEN: "1.00× the ideal number of sectors, but Nsight Compute counted 7.12× over",
    figure("merged", run="merged", lines="at+12"): (
        "16 wavefronts, but Nsight Compute counted 4; ptxas merged"
    ),
    figure("idle", run="walk", lines="Y[999]"): "the traced block never executed several.cu:",
    figure("none", run="turn", lines="__syncthreads"): "has no global or shared access",
    figure("other", run="walk", lines="sum += X[", space="shared"): "only global loads",
    figure("typo", run="turn", lines="tile[x][y]", launch="trun"): 'did you mean "turn"',
    figure("far", run="turn", lines="tile[x][y]", warp=99): "no such access by warp 99",
    figure("flat", "chart", run="walk", counter="duration", points="walk"): "add :profile: to it",
    "\n:measured:`walk.duration`\n": "run walk needs :profile:",
    "\n:measured:`turn.sectors[library, twice]`\n": "only in the page's own kernels",
    "\n:measured:`turn.tensor_bussy[turn]`\n": 'did you mean "tensor_busy"',
}


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    return observed.write(
        tmp_path_factory.mktemp("observed"), "".join([QUOTES, *FIGURES, *MISTAKES])
    )


@pytest.fixture(scope="module")
def built(project):
    return project.build()


@pytest.fixture(scope="module")
def results(project, built):
    read = read_project(project.path, project.path, project.path / "_build/read", {})
    return build(read, Request()).results


def text_of(html):
    return " ".join(re.sub(r"(?s)<(script|style).*?</\1>|<[^>]*>", "", html).split())


def test_every_recorded_pattern_costs_what_nsight_compute_counted(results):
    (record,) = results.statuses["patterns"].trusted
    sass = machine_code(PROFILER.of(record).launches[0], results.code_of(record))
    for name in patterns.PATTERNS:
        patterns.assert_agreement(record, sass, name)


def test_each_mistake_gives_one_warning_and_nothing_else_does(project, built):
    for words in MISTAKES.values():
        assert sum(words in warning for warning in built.warnings) == 1, words
    assert len(built.warnings) == len(MISTAKES), built.errors
    place = f"several.cu:{project.line_of('several.cu', 'float picked')}: WARNING: in run uneven"
    assert place in built.errors


def test_the_panel_names_the_conflict_and_the_metrics(built):
    panel = built.html("index").partition('id="run-turn"')[2].partition('id="run-merged"')[0]
    line = observed.KERNELS.strip().split("\n").index("  __syncthreads();") + 2
    assert f"Line {line} has bank conflicts: it takes 32.0× the ideal" in text_of(panel)
    assert "2 launches took" in text_of(panel)
    assert "<code>gpu__time_duration.sum</code>" in panel
    assert "// &lt;b&gt;&amp;" in panel
    # Each of 2048² / 32 rows is written in one wavefront, and each column is read in 32.
    assert f"Quoted: {33 * 2048**2 // 32:,}, 16.5× and 0%" in text_of(built.html("index"))


def test_figures_name_elements_and_say_what_they_leave_out(built):
    def said(name):
        return text_of(built.html(f"_diagrams/{name}"))

    assert "32 wavefronts where 1 would do" in said("column")
    assert "tile[31, 0]" in said("column") and "called wavefronts" in said("column")
    assert said("loop").partition("sectors")[0].endswith("pieces of 32 bytes, called ")
    assert "PTX's accesses" not in said("column").replace("&#39;", "'")
    assert "ptxas merged or removed" in said("merged")
    assert "X[0, 1, 24]" in said("loop")
    assert "cut after 64 requests of each instruction in each warp, which leaves out 72" in said(
        "loop"
    )
    assert "bytes of table[32]" in said("variable")
    assert "sm__pipe_fp64_cycles_active" in said("bars")
    assert "no record" not in said("bars")
    assert "dram__bytes.sum" in said("roof")


def test_an_access_figure_opens_on_the_warp_that_it_names(built):
    # Warp 5 reads column 5, so all 32 lanes are 20 bytes into the row of banks.
    assert built.html("_diagrams/fifth").count('"--at:20;') == 32
    assert built.html("_diagrams/column").count('"--at:0;') == 32


def test_a_page_shows_only_the_profile_that_it_now_asks_for(tmp_path):
    project = observed.write(tmp_path, QUOTES)
    project.edit("index.rst", ':profile: turn, "library, twice"', ":profile: turn")
    project.edit("index.rst", "merged\n   :profile:\n", "merged\n")
    project.edit("index.rst", ":trace-block: 1", ":trace-block: 0")
    built = project.build()
    assert [re.search(r"run \w+ was not \w+", warning)[0] for warning in built.warnings] == [
        "run walk was not traced",
        "run turn was not profiled",
    ]
    page = text_of(built.html("index"))
    assert re.findall(r"Profile of (\w+)", page) == ["patterns"]
    assert "Not profiled: its record was made before" in page
    assert "Quoted: [not measured]" in page
    assert built.states() == ["unchecked", "passed", "passed", "passed"]


def test_a_run_is_due_until_its_record_has_what_it_asks_for(results, monkeypatch):
    run, record = results.runs["walk"], results.statuses["walk"].trusted[0]
    assert not instruments.is_due(run, record)
    assert instruments.is_due(run._replace(asks=(*run.asks, ("trace", ("walk",)))), record)
    run = run._replace(asks=(*run.asks, ("profile", ())))
    assert instruments.is_due(run, record)
    missing = Profile([], problem="ncu is missing", unavailable=True)
    record = replace(record, sections=record.sections | {"profile": missing})
    for found in (None, "/bin/ncu"):
        monkeypatch.setattr("tiledoc.instruments.profile.find_tool", lambda name, f=found: f)
        assert instruments.is_due(run, record) == bool(found)
        assert instruments.is_due(run, record, here=False)


def test_a_profile_outlives_a_failed_attempt_only_for_the_same_code(results):
    (old,) = results.statuses["turn"].trusted
    failed = Profile(PROFILER.of(old).asked, problem="no ncu")
    for code, expected in ((old.code, TRACER.of(old)), ([], None)):
        new = replace(old, code=code, sections=old.sections | {"trace": None, "profile": failed})
        assert comparing.repeats(old, new)
        new = comparing.inheriting(new, old)
        assert (TRACER.of(new), PROFILER.of(new) is PROFILER.of(old)) == (expected, bool(code))


def test_a_machine_that_cannot_profile_keeps_the_result_and_gives_the_cure(results, monkeypatch):
    record = replace(results.statuses["turn"].trusted[0], sections={})
    record.binaries = results.code_of(record)
    job = Job(results.runs["turn"], record.inputs, "sm_90", (), {})
    monkeypatch.setattr(profiler, "find_tool", lambda name: None)
    assert observe("profile", job, record, []) == []
    assert "Install Nsight Compute" in PROFILER.of(record).problem

    log = "==ERROR== ERR_NVGPUCTRPERM - The user does not have permission to access counters"
    report = profiler.Report(profiler.Session(job, Choices((), {}), None), "", log, None)
    monkeypatch.setattr(profiler, "find_tool", lambda name: "/bin/ncu")
    observe("profile", job, record, [Outcome(report)])
    assert "NVreg_RestrictProfilingToAdminUsers=0" in PROFILER.of(record).problem
    assert (record.state, PROFILER.of(record).unavailable) == ("passed", True)
