"""A project's kernels and runs by name, and the inputs on which each run's record depends."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable, Mapping
from pathlib import Path
from typing import NamedTuple

from tiledoc.compile.compiler import Compiler
from tiledoc.model.arch import target_for
from tiledoc.model.diagnostics import Diagnostic, InputError, Location, suggest
from tiledoc.model.kernel import Kernel
from tiledoc.model.run import Run
from tiledoc.model.source import digest
from tiledoc.project.continuing import continued_kernel, continued_run
from tiledoc.project.imports import parse_python
from tiledoc.project.inputs import Scanner
from tiledoc.project.namesakes import Names
from tiledoc.project.observations import is_due
from tiledoc.project.record_folder import Records
from tiledoc.project.results import Results, Status


class Settings(NamedTuple):
    #: The folder of ``conf.py``.
    root: Path
    records: Path
    cache: Path
    gpus: tuple[str, ...] = ()
    #: Whether to compile even the kernels that current records cover.
    compile_all: bool = False


class Project:
    """One build's view of a project. Creating it reads and hashes files, and no more.

    The stages in `tiledoc.project.pipeline` then fill in its ``results``.
    """

    def __init__(
        self,
        settings: Settings,
        kernels: Iterable[Kernel],
        runs: Iterable[Run],
        progress: Callable[[str], object] = lambda message: None,
    ) -> None:
        self.settings, self.progress = settings, progress
        self.records = Records(settings.records)
        self.scanner = Scanner(settings.root)
        self.results = Results(Compiler(settings.cache, self.scanner, progress))
        self._kernel_names, self._run_names = (
            Names(kernels, self.scanner),
            Names(runs, self.scanner),
        )
        self.results.kernels = dict(self._kernel_names.first)
        self.results.runs = dict(self._run_names.first)
        self.results.diagnostics += self._kernel_names.diagnostics + self._run_names.diagnostics
        self.inputs = self.results.inputs
        #: The kernels that have been given to the compiler, for the targets that they state.
        self.compiled: set[str] = set()
        self._link_kernels()
        written = dict(self.results.runs)
        for run in written.values():
            self._resolve(run, written)

    def narrow(self, names: Collection[str]) -> None:
        """Forget all but these runs, their kernels, and the problems of their files."""
        results = self.results
        results.runs = {name: run for name, run in results.runs.items() if name in names}
        used = {name for run in results.runs.values() for name in run.kernels}
        results.kernels = {name: each for name, each in results.kernels.items() if name in used}
        for name in self.inputs.keys() - names:
            del self.inputs[name]
        kept: list[Run | Kernel] = [*results.runs.values(), *results.kernels.values()]
        files = {path for item in kept for path in (item.location.path, item.source.path)}
        results.diagnostics = [
            found for found in results.diagnostics if found.location.path in files
        ]

    def kernels_of(self, run: Run) -> list[Kernel]:
        return [self.results.kernels[name] for name in run.kernels]

    def key_of(self, name: str) -> str:
        """Hash a kernel and the files that it reads.

        The toolchain and folder names are left out.
        """
        kernel = self.results.kernels[name]
        files = sorted(map(self.scanner.digest, self.scanner.includes(kernel).values()))
        return digest(name, kernel.digest, *files)

    def can_run(self, run: Run, gpu: str) -> bool:
        return all(target_for(kernel.targets, gpu) for kernel in self.kernels_of(run))

    def missing_for(self, run: Run) -> str:
        """Say what this machine lacks for compiling the run's kernels, or return "" if nothing."""
        return next(filter(None, map(self.results.compiler.missing, self.kernels_of(run))), "")

    def is_settled(self, run: Run, gpu: str, *, here: bool = True) -> bool:
        """Whether the run has a current record for this GPU, with no failure and nothing due.

        ``here`` says that this machine would execute it, with the tools that it has.
        """
        return any(
            (record.device.arch, record.inputs) == (gpu, self.inputs[run.name])
            and record.state != "failed"
            and not is_due(run, record, here=here)
            for record in self.records.load(run.name)[0]
        )

    def warn(self, location: Location, kind: str, message: str) -> None:
        self.results.diagnostics.append(Diagnostic(location, kind, message))

    def _link_kernels(self) -> None:
        """Give each kernel the earlier ones that it continues."""
        known = self.results.kernels
        written = dict(known)
        for kernel in (kernel for kernel in written.values() if kernel.continues):
            try:
                known[kernel.name] = continued_kernel(kernel, written)
            except InputError as error:
                self.results.diagnostics.append(error.diagnostic("directive", kernel.location))
        for name in {block.name for kernel in known.values() for block in kernel.earlier}:
            known[name] = known[name]._replace(is_continued=True)

    def _resolve(self, run: Run, written: Mapping[str, Run]) -> None:
        known = self.results.kernels
        try:
            run = self.results.runs[run.name] = continued_run(run, written, known)
            for block in (*run.earlier, run):
                self._run_names.check(block.name, block)
            for name in run.kernels:
                self._kernel_names.check(name, run)
                if name not in known:
                    raise InputError(f'no kernel is named "{name}"{suggest(name, known)}')
                if known[name].continues and not known[name].earlier:
                    raise InputError(f"kernel {name} lacks the blocks that it continues")
            inputs = self.scanner.inputs(run, self.kernels_of(run))
            records = self.records.load(run.name)[0]
            for old in (record for record in records if run.data and record.format == 1):
                if old.inputs == self.scanner.as_format_1(run, inputs):
                    old.inputs = inputs
            if all(record.inputs.run != inputs.run for record in records):
                for block in (*run.earlier, run):
                    parse_python(block.source)  # Code that has been executed has no syntax error.
            self.inputs[run.name] = inputs
        except InputError as error:
            self.results.diagnostics.append(error.diagnostic("run", run.location))
            self.results.statuses[run.name] = Status("failed", "It cannot be run.", str(error))
