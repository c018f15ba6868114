"""Times builds of the same pages with tiledoc, static code blocks, sphinx-gallery and myst-nb."""

from __future__ import annotations

import argparse
import os
import platform
import shutil
import statistics
import tempfile
from collections.abc import Callable
from importlib.metadata import version
from operator import methodcaller
from pathlib import Path
from typing import NamedTuple

from our_site import Site, records_megabytes
from projects import HERE, Project
from timing import Cost

from tiledoc.execute.devices import NoGPUError, find_gpus
from tiledoc.instructions.support import has_assembler

PEERS = ("sphinx-gallery", "myst-nb")
RESET = methodcaller("reset")
#: The most that our records may take.
RECORDS_MEGABYTES = 15


class Row(NamedTuple):
    title: str
    #: The most that tiledoc may take, as a multiple of the fastest other tool.
    target: float
    #: What happens to a project before each timed build.
    change: Callable[[Project], None] = lambda project: None
    pages: int = 10
    #: Whether it executes, and so is compared with the peers instead of static code blocks.
    gpu: bool = False


ROWS = {
    "cold": Row("GPU, cold caches, executing all 40", 0.7, RESET, gpu=True),
    "edit": Row("GPU, one run edited", 1.0, Project.edit_run, gpu=True),
    "clone": Row("40 recorded kernels, fresh clone", 1.3, RESET),
    "site": Row("Our site, fresh clone, two cores", 1.5, RESET),
    "unchanged": Row("No change", 1.13),
    "prose": Row("A prose edit", 1.15, Project.edit_prose),
    "large": Row("100 pages, no change", 1.25, pages=100),
}


def measure(
    row: Row, projects: list[Project] | list[Site], repeats: int, gpu: str
) -> dict[str, list[Cost]]:
    """The tools take turns, so that a change in the machine's load falls on all alike."""
    costs: dict[str, list[Cost]] = {project.tool: [] for project in projects}
    # On a machine with a GPU, this stands in for having none.
    hidden = ["-D", "tiledoc_execute=never"] if gpu and not row.gpu else []
    for _ in range(repeats):
        for project in projects:
            options = hidden if project.tool == "tiledoc" else []
            if row.change is not RESET and not project.out.exists():
                project.build(*options)
            row.change(project)
            costs[project.tool].append(project.build(*options))
        # Only the faster peer counts, so one that is far behind is not timed again.
        best = min(costs[p.tool][0].wall for p in projects if p.tool != "tiledoc")
        projects = [p for p in projects if p.tool not in PEERS or costs[p.tool][0].wall < 2 * best]
    return costs


def report(row: Row, costs: dict[str, list[Cost]]) -> None:
    medians = {
        tool: Cost(*map(statistics.median, zip(*samples, strict=True)))
        for tool, samples in costs.items()
    }
    print(f"\n{row.title}")
    for tool, (wall, cpu, memory) in medians.items():
        walls = [cost.wall for cost in costs[tool]]
        spread = f"({min(walls):.2f} to {max(walls):.2f}, n = {len(walls)})"
        print(f"  {tool:15}{wall:6.2f} s {spread:25}{cpu:6.2f} s CPU {memory:5.0f} MB")
    ours = medians.pop("tiledoc")
    rival = min(medians, key=lambda tool: medians[tool].wall)
    wall, cpu, memory = (a / b for a, b in zip(ours, medians[rival], strict=True))
    met = wall <= row.target and (row is not ROWS["large"] or memory <= row.target)
    print(
        f"  tiledoc / {rival}: {wall:.2f} in time, {cpu:.2f} in CPU, {memory:.2f} in memory; "
        f"target {row.target} {'met' if met else 'MISSED'}",
        flush=True,
    )


def arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", nargs="+", choices=ROWS, default=list(ROWS))
    parser.add_argument("--peers", nargs="+", choices=PEERS, default=PEERS)
    parser.add_argument("--repeats", type=int, default=7, help="builds for each median")
    parser.add_argument(
        "--record", action="store_true", help="only execute the 40 runs, into benchmarks/records"
    )
    options = parser.parse_args()
    if options.repeats < 1:
        parser.error("--repeats must be at least 1")
    return options


def main(scratch: Path) -> None:
    options = arguments()
    if options.record:
        project = Project(scratch / "record", "tiledoc", 10)
        project.build("-D", "tiledoc_execute=always")
        shutil.rmtree(HERE / "records")
        shutil.copytree(project.source / "records", HERE / "records")
        return
    try:
        gpu, lacking = find_gpus()[0].name, ""
    except NoGPUError as error:
        gpu, lacking = "", str(error)
    machine = f"{gpu or 'No GPU'}, {os.cpu_count()} cores, Python {platform.python_version()}"
    print(f"{machine}, Sphinx {version('sphinx')}")

    projects: dict[tuple[bool, int], list[Project]] = {}
    for row in (ROWS[name] for name in options.rows):
        if row.gpu and not gpu:
            print(f"\n{row.title}\n  not measured: {lacking}")
            continue
        if row is ROWS["site"]:
            if has_assembler():
                sites = [Site(scratch / f"site-{own}", compilers=own) for own in (True, False)]
                report(row, measure(row, sites, min(options.repeats, 3), gpu))
            else:
                print(f"\n{row.title}\n  not measured: this machine has no CUDA compiler")
            continue
        key = (row.gpu, row.pages)
        if key not in projects:
            tools = ["tiledoc", *(options.peers if row.gpu else ["static"])]
            for tool in tools:
                # One page, untimed, brings the tool's own files into memory.
                Project(scratch / "warm-up", tool, 1, recorded=not row.gpu).build()
            projects[key] = [
                Project(scratch / f"{tool}-{len(projects)}", tool, row.pages, recorded=not row.gpu)
                for tool in tools
            ]
        report(row, measure(row, projects[key], options.repeats, gpu))
    size = records_megabytes()
    verdict = "met" if size <= RECORDS_MEGABYTES else "MISSED"
    print(f"\nOur records\n  {size:.1f} MB; target {RECORDS_MEGABYTES} MB {verdict}")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory(prefix="tiledoc-bench-") as folder:
        main(Path(folder))
