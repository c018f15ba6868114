"""Writes a script as a notebook too, and a notebook as a script. Neither needs tiledoc."""

from __future__ import annotations

import io
import posixpath
import re
import textwrap
import zipfile
from collections.abc import Iterator, Mapping
from pathlib import Path, PurePosixPath

from tiledoc.downloads.notebook import Cell, Markdown, write_notebook
from tiledoc.examples.document import Code, Document
from tiledoc.examples.magics import as_plain_python
from tiledoc.examples.notebook import is_notebook, without_outputs


def forms(document: Document, files: Mapping[str, bytes] | None) -> dict[str, bytes]:
    """Return each download by its ending. ``files`` is None if they are too large to offer."""
    path = Path(document.path)
    if is_notebook(path):
        made = {".py": _script(document).encode(), ".ipynb": without_outputs(path)}
    else:
        cells = list(_cells(document))
        after_title = int(bool(cells) and cells[0][0] == "markdown")
        cells[after_title:after_title] = _setup(document, files or {})
        made = {".py": path.read_bytes(), ".ipynb": write_notebook(cells)}
    if files is None:
        return made
    own = {f"{path.stem}{ending}": data for ending, data in made.items()}
    return made | {".zip": _archive(path.stem, {**files, **own})}


def _cells(document: Document) -> Iterator[Cell]:
    markdown = Markdown() if document.markup == "rst" else str
    for cell in document.cells:
        yield ("code", cell.text) if isinstance(cell, Code) else ("markdown", markdown(cell.text))


def _setup(document: Document, files: Mapping[str, bytes]) -> Iterator[Cell]:
    """Give a notebook what the script takes from being a file: its name and its neighbours."""
    code, name = "\n".join(cell.text for cell in document.code), Path(document.path).name
    lines = [f"__file__ = {name!r}"] if "__file__" in code else []
    if re.search(r"\b(argv|argparse|click|typer)\b", code):
        lines += ["import sys", f"sys.argv = [{name!r}]  # Jupyter's own arguments are not ours."]
    modules = {name: data for name, data in files.items() if name.endswith(".py")}
    if folders := sorted({str(PurePosixPath(name).parent) for name in modules} - {"."}):
        lines += ["import os", *(f"os.makedirs({each!r}, exist_ok=True)" for each in folders)]
    if data := sorted(files.keys() - modules.keys()):
        yield "markdown", f"This also needs `{'`, `'.join(data)}`, from the page's zip file."
    if lines:
        yield "code", "\n".join(lines)
    for name, content in modules.items():
        text = "\n".join(content.decode("utf-8-sig", "replace").splitlines())
        yield "code", f'%%writefile "{name}"\n{text.rstrip() or "#"}\n'


def _script(document: Document) -> str:
    """Write the percent format, which Jupytext, editors and tiledoc itself read."""
    parts = []
    for cell in document.cells:
        if isinstance(cell, Code):
            parts.append(f"# %%\n{as_plain_python(cell)}")
        else:
            text = textwrap.indent(cell.text, "# ", lambda line: True)
            parts.append("# %% [markdown]\n" + re.sub(r"(?m)^# $", "#", text))
    text = "\n\n".join(parts) + "\n"
    uses_display = re.search(r"(?m)^[^#\n]*(?<![.\w])display\(", text)
    if uses_display and not re.search(r"import .*\bdisplay\b|def display", text):
        return f"# %%\ndisplay = print  # Only Jupyter defines this.\n\n{text}"
    return text


def _archive(folder: str, files: Mapping[str, bytes]) -> bytes:
    """Make a zip file whose bytes depend on the files alone."""
    # A file may be named as ``../data/x.csv``, and must still unpack within the archive's folder.
    inside = f"{folder}/" * max(PurePosixPath(name).parts.count("..") for name in files)
    with zipfile.ZipFile(data := io.BytesIO(), "w") as archive:
        for name, content in sorted(files.items()):
            member = zipfile.ZipInfo(posixpath.normpath(inside + name))
            member.external_attr = 0o644 << 16
            archive.writestr(member, content, zipfile.ZIP_DEFLATED)
    return data.getvalue()
