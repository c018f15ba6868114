"""Decides what each documentation comment is about: a declaration, the file, or a group."""

from __future__ import annotations

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from dataclasses import dataclass

from tiledoc.headers.comment import NO_COMMENT, Comment, joined
from tiledoc.headers.parse.comment_blocks import Block
from tiledoc.headers.parse.doxygen.aliases import Aliases
from tiledoc.headers.parse.doxygen.hiding import Hiding
from tiledoc.headers.parse.doxygen.verbatim import masked
from tiledoc.headers.symbols import Detached, Group, MemberGroup
from tiledoc.model.diagnostics import Diagnostic

_TOPICS = ("defgroup", "addtogroup", "weakgroup", "page", "mainpage", "dir")
_DECLARATIONS = "class struct union interface enum namespace concept def fn var typedef property"
#: An argument ends with its line, or at the next command that opens something.
_LINE = r"(?:(?![\\@](?:[{}]|brief|short|details|ingroup|name\b))[^\n\x02])*"
_MARK = re.compile(
    r"(?<![^\s{}])[\\@](?:(?P<file>file)\b(?:[ \t]+\S+\.\w+)?"
    rf"|(?P<word>{'|'.join((*_TOPICS, 'name', *_DECLARATIONS.split()))})\b"
    rf"(?P<argument>(?:{_LINE}\x02+)*{_LINE})"
    rf"|(?P<open>\{{)|(?P<close>\}}){_LINE})"
)
_BRACE = re.compile(r"[{}]")


@dataclass
class _Range:
    """The code between ``@{`` and ``@}``, or after a ``\\name`` that has no braces."""

    start: int
    end: int
    topic: str = ""
    members: MemberGroup | None = None
    braced: bool = True
    outer: _Range | None = None


class Comments:
    """A header's comments. Those that name their subject are set apart from the rest."""

    def __init__(self, blocks: list[Block], code: str, aliases: Aliases) -> None:
        self.file = NO_COMMENT
        self.groups: list[Group] = []
        self.detached: list[Detached] = []
        self.hiding = Hiding()
        self._code = code
        self._attachable: list[Block] = []
        self._ranges: list[_Range] = []
        self._open: list[_Range] = []
        #: The topic that the next ``@{`` opens.
        self._named = ""
        for block in blocks:
            comment = self.hiding.visible(aliases.expand(block.comment), block.start)
            self._read(block._replace(comment=comment))
        self._starts = [block.start for block in self._attachable]
        self._unused = set(self._attachable)
        self._of_parameters: set[Block] = set()

    def _read(self, block: Block) -> None:
        """Cut a comment where it turns to another subject."""
        comment = block.comment
        marks = _MARK.finditer(masked(comment.text)) if _MARK.search(comment.text) else ()
        subject: re.Match[str] | None = None
        parts: list[Comment] = []
        done = 0
        for mark in marks:
            parts.append(comment.part(done, mark.start()).stripped())
            done = mark.end()
            if mark["open"]:
                # The subject's text continues after the brace, but its range must be opened now.
                self._open_brace(block)
                continue
            if subject or mark["close"]:
                if subject and subject["file"] and mark["word"] in _TOPICS[:3]:
                    name = "".join(mark["argument"].split()[:1])
                    parts.append(Comment(f"\\ingroup {name}", (comment.at(done),)))
                self._give(block, subject, joined(parts))
                subject, parts = None, []
            if mark["close"]:
                self._close_brace(block)
            else:
                subject = mark
                self._begin(block, mark)
        rest = comment.part(done, len(comment.text)).stripped() if done else comment
        self._give(block, subject, joined((*parts, rest)))

    def _begin(self, block: Block, mark: re.Match[str]) -> None:
        argument = block.comment.text[slice(*mark.span("argument"))].strip()
        self._named = "".join(argument.split()[:1]) if mark["word"] in _TOPICS[:3] else ""
        if mark["word"] != "name":
            return
        last = self._innermost(block)
        if last and not last.braced:
            self._open.pop().end = block.start
        if not (last and last.braced and not last.topic and self._is_new(last, block)):
            last = self._push(block, braced=False)
        last.members, last.end = MemberGroup(argument), self._scope_end(block.end)

    def _give(self, block: Block, subject: re.Match[str] | None, comment: Comment) -> None:
        if not subject:
            if comment:
                self._named = ""
                self._attachable.append(block._replace(comment=comment))
            return
        word = subject["word"]
        argument = block.comment.text[slice(*subject.span("argument"))].strip()
        if subject["file"]:
            self.file = joined((self.file, comment))
        elif word == "name":
            group = next(r for r in reversed(self._ranges) if r.members)
            group.members = MemberGroup(argument, comment)
        elif word in _TOPICS:
            name, _, title = re.sub(r"\s+", " ", argument).partition(" ")
            if word == "mainpage":
                name, title = "mainpage", argument or "Overview"
            self.groups.append(Group(re.sub(r"[^\w-]", "-", name) or word, title, comment))
        else:
            origin = block.comment.at(subject.start())
            self.detached.append(Detached(word, argument, comment, block.end, origin))

    def _innermost(self, block: Block) -> _Range | None:
        while self._open and self._open[-1].end < block.start:
            self._open.pop()
        return self._open[-1] if self._open else None

    def _is_new(self, opened: _Range, block: Block) -> bool:
        return not self._code[opened.start : block.start].strip()

    def _push(self, block: Block, braced: bool) -> _Range:
        outer = self._innermost(block)
        self._ranges.append(_Range(block.start, len(self._code), braced=braced, outer=outer))
        self._open.append(self._ranges[-1])
        return self._ranges[-1]

    def _open_brace(self, block: Block) -> None:
        last = self._innermost(block)
        if last and not last.braced and not self._named and self._is_new(last, block):
            last.braced = True
        else:
            self._push(block, braced=True).topic, self._named = self._named, ""

    def _close_brace(self, block: Block) -> None:
        if self._innermost(block):
            self._open.pop().end = block.start

    def _scope_end(self, offset: int) -> int:
        depth = 0
        for brace in _BRACE.finditer(self._code, offset):
            depth += 1 if brace[0] == "{" else -1
            if depth < 0:
                return brace.start()
        return len(self._code)

    def _around(self, offset: int) -> Iterator[_Range]:
        """Return the ranges that hold a place, from the innermost outwards."""
        count = bisect_right(self._ranges, offset, key=lambda found: found.start)
        found = self._ranges[count - 1] if count else None
        while found:
            if offset < found.end:
                yield found
            found = found.outer

    def topics_at(self, offset: int) -> tuple[str, ...]:
        """Return the topic whose ``@{`` and ``@}`` enclose a place."""
        return tuple(found.topic for found in self._around(offset) if found.topic)[:1]

    def member_group(self, offset: int, scope_start: int) -> MemberGroup | None:
        r"""Return the ``\name`` group that holds a place, if it began within the same scope."""
        found = (r.members for r in self._around(offset) if r.start >= scope_start)
        return next((group for group in found if group and any(group)), None)

    def any_between(self, start: int, end: int) -> bool:
        return bisect_left(self._starts, start) < bisect_left(self._starts, end)

    def between(
        self, start: int, end: int, trailing: bool | None = None, parameter: bool = False
    ) -> Comment:
        """Return the comments in a stretch of code, except those that a parameter has taken."""
        first, last = bisect_left(self._starts, start), bisect_left(self._starts, end)
        if first >= last:
            return NO_COMMENT
        found = [b for b in self._attachable[first:last] if trailing in (None, b.trailing)]
        if parameter:
            self._of_parameters.update(found)
        else:
            found = [block for block in found if block not in self._of_parameters]
        self._unused.difference_update(found)
        return joined(block.comment for block in found)

    def problems(self) -> list[Diagnostic]:
        """Report the text that no page shows. Call this once every declaration has its comments."""
        stray = "this comment documents no declaration, so only the source listing shows it"
        unclosed = "this \\cond hides the rest of the file; add \\endcond"
        return [
            *(Diagnostic(b.comment.origins[0], "comment", stray) for b in sorted(self._unused)),
            *(Diagnostic(origin, "comment", unclosed) for origin, _ in self.hiding.open),
        ]
