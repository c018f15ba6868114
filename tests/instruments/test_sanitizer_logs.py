"""What is made of compute-sanitizer's logs. The first four were written by it on an H100."""

import pytest
from support.observing import LAUNCH, observe

from tiledoc.instruments.sanitizer import SANITIZER, _may_use_tma
from tiledoc.instruments.sanitizer import observer as sanitizer
from tiledoc.model.binary import Binary, Entry, Routine, Sass
from tiledoc.model.diagnostics import Location
from tiledoc.model.job import Job
from tiledoc.model.record import Failure, Inputs, Record
from tiledoc.model.run import Run
from tiledoc.model.source import Source
from tiledoc.support.supervisor import Outcome

HEAD = "========= COMPUTE-SANITIZER\n"
NO_ERRORS = HEAD + "========= ERROR SUMMARY: 0 errors\n"
NO_HAZARDS = HEAD + "========= RACECHECK SUMMARY: 0 hazards displayed (0 errors, 0 warnings)\n"
RACE = f"""{HEAD}\
========= Error: Race reported between Write access at reverse+0x100 in k.cu:3
=========     and Read access at reverse+0x110 in k.cu:5 [256 hazards]
=========
========= RACECHECK SUMMARY: 1 hazard displayed (1 error, 0 warnings)
"""
OVERREAD = f"""{HEAD}\
========= Invalid __global__ read of size 4 bytes
=========     at reverse+0x70 in k.cu:3
=========     by thread (63,0,0) in block (0,0,0)
=========     Access to 0x7fa6be800100 is out of bounds
=========     and is 1 bytes after the nearest allocation at 0x7fa6be800000 of size 256 bytes
=========
========= ERROR SUMMARY: 1 error
"""
BINARY = Binary("k", "sm_90", b"", "", (Entry("reverse", "reverse", ()),), "", "k.cu")
RUN = Run("r", ("k",), Source("pass", "/p"), Location("/p", 1))
JOB = Job(RUN, Inputs("", {}, {}), "sm_90", (BINARY,), {})


def ended(log, failure=None):
    return Outcome(value=(log, Record.blank(failure)), output="")


def concluded(*outcomes, job=JOB):
    record = Record.blank()
    record.launches = [LAUNCH]
    observe("sanitizer", job, record, outcomes)
    return record


CLEAN = (ended(NO_ERRORS), ended(NO_HAZARDS), ended(NO_ERRORS))


@pytest.fixture
def program(tmp_path, monkeypatch):
    """Puts a program on the path that prints a usage text, and notes its other arguments."""

    def install(usage):
        path = tmp_path / "compute-sanitizer"
        path.write_text(f'#!/bin/sh\n[ "$1" = --help ] && echo "{usage}" || echo "$@" > given\n')
        path.chmod(0o755)

    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.chdir(tmp_path)
    sanitizer.watches_tma.cache_clear()
    yield install
    sanitizer.watches_tma.cache_clear()


@pytest.mark.parametrize("has_option", [False, True])
def test_tma_is_watched_and_claimed_only_where_the_option_exists(program, tmp_path, has_option):
    program("--check-tensor-ops arg (=no)" if has_option else "--check-bulk-copy arg (=yes)")
    sanitizer.watch(("memcheck", JOB))
    assert ("--check-tensor-ops yes" in (tmp_path / "given").read_text()) == has_option
    tools = ["memcheck", "racecheck", "synccheck"]
    assert SANITIZER.of(concluded(*CLEAN)) == ([*tools, "tensor-ops"] if has_option else tools)


def test_a_tool_that_ends_with_no_verdict_is_asked_once_more(program, monkeypatch, tmp_path):
    program("")
    logs = [HEAD, NO_ERRORS, RACE]
    monkeypatch.setattr(
        sanitizer, "call_under", lambda *args: (tmp_path / ".log").write_text(logs.pop(0))
    )
    assert sanitizer.watch(("memcheck", JOB))[0] == NO_ERRORS
    assert sanitizer.watch(("racecheck", JOB))[0] == RACE


def test_a_race_names_both_lines_and_is_blamed_on_the_first():
    record = concluded(CLEAN[0], ended(RACE), CLEAN[2])
    message = (
        "racecheck: Error: Race reported between Write access at reverse in kernel k:3\n"
        "and Read access at reverse in kernel k:5 [256 hazards]"
    )
    assert (record.state, SANITIZER.of(record)) == ("failed", None)
    assert record.failure == Failure("fault", message, 3, "k", instrument="sanitizer")


def test_lines_of_generated_code_lead_back_to_the_kernel():
    job = JOB._replace(binaries=(BINARY._replace(origins=(0, 0, 17)),))
    failure = concluded(ended(OVERREAD), *CLEAN[1:], job=job).failure
    assert (failure.kernel, failure.line) == ("k", 17)
    assert "SUMMARY" not in failure.message


def test_a_line_of_a_header_is_not_taken_for_the_kernel_s():
    failure = concluded(ended(OVERREAD.replace("k.cu", "/a b/tma.cuh")), *CLEAN[1:]).failure
    assert failure.line == 0 and "reverse in tma.cuh:3" in failure.message


@pytest.mark.parametrize(
    ("outcome", "words"),
    [
        (ended(""), "no summary"),
        (ended(HEAD + "========= Error: Device not supported\n"), "not supported"),
        (ended(NO_ERRORS.replace("0 errors", "10 errors")), "10 errors"),
        (ended(NO_ERRORS, Failure("failed-check", "y differs")), "under memcheck: y differs"),
        (Outcome(value=(NO_ERRORS, None), output="Killed"), "crashed: Killed"),
        (Outcome(value=None, output="", died="timed out"), ":no-sanitize:"),
    ],
)
def test_only_a_whole_run_with_a_summary_of_nothing_is_clean(outcome, words):
    record = concluded(outcome, *CLEAN[1:])
    assert (record.state, SANITIZER.of(record)) == ("failed", None)
    assert words in record.failure.message


@pytest.mark.parametrize(
    ("code", "may"), [([], True), (["LDG.E R0, [R2]"], False), (["UTMALDG.2D [UR8], [UR4]"], True)]
)
def test_without_ptx_the_machine_code_tells_whether_tma_went_unwatched(code, may):
    routine = Routine("f", tuple(Sass(0, text, (), 0, ()) for text in code))
    assert _may_use_tma(Binary("k", "sm_90", b"", "", (), "", "", sass=(routine,))) is may
