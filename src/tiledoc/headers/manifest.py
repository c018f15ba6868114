"""What one build leaves for the next, so that unchanged headers are not parsed again."""

from __future__ import annotations

from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from tiledoc.headers.sections import (
    INSTRUCTIONS,
    OUTSIDE,
    Embedded,
    Listed,
    Outline,
    Page,
    anchors_on,
)
from tiledoc.model.diagnostics import Diagnostic
from tiledoc.model.source import digest


class Stored(NamedTuple):
    """A page whose sections are in the cache."""

    digest: str
    outline: Outline
    has_instructions: bool
    #: The anchors that it links to on the page of outside files.
    borrowed: frozenset[str]
    #: The reST that it shows, by placeholder.
    rst: dict[str, Embedded]

    @classmethod
    def of(cls, page: Page) -> Stored:
        sections = page.sections
        titles = tuple((section.anchor, section.title) for section in sections)
        return cls(
            digest(*(part for s in sections for part in (*s[:3], repr(s[3:]))))[:32],
            Outline(titles, page.children, page.appended),
            bool(anchors_on(INSTRUCTIONS, sections)),
            anchors_on(OUTSIDE, sections),
            {mark: e for s in sections for mark, e in s.embedded.items() if e.is_rst},
        )


class Rendered(NamedTuple):
    """The pages of one header, and what they were made from."""

    inputs: str
    asked: frozenset[str]
    pages: dict[str, Stored]


@dataclass
class Manifest:
    files: dict[str, Path] = field(default_factory=dict)
    #: Every path that was read or tried, with a digest of what it held.
    contents: dict[str, str | None] = field(default_factory=dict)
    #: For each unqualified name, a digest of its declarations.
    meanings: dict[str, str] = field(default_factory=dict)
    rendered: dict[str, Rendered] = field(default_factory=dict)
    indexes: dict[str, Stored] = field(default_factory=dict)
    #: For each piece of reST, the page that parses it. Any other page that shows it takes a copy.
    homes: dict[str, str] = field(default_factory=dict)
    inventory: list[Listed] = field(default_factory=list)
    diagnostics: list[Diagnostic] = field(default_factory=list)
    #: Why the pages have no graphs, if they have none.
    no_graphs: str = ""
    #: The answers to what other pages asked, by a digest of each question.
    answers: dict[str, object] = field(default_factory=dict)

    @property
    def pages(self) -> dict[str, Stored]:
        own = (page for rendered in self.rendered.values() for page in rendered.pages.items())
        return dict(own) | self.indexes
