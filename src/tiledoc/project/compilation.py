"""Compiles what a plan asks for, makes jobs of it, and reports the errors that no page expects."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from tiledoc.compile.compiler import Compiler
from tiledoc.model.arch import CPU, target_for
from tiledoc.model.binary import Binary, Compiled
from tiledoc.model.diagnostics import Diagnostic, Location
from tiledoc.model.job import Job
from tiledoc.model.kernel import Kernel
from tiledoc.model.record import Failure
from tiledoc.model.run import Expectation, Run
from tiledoc.model.translation_unit import Unit
from tiledoc.project.inputs import contents
from tiledoc.project.planning import Plan
from tiledoc.project.resolution import Project


class Built(NamedTuple):
    """What this machine compiled. A kernel is absent if it was not due, or has no compiler here."""

    #: Each kernel's answer for its first stated target, or for the first target that fails.
    answers: Mapping[str, Compiled] = {}
    #: Each kernel's binaries, by stated target.
    binaries: Mapping[str, Mapping[str, Binary]] = {}
    #: For each kernel, a digest that changes whenever its binaries do.
    digests: Mapping[str, str] = {}
    #: A job for each planned run whose kernels came out as it expects.
    jobs: Sequence[Job] = ()
    diagnostics: Sequence[Diagnostic] = ()


def compile_plan(project: Project, plan: Plan) -> Built:
    """Compile everything in one batch."""
    compiler = Compiler(project.settings.cache, project.scanner, project.settings.progress)
    stated = [Unit(kernel, target) for kernel in plan.kernels for target in kernel.targets]
    planned = [(run, arch) for arch, runs in plan.runs.items() for run in runs]
    units = [*stated, *(unit for each in planned for unit in _units(project, *each))]
    answered = zip(units, compiler.compile(units), strict=True)
    found = {unit: answer for unit, answer in answered if answer}
    answers: dict[str, Compiled] = {}
    binaries: dict[str, dict[str, Binary]] = {}
    digests: dict[str, str] = {}
    for unit in (unit for unit in stated if unit in found):
        answer, name = found[unit], unit.kernel.name
        if name not in answers or (answers[name].binary and not answer.binary):
            answers[name] = answer
        if answer.binary:
            binaries.setdefault(name, {})[unit.target] = answer.binary
            digests[name] = digests.get(name, "") + compiler.key(unit.kernel, unit.target)
    jobs = (_job(project, run, arch, answers, found) for run, arch in planned)
    problems = _unexpected(project, answers)
    return Built(answers, binaries, digests, list(filter(None, jobs)), list(problems))


def first_failure(run: Run, answers: Mapping[str, Compiled]) -> Failure | None:
    """Return the error of the first of a run's kernels that does not compile."""
    for name in run.kernels:
        if (compiled := answers.get(name)) and not compiled.binary:
            first = compiled.problems[0]
            return Failure("compile-error", compiled.log, 0 if first.path else first.line, name)
    return None


def _loaded(kernel: Kernel, arch: str) -> Unit:
    """Return the unit that a device of this architecture loads."""
    target = kernel.targets[0] if arch == CPU else target_for(kernel.targets, arch)
    return Unit(kernel, target or arch, typed=True)


def _units(project: Project, run: Run, arch: str) -> Iterator[Unit]:
    """List what a run's record keeps: the code that is loaded, and that for each stated target."""
    for kernel in project.kernels_of(run):
        targets = dict.fromkeys([_loaded(kernel, arch).target, *kernel.targets])
        yield from (Unit(kernel, target, typed=True) for target in targets)


def _job(
    project: Project,
    run: Run,
    arch: str,
    stated: Mapping[str, Compiled],
    found: Mapping[Unit, Compiled],
) -> Job | None:
    failure = first_failure(run, stated)
    if failure and not run.expects(failure.kind, failure.message):
        return None
    kernels = project.kernels_of(run)
    loaded = {kernel.name: found[_loaded(kernel, arch)] for kernel in kernels}
    # A kernel holds all the code of those that it continues.
    held = {block.name for kernel in kernels for block in kernel.earlier}
    own = tuple(each.binary for name, each in loaded.items() if each.binary and name not in held)
    every = (found[unit].binary for unit in _units(project, run, arch))
    packages = project.packages_of(run)
    return Job(
        run,
        project.inputs[run.name],
        arch,
        own,
        contents(project.scanner, run),
        failure or first_failure(run, loaded),
        others=tuple(b._replace(host=None) for b in every if b and b not in own),
        packages=tuple(packages.items()),
        native_sources=tuple((name, project.scanner.native_sources(name)) for name in packages),
    )


def _unexpected(project: Project, answers: Mapping[str, Compiled]) -> Iterator[Diagnostic]:
    expecting = [run for run in project.runs.values() if run.expect]
    for name, compiled in answers.items():
        kernel = project.kernels[name]
        expected = [run.expect for run in expecting if run.expect and name in run.kernels]
        if kernel.expected_error is not None:
            expected.append(Expectation("compile-error", kernel.expected_error))
            if compiled.binary:
                problem = f"kernel {name} expects a compile error, but it compiles"
                yield Diagnostic(kernel.location, "expect", problem)
        if any(expectation.met_by("compile-error", compiled.log) for expectation in expected):
            continue
        for problem, line, path in compiled.problems:
            message = f"with {kernel.variant}: {problem}" if kernel.variant else problem
            if path:
                user = f" (compiling kernel {name}, {kernel.location})"
                yield Diagnostic(Location(path, line), "compile", message + user)
            else:
                place = kernel.source.at(line) if line else kernel.location
                yield Diagnostic(place, "compile", message)
