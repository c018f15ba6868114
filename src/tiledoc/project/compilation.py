"""Compiles a project's kernels, and reports the errors that no page expects."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

from tiledoc.model.binary import Compiled
from tiledoc.model.diagnostics import Location
from tiledoc.model.kernel import Kernel
from tiledoc.model.record import Failure
from tiledoc.model.run import Expectation, Run
from tiledoc.model.translation_unit import Unit
from tiledoc.project.contents import Project
from tiledoc.project.kept.finding import find_kept
from tiledoc.project.results import Results


def compile_kernels(project: Project, more: Sequence[Unit] = ()) -> list[Compiled | None]:
    """Compile the kernels that are due for their stated targets, once, in one batch with ``more``.

    The answers for ``more`` are returned, and the others go into the project's results.
    """
    results = project.results
    results.kept = find_kept(project)
    chosen = [k for name, k in results.kernels.items() if name not in project.compiled]
    due = [k for k in chosen if project.settings.compile_all or _is_due(results, k)]
    stated = [Unit(kernel, target) for kernel in due for target in kernel.targets]
    answers = results.compiler.compile([*stated, *more])
    project.compiled.update(kernel.name for kernel in due)
    for (kernel, target, *_), answer in zip(stated, answers, strict=False):
        earlier = results.compiled.get(kernel.name)
        if answer and (not earlier or (earlier.binary and not answer.binary)):
            results.compiled[kernel.name] = answer
        if answer and answer.binary:
            results.built.setdefault(kernel.name, {})[target] = answer.binary
    expected: dict[str, list[Expectation]] = {}
    for run in results.runs.values():
        for name in run.kernels if run.expect else ():
            expected.setdefault(name, []).extend(filter(None, [run.expect]))
    for kernel in due:
        if compiled := results.compiled.get(kernel.name):
            _report(project, kernel, compiled, expected.get(kernel.name, []))
    return answers[len(stated) :]


def _is_due(results: Results, kernel: Kernel) -> bool:
    """Whether a kernel must be compiled.

    One that expects an error always must, as only a compiler can tell whether that still occurs.
    """
    return not results.is_covered(kernel.name) or kernel.expected_error is not None


def first_failure(run: Run, answers: Mapping[str, Compiled | None]) -> Failure | None:
    """Return the error of the first of a run's kernels that does not compile."""
    for name in run.kernels:
        if (compiled := answers.get(name)) and not compiled.binary:
            first = compiled.problems[0]
            return Failure("compile-error", compiled.log, 0 if first.path else first.line, name)
    return None


def is_ready(project: Project, run: Run) -> bool:
    """Whether this machine can compile its kernels, and they came out as the run expects."""
    if run.name not in project.inputs or project.missing_for(run):
        return False
    if not all(map(project.results.is_compiled, run.kernels)):
        return False
    failure = first_failure(run, project.results.compiled)
    return not failure or bool(run.expect and run.expect.met_by(failure.kind, failure.message))


def _report(
    project: Project, kernel: Kernel, compiled: Compiled, expected: list[Expectation]
) -> None:
    if kernel.expected_error is not None:
        expected = [*expected, Expectation("compile-error", kernel.expected_error)]
        if compiled.binary:
            problem = f"kernel {kernel.name} expects a compile error, but it compiles"
            project.warn(kernel.location, "expect", problem)
    if any(expectation.met_by("compile-error", compiled.log) for expectation in expected):
        return
    for message, line, path in compiled.problems:
        if path:
            user = f" (compiling kernel {kernel.name}, {kernel.location})"
            project.warn(Location(path, line), "compile", message + user)
        else:
            project.warn(kernel.source.at(line) if line else kernel.location, "compile", message)
