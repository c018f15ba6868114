"""Finds the calls that lead to a line of a Python kernel, whose PTX does not name them."""

from __future__ import annotations

import re
from collections.abc import Iterable

from tiledoc.model.binary import last_name

#: Helpers that call one another can multiply the ways to a line, so only this many are kept.
_MOST_PATHS = 32


class Calls:
    """``code`` has no comments. In a language other than Python, no line has any callers."""

    def __init__(self, code: str, entries: Iterable[str]) -> None:
        self._lines = ["", *code.split("\n")]
        self._functions = [""]
        for text in self._lines[1:]:
            head = re.match(r"def (\w+)", text)
            self._functions.append(head[1] if head else self._functions[-1])
        names = [last_name(entry) for entry in entries]
        # TIRx adds ``_kernel`` to a function's name.
        self._paths: dict[str, list[tuple[int, ...]]] = {
            name: [()] for entry in names for name in ("", entry, entry.removesuffix("_kernel"))
        }

    def function(self, line: int) -> str:
        return self._functions[line] if line < len(self._functions) else ""

    def paths(self, line: int) -> list[tuple[int, ...]]:
        """Return each chain of calling lines that leads to a line, from an entry function on."""
        if (name := self.function(line)) not in self._paths:
            self._paths[name] = []  # This ends a recursion.
            # A function that is passed as an argument, as to ``tl.reduce``, is called there too.
            use = re.compile(rf"(?<!def )(?<![\w.]){name}\b(?!\s*=)")
            calls = (number for number, text in enumerate(self._lines) if use.search(text))
            found = [(*path, n) for n in calls if self.function(n) for path in self.paths(n)]
            self._paths[name] = found[:_MOST_PATHS]
        return self._paths[name]
