"""Finds documentation comments, and the declaration that each belongs to."""

from __future__ import annotations

import re
import textwrap
from bisect import bisect_left, bisect_right
from typing import NamedTuple

from tiledoc.headers.symbols import Group, Span

_OPENER = re.compile(r"(?://[/!](?!/)|/\*[*!](?![*/]))(<?)")
_FILE = re.compile(r"(?:^|\s)[\\@]file\b(?:[ \t]+\S+\.\w+)?")
_GROUP = re.compile(r"[\\@](?:defgroup|addtogroup|weakgroup)[ \t]+([\w-]+)((?:(?![\\@][{}]).)*)")
_BRACE = re.compile(r"(?:^|(?<=\s))[\\@]([{}])")
_UNATTACHED = re.compile(r"^\s*[\\@](?:name|page|mainpage|dir|cond|endcond)\b")


class Comment(NamedTuple):
    start: int
    end: int
    text: str
    #: It documents what stands before it.
    trailing: bool


def _content(raw: str, opener: int) -> str:
    if raw.startswith("//"):
        return re.sub(r"\s/{3,}$", "", raw[opener:].rstrip())
    first, *rest = raw[opener:].removesuffix("*/").rstrip("*").split("\n")
    if all(line.lstrip()[:1] in "*" for line in rest):
        rest = [line.lstrip()[1:] for line in rest]
    return "\n".join((first.strip(), textwrap.dedent("\n".join(rest))))


def _blocks(text: str, code: str, spans: list[Span]) -> list[Comment]:
    """Documentation comments, with each run of ``///`` lines as one."""
    runs: list[list[Comment]] = []
    for start, end in spans:
        if not (opener := _OPENER.match(text, start)):
            continue
        before = code[text.rfind("\n", 0, start) + 1 : start].strip()
        is_line = text[start + 1] == "/"
        # A plain /// after code can only mean that code, although Doxygen wants ///< there.
        trailing = bool(opener[1]) or (is_line and before[-1:] not in "{(<")
        content = _content(text[start:end].expandtabs(4), len(opener[0]))
        comment = Comment(start, end, content, trailing)
        last = runs[-1][-1] if runs else None
        adjacent = last and is_line and re.fullmatch(r"\n[ \t]*", text[last.end : start])
        if last and adjacent and last.trailing == trailing and text[last.start + 1] == "/":
            runs[-1].append(comment)
        else:
            runs.append([comment])
    return [
        run[0]._replace(
            end=run[-1].end, text=textwrap.dedent("\n".join(c.text for c in run)).strip()
        )
        for run in runs
    ]


class Comments:
    """A header's comments. Those about the file or a topic are set apart from the rest."""

    def __init__(self, text: str, code: str, spans: list[Span]) -> None:
        self.file = ""
        self.groups: list[Group] = []
        self._attachable: list[Comment] = []
        self._open: list[str] = []
        self._scopes: list[tuple[int, tuple[str, ...]]] = [(0, ())]
        named = ""
        for comment in _blocks(text, code, spans):
            body = _BRACE.sub("", comment.text).strip()
            if group := _GROUP.search(body):
                named = group[1]
                about, rest = body[: group.start()], body[group.end() :].strip()
                if _FILE.search(about):
                    self.file = f"{_FILE.sub('', about).strip()}\n\\ingroup {named}"
                elif about.strip():
                    rest = f"{about}\n{rest}"
                self.groups.append(Group(named, group[2].strip(), rest))
            elif _FILE.search(body):
                self.file = _FILE.sub("", body).strip()
            elif body:
                named = ""
                if not _UNATTACHED.match(body):
                    self._attachable.append(comment._replace(text=body))
            for brace in _BRACE.findall(comment.text):
                self._open = [*self._open, named] if brace == "{" else self._open[:-1]
                self._scopes.append((comment.end, tuple(filter(None, self._open))[-1:]))
                named = ""
        self._starts = [comment.start for comment in self._attachable]

    def _between(self, start: int, end: int, trailing: bool) -> list[Comment]:
        found = self._attachable[bisect_left(self._starts, start) : bisect_left(self._starts, end)]
        return [comment for comment in found if comment.trailing == trailing]

    def leading(self, start: int, end: int) -> str:
        return "\n\n".join(comment.text for comment in self._between(start, end, False))

    def trailing(self, start: int, end: int) -> str:
        return "\n".join(comment.text for comment in self._between(start, end, True))

    def groups_at(self, offset: int) -> tuple[str, ...]:
        """The topic whose ``@{`` and ``@}`` enclose a place."""
        return self._scopes[bisect_right(self._scopes, offset, key=lambda scope: scope[0]) - 1][1]
