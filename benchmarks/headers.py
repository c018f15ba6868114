"""Measures the header reference on CUTLASS, beside Doxygen, Breathe with Exhale, and libclang."""

from __future__ import annotations

import argparse
import os
import statistics
import subprocess
import sys
import tempfile
from importlib.metadata import version
from pathlib import Path

from headers_peers import (
    CUTLASS,
    DOXYFILE,
    SAMPLE,
    agreement,
    doxygen_declarations,
    load,
    recall,
    run_doxygen,
)
from headers_text import compare
from timing import Cost, timed

LISTING = "cutlass/gemm/warp/mma_tensor_op.h"


def build(folder: Path, settings: dict[str, object], page: str, *options: str) -> Cost:
    """Time a first build of a site that holds only the reference."""
    source = folder / "docs"
    source.mkdir(parents=True)
    settings = {"project": "CUTLASS", "html_theme": "furo", **settings}
    (source / "conf.py").write_text("".join(f"{k} = {v!r}\n" for k, v in settings.items()))
    (source / "index.rst").write_text(f"CUTLASS\n=======\n\n.. toctree::\n\n   {page}\n")
    return timed([sys.executable, "-m", "sphinx", "-q", *options, source, folder / "html"], folder)


def with_tiledoc(folder: Path, headers: Path) -> Cost:
    settings = {
        "extensions": ["tiledoc"],
        "tiledoc_headers": [str(headers)],
        "tiledoc_include_roots": [str(CUTLASS)],
    }
    return build(folder, settings, "api/index", "-W", "-n")


def with_breathe(folder: Path, headers: Path) -> Cost:
    exhale = {
        "containmentFolder": "./api",
        "rootFileName": "root.rst",
        "rootFileTitle": "Headers",
        "doxygenStripFromPath": str(CUTLASS),
        "exhaleExecutesDoxygen": True,
        "exhaleDoxygenStdin": f'INPUT = "{headers}"\n{DOXYFILE}',
    }
    settings = {
        "extensions": ["breathe", "exhale"],
        "breathe_projects": {"CUTLASS": "./doxygen/xml"},
        "breathe_default_project": "CUTLASS",
        "exhale_args": exhale,
    }
    return build(folder, settings, "api/root")


def show(tool: str, cost: Cost) -> None:
    print(f"  {tool:20}{cost.wall:7.1f} s {cost.cpu:7.1f} s CPU {cost.memory:6.0f} MB", flush=True)


def verdict(met: bool) -> str:
    return "met" if met else "MISSED"


def speed(scratch: Path) -> None:
    print(f"cutlass/arch, first build (Breathe {version('breathe')}, Exhale {version('exhale')})")
    # Ours runs before and after, so that a change in the machine's load falls on both.
    costs = [with_tiledoc(scratch / name, SAMPLE[0]) for name in "ab"]
    theirs = with_breathe(scratch / "breathe", SAMPLE[0])
    costs.append(with_tiledoc(scratch / "c", SAMPLE[0]))
    ours = Cost(*map(statistics.median, zip(*costs, strict=True)))
    show("tiledoc", ours)
    show("Breathe and Exhale", theirs)
    wall, cpu = theirs.wall / ours.wall, theirs.cpu / ours.cpu
    print(f"  {wall:.1f}× faster, {cpu:.1f}× in CPU time; target 25× {verdict(cpu >= 25)}")


def declarations(scratch: Path) -> None:
    doxygen = subprocess.check_output(["doxygen", "--version"], text=True).split()[0]
    print(f"cutlass/arch and cutlass/gemm/warp, declarations in the XML of Doxygen {doxygen}")
    library = load(SAMPLE, scratch / "cache")
    xml = run_doxygen(SAMPLE, scratch)
    counts = recall(library, doxygen_declarations(xml))
    for kind, (found, total, missing) in counts.items():
        print(f"  {kind:15}{found:5} of {total:5} {', '.join(missing[:3])}")
    total, differences = compare(library, xml)
    print(f"  {total - len(differences)} of {total} descriptions have the same words")
    problems = (d for header in library.headers.values() for d in header.diagnostics)
    warnings = sum(problem.kind != "comment" for problem in problems)
    met = not warnings and all(found >= 0.99 * total for found, total, _ in counts.values())
    print(f"  {warnings} warnings; target 99% of each kind with no warning {verdict(met)}")


def tree(scratch: Path) -> None:
    print(f"All of CUTLASS and CuTe ({len(list(CUTLASS.rglob('*.*')))} files), first build")
    cost = with_tiledoc(scratch, CUTLASS)
    show("tiledoc", cost)
    size = sum(page.stat().st_size for page in (scratch / "html").rglob("*.html")) >> 20
    met = cost.wall < 300 and cost.memory < 2000
    print(f"  {size} MB of pages; target 5 minutes and 2 GB {verdict(met)}")


def overloads(scratch: Path) -> None:
    print("One header with many overloads of one function, first build")
    for count in (1000, 3000):
        header = scratch / str(count) / "include" / "many.h"
        header.parent.mkdir(parents=True)
        function = "/// Like f().\ninline void f(Tile<{}> x) {{ f(x); }}\n"
        header.write_text("".join(map(function.format, range(count))))
        show(f"{count} overloads", with_tiledoc(scratch / str(count), header))


def links(scratch: Path) -> None:
    print(f"{LISTING}, links in the listing beside libclang {version('libclang')}")
    total, verdicts, different = agreement(load(SAMPLE, scratch), LISTING)
    linked, share = verdicts.total(), verdicts["same"] / verdicts.total()
    print(f"  {linked} of {total} identifiers linked: {dict(verdicts)}", *different, sep="\n    ")
    print(f"  {share:.1%} the same; target 400 and 95% {verdict(linked >= 400 and share >= 0.95)}")


def main() -> None:
    parts = {part.__name__: part for part in (speed, declarations, overloads, tree, links)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--parts",
        nargs="+",
        choices=parts,
        default=["speed", "declarations", "overloads", "tree"],
        help='"links" needs gcc and "pip install libclang"',
    )
    chosen = parser.parse_args().parts
    print(f"{os.cpu_count()} cores, Sphinx {version('sphinx')}")
    for name in chosen:
        print()
        with tempfile.TemporaryDirectory(prefix="tiledoc-bench-") as folder:
            parts[name](Path(folder))


if __name__ == "__main__":
    main()
