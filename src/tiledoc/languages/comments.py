"""Tells the code of a Python source from its comments, docstrings and blank lines.

This reads tokens only, so it gives the same answer on a Python that is too old to parse the code.
"""

from __future__ import annotations

import io
import re
import tokenize
from contextlib import suppress

#: Code that names one of these can tell what its docstrings and comments say.
_READS_DOCSTRINGS = re.compile(r"\.\s*__doc__\b|\b(getdoc|doctest|help)\s*[(.]")
_READS_COMMENTS = re.compile(r"\bgetsource(lines)?\s*\(")
_SKIPPED = (tokenize.COMMENT, tokenize.NL)


def tokens_of(text: str) -> list[tokenize.TokenInfo]:
    """Return the tokens up to the first one that is wrong, which parsing will report."""
    tokens = []
    with suppress(tokenize.TokenError, SyntaxError):
        for token in tokenize.generate_tokens(io.StringIO(f"{text}\n").readline):
            tokens.append(token)
    return tokens


def bare_python(text: str) -> dict[int, str]:
    """Return the lines that hold code, by number, without what cannot change a result.

    A module's own docstring is kept, as the module may use it.
    """
    lines: dict[int, str] = dict(enumerate(text.split("\n"), 1))
    tokens = tokens_of(text)
    for token in tokens:
        row, column = token.start
        if token.type in _SKIPPED and row in lines:
            lines[row] = lines[row][:column]
        if token.type in (tokenize.NL, tokenize.NEWLINE) and row in lines:
            lines[row] = lines[row].rstrip()
            if not lines[row]:
                del lines[row]
    code = "\n".join(lines.values())
    if _READS_COMMENTS.search(code):
        return dict(enumerate(text.split("\n"), 1))
    if not _READS_DOCSTRINGS.search(code):
        _drop_docstrings(lines, [token for token in tokens if token.type not in _SKIPPED])
    return lines


def _drop_docstrings(lines: dict[int, str], tokens: list[tokenize.TokenInfo]) -> None:
    """Drop each plain string that is the first statement of a block."""
    for indent, string, end, following in zip(*(tokens[n:] for n in range(4)), strict=False):
        kinds = indent.type, string.type, end.type
        is_plain = re.match("[ruRU]?['\"]", string.string)
        if is_plain and kinds == (tokenize.INDENT, tokenize.STRING, tokenize.NEWLINE):
            for row in range(string.start[0], end.start[0] + 1):
                lines.pop(row, None)
            if following.type == tokenize.DEDENT:  # A block cannot be empty.
                lines[string.start[0]] = f"{indent.string}pass"
    in_order = sorted(lines.items())
    lines.clear()
    lines.update(in_order)
