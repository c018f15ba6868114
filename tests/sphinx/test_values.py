"""The measured role. The records here are made up, for runs that have no kernel."""

import html
import re

import pytest
from support import records
from support.project import Project
from support.records import bench, emitted, save

from tiledoc.model.diagnostics import InputError
from tiledoc.model.record import Failure
from tiledoc.project.measurements import parse, read
from tiledoc.project.results import Status

RUNS = """
    Runs
    ====

    .. kernel-run::
       :name: copy

       print(1)
"""


def record(seconds=1e-3, gpu="H100", arch="sm_90"):
    return records.record(
        bench("ours", seconds, flops=5e11, bytes=2e9, baseline="Peer [a/b]"),
        bench("Peer [a/b]", 1.5e-3),
        gpu=gpu,
        arch=arch,
        errors=[("y", 0.25), ("y", 0.125), ("z", 0.5)],
        cycles=emitted(12345),
        zero=emitted(0),
        many=emitted(1, 2, 3, 4, 5, 6, shape=[2, 3]),
    )


STATUSES = {
    "copy": Status("passed", current=[record()]),
    "both": Status("passed", current=[record(4e-3, "A100", "sm_80"), record(2e-3)]),
    "old-gpu": Status("passed", current=[record(8e-3, "A100", "sm_80")]),
    "stale": Status("stale", outdated=["sm_90"]),
    "blackwell": Status("compiled"),
}


@pytest.mark.parametrize(
    ("reference", "text"),
    [
        ("copy.flops[ours]", "500 TFLOP/s"),
        ("copy.bytes[ours]", "2000 GB/s"),
        ("copy.time[ours]", "1.00 ms"),
        ("copy.ratio[ours]", "1.50×"),
        ("COPY.Time[ peer\n  [A/B] ]", "1.50 ms"),
        ("copy.error", "0.5"),
        ("copy.error[y]", "0.25"),
        ("copy.emitted[cycles]", "12,345"),
        ("copy.emitted[many[1, 0]]", "4"),
        ("copy.emitted[many[1,2]] / copy.emitted[Many [0, 1]]", "3.00×"),
        ("copy.device", "H100"),
        ("both.time[ours]", "2.00 ms"),
        ("both@sm_80.time[ours]", "4.00 ms"),
        ("copy.flops[ours] / both.flops[ours]", "2.00×"),
        ("copy.time[Peer [a/b]]/copy.time[ours]", "1.50×"),
        ("copy.error / copy.error[y]", "2.00×"),
        ("both.flops[ours] / old-gpu.flops[ours]", "2.00×"),
        ("both@sm_90.flops[ours] / old-gpu@sm_80.flops[ours]", "4.00×"),
    ],
)
def test_reads(reference, text):
    assert read(parse(reference), STATUSES).text == text


@pytest.mark.parametrize(
    ("reference", "message"),
    [
        ("copy", "expected RUN.QUANTITY[LABEL]"),
        ("copy.flop[ours]", 'did you mean "flops"'),
        ("cpy.time[ours]", 'did you mean "copy"'),
        ("copy.time[our]", 'did you mean "ours"'),
        ("copy.time", 'it has "ours", "Peer [a/b]"'),
        ("copy.flops[Peer [a/b]]", "pass flops= to bench"),
        ("copy.ratio[Peer [a/b]]", "pass baseline= to bench"),
        ("copy.emitted[many]", "has 6 values; name one, as in emitted[many[0, 0]]"),
        ("copy.emitted[many[0, 3]]", "the shape [2, 3], and so no element [0, 3]"),
        ("copy.emitted[many[1]]", "no element [1]"),
        ("copy.emitted[cycles] / copy.emitted[zero]", "value of 0"),
        ("copy.time[ours] / copy.flops[ours]", "cannot divide time by flops"),
        ("copy.device / both.device", "not a number"),
        ("copy.time[ours] / copy.time[ours] / copy.time[ours]", "two terms"),
        ("copy.time[ours] / old-gpu.time[ours]", "H100 and A100"),
        ("copy@sm_80.time[ours]", "only for sm_90"),
        ("blackwell.time", "was not run"),
    ],
)
def test_refuses(reference, message):
    with pytest.raises(InputError, match=re.escape(message)):
        read(parse(reference), STATUSES)


def test_a_quotient_needs_both_records_current():
    assert read(parse("copy.time[ours] / stale.time[ours]"), STATUSES) is None


def values(built, page):
    spans = re.findall(r'<span class="tiledoc-measured">(.*?)</span>', built.html(page))
    return [html.unescape(re.sub("<.*?>", "", span)) for span in spans]


def test_prose_follows_the_record_and_never_shows_an_old_one(project):
    index = "Home\n====\n\n.. toctree::\n\n   runs\n   notes/more\n\n:measured:`copy.flops[ours]`\n"
    more = "# More\n\n{tiledoc:measured}`copy.device`\n"
    project.write(
        {"index.rst": index, "runs.rst": RUNS, "notes/more.md": more}, 'tiledoc_execute = "never"'
    )
    save(project, record(gpu="<H100>"))
    built = project.build()
    assert built.warnings == []
    assert values(built, "index") + values(built, "notes/more") == ["500 TFLOP/s", "<H100>"]
    assert 'href="../runs.html#run-copy"' in built.html("notes/more")
    assert "<H100>" not in built.html("notes/more")
    assert "500 TFLOP/s" in (project.build("text").out / "index.txt").read_text()

    save(project, record(2e-3))
    assert values(project.build(), "index") == ["250 TFLOP/s"]

    failed = record()
    failed.state, failed.failure = "failed", Failure("error", "broke")
    save(project, failed)
    assert values(project.build(), "index") == ["[not measured]"]

    save(project, record())
    project.edit("runs.rst", "print(1)", "print(2)")
    built = project.build()
    assert values(built, "index") == ["[not measured]"]
    assert [warning.split(":")[0] for warning in built.warnings] == ["runs.rst"]


def test_mistakes_warn_at_their_line_on_every_build(tmp_path):
    page = (
        RUNS
        + """
    A paragraph of two lines, and on the second
    is :measured:`copy.time[theirs]`.

    At :measured:`copy.time[ours]`
    ------------------------------
    """
    )
    project = Project(tmp_path).write({"index.rst": page}, 'tiledoc_execute = "never"')
    save(project, record())
    for _ in range(2):
        built = project.build()
        heading, label = built.warnings
        assert heading.startswith(f"index.rst:{project.line_of('index.rst', 'At :')}: ")
        assert "a heading cannot hold" in heading
        assert label.startswith(f"index.rst:{project.line_of('index.rst', 'theirs')}: ")
        assert 'no bench "theirs"' in label
        assert set(values(built, "index")) == {"[not measured]"}
