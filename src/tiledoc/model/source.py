"""Text that remembers where it was written, and a digest of it that ignores that position."""

from __future__ import annotations

import hashlib
import os
import re
import textwrap
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from tiledoc.model.diagnostics import InputError, Location, suggest

MAX_SOURCE_BYTES = 8 << 20
CPP_SUFFIXES = (".h", ".hpp", ".cuh", ".cu", ".inl")
#: By a file's ending, its comments and strings. The group is a string that may span lines.
_PYTHON = re.compile(
    r"""#[^\n]*|(?P<long>"{3}(?:\\.|[^\\])*?"{3}|'{3}(?:\\.|[^\\])*?'{3})"""
    r"""|"(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*'""",
    re.DOTALL,
)
_CPP = re.compile(
    r'//[^\n]*|/\*.*?\*/|(?P<long>R"(?P<tag>[^\s()\\]*)\(.*?\)(?P=tag)")|"(?:\\.|[^"\\\n])*"',
    re.DOTALL,
)
_TOKENS = {".py": _PYTHON} | dict.fromkeys(CPP_SUFFIXES, _CPP)


class Source(NamedTuple):
    """Clean text whose first line is line ``first_line`` of ``path``."""

    text: str
    path: str
    first_line: int = 1
    #: Each line's number in ``path``, if the text leaves some of the file's lines out.
    numbers: tuple[int, ...] = ()

    @classmethod
    def clean(cls, text: str, path: str, first_line: int = 1) -> Source:
        """Drop trailing blanks, outer blank lines and the common indent, but none of a string."""
        kept, lines = _broken_strings(text, path), enumerate(text.split("\n"))
        text = "\n".join(line if index in kept else line.rstrip() for index, line in lines)
        blank_lines = len(text) - len(text.lstrip("\n"))
        if text.startswith((" ", "\t"), blank_lines):
            text = textwrap.dedent(text)
        return cls(text.strip("\n"), path, first_line + blank_lines)

    @classmethod
    def read(cls, path: Path) -> Source:
        return cls.clean(read_text(path, errors="replace"), str(path))

    @property
    def lines(self) -> list[str]:
        return self.text.split("\n")

    @property
    def canonical(self) -> str:
        """The text to hash. docutils expands tabs and MyST does not, so indents are expanded."""
        if "\t" not in self.text:
            return self.text
        kept = _broken_strings(self.text, self.path)
        return "\n".join(
            line if index - 1 in kept else re.sub(r"^[ \t]+", lambda i: i[0].expandtabs(), line)
            for index, line in enumerate(self.lines)
        )

    def at(self, line: int) -> Location:
        """Return where a line of the text, counted from 1, was written."""
        if self.numbers:
            return Location(self.path, self.numbers[min(max(line, 1), len(self.numbers)) - 1])
        return Location(self.path, self.first_line + line - 1)


def _broken_strings(text: str, path: str) -> set[int]:
    """Find the lines of a file of code, from 0, that end within a string other than a docstring."""
    tokens = _TOKENS.get(Path(path).suffix.lower())
    if not tokens or not any(opening in text for opening in ('"""', "'''", 'R"')):
        return set()
    found: set[int] = set()
    lines, first, counted = text.split("\n"), 0, 0
    for token in (each for each in tokens.finditer(text) if "\n" in (each["long"] or "")):
        first, counted = first + text.count("\n", counted, token.start()), token.start()
        last = first + token[0].count("\n")
        if not _is_docstring(token[0], lines, first, last):
            found.update(range(first, last))
    return found


def _is_docstring(string: str, lines: Sequence[str], first: int, last: int) -> bool:
    """Whether a string has its lines to itself, and opens a module or a block."""
    above = (lines[index].strip() for index in reversed(range(first)))
    code = next((line for line in above if line[:1] not in ("", "#")), ":")
    return (
        code.endswith(":") and "\n".join(lines[first : last + 1]).strip().lstrip("rRuU") == string
    )


def read_text(path: Path, limit: int = MAX_SOURCE_BYTES, errors: str = "strict") -> str:
    """Read a UTF-8 file, dropping its byte-order mark and turning its line endings into LF.

    Code is read with ``errors="replace"``, because compilers accept any byte in a comment.
    """
    try:
        if path.stat().st_size > limit:
            raise InputError(f"{path.name} is larger than the limit of {limit // 1024} KB")
        text = path.read_text("utf-8-sig", errors)
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise InputError(
            f"{path.name} is not UTF-8 text; save it as UTF-8", Location(str(path), line)
        ) from None
    except OSError as error:
        raise InputError(f"cannot read {path.name}: {error.strerror}") from None
    if "\0" in text:
        raise InputError(f"{path.name} is not UTF-8 text; save it as UTF-8", Location(str(path), 1))
    return text


def locate(name: str, folders: Sequence[Path]) -> Path | None:
    """Return the first file called ``name`` in ``folders``."""
    for folder in folders:
        if (folder / name).is_file():
            return Path(os.path.normpath(folder / name))
    return None


def find_file(name: str, folders: Sequence[Path]) -> Path:
    """Like `locate`, but a missing file is an error that suggests the nearest name."""
    if found := locate(name, folders):
        return found
    parent = Path(name).parent
    near = [(parent / p.name).as_posix() for f in folders for p in (f / parent).glob("*")]
    searched = ", ".join(dict.fromkeys(f"{folder.name}/" for folder in folders))
    raise InputError(f'no file "{name}" in {searched}{suggest(name, near)}')


def digest(*parts: str) -> str:
    return hashlib.sha256("\0".join(parts).encode()).hexdigest()


def file_digest(path: Path) -> str:
    """Hash a package's file, however a checkout has saved its line endings."""
    if path.suffix == ".py":
        return digest(Source.read(path).canonical)
    return hashlib.sha256(path.read_bytes().replace(b"\r\n", b"\n")).hexdigest()


def check_name(name: str) -> str:
    """Validate the name of a kernel, a run or a diagram, and return its canonical form.

    The rules are strict because names become paths.
    """
    if not re.fullmatch(r"[A-Za-z0-9_-]{1,100}", name):
        raise InputError(f'"{name}" cannot be a name: use 1 to 100 ASCII letters, digits, - and _')
    return name.lower()


def mask_comments(text: str) -> str:
    """Replace the comments of C++ or PTX with spaces, so that the rest keeps its positions."""

    def masked(match: re.Match[str]) -> str:
        if match[0].startswith("/*"):
            return re.sub(r"[^\n]", " ", match[0])
        return match[0] if match[0][0] == '"' else " " * len(match[0])

    return re.sub(r'"(?:[^"\\\n]|\\.)*"|//[^\n]*|/\*.*?\*/', masked, text, flags=re.DOTALL)
