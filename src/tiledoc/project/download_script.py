"""Writes a run, its kernels and every file that they reach as one Python script.

The script calls `tiledoc.standalone`. Sources stay legible in it, for the reader to edit.
"""

from __future__ import annotations

import base64
import json
import os
import textwrap
from collections.abc import Sequence
from pathlib import Path

from tiledoc import languages
from tiledoc.model.kernel import Kernel
from tiledoc.model.packages import how_to_install
from tiledoc.model.run import DEFAULT_TIMEOUT, Run
from tiledoc.project.inputs import Scanner


def script_name(run: Run) -> str:
    """No module has a hyphen in its name, so a run called ``copy`` or ``random`` hides none."""
    return f"{run.name}-example.py"


def write_script(run: Run, kernels: Sequence[Kernel], scanner: Scanner) -> str:
    kernels = [languages.get(k.language).self_contained(k, scanner.root) for k in kernels]
    own = scanner.files(run)
    data = {own[name] for name in run.data}
    files = {*own.values(), *(p for kernel in kernels for p in scanner.includes(kernel).values())}
    searched = [*run.folders, *(folder for kernel in kernels for folder in kernel.folders)]
    root = os.path.commonpath([scanner.root, *searched, *files])

    def relative(*paths: Path) -> list[str]:
        return [Path(os.path.relpath(path, root)).as_posix() for path in paths]

    blocks = [_heading(run, kernels)]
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
        content = _data(path.read_bytes()) if text is None else _literal(f"{text}\n")
        blocks.append(f"example.file({_value(*relative(path))}, {content})")
    for block in run.earlier:
        blocks.append(_call("earlier_run", block.source.text, name=block.name))
    blocks.append(
        _call(
            "run",
            run.source.text,
            folders=relative(*run.folders) if own else (),
            data=run.data,
            timeout=run.timeout if run.timeout != DEFAULT_TIMEOUT else None,
            expect=": ".join(filter(None, run.expect or ())),
        )
    )
    return "\n\n".join(blocks) + "\n"


def _heading(run: Run, kernels: Sequence[Kernel]) -> str:
    needed = (extra for kernel in kernels for extra in languages.get(kernel.language).extras)
    extras = [extra for extra in needed if extra != "compile"]  # The gpu extra includes that one.
    return textwrap.dedent(f'''\
        """Compiles, runs and checks the example "{run.name}". It needs an NVIDIA GPU.

            {how_to_install("gpu", *extras)}
            python {script_name(run)}
        """

        from tiledoc.standalone import Example

        example = Example("{run.name}")''')


def _call(method: str, source: str, **options: object) -> str:
    """Options that are empty are left out."""
    stated = "".join(f", {name}={_value(value)}" for name, value in options.items() if value)
    code = _literal(source + "\n")
    return f"example.{method}({code}{stated})"


def _value(value: object) -> str:
    """Strings, numbers, and lists and dicts of them read the same in JSON and in Python."""
    return json.dumps(value, ensure_ascii=False)


def _literal(text: str) -> str:
    """Python for a newline followed by ``text``, which ends in one. The lines stay lines."""
    if text.replace("\n", "").replace("\t", "").isprintable():
        for quotes in ('"""', "'''"):
            if quotes not in text:
                return f"r{quotes}\n{text}{quotes}"
    lines = (_value(line)[1:-1] for line in text.split("\n"))
    return '"""\n' + "\n".join(lines) + '"""'


def _data(content: bytes) -> str:
    """The argument that brings data back byte for byte."""
    if content.isascii() and content.endswith(b"\n") and b"\0" not in content:
        return _literal(content.decode())
    return f'base64="""\n{base64.encodebytes(content).decode()}"""'
