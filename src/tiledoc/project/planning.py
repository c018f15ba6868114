"""Decides what is out of date: the kernels to compile, and the runs to execute."""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence
from typing import NamedTuple

from tiledoc.execute.devices import Gpu
from tiledoc.instruments import is_due
from tiledoc.languages.interface import SASS
from tiledoc.model.kernel import Kernel
from tiledoc.model.run import Run
from tiledoc.model.variants import comes_from
from tiledoc.project.resolution import Project
from tiledoc.project.staleness import History, Recorded
from tiledoc.records.code import KeptCode


class WantedEntry(NamedTuple):
    """An entry function that a diagram is about, and whose code a record may have left out."""

    kernel: str
    entry: str


class Request(NamedTuple):
    """What a front end asks of a build. By default it only compiles, and assesses the records."""

    #: The devices on which to execute runs.
    devices: Sequence[Gpu] = ()
    #: The architectures of other machines, for which to make jobs without executing them.
    elsewhere: Sequence[str] = ()
    #: Whether to execute even the runs that are settled.
    again: bool = False
    #: Whether to rewrite a record even if the new one says the same.
    update: bool = False
    #: The instruments to apply to every run, beside those that its options ask for.
    instruments: Sequence[str] = ()
    #: Whether pages will be written, and so need their listings.
    listings: bool = False
    entries: Collection[WantedEntry] = ()


class Plan(NamedTuple):
    #: The kernels to compile for the targets that they state.
    kernels: Sequence[Kernel]
    #: The runs to execute on each architecture.
    runs: Mapping[str, Sequence[Run]]


def plan(project: Project, recorded: Recorded, request: Request) -> Plan:
    # A kernel that runs use only through its variants may not compile as it was written.
    unused = {kernel.variant.of for kernel in project.kernels.values() if kernel.variant}
    unused -= {name for run in project.runs.values() for name in run.kernels}
    kernels = [
        kernel
        for name, kernel in project.kernels.items()
        if name not in unused
        if project.settings.compile_all or _needs_compiler(kernel, recorded.kept.get(name), request)
    ]
    runs = {}
    for arch in dict.fromkeys([*(device.arch for device in request.devices), *request.elsewhere]):
        here = arch not in request.elsewhere
        due = [
            run
            for run in map(project.runs.__getitem__, project.inputs)
            if project.can_run(run, arch)
            and (request.again or not _is_settled(run, recorded.runs[run.name], arch, here=here))
            and not project.missing_for(run)
        ]
        if due:
            runs[arch] = due
    return Plan(kernels, runs)


def _needs_compiler(kernel: Kernel, kept: KeptCode | None, request: Request) -> bool:
    """Whether the code that records keep of a kernel lacks anything that this build needs."""
    # Only a compiler can tell whether an expected error still occurs.
    if not kept or not kept.covers(kernel.targets) or kernel.expected_error is not None:
        return True
    # A kernel that was not launched has SASS only if its page showed that at the time.
    if request.listings and SASS.name in kernel.show and not kept.supersedes(kernel.targets[0]):
        return True
    wanted = (each.entry for each in request.entries if comes_from(kernel.name, each.kernel))
    return any(kept.omits(entry) for entry in wanted)


def _is_settled(run: Run, history: History, arch: str, *, here: bool) -> bool:
    """Whether the run has a current record for this architecture, which executing cannot improve.

    ``here`` says that this machine would execute it, with the tools that it has.
    """
    records = (record for record in history.current if record.device.arch == arch)
    for record in records:
        if record.state != "failed":
            return not is_due(run, record, here=here)
        # Executing it without the instrument that found its failure would change nothing.
        return bool(here and record.failure and record.failure.instrument and not run.no_sanitize)
    return False
