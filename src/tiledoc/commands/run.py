"""The ``tiledoc run`` command, which executes an archive without Sphinx or a compiler."""

from __future__ import annotations

import re
from argparse import ArgumentParser, ArgumentTypeError, Namespace
from pathlib import Path

from tiledoc.commands import selecting
from tiledoc.commands.output import progress, report, tally
from tiledoc.execute import devices
from tiledoc.execute.errors import NoGPUError
from tiledoc.model.record import Record
from tiledoc.project.archive import read_jobs, write_results
from tiledoc.project.assessment import blame

HELP = 'execute an archive from "tiledoc pack" on every visible GPU; needs no Sphinx or TIRx'


def _shard(text: str) -> tuple[int, int]:
    match = re.fullmatch(r"\s*(\d+)\s*/\s*(\d+)\s*", text)
    if not match or not 1 <= int(match[1]) <= int(match[2]):
        raise ArgumentTypeError(f'expected i/n with i from 1 to n, such as 1/2, not "{text}"')
    return int(match[1]), int(match[2])


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("archive", type=Path, metavar="JOBS", help="the archive of jobs")
    add("--shard", type=_shard, default=(1, 1), metavar="I/N", help="part I of N, counted from 1")
    selecting.add_instruments(parser)
    add("-o", "--output", type=Path, metavar="FILE", help="(results.zip, or results-I-of-N.zip)")


def run(args: Namespace) -> int:
    from tiledoc.execute.executor import Executor

    packed = [job.asking_for(args.instruments) for job in read_jobs(args.archive)]
    index, count = args.shard
    output = args.output or Path(f"results-{index}-of-{count}.zip" if count > 1 else "results.zip")
    gpus = devices.by_arch(devices.find_gpus())
    wanted = sorted({job.gpu for job in packed})
    if wanted and not gpus.keys() & wanted:
        problem = (
            f"{args.archive} is for {', '.join(wanted)}, but this machine has {', '.join(gpus)}"
        )
        raise NoGPUError(problem, present=True)
    results: list[tuple[str, Record]] = []
    write_results(output, results)  # A bad path should fail before the GPU's time is spent.
    try:
        for arch, alike in gpus.items():
            if jobs := [job for job in packed if job.gpu == arch][index - 1 :: count]:
                with Executor(alike) as executor:
                    for job, record in executor.run(jobs, progress):
                        results.append((job.run.name, record))
                        if record.state == "failed":
                            report([blame(job.run, record, {})])
        _disassemble([record for _, record in results])
    finally:
        write_results(output, results)
    states = [record.state for _, record in results]
    print(f"{tally(states)}; wrote {output}")
    return int("failed" in states)


def _disassemble(records: list[Record]) -> None:
    """Add the SASS of what was launched. Without nvdisasm, that is left to ``tiledoc merge``."""
    from tiledoc.compile.sass_origins import machine_code

    every = [binary for record in records for binary in record.binaries]
    launched = {binary.kernel for binary in every if binary.ran}
    due = dict.fromkeys(binary for binary in every if binary.kernel in launched)
    found = dict(zip(due, machine_code(list(due)), strict=True))
    for record in records:
        record.binaries = [b._replace(sass=found.get(b, ())) for b in record.binaries]
