"""Writes Jupyter notebooks, and turns reST into the Markdown that they hold."""

from __future__ import annotations

import json
import re
import textwrap
from collections.abc import Iterable, Iterator
from typing import Literal

Cell = tuple[Literal["markdown", "code"], str]
_TITLE = re.compile(r"(?m)^(?:([!-/:-@\[-`{-~])\1{2,}\n *)?(\S.*)\n([!-/:-@\[-`{-~])\3{2,}$")
#: A directive, a target, a comment or a line that ends in ``::``, with the indented lines below.
_BLOCK = re.compile(
    r"(?m)^( *)(?:\.\.(?: +([\w:-]+) ?::(.*)| .*|)|(\S.*|)::(?=\n\n))$((?:\n+\1 +.*)*)"
)
_INLINE = re.compile(r"``(.+?)``|(:[\w:+-]+:)?`([^`]+?)(?:\s*<([^`<>]+)>)?`(__?)?", re.DOTALL)
_NOT_EXECUTED: dict[str, object] = {"execution_count": None, "outputs": []}
_CODE = ("code", "code-block", "sourcecode")


def write_notebook(cells: Iterable[Cell]) -> bytes:
    stored: list[dict[str, object]] = [
        {"cell_type": kind, "id": f"cell-{number}", "metadata": {}, "source": text.splitlines(True)}
        | (_NOT_EXECUTED if kind == "code" else {})
        for number, (kind, text) in enumerate(cells, 1)
    ]
    kernel = {"display_name": "Python 3", "language": "python", "name": "python3"}
    metadata = {"kernelspec": kernel, "language_info": {"name": "python"}}
    notebook = {"cells": stored, "metadata": metadata, "nbformat": 4, "nbformat_minor": 5}
    return f"{json.dumps(notebook, indent=1, ensure_ascii=False)}\n".encode()


class Markdown:
    """Converts the prose of one document, whose titles take their levels in order of appearance."""

    def __init__(self) -> None:
        self._styles: list[tuple[str | None, str]] = []

    def __call__(self, rst: str) -> str:
        return re.sub(r"\n{3,}", "\n\n", "".join(self._parts(rst))).strip()

    def _parts(self, rst: str) -> Iterator[str]:
        position = 0
        for block in _BLOCK.finditer(rst):
            yield self._text(rst[position : block.start()])
            yield textwrap.indent(self._block(block), block[1])
            position = block.end()
        yield self._text(rst[position:])

    def _block(self, block: re.Match[str]) -> str:
        _, name, argument, lead, indented = block.groups()
        body = textwrap.dedent(indented).strip("\n")
        if lead is not None:
            return f"{self._text(lead)}{':' if lead[-1:].strip() else ''}\n\n```\n{body}\n```"
        if not name or name in ("contents", "index", "meta", "only", "raw", "toctree"):
            return ""
        argument, body = argument.strip(), re.sub(r"\A(:[\w-]+:( .*)?(\n|\Z))*\n*", "", body)
        if name in _CODE:
            return f"```{argument}\n{body}\n```"
        if name == "math":
            return "\n".join(filter(None, ["$$", argument, body, "$$"]))
        if name in ("image", "figure"):
            return f"![]({argument})\n\n{self(body)}"
        text = f"**{name.capitalize()}:** {self(f'{argument}{chr(10)}{body}')}"
        return textwrap.indent(text, "> ", lambda line: True)

    def _text(self, rst: str) -> str:
        return _INLINE.sub(_inline, _TITLE.sub(self._title, rst))

    def _title(self, title: re.Match[str]) -> str:
        if (style := (title[1], title[3])) not in self._styles:
            self._styles.append(style)
        return f"{'#' * (self._styles.index(style) + 1)} {title[2]}"


def _inline(match: re.Match[str]) -> str:
    literal, role, text, target, is_link = match.groups()
    if role == ":math:":
        return f"${match[0][len(role) + 1 : -1]}$"
    if is_link or target:
        return f"[{text}]({target})" if is_link and target else text
    return match[0] if literal and "`" in literal else f"`{literal or text.lstrip('~')}`"
