"""Reads a script that is written for sphinx-gallery, or in the percent format of Jupytext."""

from __future__ import annotations

import ast
import inspect
import re
import textwrap
import tokenize
import warnings
from collections.abc import Iterator, Sequence
from itertools import pairwise
from pathlib import Path
from typing import Any

from tiledoc.examples.document import Code, Document, Line, Prose, trimmed
from tiledoc.examples.preformatted import TABLE, as_code_blocks
from tiledoc.languages.comments import tokens_of
from tiledoc.model.diagnostics import InputError, Location
from tiledoc.model.source import read_text

_SEPARATOR = re.compile(r"#{20,}|# ?%%")
_MARKDOWN = re.compile(r"(?mi)^# ?%%.*\[(markdown|md)\]")
_SETTING = re.compile(r"\s*#\s*sphinx_gallery_(\w+)\s*(?:=\s*(.+)|#.*|)$")
_OPENS_WITH_DOCSTRING = re.compile(r"(?:[ \t]*(?:#.*)?\n)*[ruRU]?['\"]")


def is_example(text: str) -> bool:
    """Whether a Python file is a page. One with no docstring and no cells is only a module."""
    return bool(_OPENS_WITH_DOCSTRING.match(text) or re.search(r"(?m)^# ?%%", text))


def is_markdown(text: str) -> bool:
    """Whether a script is in Jupytext's format, in which only marked cells are prose."""
    return bool(_MARKDOWN.search(text))


def read_script(path: Path) -> Document:
    text = read_text(path)
    lines = [Line(number, line) for number, line in enumerate(text.split("\n"), 1)]
    tokens = tokens_of(text)
    # What looks like a comment may be a line of a string. After a wrong token, none can tell.
    comments = {token.start[0] for token in tokens if token.type == tokenize.COMMENT}
    comments |= set(range(tokens[-1].end[0] + 1 if tokens else 1, len(lines) + 1))
    # A string under the mark of a Markdown cell belongs to that cell.
    marked = next((n for n, line in lines if _MARKDOWN.match(line)), len(lines) + 1)
    docstring, start = _docstring([token for token in tokens if token.start[0] < marked])
    breaks = [n for n, line in lines[start:] if n in comments and _SEPARATOR.match(line)]
    markdown = is_markdown(text)
    flags = {n: found for n, line in lines if n in comments and (found := _SETTING.match(line))}
    settings = {
        found[1]: _value(found, Location(str(path), n)) for n, found in flags.items() if found[2]
    }
    cells: list[Prose | Code] = [Prose(docstring)] if docstring else []
    for before, after in pairwise([start, *breaks, len(lines) + 1]):
        own = lines[before : after - 1]
        if before not in breaks:
            # Jupytext keeps a notebook's metadata in comments above the first cell.
            own = [] if markdown and all(x.text[:1] in ("#", "") for x in own) else own
        elif not markdown or _MARKDOWN.match(lines[before - 1].text):
            # A blank line ends sphinx-gallery's prose, but not a Markdown cell.
            within = ("#", "") if markdown else ("#",)
            count = [*(line.text.rstrip()[:1] in within for line in own), False].index(False)
            prose, own = own[:count], own[count:]
            cells += _prose([line for line in prose if line.number not in flags])
            if markdown and own:  # Jupytext can also write such a cell as a string.
                quoted, end = _docstring(tokens_of("\n".join(line.text for line in own)))
                cells += [Prose([Line(own[0].number + n - 1, x) for n, x in quoted])] if end else []
                own = own[end:]
        named = {line.number: flags[line.number][1] for line in own if line.number in flags}
        cells += _code(trimmed(own), named, settings, path)
    if markdown:
        return Document(str(path), "md", cells, settings)
    cells = [Prose(as_code_blocks(c.lines)) if isinstance(c, Prose) else c for c in cells]
    return Document(str(path), "rst", cells, settings)


def _docstring(tokens: Sequence[tokenize.TokenInfo]) -> tuple[list[Line], int]:
    """Return the opening docstring, and the number of its last line, or 0 if there is none."""
    code = (token for token in tokens if token.type not in (tokenize.COMMENT, tokenize.NL))
    first, second = next(code, None), next(code, None)
    if not (first and second and second.type == tokenize.NEWLINE):
        return [], 0
    if not _OPENS_WITH_DOCSTRING.match(first.string):
        return [], 0
    try:
        with warnings.catch_warnings(action="ignore"):  # Mathematics has unknown escapes.
            value: str = ast.literal_eval(first.string)
    except (SyntaxError, ValueError):
        return [], 0
    blank = value[: len(value) - len(value.lstrip())].count("\n")
    numbered = enumerate(inspect.cleandoc(value).split("\n"), first.start[0] + blank)
    return trimmed([Line(*pair) for pair in numbered]), first.end[0]


def _value(setting: re.Match[str], location: Location) -> Any:
    try:
        return ast.literal_eval(setting[2].strip())
    except (SyntaxError, ValueError):
        problem = f"sphinx_gallery_{setting[1]} needs a Python literal, not {setting[2].strip()}"
        raise InputError(problem, location) from None


def _prose(comments: Sequence[Line]) -> Iterator[Prose]:
    text = textwrap.dedent("\n".join(line.text[1:].expandtabs().rstrip() for line in comments))
    pairs = zip(comments, text.split("\n"), strict=False)
    if lines := trimmed([Line(line.number, own) for line, own in pairs]):
        # The headings of a table of numbers are indented to stand over their columns.
        first = lines[0].text if TABLE.match(Prose(lines).text) else lines[0].text.lstrip()
        yield Prose([Line(lines[0].number, first), *lines[1:]])


def _code(
    lines: Sequence[Line], flags: dict[int, str], settings: dict[str, Any], path: Path
) -> Iterator[Code]:
    hidden, opened = set(), 0
    for position, (number, _) in enumerate(lines):
        flag = flags.get(number)
        if flag == "end_ignore" and not opened:
            problem = "sphinx_gallery_end_ignore has no sphinx_gallery_start_ignore in its cell"
            raise InputError(problem, Location(str(path), number))
        if flag or opened:
            hidden.add(position)
        opened = {"start_ignore": number, "end_ignore": 0}.get(flag or "", opened)
    if opened:
        problem = "sphinx_gallery_start_ignore has no sphinx_gallery_end_ignore in its cell"
        raise InputError(problem, Location(str(path), opened))
    if lines:
        yield Code(
            lines,
            [line.text for line in lines],
            frozenset(hidden),
            shows_value=bool(settings.get("capture_repr", True)),
            defers_figures="defer_figures" in flags.values(),
        )
