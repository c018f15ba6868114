"""What one build leaves for the next, so that unchanged headers are not even opened."""

from __future__ import annotations

from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from tiledoc.headers.sections import Listed, Outline
from tiledoc.model.diagnostics import Diagnostic


class Stored(NamedTuple):
    """A page whose sections are in the cache, under their digest."""

    digest: str
    outline: Outline
    has_instructions: bool
    #: The anchors that it links to on the page of outside files.
    borrowed: frozenset[str]


class Rendered(NamedTuple):
    """The pages of one header, and what they were made from."""

    inputs: str
    asked: frozenset[str]
    pages: dict[str, Stored]


@dataclass
class Manifest:
    files: dict[str, Path] = field(default_factory=dict)
    #: Every path that was read or tried, as it was then.
    stamps: dict[str, tuple[int, int, int] | None] = field(default_factory=dict)
    #: For each unqualified name, a digest of its declarations.
    meanings: dict[str, str] = field(default_factory=dict)
    rendered: dict[str, Rendered] = field(default_factory=dict)
    indexes: dict[str, Stored] = field(default_factory=dict)
    inventory: list[Listed] = field(default_factory=list)
    diagnostics: list[Diagnostic] = field(default_factory=list)
    #: Why the pages have no graphs, if they have none.
    no_graphs: str = ""
    #: What guides asked, by a digest of the question.
    answers: dict[str, object] = field(default_factory=dict)

    @property
    def pages(self) -> dict[str, Stored]:
        own = (page for rendered in self.rendered.values() for page in rendered.pages.items())
        return dict(own) | self.indexes
