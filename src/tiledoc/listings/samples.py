"""Lexers for samples of reST and Markdown, in which a kernel is highlighted as its own language."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import Any, ClassVar

from pygments.lexer import Lexer, RegexLexer
from pygments.lexers.markup import MarkdownLexer, RstLexer
from pygments.token import Name, Operator, Punctuation, Text

from tiledoc import languages
from tiledoc.listings.lexers import lexer_named
from tiledoc.model.diagnostics import InputError

_DIRECTIVE = r"(?:tiledoc:)?(?P<directive>kernel|kernel-run|diagram|instruction)"
_BODY_LEXERS = {"kernel-run": "python", "diagram": "yaml", "instruction": "ptx"}


def _body_lexer(directive: str, argument: str) -> Lexer:
    try:
        name = _BODY_LEXERS.get(directive) or languages.get(argument.strip().lower()).lexer
    except InputError:  # A sample may show a language that is not installed.
        name = "text"
    return lexer_named(name)


class _FenceLexer(RegexLexer):
    """Reads the fences and the options of a MyST directive."""

    tokens: ClassVar[dict[str, list[Any]]] = {
        "root": [
            (r"[`:~]{3,}", Punctuation),
            (r"\{[\w:-]+\}", Operator.Word),
            (r":[\w-]+:", Name.Class),
            (r"\s+|\S+", Text),
        ]
    }


class _SampleLexer(Lexer):
    """Gives the body of each of our directives to its own lexer, and the rest to ``outer``."""

    outer: ClassVar[type[Lexer]]
    #: The lexer for a directive's own lines, around its body.
    frame: ClassVar[type[Lexer]]
    block: ClassVar[re.Pattern[str]]

    def get_tokens_unprocessed(self, text: str) -> Iterator[tuple[int, Any, str]]:
        def part(lexer: Lexer, start: int, end: int) -> Iterator[tuple[int, Any, str]]:
            for offset, token, value in lexer.get_tokens_unprocessed(text[start:end]):
                yield start + offset, token, value

        outer, done = self.outer(), 0
        for match in self.block.finditer(text):
            body = _body_lexer(match["directive"].lower(), match["argument"])
            yield from part(outer, done, match.start())
            yield from part(self.frame(), match.start(), match.start("body"))
            yield from part(body, *match.span("body"))
            yield from part(self.frame(), match.end("body"), match.end())
            done = match.end()
        yield from part(outer, done, len(text))


class RstSampleLexer(_SampleLexer):
    name = "reStructuredText"
    outer = frame = RstLexer
    block = re.compile(
        rf"^(?P<indent>[ \t]*)\.\. +{_DIRECTIVE} ?::(?P<argument>.*)\n"
        r"(?:(?P=indent)[ \t]+\S.*\n)*"  # These are the options.
        r"(?P<body>(?:(?:[ \t]*\n)*(?P=indent)[ \t]+\S.*\n)*)",
        re.MULTILINE | re.IGNORECASE,
    )


class MarkdownSampleLexer(_SampleLexer):
    name = "Markdown"
    outer, frame = MarkdownLexer, _FenceLexer
    block = re.compile(
        rf"^[ \t]*(?P<fence>`{{3,}}|:{{3,}}|~{{3,}})\{{{_DIRECTIVE}\}}(?P<argument>.*)\n"
        r"(?:[ \t]*:[\w-]+:.*\n)*"  # These are the options.
        r"(?P<body>(?:.*\n)*?)[ \t]*(?P=fence)",
        re.MULTILINE | re.IGNORECASE,
    )
