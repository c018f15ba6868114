"""Times tiledoc against sphinx-gallery on the same scripts."""

from __future__ import annotations

import argparse
import os
import platform
import re
import shutil
import statistics
import sys
import tempfile
from importlib.metadata import version
from pathlib import Path

from timing import Cost, timed

#: Those of our scripts that need no GPU.
OURS = [
    Path(__file__).parents[1] / "examples/gallery" / name
    for name in ("accumulation.py", "online_softmax.py")
]
#: Each of our scripts is copied this many times.
COPIES = 10
CONF = {
    "tiledoc": """
extensions = ["tiledoc"]
tiledoc_examples = {"gallery": "../scripts"}
tiledoc_example_options = {"*": {"device": "cpu"}}
""",
    "sphinx-gallery": """
extensions = ["sphinx_gallery.gen_gallery"]
sphinx_gallery_conf = {
    "examples_dirs": "../scripts", "gallery_dirs": "gallery", "filename_pattern": "",
}
""",
}
#: What each tool needs beside that, for scripts that use Triton.
FOR_TRITON = {
    "tiledoc": "tiledoc_example_options = {}",
    "sphinx-gallery": f"""
import sys
sys.path.append({str(Path(__file__).parent)!r})
extensions += ["triton_timers"]
sphinx_gallery_conf["reset_modules"] = ("matplotlib", "triton_timers.install")
""",
}
#: The most that tiledoc may take, as a multiple of sphinx-gallery's time.
ROWS = {"Cold build": 0.7, "One script's prose edited": 0.3, "No change": None, "Fresh clone": None}


class Site:
    def __init__(self, folder: Path, tool: str, scripts: Path | None, triton: bool) -> None:
        self.conf = CONF[tool] + (FOR_TRITON[tool] if triton else "")
        self.folder, self.tool, self.scripts = folder, tool, folder / "scripts"
        self.pictures = list(scripts.glob("*.png")) if scripts else []
        self.scripts.mkdir(parents=True)
        (self.scripts / "GALLERY_HEADER.rst").write_text("Gallery\n=======\n")
        for path in scripts.glob("*.py") if scripts else OURS:
            for prefix in [""] if scripts else [f"copy{n}_" for n in range(COPIES)]:
                shutil.copy(path, self.scripts / f"{prefix}{path.name}")

    def prepare(self, row: str) -> None:
        docs = self.folder / "docs"
        if row == "One script's prose edited":
            script = min(self.scripts.glob("*.py"))
            script.write_text(re.sub(r"(===\n\n)", r"\1More words. ", script.read_text(), count=1))
        elif row != "No change":
            # A clone has tiledoc's records, and nothing of what sphinx-gallery generated.
            kept = ("records",) if row == "Fresh clone" else ()
            for path in docs.glob("*/"):
                if path.name not in kept:
                    shutil.rmtree(path)
            docs.mkdir(exist_ok=True)
            # Sphinx reads a page again in every build for as long as a picture is missing.
            (docs / "gallery").mkdir()
            for picture in self.pictures:
                shutil.copy(picture, docs / "gallery")
            (docs / "conf.py").write_text(self.conf)
            (docs / "index.rst").write_text("Site\n====\n\n.. toctree::\n\n   gallery/index\n")

    def build(self) -> Cost:
        docs = self.folder / "docs"
        caches = {name: str(docs / "_cache") for name in ("TRITON_CACHE_DIR", "CUDA_CACHE_PATH")}
        cost = timed([sys.executable, "-m", "sphinx", docs, docs / "_build"], self.folder, caches)
        # A script that fails or is not executed would flatter its tool.
        if re.search(r"tiledoc\.(failed|missing|stale)", log := (self.folder / "log").read_text()):
            raise RuntimeError(log)
        self.in_timers = sum(map(float, re.findall(r"Seconds in do_bench: (.*)", log)))
        return cost


def main(scratch: Path) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--scripts", type=Path, help="a folder of scripts to use in place of ours")
    parser.add_argument("--repeats", type=int, default=3, help="builds for each median")
    parser.add_argument(
        "--triton", action="store_true", help="the scripts use Triton, and are all executed once"
    )
    options = parser.parse_args()
    sites = [Site(scratch / tool, tool, options.scripts, options.triton) for tool in CONF]
    tools = ", ".join(f"{name} {version(name)}" for name in ("sphinx", "sphinx-gallery"))
    count = len(list(sites[0].scripts.glob("*.py")))
    print(f"{count} scripts, {os.cpu_count()} cores, Python {platform.python_version()}, {tools}")
    for row, target in ROWS.items():
        if options.triton and row == "Fresh clone":  # For sphinx-gallery, it is a cold build.
            continue
        costs: list[list[Cost]] = [[] for _ in sites]
        # The tools take turns, so that a change in the machine's load falls on both alike.
        for _ in range(1 if options.triton and row == "Cold build" else options.repeats):
            for site, own in zip(sites, costs, strict=True):
                site.prepare(row)
                own.append(site.build())
        ours, theirs = (Cost(*map(statistics.median, zip(*own, strict=True))) for own in costs)
        print(f"\n{row}")
        for tool, cost in zip(CONF, (ours, theirs), strict=True):
            print(f"  {tool:15}{cost.wall:6.2f} s {cost.cpu:6.2f} s CPU")
        ratio = ours.wall / theirs.wall
        verdict = f"; target {target} {'met' if ratio <= target else 'MISSED'}" if target else ""
        print(f"  {ratio:.2f} in time, {ours.cpu / theirs.cpu:.2f} in CPU{verdict}", flush=True)
        if row == "Cold build" and (fixed := sites[1].in_timers):
            rest = ours.wall - fixed, theirs.wall - fixed
            print(f"  Without the {fixed:.1f} s in do_bench: {rest[0]:.1f} s and {rest[1]:.1f} s")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory(prefix="tiledoc-bench-") as folder:
        main(Path(folder))
