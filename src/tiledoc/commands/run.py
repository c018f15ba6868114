"""The ``tiledoc run`` command, which executes an archive without Sphinx or a compiler."""

from __future__ import annotations

import re
from argparse import ArgumentParser, ArgumentTypeError, Namespace
from pathlib import Path

from tiledoc.commands import selecting
from tiledoc.commands.output import progress, report, tally
from tiledoc.execute import devices
from tiledoc.execute.errors import NoGPUError
from tiledoc.model.arch import CPU
from tiledoc.model.record import Record
from tiledoc.project import disassembly
from tiledoc.project.assessment import blame
from tiledoc.project.execution import workers
from tiledoc.records.archive import read_jobs, write_results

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
    packed = [job._replace(instruments=tuple(args.instruments)) for job in read_jobs(args.archive)]
    index, count = args.shard
    output = args.output or Path(f"results-{index}-of-{count}.zip" if count > 1 else "results.zip")
    found, absence = devices.available([job.run for job in packed])
    if absence:
        raise absence
    gpus = devices.by_arch(found)
    wanted = sorted({job.gpu for job in packed} - {CPU})
    if wanted and not gpus.keys() & wanted:
        problem = (
            f"{args.archive} is for {', '.join(wanted)}, but this machine has {', '.join(gpus)}"
        )
        raise NoGPUError(problem, present=True)
    names: list[str] = []
    records: list[Record] = []
    write_results(output, [])  # A bad path should fail before the GPU's time is spent.
    try:
        shares = ([job for job in packed if job.gpu == arch][index - 1 :: count] for arch in gpus)
        jobs = [job for share in shares for job in share]
        with workers(found, {job.gpu for job in jobs}, progress) as execute:
            for job, record in execute(jobs):
                names.append(job.run.name)
                records.append(record)
                if warning := blame(job.run, record, {}):
                    report([warning])
        # Without nvdisasm, this is left to ``tiledoc merge``.
        records = disassembly.of_records(records)
    finally:
        write_results(output, zip(names, records, strict=True))
    states = [record.state for record in records]
    print(f"{tally(states)}; wrote {output}")
    return int("failed" in states)
