"""How the control judges runs. Its processes are real, and its kernels execute on the host."""

import json
import os
import textwrap

import pytest
from bs4 import BeautifulSoup
from support import host_worker
from support.project import REPOSITORY, Project

KERNELS = {
    "double": "@cuda.jit\ndef double(x, y):\n    y[:] = 2 * x",
    "negate": "@cuda.jit\ndef negate(x, y):\n    y[:] = -x",
    "pair": """
@cuda.jit
def clear(y):
    y[:] = 0
@cuda.jit
def add(x, y):
    y += x
def verified_add(x, y):
    add(x, y)
    assert (y == x).all(), "wrong"
""",
    "opaque": "def copy(x, y):\n    y[:] = x\ncopy = cuda.jit(copy, interceptable=False)",
    "plain": "def answer():\n    return 42",
}
HELPERS = """
from tiledoc.execute.worker.state import timed

def guard(x):
    assert len(x) == 4

def verify(x, y):
    assert (
        y == 2 * x
    ).all(), "not doubled"

def bench(fn):
    return timed("timer", lambda: [fn() for _ in range(5)] and 0.25, fn)
"""
START = "import helpers\nx, y = np.arange(1.0, 5), np.zeros(4)\n"
#: Each run's kernels, the run that it continues, and its code.
RUNS = {
    "right": ("double", "", "double(x, y)\ncheck(y, 2 * x)"),
    "guard": ("double", "", "assert len(x) % 4 == 0\ndouble(x, y)"),
    "unlaunched": ("double", "", "check(x, x.copy())"),
    "alias": ("double", "", "expected = y\ndouble(x, y)\ncheck(y, expected)"),
    "tiny": ("double", "", "double(x / 1e9, y)\ncheck(y, 2 * x / 1e9, atol=1e-6)"),
    "both": (
        "double negate",
        "",
        "double(x, y)\nz = y.copy()\nnegate(z, y)\ncheck(y, -2 * x)",
    ),
    "one-of-two": ("double negate", "", "negate(x, x.copy())\ndouble(x, y)\ncheck(y, 2 * x)"),
    "spare-function": ("pair", "", "clear(y)\nadd(x, y)\ncheck(y, x)"),
    "with-helpers": ("double plain", "", "double(x, y)\ncheck(y[0], answer() - 40)"),
    "host-only": ("plain", "", "check(answer(), 42)"),
    "module-assert": ("double", "", "double(x, y)\nhelpers.verify(x, y)"),
    "kernel-assert": ("pair", "", "verified_add(x, y)"),
    "module-guard": ("double", "", "helpers.guard(x)\ndouble(x, y)"),
    "no-checks": ("double", "", "double(x, y)\nprint(1 / float(y[0]))"),
    "launches": ("double", "", "double(x, y)"),
    "checks-later": ("", "launches", "check(y, 2 * x)"),
    "checks-more": ("", "right", "check(y.sum(), 20)"),
    "guards-later": ("", "right", "assert len(y) == 4"),
    "guards-after-module": ("", "module-assert", "assert len(y) == 4"),
    "next-kernel": ("negate", "right", "negate(x, y)\ncheck(y, -x)"),
    "divides": ("double", "", "double(x, y)\nhalf = 1 / float(y[0])"),
    "needs-earlier": ("", "divides", "assert half > 0"),
    "raises": ("double", "", "double(x, y)\nassert 1 / float(y[0]) == 0.5"),
    "crashes": ("double", "", "import os\ndouble(x, y)\nassert y[0] or os.abort()"),
    "hangs": ("double", "", "double(x, y)\nwhile not y[0]:\n    pass\nassert len(y)"),
    "uses-timing": ("double", "", "assert 1 / helpers.bench(lambda: double(x, y)) == 4"),
    "checks-timed": ("double", "", "helpers.bench(lambda: double(x, y))\ncheck(y, 2 * x)"),
    "counts-calls": (
        "double",
        "",
        "calls = []\nhelpers.bench(lambda: calls.append(double(x, y)))\nassert len(calls) == 5",
    ),
    "once-only": ("double", "", "open(MARK + 'a', 'x')\ndouble(x, y)\nassert len(y)"),
    "once-only-later": ("double", "", "double(x, y)\nopen(MARK + 'b', 'x')\nassert len(y)"),
    "out-of-reach": ("opaque", "", "copy(x, y)\ncheck(y, x)"),
    "on-purpose": ("double", "", "double(x, y)\ncheck(y, x)"),
}
OPTIONS = {"hangs": ":timeout: 1.5", "on-purpose": ":expect: check"}


def block(head, options, text):
    return "\n".join([head, textwrap.indent("\n".join([*options, "", text]), "   "), ""])


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("control"))
    imports = "from support import host_launches as cuda\n"
    blocks = [
        block(".. kernel:: python", [f":name: {name}"], imports * ("cuda" in text) + text)
        for name, text in KERNELS.items()
    ]
    for name, (kernels, earlier, text) in RUNS.items():
        options = [f":name: {name}", earlier and f":continues: {earlier}", OPTIONS.get(name)]
        text = ("" if earlier else START) + text.replace("MARK", repr(f"{project.path}/mark"))
        blocks.append(block(f".. kernel-run:: {kernels}", filter(None, options), text))
    project.write({"index.rst": "\n".join(["Runs\n====\n", *blocks]), "helpers.py": HELPERS})
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("PYTHONPATH", str(REPOSITORY / "tests"), prepend=os.pathsep)
        host_worker.install(patch.setattr)
        result = project.build()
    result.project = project
    return result


def panel(built, run):
    page = BeautifulSoup(built.html("index"), "html.parser")
    return page.find(attrs={"aria-label": f"Result of run {run}"})


def stored(built, run):
    return json.loads((built.project.path / "records" / run / "sm_90.json").read_text())


FAIL = "The checks fail when the kernel does nothing."
ALSO = "The checks also pass when the kernel does nothing."
STOPS = "The run fails when the kernel does nothing."
UNKNOWN = "It is not known whether the checks depend on the kernel: "
VERDICTS = {
    "right": ("passed", FAIL),
    "guard": ("unchecked", ALSO),
    "unlaunched": ("unchecked", "The run never launches the kernel."),
    "alias": ("unchecked", ALSO),
    "tiny": ("unchecked", ALSO),
    "both": ("passed", "The checks fail when double or negate does nothing."),
    "one-of-two": (
        "unchecked",
        "The checks fail when double does nothing. The checks also pass when negate does nothing.",
    ),
    "spare-function": (
        "passed",
        "The checks also pass when clear does nothing. The checks fail when add does nothing.",
    ),
    "with-helpers": ("passed", FAIL),
    "host-only": ("passed", ""),
    "module-assert": ("passed", FAIL),
    "kernel-assert": ("passed", FAIL),
    "module-guard": ("unchecked", ""),
    "no-checks": ("unchecked", ""),
    "checks-later": ("passed", FAIL),
    "checks-more": ("passed", FAIL),
    "guards-later": ("unchecked", ALSO),
    "guards-after-module": ("unchecked", ALSO),
    "next-kernel": ("passed", "The checks fail when negate does nothing."),
    "needs-earlier": (
        "passed",
        f"{UNKNOWN}a run that this one continues cannot finish without it.",
    ),
    "raises": ("passed", STOPS),
    "crashes": ("passed", STOPS),
    "hangs": ("passed", STOPS),
    "uses-timing": ("unchecked", ALSO),
    "checks-timed": ("passed", FAIL),
    "counts-calls": ("passed", f"{UNKNOWN}the repeated run fails even with every kernel at work."),
    "once-only": ("passed", f"{UNKNOWN}the repeated run fails before it gets there."),
    "once-only-later": (
        "passed",
        f"{UNKNOWN}the repeated run fails even with every kernel at work.",
    ),
    "out-of-reach": ("passed", f"{UNKNOWN}tiledoc cannot intercept its launches."),
    "on-purpose": ("expected", ""),
}


@pytest.mark.parametrize("run", VERDICTS)
def test_the_panel_says_what_the_control_established(built, run):
    shown = panel(built, run)
    line = shown.find(class_="tiledoc-findings")
    assert (shown["data-tiledoc-state"], line.text if line else "") == VERDICTS[run]


def test_each_run_whose_checks_prove_nothing_is_warned_of_at_its_line(built):
    expected = {
        "guard": "also pass when kernel double does nothing",
        "unlaunched": "never launches kernel double",
        "alias": "new output",
        "tiny": "kernel double",
        "one-of-two": "kernel negate does nothing",
        "guards-later": "kernel double",
        "guards-after-module": "kernel double",
        "uses-timing": "kernel double",
    }
    assert len(built.warnings) == len(expected), built.errors
    for run, words in expected.items():
        line = built.project.line_of("index.rst", f":name: {run}") - 1
        (warning,) = (each for each in built.warnings if each.startswith(f"index.rst:{line}:"))
        assert f"run {run} is unchecked" in warning and words in warning
    assert built.project.build().warnings == built.warnings


def test_an_assert_in_a_module_is_listed_as_the_check_that_it_proved_to_be(built):
    (check,) = stored(built, "module-assert")["checks"]
    assert (check["label"], check["kind"], check["line"]) == ("(y == 2 * x).all()", "assert", 4)
    assert stored(built, "kernel-assert")["checks"][0]["label"] == "(y == x).all()"


def test_the_record_says_how_the_run_ended_without_its_kernel(built):
    outcomes = {
        run: stored(built, run)["control"]["silenced"][0]["outcome"]
        for run in ("right", "raises", "crashes", "hangs")
    }
    assert list(outcomes.values()) == ["failed-check", "error", "crash", "timeout"]


def test_a_run_that_launched_nothing_names_no_gpu(built):
    assert "Test host" in panel(built, "right").text
    assert "Test host" not in panel(built, "host-only").text
    assert "No GPU launch was recorded" in panel(built, "host-only").text


def test_a_record_without_a_control_keeps_its_state_and_claims_none(built):
    path = built.project.path / "records" / "right" / "sm_90.json"
    before = path.read_text()
    older = {k: v for k, v in json.loads(before).items() if k not in ("control", "seal")}
    path.write_text(json.dumps(older | {"format": 2}))
    try:
        shown = panel(built.project.build(), "right")
        assert shown["data-tiledoc-state"] == "passed" and "does nothing" not in shown.text
    finally:
        path.write_text(before)
        built.project.build()
