"""Puts links into a kernel block that Pygments has already highlighted."""

from __future__ import annotations

import re
from html import escape, unescape
from typing import NamedTuple

from tiledoc.headers.sections import Target

_PIECE = re.compile(r'<span class="linenos">[^<]*</span>|<span data-line="(\d+)">|<[^>]*>|([^<]+)')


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
