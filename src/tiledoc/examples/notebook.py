"""Reads a Jupyter notebook. The outputs that it stores are never looked at."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from tiledoc.examples.document import Code, Document, Line, Prose, trimmed
from tiledoc.examples.magics import translated
from tiledoc.model.diagnostics import InputError, Location
from tiledoc.model.source import read_text

#: Stored outputs make a notebook much larger than its sources.
MAX_BYTES = 64 << 20
_SOURCE = re.compile(r'(?<!\\)"source"\s*:\s*(\[\s*)?')


def is_notebook(path: Path | str) -> bool:
    return Path(path).suffix.lower() == ".ipynb"


def read_notebook(path: Path) -> Document:
    text = read_text(path, MAX_BYTES)
    try:
        notebook = json.loads(text)
    except json.JSONDecodeError as error:
        problem = f"{path.name} is not a notebook, as it is not JSON: {error.msg}"
        raise InputError(problem, Location(str(path), error.lineno)) from None
    try:
        if notebook["nbformat"] != 4:
            problem = f"{path.name} has format {notebook['nbformat']}, and tiledoc reads format 4"
            raise InputError(f"{problem}; open it in Jupyter and save it")
        language = notebook.get("metadata", {}).get("kernelspec", {}).get("language") or "python"
        if not language.lower().startswith("python"):
            raise InputError(f"{path.name} is written in {language}, and tiledoc executes Python")
        return Document(str(path), "md", list(_cells(notebook["cells"], text, str(path))))
    except (KeyError, TypeError, AttributeError) as error:
        problem = f"{path.name} is not a valid notebook ({type(error).__name__}: {error})"
        raise InputError(problem) from None


def _cells(cells: list[Any], text: str, path: str) -> Iterator[Prose | Code]:
    for cell, numbers in zip(cells, _numbers(cells, text), strict=True):
        source = re.sub(r"\r\n?", "\n", "".join(cell["source"])).split("\n")
        own = (Line(numbers[min(n, len(numbers) - 1)], line) for n, line in enumerate(source))
        lines = trimmed(list(own))
        tags = {tag.lower().replace("_", "-") for tag in cell.get("metadata", {}).get("tags", ())}
        if lines and cell["cell_type"] == "markdown" and "remove-cell" not in tags:
            yield Prose([_with_attachments(line, cell.get("attachments") or {}) for line in lines])
        elif lines and cell["cell_type"] == "code":
            # As in Jupyter, an indented cell does not continue the block of the cell above.
            indent = lines[0].text.removesuffix(lines[0].text.lstrip())
            lines = [Line(number, line.removeprefix(indent)) for number, line in lines]
            try:
                code = translated(lines, path, skip="skip-execution" in tags)
            except InputError as error:
                code = Code(lines, [line.text for line in lines], problem=error)
            hidden = range(len(lines)) if tags & {"remove-cell", "remove-input"} else ()
            yield code._replace(
                hidden=frozenset(hidden),
                hides_output=code.hides_output or bool(tags & {"remove-cell", "remove-output"}),
                may_raise="raises-exception" in tags,
            )


def _numbers(cells: list[Any], text: str) -> Iterator[range]:
    """Find the lines of the file that hold each cell's source, so that errors can name them."""
    decoder, position, line = json.JSONDecoder(), 0, 1
    for cell in cells:
        lines = range(line, line + 1)
        for key in _SOURCE.finditer(text, position):
            value, end = decoder.raw_decode(text, key.start(1) if key[1] else key.end())
            if value == cell["source"]:
                first = line + text.count("\n", position, key.end())
                position, line = end, first + text.count("\n", key.end(), end)
                lines = range(first, max(line, first + 1))
                break
        yield lines


def _with_attachments(line: Line, attachments: dict[str, dict[str, Any]]) -> Line:
    """Put a pasted picture's data in the place of its name."""
    text = line.text
    for name, forms in attachments.items():
        for kind, data in forms.items():
            address = f"data:{kind};base64,{''.join(''.join(data).split())}"
            for written in (name, name.replace(" ", "%20")):
                text = text.replace(f"attachment:{written}", address)
    return Line(line.number, text)


def without_outputs(path: Path) -> bytes:
    """Return a notebook with its stored outputs removed, as they may be of other code."""
    notebook = json.loads(read_text(path, MAX_BYTES))
    for cell in notebook["cells"]:
        if cell["cell_type"] == "code":
            cell.update(outputs=[], execution_count=None)
    notebook.get("metadata", {}).pop("widgets", None)
    return f"{json.dumps(notebook, indent=1)}\n".encode()
