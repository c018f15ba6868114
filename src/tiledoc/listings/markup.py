"""Highlights a listing as HTML."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from itertools import groupby
from typing import Any

import pygments
from pygments.formatters.html import HtmlFormatter
from pygments.lexer import Lexer

from tiledoc.listings.generated import Line

#: One whole instruction: its indent, any address, its predicate and mnemonic, and its operands.
_STATEMENT = re.compile(r"( *)(/\*\w+\*/ )?((?:@\S+ )?[a-zA-Z][\w.:]*)((?: [^;\"/]*)?);")
_FORMATTER = HtmlFormatter(nowrap=True)


def highlight(lines: Sequence[Line], lexer: Lexer) -> Iterator[str]:
    """Return the markup of each line.

    A kernel has thousands of instructions, but few distinct words. Highlighting each word once is
    several times faster than lexing the whole text.
    """
    statements = [(line, line.symbol and _STATEMENT.fullmatch(line.text)) for line in lines]
    for by_word, run in groupby(statements, lambda pair: bool(pair[1])):
        if by_word:
            yield from (_instruction(type(lexer), *found.groups("")) for _, found in run if found)
        else:
            yield from _block(type(lexer), "".join(f"{line.text}\n" for line, _ in run))


@lru_cache(256)
def _block(lexer: type[Lexer], text: str) -> list[str]:
    """Highlight a whole text. This is cached, as a stage is often the same for several targets."""
    return _html(lexer().get_tokens_unprocessed(text)).split("\n")[:-1]


def _instruction(lexer: type[Lexer], indent: str, address: str, head: str, operands: str) -> str:
    words = [_word(lexer, "root", head), *(_word(lexer, "operands", w) for w in operands.split())]
    before = f"{_word(lexer, 'root', address.strip())} " if address else ""
    return f"{indent}{before}{' '.join(words)};"


@lru_cache(1 << 16)
def _word(lexer: type[Any], state: str, word: str) -> str:
    return _html(lexer().get_tokens_unprocessed(word, ("root", state))).removesuffix("\n")


def _html(tokens: Iterable[tuple[int, Any, str]]) -> str:
    """Turn tokens into HTML. Spaces and punctuation have no colour, so they get no element."""
    html: str = pygments.format((token[1:] for token in tokens), _FORMATTER)
    return re.sub(r'<span class="[wp]">([^<]*)</span>', r"\1", html)
