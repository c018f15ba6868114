"""Where a kernel's comments are, and where its statements begin and end.

Lines are counted from the kernel's first, which is 1.
"""

from __future__ import annotations

import ast
import re
from abc import ABC, abstractmethod
from functools import cached_property
from typing import ClassVar

from tiledoc.languages.imports import parse_python
from tiledoc.model.diagnostics import InputError
from tiledoc.model.source import Source, mask_comments

_STRING = r'"(?:[^"\\\n]|\\.)*"' + r"|'(?:[^'\\\n]|\\.)*'"


class Syntax(ABC):
    #: The text that starts a one-line comment.
    comment: ClassVar[str]
    #: Whether moving a line to another indent changes its meaning.
    indents_matter: ClassVar[bool] = False

    def __init__(self, source: Source) -> None:
        self.source = source

    @property
    @abstractmethod
    def code(self) -> str:
        """The text with its comments replaced by spaces, so that the rest keeps its positions."""

    @abstractmethod
    def statement(self, line: int) -> range:
        """Return the lines of the statement that a line belongs to, without any body."""

    @abstractmethod
    def with_body(self, line: int) -> range:
        """Return the statement's lines, with its body if it is a loop, branch or function."""


class Braces(Syntax):
    """For languages that end statements with semicolons and put bodies in braces, as C++ does."""

    comment = "//"

    @cached_property
    def code(self) -> str:
        return mask_comments(self.source.text)

    @cached_property
    def _bare(self) -> list[str]:
        """Each line with no blanks, and with its strings emptied."""
        return ["", *(re.sub(_STRING, '""', "".join(x.split())) for x in self.code.split("\n"))]

    @cached_property
    def _statements(self) -> dict[int, range]:
        starts, depth = [1], 0
        for line in range(2, len(self._bare)):
            above = self._bare[line - 1]
            depth += sum(map(above.count, "([")) - sum(map(above.count, ")]"))
            if above.endswith(tuple(";{}")):
                depth = 0
            if depth <= 0 and not self._continues(above, self._bare[line]):
                starts.append(line)
                depth = 0
        spans = map(range, starts, [*starts[1:], len(self._bare)])
        return {line: span for span in spans for line in span}

    def _continues(self, above: str, line: str) -> bool:
        """Whether a line carries on the statement of the line above."""
        if above.startswith("#"):
            return False
        return above.endswith((*",=(+-*/&|?[", '""')) or line.startswith((*":?)", '""'))

    def statement(self, line: int) -> range:
        return self._statements.get(line, range(0))

    def with_body(self, line: int) -> range:
        first, depth = self.statement(line).start, 0
        for last in range(first, len(self._bare)):
            for char in self._bare[last]:
                depth = max(0, depth + (char in "([{") - (char in ")]}"))
            if last >= line and not depth and self._bare[last].endswith((";", "}")):
                following = next(filter(None, self._bare[last + 1 : last + 4]), "")
                if not following.startswith("else"):
                    break
        return range(first, last + 1)


class Indents(Syntax):
    """For Python, and the languages that are written in it."""

    comment = "#"
    indents_matter = True

    @cached_property
    def code(self) -> str:
        return re.sub(f"({_STRING})|#.*", lambda m: m[1] or " " * len(m[0]), self.source.text)

    @cached_property
    def _innermost(self) -> dict[int, ast.stmt]:
        try:
            tree = parse_python(self.source)
        except InputError:  # The compiler will report this error.
            return {}
        # The walk reaches a statement before those inside it, which then take their own lines.
        statements = (node for node in ast.walk(tree) if isinstance(node, ast.stmt))
        return {line: node for node in statements for line in _lines(node)}

    def statement(self, line: int) -> range:
        whole = self.with_body(line)
        if body := getattr(self._innermost.get(line), "body", None):
            head = range(whole.start, max(body[0].lineno, whole.start + 1))
            return head if line in head else range(line, line + 1)
        return whole

    def with_body(self, line: int) -> range:
        node = self._innermost.get(line)
        return _lines(node) if node else range(line, line + 1)


def _lines(node: ast.stmt) -> range:
    return range(node.lineno, (node.end_lineno or node.lineno) + 1)
