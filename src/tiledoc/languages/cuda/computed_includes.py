"""The files that ``#include MACRO(...)`` could name.

Macros are not expanded. A file's name can only be put together from the words in the include and
in the macros that it uses, so every file whose name is made of those words counts.
"""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path

_DEFINE = re.compile(r"^[ \t]*#[ \t]*define[ \t]+(\w+)(?:\([^)\n]*\))?(.*)", re.MULTILINE)
_DEFINE_OPTION = re.compile(r"(?:^|\s)(?:-D|--define-macro=?)\s*(\w+)=(\S+)")
_WORD = re.compile(r"\w+|\.\.")
_MAX_DEPTH = 8
_MAX_PARENTS = 3


def macros_in(texts: Iterable[str], options: Sequence[str]) -> dict[str, set[str]]:
    """Collect the words in each macro's body, from its definitions in every ``#if`` branch."""
    pairs = [pair for text in texts for pair in _DEFINE.findall(text)]
    macros: dict[str, set[str]] = {}
    for name, body in [*pairs, *_DEFINE_OPTION.findall(" ".join(options))]:
        macros.setdefault(name, set()).update(_WORD.findall(body))
    return macros


def could_name(include: str, macros: Mapping[str, set[str]], folder: Path) -> Iterator[str]:
    """List the files that an include could name, as paths from ``folder``."""
    words = set(_WORD.findall(include))
    # Token pasting can also produce the name of another macro.
    while more := {w for name in macros if _is_made_of(name, words) for w in macros[name]} - words:
        words |= more

    def within(path: Path) -> Iterator[str]:
        for entry in sorted((folder / path).glob("*")):
            if all(_is_made_of(part, words) for part in re.findall(r"\w+", entry.name)):
                if entry.is_file():
                    yield (path / entry.name).as_posix()
                elif len(path.parts) < _MAX_DEPTH:
                    yield from within(path / entry.name)

    for parents in range(1 + _MAX_PARENTS if ".." in words else 1):
        yield from within(Path(*[".."] * parents))


def _is_made_of(text: str, words: set[str]) -> bool:
    ends = [0]
    for end in range(1, len(text) + 1):
        if any(text[start:end] in words for start in ends):
            ends.append(end)
    return ends[-1] == len(text)
