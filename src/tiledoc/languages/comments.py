"""Tells code from its comments, docstrings and blank lines.

Python is only split into tokens, so a Python that is too old to parse it gives the same answer.
Wherever there is doubt a line is kept, which at worst makes a record stale too soon.
"""

from __future__ import annotations

import io
import re
import tokenize
from collections.abc import Callable
from contextlib import suppress
from functools import lru_cache
from pathlib import Path

from tiledoc.model.source import CPP_SUFFIXES

_READS_TEXT = re.compile(r"\.\s*__doc__\b|\b(getdoc|getsource|getsourcelines|help)\(|\bdoctest\.")
_SKIPPED = (tokenize.COMMENT, tokenize.NL)
#: A string, a number with digit separators, a character, or a comment, which is the group.
_CPP_TOKEN = re.compile(
    r""""(?:[^"\\\n]|\\.)*"|\b\d[\w']*|'(?:[^'\\\n]|\\.)*'|(//[^\n]*|/\*.*?\*/)""", re.DOTALL
)


def reads_its_own_text(code: str) -> bool:
    """Whether Python code may print or use the docstrings or the comments of its functions."""
    return bool(_READS_TEXT.search(code))


def for_file(path: Path) -> Callable[[str], dict[int, str]] | None:
    return (
        bare_python if path.suffix == ".py" else bare_cpp if path.suffix in CPP_SUFFIXES else None
    )


def whole(text: str) -> dict[int, str]:
    return dict(enumerate(text.split("\n"), 1))


def tokens_of(text: str) -> list[tokenize.TokenInfo]:
    """Return the tokens up to the first one that is wrong, which parsing will report."""
    tokens = []
    with suppress(tokenize.TokenError, SyntaxError):
        for token in tokenize.generate_tokens(io.StringIO(f"{text}\n").readline):
            tokens.append(token)
    return tokens


@lru_cache(256)
def bare_python(text: str, *, module: bool = True) -> dict[int, str]:
    """Return the lines that hold code, by number, without what cannot change a result.

    Unless the text is a ``module``, a string at its very start is a value, and no docstring.
    """
    lines, tokens = whole(text), tokens_of(text)
    for token in tokens:
        row, column = token.start
        if token.type in _SKIPPED and row in lines:
            lines[row] = lines[row][:column]
        if token.type in (tokenize.NL, tokenize.NEWLINE) and row in lines:
            lines[row] = lines[row].rstrip()
            if not lines[row]:
                del lines[row]
    code = "\n".join(lines.values())
    if reads_its_own_text(code):
        return whole(text)
    significant = [token for token in tokens if token.type not in _SKIPPED]
    starts = [n + 1 for n, token in enumerate(significant) if token.type == tokenize.INDENT]
    for start in [*([0] if module and "__doc__" not in code else []), *starts]:
        match significant[start : start + 3]:
            case [string, end, following] if _is_plain(string) and end.type == tokenize.NEWLINE:
                for row in range(string.start[0], end.start[0] + 1):
                    lines.pop(row, None)
                if following.type == tokenize.DEDENT:  # A block cannot be empty.
                    lines[string.start[0]] = f"{significant[start - 1].string}pass"
    return dict(sorted(lines.items()))


def _is_plain(token: tokenize.TokenInfo) -> bool:
    return token.type == tokenize.STRING and bool(re.match("[ruRU]?['\"]", token.string))


@lru_cache(256)
def bare_cpp(text: str) -> dict[int, str]:
    """Like `bare_python`, for C++."""
    if re.search(r'R"[^\s()]*\(', text):  # Within a raw string, no blank is without meaning.
        return whole(text)

    def blank(token: re.Match[str]) -> str:
        start = text.rfind("\n", 0, token.start()) + 1
        # A comment that a backslash continues, or whose line breaks are within a line of code,
        # decides which lines belong together.
        joins = "\n" in token[0] and (text[start : token.start()].strip() or "\\\n" in token[0])
        joins = joins or text.endswith("\\\n", 0, start)
        return token[0] if not token[1] or joins or token[0].endswith("\\") else _blanked(token[0])

    lines, above = {}, ""
    for number, line in whole(_CPP_TOKEN.sub(blank, text)).items():
        if above.endswith("\\"):
            lines[number] = line
        elif line.strip():
            lines[number] = line.strip()
        above = line
    return lines


def _blanked(comment: str) -> str:
    return " " + "\n" * comment.count("\n")
