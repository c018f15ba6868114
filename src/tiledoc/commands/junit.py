"""The JUnit XML report of ``tiledoc check``."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from tiledoc.commands.output import relative
from tiledoc.model.diagnostics import Diagnostic
from tiledoc.model.run import Run
from tiledoc.model.text import printable
from tiledoc.support.files import write_atomically

#: The attributes that a suite must have, and the elements that each counts.
_COUNTS = {
    "tests": "testcase",
    "failures": "*/failure",
    "errors": "*/error",
    "skipped": "*/skipped",
}


class Case(NamedTuple):
    run: Run
    #: A record's state, or ``skipped``.
    state: str
    arch: str = ""
    problem: Diagnostic | None = None
    #: What it printed, or why it was skipped.
    output: str = ""


def write_junit(path: Path, cases: Sequence[Case], others: Sequence[Diagnostic]) -> None:
    """Write the report. ``others`` are problems outside any execution, such as compile errors.

    Each of those becomes a failed case too.
    """
    suite = Element("testsuite", name="tiledoc")
    for run, state, arch, problem, output in sorted(cases, key=lambda case: case.run.location):
        file, line = relative(run.location)
        case = SubElement(suite, "testcase", classname=run.page, name=run.name, file=file)
        case.set("line", str(line))
        if arch:
            SubElement(SubElement(case, "properties"), "property", name="arch", value=arch)
        if problem:
            _add_failure(case, problem)
        if state == "skipped":
            SubElement(case, "skipped", message=output)
        elif output:
            SubElement(case, "system-out").text = output
    for problem in others:
        place = str(relative(problem.location))
        _add_failure(SubElement(suite, "testcase", classname=problem.kind, name=place), problem)
    for name, tag in _COUNTS.items():
        suite.set(name, str(len(suite.findall(tag))))
    root = Element("testsuites")
    root.append(suite)
    indent(root)
    write_atomically(path, printable(tostring(root, "unicode")).encode() + b"\n")


def _add_failure(case: Element, problem: Diagnostic) -> None:
    failure = SubElement(case, "failure", message=problem.message.partition("\n")[0])
    failure.text = f"{relative(problem.location)}: {problem.message}"
