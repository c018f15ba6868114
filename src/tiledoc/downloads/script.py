"""Writes a run, its kernels and every file that they reach as one script, and as a notebook.

Each calls `tiledoc.standalone`. Sources stay legible in them, for the reader to edit.
"""

from __future__ import annotations

import base64
import json
import os
import textwrap
from collections.abc import Sequence
from functools import partial
from pathlib import Path

from tiledoc import languages
from tiledoc.downloads import wheel
from tiledoc.downloads.notebook import Cell, write_notebook
from tiledoc.languages.imports import imported
from tiledoc.languages.scanner import Scanner
from tiledoc.model.arch import in_words
from tiledoc.model.kernel import Kernel, Library
from tiledoc.model.packages import CUPTI_FOR_CUDA_12, extras_for, version_of
from tiledoc.model.run import DEFAULT_TIMEOUT, Run
from tiledoc.project.inputs import run_files
from tiledoc.project.results import Status


def script_name(run: Run) -> str:
    """Name a run's script. The hyphen keeps a run called ``random`` from hiding Python's module."""
    return f"{run.name}-example.py"


def data_bytes(run: Run, scanner: Scanner) -> int:
    """Return the size of the ``:data:`` files that a script would carry."""
    files = run_files(scanner, run)
    return sum(len(scanner.data(path)) for path in {files[name] for name in run.data})


def notebook_name(run: Run) -> str:
    return f"{run.name}-example.ipynb"


def write_downloads(
    run: Run, kernels: Sequence[Kernel], scanner: Scanner, status: Status
) -> dict[str, bytes]:
    """Return the script and the notebook by their names. They make the same calls."""
    kernels = [languages.get(k.language).self_contained(k, scanner) for k in kernels]
    own = run_files(scanner, run)
    data = {own[name] for name in run.data}
    files = {*own.values(), *(p for kernel in kernels for p in scanner.includes(kernel).values())}
    searched = [*run.folders, *(folder for kernel in kernels for folder in kernel.folders)]
    root = os.path.commonpath([scanner.root, *searched, *files])

    def relative(*paths: Path) -> list[str]:
        return [Path(os.path.relpath(path, root)).as_posix() for path in paths]

    blocks = [f'from tiledoc.standalone import Example\n\nexample = Example("{run.name}")']
    for library in dict.fromkeys(each for kernel in kernels for each in kernel.libraries):
        blocks.append(_library(library, scanner.root))
    for kernel in sorted(kernels, key=lambda kernel: len(kernel.earlier)):
        blocks.append(
            _call(
                "kernel",
                kernel.source.text,
                name=kernel.name,
                language=kernel.language,
                arch=kernel.targets,
                folders=relative(*kernel.folders) if scanner.includes(kernel) else (),
                options=kernel.options,
                instantiate=kernel.instantiate,
                settings=dict(kernel.settings),
                continues=kernel.continues if kernel.earlier else (),
            )
        )
    for path in sorted(files):
        text = scanner.source(path).text if path not in data else None
        content = _data(scanner.data(path)) if text is None else _literal(f"{text}\n")
        blocks.append(f"example.file({_value(*relative(path))}, {content})")
    for block in run.earlier:
        blocks.append(
            _call("earlier_run", block.source.text, name=block.name, kernels=block.kernels)
        )
    blocks.append(
        _call(
            "run",
            run.source.text,
            folders=relative(*run.folders) if own else (),
            data=run.data,
            timeout=run.timeout if run.timeout != DEFAULT_TIMEOUT else None,
            expect=": ".join(filter(None, run.expect or ())),
            device="cpu" if run.on_cpu else "",
            variant=str(run.variant or ""),
        )
    )
    heading = partial(_heading, run, kernels, _extras(run, kernels, scanner), status)
    script = "\n\n".join([f'"""{heading("script")}\n"""', *blocks]) + "\n"
    cells: list[Cell] = [("markdown", f"# {run.name}\n\n{heading('notebook')}")]
    cells += [("code", block) for block in blocks]
    return {script_name(run): script.encode(), notebook_name(run): write_notebook(cells)}


def _extras(run: Run, kernels: Sequence[Kernel], scanner: Scanner) -> list[str]:
    """Return the extras that the script needs, for its blocks and for every module it carries."""
    carried = [path for name, path in run_files(scanner, run).items() if name not in run.data]
    carried += [path for kernel in kernels for path in scanner.includes(kernel).values()]
    sources = [block.source for block in (*run.earlier, run)]
    sources += [scanner.source(path) for path in carried if path.suffix == ".py"]
    wanted = [extra for k in kernels for extra in languages.get(k.language).extras_for(k)]
    wanted += extras_for(module for source in sources for module in imported(source, ""))
    # The gpu extra includes the compile extra.
    device = "cpu" if run.on_cpu else "gpu"
    return list(dict.fromkeys([device, *(extra for extra in wanted if extra != "compile")]))


def _heading(
    run: Run, kernels: Sequence[Kernel], extras: list[str], status: Status, form: str
) -> str:
    used = [languages.get(kernel.language) for kernel in kernels]
    driver = "With a driver older than 580, write gpu-cu12 in place of gpu, and then also run "
    driver += f'"{CUPTI_FOR_CUDA_12}".'
    if {"nvcc", "cutedsl", "cutile"}.intersection(extras):
        driver = "These packages are for CUDA 13, which needs driver 580 or later."
    needs = dict.fromkeys(", or ".join(map(in_words, kernel.targets)) for kernel in kernels)
    gpu = "an NVIDIA GPU" + (f" of {' and '.join(needs)}" if needs else "")
    gpu = "no GPU" if run.on_cpu else gpu
    offline = (
        f"{driver} On a machine that has no network but has CuPy, cuda-bindings and ml-dtypes, "
        "add --no-deps --no-index."
    )
    packages = {type(each).__module__.partition(".")[0] for each in used} - {"tiledoc"}
    command = f"python {script_name(run)}"
    if form == "notebook":
        command = f"jupyter lab {notebook_name(run)}"
    paragraphs = [
        f'Compiles, runs and checks the example "{run.name}".',
        f"It needs Linux, Python 3.11 or later, and {gpu}. {_history(status)}",
        f"It runs on tiledoc, which is not on PyPI. Save {wheel.NAME} beside this {form}. The "
        "page links to it next to this download, and both are in the site's folder "
        "_downloads/tiledoc. Then:",
        f'    pip install "./{wheel.NAME}[{",".join(extras)}]"\n    {command}',
        *([] if run.on_cpu else [offline]),
        *dict.fromkeys(_package(kernel, status) for kernel in kernels if kernel.package),
        *(f"Its kernels also need the package {name}." for name in sorted(packages)),
    ]
    fill = partial(textwrap.fill, width=96, break_on_hyphens=False, break_long_words=False)
    return "\n\n".join(part if part.startswith(" ") else fill(part) for part in paragraphs)


def _package(kernel: Kernel, status: Status) -> str:
    versions = [record.toolchain.get(kernel.package) for record in status.current]
    version = next(filter(None, versions), version_of(kernel.package))
    return (
        f"It needs the package {kernel.package}{version and f' {version}'}, which it does not "
        "carry. The kernels from there are copied below only to be read: the installed ones run."
    )


def _history(status: Status) -> str:
    """Say whether this very code has been on a GPU."""
    if not status.current:
        return f"{'This version' if status.outdated else 'It'} has never been run."
    verbs = {"passed": "passed", "unchecked": "ran", "expected": "failed on purpose"}
    told = (f"{verbs.get(r.state, r.state)} on {r.device.arch}" for r in status.current)
    return f"It {' and '.join(told)}."


def _library(library: Library, root: Path) -> str:
    """Describe a library's folders, without the part of a path that is special to this machine."""
    common = Path(os.path.commonpath([folder.parent for folder in library.folders]))
    start = root if common.is_relative_to(root) and "site-packages" not in common.parts else common
    prefix = Path() if start == root else Path(library.name)
    folders = [(prefix / folder.relative_to(start)).as_posix() for folder in library.folders]
    return (
        f"# The headers of {library.name} are not in this script. Name their folders here.\n"
        f"example.library({_value(library.name)}, {_value(folders)})"
    )


def _call(method: str, source: str, **options: object) -> str:
    """Write one call of the script, leaving out the options that are empty."""
    stated = "".join(f", {name}={_value(value)}" for name, value in options.items() if value)
    code = _literal(source + "\n")
    return f"example.{method}({code}{stated})"


def _value(value: object) -> str:
    """Write a value as Python. JSON will do for strings, numbers, and lists and dicts of them."""
    return json.dumps(value, ensure_ascii=False)


def _literal(text: str) -> str:
    """Write a string literal that keeps the line breaks of ``text``, so that it stays readable.

    Its value is a newline followed by ``text``, which must end in a newline.
    """
    if text.replace("\n", "").replace("\t", "").isprintable():
        for quotes in ('"""', "'''"):
            if quotes not in text:
                return f"r{quotes}\n{text}{quotes}"
    lines = (_value(line)[1:-1] for line in text.split("\n"))
    return '"""\n' + "\n".join(lines) + '"""'


def _data(content: bytes) -> str:
    """Write the argument from which the script restores a data file, byte for byte."""
    if content.isascii() and content.endswith(b"\n") and b"\0" not in content:
        return _literal(content.decode())
    return f'base64="""\n{base64.encodebytes(content).decode()}"""'
