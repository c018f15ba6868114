"""Executes one run outside any project, for downloaded scripts and ``tiledoc doctor``."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

from tiledoc.execute.devices import NoGPUError, find_gpus
from tiledoc.execute.executor import Executor
from tiledoc.model.diagnostics import InputError
from tiledoc.model.kernel import Kernel
from tiledoc.model.record import Record
from tiledoc.model.run import Run
from tiledoc.project.contents import Project, Settings
from tiledoc.project.execution import make_jobs


def run_once(run: Run, kernels: Sequence[Kernel]) -> Record:
    """Compile and execute one run on this machine's first suitable GPU. Nothing is kept."""
    with TemporaryDirectory() as scratch:
        folder = Path(scratch)
        project = Project(Settings(Path.cwd(), folder, folder), kernels, [run])
        gpu = next((gpu for gpu in find_gpus() if project.can_run(run, gpu.arch)), None)
        if gpu is None:
            targets = sorted({target for kernel in kernels for target in kernel.targets})
            raise NoGPUError(f"no GPU of this machine suits {', '.join(targets)}", present=True)
        jobs = make_jobs(project, [run], gpu.arch)
        if not jobs:
            problems = "\n".join(map(str, project.results.diagnostics))
            raise InputError(problems or f"it needs {project.missing_for(run)}")
        with Executor([gpu]) as executor:
            [(_, record)] = executor.run(jobs, project.progress)
        return record
