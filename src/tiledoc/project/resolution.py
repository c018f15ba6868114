"""Resolves a project's blocks: links them by name, and hashes what each run depends on."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple

from tiledoc import languages
from tiledoc.languages.imports import parse_python
from tiledoc.languages.scanner import Scanner
from tiledoc.model.arch import CPU, target_for
from tiledoc.model.diagnostics import Diagnostic, InputError, suggest
from tiledoc.model.kernel import Kernel
from tiledoc.model.record import Inputs
from tiledoc.model.run import Run
from tiledoc.model.source import digest
from tiledoc.project import varying
from tiledoc.project.continuing import continued_kernel, continued_run
from tiledoc.project.duplicate_names import Names
from tiledoc.project.inputs import inputs_of, with_named_data
from tiledoc.records.folder import Records


class Settings(NamedTuple):
    #: The folder of ``conf.py``.
    root: Path
    records: Path
    cache: Path
    gpus: tuple[str, ...] = ()
    #: Whether to compile even the kernels that current records cover.
    compile_all: bool = False
    progress: Callable[[str], object] = lambda message: None


@dataclass(frozen=True, repr=False)
class Project:
    """A project's kernels and runs by name, with the files that they read."""

    settings: Settings
    scanner: Scanner
    kernels: Mapping[str, Kernel]
    runs: Mapping[str, Run]
    #: The inputs of each run that can be executed.
    inputs: Mapping[str, Inputs]
    #: What is wrong with each of the other runs.
    broken: Mapping[str, str]
    diagnostics: tuple[Diagnostic, ...]

    def only(self, names: Collection[str]) -> Project:
        """Return the project with just these runs, their kernels, and their files' problems."""
        runs = {name: run for name, run in self.runs.items() if name in names}
        used = {name for run in runs.values() for name in run.kernels}
        kernels = {name: kernel for name, kernel in self.kernels.items() if name in used}
        blocks: list[Run | Kernel] = [*runs.values(), *kernels.values()]
        files = {path for block in blocks for path in (block.location.path, block.source.path)}
        inputs = {name: inputs for name, inputs in self.inputs.items() if name in names}
        problems = tuple(each for each in self.diagnostics if each.location.path in files)
        return replace(self, kernels=kernels, runs=runs, inputs=inputs, diagnostics=problems)

    def kernels_of(self, run: Run) -> list[Kernel]:
        return [self.kernels[name] for name in run.kernels]

    def packages_of(self, run: Run) -> dict[str, str]:
        """Return the folder that holds each package whose loaded files the run's record notes."""
        own = {k.package: k.package_root for k in self.kernels_of(run) if k.package}
        return own | dict(run.packages)

    def key_of(self, name: str) -> str:
        """Hash a kernel and the files that it reads, without the toolchain and folder names."""
        kernel = self.kernels[name]
        files = sorted(map(self.scanner.digest, self.scanner.includes(kernel).values()))
        return digest(name, kernel.digest, *files)

    def can_run(self, run: Run, arch: str) -> bool:
        if run.on_cpu or arch == CPU:
            return run.on_cpu and arch == CPU
        return all(target_for(kernel.targets, arch) for kernel in self.kernels_of(run))

    def missing_for(self, run: Run) -> str:
        """Say what this machine lacks for compiling the run's kernels, or return "" if nothing."""
        lacking = (languages.get(k.language).missing(k) for k in self.kernels_of(run))
        return next(filter(None, lacking), "")


def resolve(
    settings: Settings,
    kernels: Iterable[Kernel],
    runs: Iterable[Run],
    diagnostics: Iterable[Diagnostic] = (),
) -> Project:
    """Make a project of the blocks that were read, given the problems found in reading them."""
    scanner = Scanner(settings.root)
    kernel_names, run_names = Names(kernels, scanner), Names(runs, scanner)
    problems = [*diagnostics, *kernel_names.diagnostics, *run_names.diagnostics]
    linked, unlinked = _linked(kernel_names.first)
    problems += unlinked
    resolved, inputs, broken = dict(run_names.first), {}, {}
    for name, run in run_names.first.items():
        try:
            run = resolved[name] = continued_run(with_named_data(run), run_names.first, linked)
            for block in (*run.earlier, run):
                run_names.check(block.name, block)
            for kernel in run.kernels:
                kernel_names.check(kernel, run)
            used = [_usable(kernel, linked) for kernel in run.kernels]
            _check_device(run, used)
            found = inputs_of(scanner, run, used)
            _check_syntax(run, found, settings)
            inputs[name] = found
        except InputError as error:
            problems.append(error.diagnostic("run", run.location))
            broken[name] = str(error)
    return _varied(Project(settings, scanner, linked, resolved, inputs, broken, tuple(problems)))


def _varied(project: Project) -> Project:
    """Put its variants in the place of each run with ``:vary:``."""
    scanner, problems = project.scanner, list(project.diagnostics)
    kernels, inputs, broken = dict(project.kernels), dict(project.inputs), dict(project.broken)
    runs: dict[str, Run] = {}
    for name, run in project.runs.items():
        if not run.vary:
            runs[name] = run
            continue
        # Even a run that is broken keeps its variants' names, and with them their records.
        variants, why = list(varying.variants_of(run)), broken.pop(name, "")
        try:
            for taken in (each.name for each in variants if each.name in project.runs):
                raise InputError(f':vary: needs the name "{taken}", which another run has')
            if inputs.pop(name, None):
                varying.check_names(run, kernels, scanner)
                variants = [varying.with_kernels(each, kernels, scanner) for each in variants]
                for each in variants:
                    inputs[each.name] = inputs_of(scanner, each, [kernels[k] for k in each.kernels])
        except InputError as error:
            problems.append(error.diagnostic("run", run.location))
            why = str(error)
        runs |= {each.name: each for each in variants}
        broken |= {each.name: why for each in variants if why}
    inputs = {name: inputs[name] for name in runs if name in inputs and name not in broken}
    return Project(project.settings, scanner, kernels, runs, inputs, broken, tuple(problems))


def _linked(written: Mapping[str, Kernel]) -> tuple[dict[str, Kernel], list[Diagnostic]]:
    """Give each kernel the earlier ones that it continues."""
    linked, problems = dict(written), []
    for kernel in (kernel for kernel in written.values() if kernel.continues):
        try:
            linked[kernel.name] = continued_kernel(kernel, written)
        except InputError as error:
            problems.append(error.diagnostic("directive", kernel.location))
    for name in {block.name for kernel in linked.values() for block in kernel.earlier}:
        linked[name] = linked[name]._replace(is_continued=True)
    return linked, problems


def _usable(name: str, kernels: Mapping[str, Kernel]) -> Kernel:
    if name not in kernels:
        raise InputError(f'no kernel is named "{name}"{suggest(name, kernels)}')
    if kernels[name].continues and not kernels[name].earlier:
        raise InputError(f"kernel {name} lacks the blocks that it continues")
    return kernels[name]


def _check_device(run: Run, kernels: Iterable[Kernel]) -> None:
    needy = [f"kernel {k.name}" for k in kernels if languages.get(k.language).needs_gpu()]
    needy += [f"run {block.name}" for block in run.earlier if not block.on_cpu]
    if run.on_cpu and needy:
        raise InputError(f"this run has :device: cpu, but it uses {needy[0]}, which needs a GPU")


def _check_syntax(run: Run, inputs: Inputs, settings: Settings) -> None:
    try:
        for block in (*run.earlier, run):
            parse_python(block.source)
    except InputError:
        # Code that has been executed is valid, though perhaps only for a newer Python.
        records = Records(settings.records).load(run.name)[0]
        if all(record.inputs.run != inputs.run for record in records):
            raise
