"""Expands the commands that a project defines for itself, as Doxygen's ``ALIASES`` does."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping

from tiledoc.headers.comment import Comment
from tiledoc.headers.parse.doxygen.verbatim import COMMAND, LITERAL, is_rst

#: Aliases may use one another, so the expansion of one use is cut off at this many characters.
_LONGEST = 100_000


def _arguments(text: str, at: int) -> tuple[str, int] | None:
    """Return what the braces at ``at`` hold, and where they end."""
    if text[at : at + 1] != "{":
        return None
    depth = 0
    for brace in re.compile(r"(?<!\\)[{}]").finditer(text, at):
        depth += 1 if brace[0] == "{" else -1
        if not depth:
            return text[at + 1 : brace.start()], brace.end()
    return None


def _split(arguments: str) -> list[str]:
    found, depth = [""], 0
    for piece in re.findall(r"\\.|.", arguments, re.DOTALL):
        depth += (piece == "{") - (piece == "}")
        if piece == "," and not depth:
            found.append("")
        else:
            found[-1] += "," if piece == "\\," else piece
    return found


class Aliases:
    """Each key is ``name``, or ``name{2}`` for an alias that takes two arguments."""

    def __init__(self, table: Mapping[str, str]) -> None:
        self.table = dict(table)
        names = "|".join(sorted({re.escape(name.partition("{")[0]) for name in table}))
        self._use = re.compile(rf"{COMMAND}({names})(?!\w)" if names else r"(?!)")

    def expand(self, comment: Comment) -> Comment:
        text = comment.text
        if not self._use.search(text):
            return comment
        code = [m.span() for m in LITERAL.finditer(text) if not is_rst(m) and not m["opener"]]
        edits = []
        for start, end, new in self._uses(text, ()):
            if not any(first < start < last for first, last in code):
                # In reST, the lines that an alias adds must be as deep as the one that uses it.
                line = text[text.rfind("\n", 0, start) + 1 : start]
                indent = re.sub(r"\S", " ", re.findall(r"^ *(?:[-*+] +)?", line)[0])
                edits.append((start, end, new.replace("^^", f"\n{indent}")))
        return comment.edited(edits)

    def _uses(self, text: str, within: tuple[str, ...]) -> Iterator[tuple[int, int, str]]:
        at = size = 0
        while (use := self._use.search(text, at)) and not (within and size > _LONGEST):
            name, at = use[1], use.end()
            values: list[str] = []
            if given := _arguments(text, at):
                for candidate in (_split(given[0]), [given[0]]):
                    if f"{use[1]}{{{len(candidate)}}}" in self.table:
                        name, values, at = f"{use[1]}{{{len(candidate)}}}", candidate, given[1]
                        break
            if name in self.table and name not in within and len(within) < 20:
                body = self.table[name]
                for number, value in reversed(list(enumerate(values, 1))):
                    body = body.replace(f"\\{number}", self._expanded(value, (*within, "")))
                new = self._expanded(body, (*within, name))
                size += len(new)
                yield use.start(), at, new

    def _expanded(self, text: str, within: tuple[str, ...]) -> str:
        parts: list[str] = []
        done = 0
        for start, end, new in self._uses(text, within):
            parts += (text[done:start], new)
            done = end
        return "".join(parts) + text[done:]
