"""Finds lines of a kernel, by their text or by a marker."""

from __future__ import annotations

import re
from pathlib import Path

from tiledoc import languages
from tiledoc.model.diagnostics import InputError
from tiledoc.model.kernel import Kernel

_MARKER = re.compile(r"(?<!\w)@([\w-]+)")


def _squeezed(text: str) -> str:
    return "".join(text.split())


class Finder:
    """Finds lines in one kernel. The kernel's first line is 1."""

    def __init__(self, kernel: Kernel) -> None:
        self.kernel = kernel
        self.syntax = languages.get(kernel.language).syntax(kernel.source)
        masked = self.syntax.code
        self.lines = ["", *kernel.source.lines]
        self.code = [_squeezed(line) for line in ["", *masked.split("\n")]]
        self.comments = [""] + [
            "".join(char if shown == " " else " " for char, shown in zip(line, code, strict=True))
            for line, code in zip(self.lines[1:], masked.split("\n"), strict=True)
        ]

    def select(
        self, text: str = "", *, marker: str = "", through: str = "", after: str = ""
    ) -> range:
        above = self._only(after, self._holding(after, 0)) if after else 0
        name = f"@{marker.removeprefix('@')}" if marker else text
        candidates = self._marked(name, above) if marker else self._holding(name, above)
        line = candidates[0] if above else self._only(name, candidates)
        extent = self._extent(line)
        if through:
            return range(extent.start, self._extent(self._holding(through, line)[0]).stop)
        return extent

    def describe(self, line: int) -> str:
        """Name a line for a message, by its place in the file that holds it."""
        path, number = self.kernel.source.at(line)
        return f"{Path(path).name}:{number}"

    def _holding(self, text: str, above: int) -> list[int]:
        """Find the lines that contain a text.

        Code is preferred to comments, which often quote it.
        """
        wanted = _squeezed(text)
        for lines in (self.code, list(map(_squeezed, self.lines))):
            if found := [n for n in range(above + 1, len(lines)) if wanted in lines[n]]:
                return found
        where = f" after {self.describe(above)}" if above else ""
        raise InputError(
            f'no line of kernel {self.kernel.name}{where} holds "{text}"{self._nearest(text)}'
        )

    def _nearest(self, text: str) -> str:
        from difflib import get_close_matches

        near = get_close_matches(text[:200], [line.strip()[:200] for line in self.lines], 1, 0.5)
        return f'; the nearest is "{near[0]}"' if near else ""

    def _marked(self, name: str, above: int) -> list[int]:
        numbers = range(above + 1, len(self.lines))
        if found := [n for n in numbers if name[1:] in _MARKER.findall(self.comments[n])]:
            return found
        raise InputError(f"kernel {self.kernel.name} has no comment with {name}")

    def _only(self, text: str, candidates: list[int]) -> int:
        whole = [n for n in candidates if self.code[n].rstrip(";") == _squeezed(text).rstrip(";")]
        if len(candidates) == 1 or len(whole) == 1:
            return (whole or candidates)[0]
        places = ", ".join(map(self.describe, candidates[:4]))
        raise InputError(
            f'{len(candidates)} lines of kernel {self.kernel.name} hold "{text}" ({places}); '
            'give more of the line, or "after"'
        )

    def _extent(self, line: int) -> range:
        """Return a line's statement with its body.

        For a comment line, return the paragraph below it.
        """
        if self.code[line]:
            return self.syntax.with_body(line)
        end = line + 1
        while end < len(self.lines) and self.lines[end].strip():
            leaves_block = self._indent(end) < self._indent(line) and self.code[end][:1] != "#"
            if leaves_block or (not self.code[end] and _MARKER.search(self.comments[end])):
                break
            end += 1
        return range(line, end)

    def _indent(self, line: int) -> int:
        text = self.lines[line].expandtabs()
        return len(text) - len(text.lstrip())
