"""A documentation comment's text, which remembers where each of its lines was written."""

from __future__ import annotations

from collections.abc import Iterable
from typing import NamedTuple

from tiledoc.model.diagnostics import Location


class Comment(NamedTuple):
    text: str = ""
    #: One for each line of the text.
    origins: tuple[Location, ...] = ()

    def __bool__(self) -> bool:
        return bool(self.text)

    def at(self, offset: int) -> Location:
        return self.origins[self.text.count("\n", 0, offset)]

    def part(self, start: int, end: int) -> Comment:
        first, text = self.text.count("\n", 0, start), self.text[start:end]
        return Comment(text, self.origins[first : first + text.count("\n") + 1])

    def stripped(self) -> Comment:
        return self.part(len(self.text) - len(self.text.lstrip()), len(self.text.rstrip()))

    def edited(self, edits: Iterable[tuple[int, int, str]]) -> Comment:
        """Replace stretches of the text, which are given in order by their start and end."""
        parts: list[str] = []
        origins = list(self.origins[:1])
        done = line = 0
        for start, end, new in edits:
            kept = self.text[done:start]
            origins += self.origins[line + 1 : line + 1 + kept.count("\n")]
            line += kept.count("\n")
            origins += [self.origins[line]] * new.count("\n")
            line += self.text.count("\n", start, end)
            if not new and self.text[start - 1 : start] in ("", "\n"):
                origins[-1] = self.origins[line]
            parts += (kept, new)
            done = end
        return Comment("".join(parts) + self.text[done:], (*origins, *self.origins[line + 1 :]))

    @property
    def fingerprint(self) -> object:
        """Identify all that pages can show of it. Its place matters only if it has commands."""
        return (
            self if any(mark in self.text for mark in ("@", "\\", "![", "<", ":`")) else self.text
        )


NO_COMMENT = Comment()


def joined(comments: Iterable[Comment]) -> Comment:
    """Join comments into one, with a blank line between them."""
    found = [comment for comment in comments if comment]
    if len(found) < 2:
        return found[0] if found else NO_COMMENT
    origins = [origin for comment in found for origin in (*comment.origins, comment.origins[-1])]
    return Comment("\n\n".join(comment.text for comment in found), tuple(origins[:-1]))
