"""What an author keeps out of the documentation with ``\\cond``, ``\\if`` and ``\\internal``.

No section label is enabled, so ``\\if LABEL`` hides its text and ``\\if !LABEL`` shows it.
"""

from __future__ import annotations

import re
from bisect import bisect_right

from tiledoc.headers.comment import Comment
from tiledoc.headers.parse.doxygen.verbatim import COMMAND, masked
from tiledoc.model.diagnostics import Location

_LABEL = r"[ \t]*(!?\((?:[^()\n]|\([^()\n]*\))*\)|!?[\w-]+)"
_MARK = re.compile(
    rf"{COMMAND}(?:(cond|if|ifnot|elseif)\b(?:{_LABEL})?"
    r"|(endcond|else|endif|internal|endinternal)\b)"
)


def _holds(test: str) -> bool:
    """Evaluate labels joined by ``!``, ``&&`` and ``||``, with every label false."""
    test, before = re.sub(r"[\w-]+", "0", test).replace(" ", ""), ""
    steps = (("!0|\\(1\\)|1&&1", "1"), ("!1|\\(0\\)|[01]&&[01]", "0"))
    while test != before:
        before = test
        for pattern, value in steps:
            test = re.sub(pattern, value, test)
        if test == before:
            test = re.sub(r"\(([01|]+)\)", lambda inner: str(int("1" in inner[1])), test)
    return "1" in test


class Hiding:
    """Reads a header's comments in order. A ``\\cond`` also covers the code up to its end."""

    def __init__(self) -> None:
        #: Each open ``\cond``, and whether it hides.
        self.open: list[tuple[Location, bool]] = []
        #: The offsets at which hidden code starts and ends, in turn.
        self._edges: list[int] = []

    @property
    def _active(self) -> bool:
        return any(hides for _, hides in self.open)

    def hides(self, offset: int) -> bool:
        return bisect_right(self._edges, offset) % 2 == 1

    def visible(self, comment: Comment, offset: int) -> Comment:
        """Return what is left of the comment at ``offset`` once its hidden parts are removed."""
        was_active = self._active
        if not _MARK.search(comment.text):
            return Comment() if was_active else comment
        # For each open \if: whether this branch is shown, and whether any has been.
        branches: list[tuple[bool, bool]] = []
        internal, hidden, done, cuts = False, was_active, 0, []
        for mark in _MARK.finditer(masked(comment.text)):
            cuts.append((done if hidden else mark.start(), mark.end(), ""))
            word, done = mark[1] or mark[3], mark.end()
            holds = _holds(mark[2] or "") != (word == "ifnot")
            if word == "cond":
                self.open.append((comment.at(mark.start()), not holds))
            elif word == "endcond":
                del self.open[-1:]
            elif word in ("if", "ifnot"):
                branches.append((holds, holds))
            elif word in ("else", "elseif") and branches:
                taken, holds = branches[-1][1], holds or word == "else"
                branches[-1] = holds and not taken, holds or taken
            elif word == "endif":
                del branches[-1:]
            elif word.endswith("internal"):
                internal = word == "internal"
            hidden = self._active or internal or not all(shown for shown, _ in branches)
        if hidden:
            cuts.append((done, len(comment.text), ""))
        if self._active != was_active:
            self._edges.append(offset)
        return comment.edited(cuts).stripped()
