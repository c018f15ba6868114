"""The kernel's lines for each step, highlighted, as data for the frame's script."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import Any

from pygments.token import Comment, Keyword, Number, String, is_token_subtype

from tiledoc import languages
from tiledoc.diagram.kinds.dataflow.claims import Verdict
from tiledoc.listings.lexers import lexer_named
from tiledoc.model.kernel import Kernel

#: The most lines that a step shows.
_LINE_LIMITS = (40, 24, 16, 10, 6, 3)
_MAX_COLUMNS = 400
_CLASSES = ((Comment, "c"), (Keyword, "k"), (String, "s"), (Number, "n"))


def snippets(verdicts: Sequence[Verdict]) -> Iterator[list[dict[str, Any]]]:
    """Yields the code to show, again and again, each time with fewer lines for a step.

    An answer has an entry for each kernel. That holds its language, the numbers of each step's
    lines with a count of those left out, and the text of the lines.
    """
    code = [_highlighted(verdict.kernel) for verdict in verdicts]
    for limit in _LINE_LIMITS:
        yield [
            {
                "language": languages.get(verdict.kernel.language).title,
                "steps": [[lines[:limit], len(lines[limit:])] for lines in verdict.lines],
                "code": {n: text[n - 1] for lines in verdict.lines for n in lines[:limit]},
            }
            for verdict, text in zip(verdicts, code, strict=True)
        ]


def _highlighted(kernel: Kernel) -> list[list[str]]:
    """Splits each line into pieces. A piece starts with its CSS class, or with a space."""
    clipped = (
        (line if len(line) <= _MAX_COLUMNS else f"{line[:_MAX_COLUMNS]}…").expandtabs(4)
        for line in kernel.source.lines
    )
    lines: list[list[tuple[str, str]]] = [[]]
    for _, token, value in lexer_named(languages.get(kernel.language).lexer).get_tokens_unprocessed(
        "\n".join(clipped) + "\n"
    ):
        name = next((name for kind, name in _CLASSES if is_token_subtype(token, kind)), " ")
        first, *rest = value.split("\n")
        lines[-1].append((name, first))
        lines += [[(name, part)] for part in rest]
    return [
        [
            name + "".join(text for _, text in pieces)
            for name, pieces in groupby((piece for piece in line if piece[1]), lambda p: p[0])
        ]
        for line in lines
    ]
