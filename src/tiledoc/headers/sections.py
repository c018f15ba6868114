"""What is handed to Sphinx: pages as sections of HTML, and the names that lead into them.

A link in that HTML is ``href="\\0page#anchor"``, as only the builder knows a page's address.
Pages are named from the reference's root. No header can hold a NUL, so none can forge a link.
A placeholder stands where Sphinx has to add something, and `USES` where the guides' examples go.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable
from functools import cache, lru_cache
from html import escape, unescape
from typing import NamedTuple

from tiledoc.model.diagnostics import Location

#: The page name that stands for the instruction reference. The anchor is a mnemonic.
INSTRUCTIONS = "ptx:"
#: The page of what the headers take from files that are not documented.
OUTSIDE = "outside"
FRONT_TITLE = "C++ headers"
USES = re.compile(r"\0uses ([^\0]*)\0")
_JOINT = re.compile(r"(?:::|/|\(|&lt;)(?=\w)")
_LONG_WORD = re.compile(r"\b\w{24,}")
_LINK = re.compile(r' href="\0([^"]*)"')
_PIECE = re.compile(r'<span class="linenos">[^<]*</span>|<span data-line="(\d+)">|<[^>]*>|([^<]+)')


@lru_cache(maxsize=4096)
def breakable(name: str) -> str:
    """Write a name or a path as HTML that can wrap between its parts, and within long words."""
    html = _JOINT.sub(r"\g<0><wbr/>", escape(name))
    return _LONG_WORD.sub(lambda word: word[0].replace("_", "_<wbr/>"), html)


def file_page(name: str) -> str:
    return f"file/{name}"


def source_page(name: str) -> str:
    return f"source/{name}"


def namespace_page(name: str) -> str:
    return f"namespace/{name.replace('::', '.')}"


class Target(NamedTuple):
    page: str
    anchor: str = ""

    @property
    def href(self) -> str:
        return f' href="\0{escape(self.page)}#{escape(self.anchor)}"'

    @property
    def uses(self) -> str:
        """The place for the list of kernels that use what this leads to."""
        return f"\0uses {self.page}#{self.anchor}\0"


class Embedded(NamedTuple):
    """A part of a comment that Sphinx renders: reST or a formula."""

    kind: str
    text: str
    #: The LaTeX environment that a formula brings along.
    environment: str
    #: Where each line of reST was written.
    origins: tuple[Location, ...]
    #: The qualified name of the declaration whose comment holds it.
    scope: str

    @property
    def is_rst(self) -> bool:
        return self.kind.endswith("rst")


class Section(NamedTuple):
    """A section of a page. The first one has no anchor, and its title is the page's."""

    anchor: str
    title: str
    html: str
    #: What each placeholder in the HTML stands for.
    embedded: dict[str, Embedded]
    #: Whether search finds the page by this section's words.
    searched: bool = True


class Outline(NamedTuple):
    """What Sphinx must know of a page when it reads it."""

    #: Anchors and titles.
    sections: tuple[tuple[str, str], ...]
    #: The pages below it in the site's navigation.
    children: tuple[str, ...] = ()
    #: Pages that follow it in a book, but are too many for a sidebar.
    appended: tuple[str, ...] = ()


class Page(NamedTuple):
    name: str
    sections: list[Section]
    children: tuple[str, ...] = ()
    appended: tuple[str, ...] = ()


class Listed(NamedTuple):
    """One line of the site's search index and of ``objects.inv``."""

    name: str
    kind: str
    target: Target
    #: Sphinx's search priority.
    priority: int
    #: Its type in Sphinx's C++ domain and in its C domain. Each is empty if it has none there.
    cpp_type: str = ""
    c_type: str = ""
    #: Search shows the brief, and also finds the symbol by it and by its PTX instructions.
    brief: str = ""
    instructions: str = ""


def anchors_on(page: str, sections: Iterable[Section]) -> frozenset[str]:
    """The places on one page that these sections link to."""
    link = re.compile(f'\0{page}#([^"]*)')
    return frozenset(anchor for section in sections for anchor in link.findall(section.html))


def fill_links(html: str, address: Callable[[Target], str | None]) -> str:
    """Give each link its address. A link that has none is left as plain text."""

    @cache
    def attribute(link: str) -> str:
        page, _, anchor = unescape(link).rpartition("#")
        url = address(Target(page, anchor))
        return f' href="{escape(url)}"' if url else ""

    return _LINK.sub(lambda link: attribute(link[1]), html)


class Overlay(NamedTuple):
    #: A word and its ``<a>`` tag. The key is its line, and the number of characters before it that
    #: are not spaces.
    links: dict[tuple[int, int], tuple[str, str]]
    #: The opening tag that carries the tooltips.
    holder: str
    #: The entries that the kernel uses and the files that it includes. The value is false for an
    #: overload that may not be the one meant, and for a file that is included through another.
    uses: dict[Target, bool]

    def apply(self, html: str) -> str:
        line = column = 0

        def rewrite(piece: re.Match[str]) -> str:
            nonlocal line, column
            if piece[1]:
                line, column = int(piece[1]), 0
            if not piece[2] or not line:
                return piece[0]
            parts: list[str] = []
            text, done = unescape(piece[2]), 0
            for mark in re.finditer(r"\S", text):
                word, tag = self.links.get((line, column), ("", ""))
                if word and text.startswith(word, at := mark.start()):
                    parts += (escape(text[done:at]), tag, escape(word), "</a>")
                    done = at + len(word)
                column += 1
            line = 0 if "\n" in text else line
            return "".join(parts) + escape(text[done:]) if parts else piece[0]

        return f"{self.holder}{_PIECE.sub(rewrite, html)}</div>"
