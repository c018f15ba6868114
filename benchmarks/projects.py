"""The same pages of small kernels, written out as a project for each tool."""

from __future__ import annotations

import os
import re
import shutil
import subprocess
import sys
import time
from pathlib import Path
from typing import NamedTuple

from jinja2 import Environment, FileSystemLoader

HERE = Path(__file__).parent
PER_PAGE = 4
#: How many runs have a record in benchmarks/records. Further runs repeat these.
RECORDED = 40


class Tool(NamedTuple):
    settings: dict[str, object]
    page: str = "page_{:03}.rst"
    contents: str = "page_*"


TOOLS = {
    "static": Tool({}),
    "tiledoc": Tool({"extensions": ["tiledoc"]}),
    "sphinx-gallery": Tool(
        {
            "extensions": ["sphinx_gallery.gen_gallery"],
            # What these pages do not need is off: looking for plots, and zipping the examples.
            "sphinx_gallery_conf": {
                "examples_dirs": "../examples",
                "gallery_dirs": "gallery",
                "image_scrapers": (),
                "reset_modules": (),
                "download_all_examples": False,
            },
        },
        page="../examples/plot_page_{:03}.py",
        contents="gallery/index",
    ),
    "myst-nb": Tool(
        {"extensions": ["myst_nb"], "nb_execution_mode": "cache", "nb_execution_timeout": 120},
        page="page_{:03}.md",
    ),
}


class Cost(NamedTuple):
    """Seconds, CPU seconds of all processes, and megabytes of the largest process."""

    wall: float
    cpu: float
    memory: float


class Project:
    def __init__(self, folder: Path, tool: str, pages: int, *, recorded: bool = False) -> None:
        self.folder, self.tool, self.pages, self.recorded = folder, tool, pages, recorded
        self.source, self.out = folder / "docs", folder / "html"
        self.reset()

    def reset(self) -> None:
        """Make it a fresh clone, on a machine with empty CuPy and driver caches."""
        shutil.rmtree(self.folder, ignore_errors=True)
        tool = TOOLS[self.tool]
        template = Environment(loader=FileSystemLoader(HERE / "templates"), trim_blocks=True)
        files = {
            "conf.py": "".join(f"{name} = {value!r}\n" for name, value in tool.settings.items()),
            "index.rst": f"Kernels\n=======\n\n.. toctree::\n   :glob:\n\n   {tool.contents}\n",
        }
        if self.tool == "sphinx-gallery":
            files["../examples/GALLERY_HEADER.rst"] = "Examples\n========\n"
        render = template.get_template(f"{self.tool}.j2").render
        for page in range(self.pages):
            numbers = range(page * PER_PAGE, (page + 1) * PER_PAGE)
            examples = [{"number": n, "launches": n % RECORDED} for n in numbers]
            files[tool.page.format(page)] = render(page=page, examples=examples) + "\n"
        for name, text in files.items():
            (self.source / name).parent.mkdir(parents=True, exist_ok=True)
            (self.source / name).write_text(text, encoding="utf-8")
        if self.recorded and self.tool == "tiledoc":
            # A record goes by a run's inputs, not its name, so it is current for each repeat.
            for number in range(self.pages * PER_PAGE):
                record = HERE / "records" / f"scale-{number % RECORDED}"
                shutil.copytree(record, self.source / "records" / f"scale-{number}")

    def edit_prose(self) -> None:
        self._edit(r"Each thread", "Each thread, that is,")

    def edit_run(self) -> None:
        self._edit(r"\bn = (\d+)", lambda match: f"n = {int(match[1]) - 1}")

    def _edit(self, pattern: str, replacement) -> None:
        page = self.source / TOOLS[self.tool].page.format(0)
        text = page.read_text(encoding="utf-8")
        page.write_text(re.sub(pattern, replacement, text, count=1), encoding="utf-8")

    def build(self, *options: str) -> Cost:
        """Time ``sphinx-build -W``, and make sure that the site shows every result."""
        unset = ("TILEDOC_CACHE", "PYTHONDONTWRITEBYTECODE")
        environment = {name: value for name, value in os.environ.items() if name not in unset}
        for cache in ("CUPY_CACHE_DIR", "CUDA_CACHE_PATH", "IPYTHONDIR"):
            environment[cache] = str(self.folder / cache.lower())
        command = [sys.executable, "-m", "sphinx", "-q", "-W", *options, self.source, self.out]
        log = self.folder / "log"
        with log.open("wb") as sink:
            start = time.perf_counter()
            process = subprocess.Popen(command, env=environment, stdout=sink, stderr=sink)
            _, status, usage = os.wait4(process.pid, 0)
            wall = time.perf_counter() - start
        process.returncode = os.waitstatus_to_exitcode(status)
        if process.returncode:
            raise RuntimeError(f"{self.tool} failed to build:\n{log.read_text(errors='replace')}")
        pages = (page.read_text(encoding="utf-8") for page in self.out.rglob("*page_*.html"))
        shown = sum(len(re.findall(r"largest error \d", page)) for page in pages)
        if self.tool != "static" and shown != self.pages * PER_PAGE:
            raise RuntimeError(f"{self.tool} shows {shown} of {self.pages * PER_PAGE} results")
        megabytes = usage.ru_maxrss / (1 << 20 if sys.platform == "darwin" else 1 << 10)
        return Cost(wall, usage.ru_utime + usage.ru_stime, megabytes)
