"""The same pages of small kernels, written out as a project for each tool."""

from __future__ import annotations

import re
import shutil
import sys
from pathlib import Path
from typing import NamedTuple

from jinja2 import Environment, FileSystemLoader
from timing import Cost, timed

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
            shutil.copytree(HERE / "records", self.source / "records")
            # A record goes by a run's inputs, not its name, so it is current for each repeat.
            for number in range(RECORDED, self.pages * PER_PAGE):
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
        caches = ("CUPY_CACHE_DIR", "CUDA_CACHE_PATH", "IPYTHONDIR")
        command = [sys.executable, "-m", "sphinx", "-q", "-W", *options, self.source, self.out]
        cost = timed(command, self.folder, {name: str(self.folder / name) for name in caches})
        pages = (page.read_text(encoding="utf-8") for page in self.out.rglob("*page_*.html"))
        shown = sum(len(re.findall(r"largest error \d", page)) for page in pages)
        if self.tool != "static" and shown != self.pages * PER_PAGE:
            raise RuntimeError(f"{self.tool} shows {shown} of {self.pages * PER_PAGE} results")
        return cost
