"""Problems that have a file and a line. Every stage returns them beside its values."""

from __future__ import annotations

from collections.abc import Iterable
from typing import NamedTuple


class Location(NamedTuple):
    """A line of a page, a spec or a source file. The path is absolute."""

    path: str
    line: int

    def __str__(self) -> str:
        return f"{self.path}:{self.line}"

    def may_repeat(self, other: Location) -> bool:
        """Whether the same text at both places was written only once.

        Autodoc names a docstring after each object that shows it, such as a subclass's method.
        """
        return self == other or all("docstring of " in place.path for place in (self, other))


class Diagnostic(NamedTuple):
    """A problem that Sphinx reports as a warning of type ``tiledoc.<kind>``."""

    location: Location
    kind: str
    message: str

    def __str__(self) -> str:
        return f"{self.location}: {self.message}"


class InputError(Exception):
    """Input that cannot be used. If it has no location, the code that catches it supplies one."""

    def __init__(self, message: str, location: Location | None = None) -> None:
        super().__init__(message)
        self.location = location

    def diagnostic(self, kind: str, fallback: Location) -> Diagnostic:
        return Diagnostic(self.location or fallback, kind, str(self))


def suggest(word: str, known: Iterable[str]) -> str:
    """Return a "did you mean" ending for a message, or "" if no known name is close to ``word``."""
    from difflib import get_close_matches

    spelling = {name.lower(): name for name in sorted(known)}
    nearest = get_close_matches(word.lower(), spelling, n=1)
    return f'; did you mean "{spelling[nearest[0]]}"?' if nearest else ""
