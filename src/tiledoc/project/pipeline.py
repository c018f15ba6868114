"""From the kernels and runs that pages hold to results: compile, execute, assess."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple, TypeVar

from tiledoc.compile import Compiler, Order
from tiledoc.model.arch import target_for
from tiledoc.model.binary import Compiled
from tiledoc.model.diagnostics import Diagnostic, InputError, Location, suggest
from tiledoc.model.kernel import Kernel
from tiledoc.model.record import Failure, Record
from tiledoc.model.run import Expectation, Run
from tiledoc.project.assessment import assess, blame
from tiledoc.project.inputs import Scanner, parse_python
from tiledoc.project.record_folder import Records
from tiledoc.project.results import Results, Status

if TYPE_CHECKING:
    from tiledoc.execute.devices import Gpu
    from tiledoc.model.job import Job

Named = TypeVar("Named", Kernel, Run)
_HOW_TO_RUN = 'Build on a machine with a GPU, or use "tiledoc pack", and commit the record.'


class Settings(NamedTuple):
    #: The folder of ``conf.py``.
    root: Path
    records: Path
    cache: Path
    gpus: tuple[str, ...] = ()


class Pipeline:
    """One build's view of a project. Creating it reads and hashes files, and no more."""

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
        self.results.kernels = self._by_name(kernels, "kernel")
        self.results.runs = self._by_name(runs, "run")
        self.inputs = self.results.inputs
        self._stored: dict[str, tuple[list[Record], list[Diagnostic]]] = {}
        self._compiled = False
        for run in self.results.runs.values():
            self._resolve(run)

    def build(self, mode: str) -> Results:
        """All stages, as ``tiledoc_execute`` asks."""
        if mode != "never" and self.inputs:
            self._execute(everything=mode == "always")
        return self.assess()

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

    def can_run(self, run: Run, gpu: str) -> bool:
        return all(target_for(kernel.targets, gpu) for kernel in self.kernels_of(run))

    def is_settled(self, run: Run, gpu: str) -> bool:
        """Whether the run has a current record for this GPU that is not a failure."""
        return any(
            (record.device.arch, record.inputs) == (gpu, self.inputs[run.name])
            and record.state != "failed"
            for record in self._load(run)[0]
        )

    def compile(self, more: Sequence[Order] = ()) -> list[Compiled | None]:
        """Compile every kernel for the targets that it states, in one batch with ``more``."""
        results = self.results
        chosen = [] if self._compiled else list(results.kernels.values())
        stated = [Order(kernel, target) for kernel in chosen for target in kernel.targets]
        answers = results.compiler.compile([*stated, *more])
        self._compiled = True
        for (kernel, *_), answer in zip(stated, answers, strict=False):
            earlier = results.compiled.get(kernel.name)
            if answer and (not earlier or (earlier.binary and not answer.binary)):
                results.compiled[kernel.name] = answer
        expected: dict[str, list[Expectation]] = {}
        for run in results.runs.values():
            for name in run.kernels if run.expect else ():
                expected.setdefault(name, []).extend(filter(None, [run.expect]))
        for kernel in chosen:
            if compiled := results.compiled.get(kernel.name):
                self._report_compiled(kernel, compiled, expected.get(kernel.name, []))
        return answers[len(stated) :]

    def jobs(self, runs: Iterable[Run], gpu: str) -> list[Job]:
        """A job for each of these runs that the GPU can take and this machine can compile."""
        from tiledoc.model.job import Job

        chosen = [run for run in runs if run.name in self.inputs and self.can_run(run, gpu)]
        kernels = {kernel.name: kernel for run in chosen for kernel in self.kernels_of(run)}
        orders = [Order(k, target_for(k.targets, gpu) or gpu, typed=True) for k in kernels.values()]
        answers = dict(zip(kernels, self.compile(orders), strict=True))
        jobs = []
        for run in filter(self.is_ready, chosen):
            own = {name: answer for name in run.kernels if (answer := answers[name])}
            binaries = tuple(answer.binary for answer in own.values() if answer.binary)
            files = {name: path.read_bytes() for name, path in self.scanner.files(run).items()}
            failure = self._compile_failure(run) or _first_failure(own)
            jobs.append(Job(run, self.inputs[run.name], gpu, binaries, files, failure))
        return jobs

    def execute(
        self,
        runs: Collection[Run],
        gpus: Sequence[Gpu],
        *,
        settled: bool = True,
        update: bool = False,
        sanitize: bool = False,
    ) -> Iterator[tuple[Job, Record]]:
        """Execute runs on each architecture that suits them, and save each record as it comes."""
        from tiledoc.execute.devices import by_arch

        for arch, alike in by_arch(gpus).items():
            due = [run for run in runs if run.name in self.inputs and self.can_run(run, arch)]
            due = [r for r in due if all(map(self.results.compiler.supports, self.kernels_of(r)))]
            if due := [run for run in due if settled or not self.is_settled(run, arch)]:
                from tiledoc.execute.executor import Executor

                # Its workers load CuPy while the binaries for this GPU compile.
                with Executor(alike) as executor:
                    jobs = self.jobs(due, arch)
                    for job, record in executor.run(jobs, self.progress, sanitize) if jobs else ():
                        self.save(job.run, record, update=update)
                        yield job, record

    def is_ready(self, run: Run) -> bool:
        """Whether its kernels went through the compiler, and came out as the run expects."""
        if run.name not in self.inputs or not set(run.kernels) <= self.results.compiled.keys():
            return False
        failure = self._compile_failure(run)
        return not failure or bool(run.expect and run.expect.met_by(failure.kind, failure.message))

    def save(self, run: Run, record: Record, *, update: bool = False) -> bool:
        self._stored.pop(run.name, None)
        return self.records.save(run.name, record, update=update)

    def assess(self) -> Results:
        self.compile()
        for name in self.inputs:
            self.results.statuses[name] = self._assess(self.results.runs[name])
        return self.results

    def blame(self, run: Run, record: Record) -> Diagnostic:
        return blame(run, record, self.results.kernels)

    def _warn(self, location: Location, kind: str, message: str) -> None:
        self.results.diagnostics.append(Diagnostic(location, kind, message))

    def _by_name(self, items: Iterable[Named], noun: str) -> dict[str, Named]:
        named: dict[str, Named] = {}
        for item in items:
            first = named.setdefault(item.name, item)
            # A file that two pages include holds one kernel, not two.
            if first.location != item.location:
                taken = f'the {noun} name "{item.name}" is taken at {first.location}'
                self._warn(item.location, "name", f"{taken}; give this one another :name:")
        return named

    def _resolve(self, run: Run) -> None:
        known = self.results.kernels
        try:
            for name in run.kernels:
                if name not in known:
                    raise InputError(f'no kernel is named "{name}"{suggest(name, known)}')
            inputs = self.scanner.inputs(run, self.kernels_of(run))
            if all(record.inputs.run != inputs.run for record in self._load(run)[0]):
                parse_python(run.source)  # Code that has been executed has no syntax error.
            self.inputs[run.name] = inputs
        except InputError as error:
            self.results.diagnostics.append(error.diagnostic("run", run.location))
            self.results.statuses[run.name] = Status("failed", "It cannot be run.", str(error))

    def _report_compiled(
        self, kernel: Kernel, compiled: Compiled, expected: list[Expectation]
    ) -> None:
        if kernel.expected_error is not None:
            expected = [*expected, Expectation("compile-error", kernel.expected_error)]
            if compiled.binary:
                problem = f"kernel {kernel.name} expects a compile error, but it compiles"
                self._warn(kernel.location, "expect", problem)
        if any(expectation.met_by("compile-error", compiled.log) for expectation in expected):
            return
        for message, line, path in compiled.problems:
            if path:
                user = f" (compiling kernel {kernel.name}, {kernel.location})"
                self._warn(Location(path, line), "compile", message + user)
            else:
                self._warn(kernel.source.at(line) if line else kernel.location, "compile", message)

    def _compile_failure(self, run: Run) -> Failure | None:
        compiled = self.results.compiled
        return _first_failure({name: compiled[name] for name in run.kernels if name in compiled})

    def _execute(self, *, everything: bool) -> None:
        from tiledoc.execute.devices import NoGPUError, find_gpus

        try:
            gpus = find_gpus(self.settings.cache)
            for _ in self.execute(self.results.runs.values(), gpus, settled=everything):
                pass
        except NoGPUError as error:
            if everything:
                problem = f'tiledoc_execute is "always", but {error}'
                self._warn(Location(str(self.settings.root / "conf.py"), 1), "gpu", problem)
            elif error.present:
                self.progress(f"tiledoc: not executing, as {error}")

    def _load(self, run: Run) -> tuple[list[Record], list[Diagnostic]]:
        if run.name not in self._stored:
            self._stored[run.name] = self.records.load(run.name)
        return self._stored[run.name]

    def _assess(self, run: Run) -> Status:
        records, unreadable = self._load(run)
        self.results.diagnostics += unreadable
        compiled = set(run.kernels) <= self.results.compiled.keys()
        if failure := self._compile_failure(run):
            if self.is_ready(run):
                return Status("expected", f"This example shows {run.expect}.", failure.message)
            return Status("failed", f"Kernel {failure.kernel} did not compile.", failure.message)
        gpus = self.settings.gpus
        status = assess(
            self.inputs[run.name],
            records,
            required=[gpu for gpu in gpus if self.can_run(run, gpu)] if gpus else None,
            targets=self._targets(run),
            compiled=compiled,
        )
        failed = [record for record in status.current if record.state == "failed"]
        self.results.diagnostics += [self.blame(run, record) for record in failed]
        if run.expect and run.expect.kind == "compile-error" and compiled and not status.current:
            self._warn(run.location, "expect", f"run {run.name} expects {run.expect}; none occurs")
            return Status("failed", f"It should show {run.expect}, but it compiles.")
        if status.state == "stale" or (status.state == "missing" and not unreadable):
            problem = f"run {run.name} is {status.state}. {status.reason} {_HOW_TO_RUN}"
            self._warn(run.location, status.state, problem)
        return status

    def _targets(self, run: Run) -> str:
        """The targets that keep the project's GPUs from running it."""
        unmet = [
            kernel
            for kernel in self.kernels_of(run)
            if not all(target_for(kernel.targets, gpu) for gpu in self.settings.gpus)
        ]
        return ", ".join(dict.fromkeys(target for kernel in unmet for target in kernel.targets))


def _first_failure(answers: dict[str, Compiled]) -> Failure | None:
    for name, compiled in answers.items():
        if not compiled.binary:
            first = compiled.problems[0]
            return Failure("compile-error", compiled.log, 0 if first.path else first.line, name)
    return None
