"""Finds the project's headers that a kernel can reach, with no compiler.

A compiler is later given these files and no others, so a record cannot depend on a header that was
not hashed. The exceptions are the toolchain's, and ``tiledoc_libraries``, which are hashed whole.
"""

from __future__ import annotations

import os
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from tiledoc.model.diagnostics import InputError
from tiledoc.model.kernel import Kernel, Library
from tiledoc.model.source import Source, mask_comments
from tiledoc.support.cache import files_in

if TYPE_CHECKING:
    from tiledoc.languages.scanner import Scanner

_INCLUDE = re.compile(
    r"(?:^[ \t]*#[ \t]*include(?:_next)?\b|\b__has_include[ \t]*\()"
    r'[ \t]*(?:"([^"\n]+)"|<([^>\n]+)>)'
    r"|^[ \t]*#[ \t]*include[ \t]+(\w.*)",
    re.MULTILINE,
)
_INCLUDE_OPTION = re.compile(r"(-I|-isystem=?|--include-path=?|-include=?|--pre-include=?)(.*)")
_DEFINE = re.compile(r"^[ \t]*#[ \t]*define[ \t]+(\w+)(?:\([^)\n]*\))?(.*)", re.MULTILINE)
_DEFINE_OPTION = re.compile(r"(?:^|\s)(?:-D|--define-macro=?)\s*(\w+)=(\S+)")
_WORD = re.compile(r"\w+|\.\.")
_MAX_DEPTH = 8
_MAX_PARENTS = 3


class Include(NamedTuple):
    name: str
    #: Whether the includer's own folder is searched first.
    quoted: bool = True
    #: Whether ``name`` is the text of a macro that expands to the name.
    computed: bool = False


def include_options(kernel: Kernel, root: Path) -> tuple[list[Path], list[str], list[str]]:
    """Split a kernel's options into include folders, pre-included files, and the rest."""
    folders = list(dict.fromkeys([Path(kernel.source.path).parent, *kernel.folders]))
    forced, rest = [], []
    options = iter(kernel.options)
    for option in options:
        if match := _INCLUDE_OPTION.fullmatch(option):
            value = match[2] or next(options, "")
            if match[1].startswith(("-I", "-isystem", "--include-path")):
                folders.append(root / value)
            else:
                forced.append(value)
        else:
            rest.append(option)
    return folders, forced, rest


def directives(text: str) -> str:
    """Join continued lines and remove comments, as the preprocessor does."""
    return mask_comments(text.replace("\\\n", ""))


@lru_cache(4096)
def includes_in(text: str) -> list[Include]:
    """Return what a text includes, in every ``#if`` branch."""
    matches = _INCLUDE.finditer(directives(text)) if "include" in text else ()
    return [Include(m[1] or m[2] or m[3], not m[2], bool(m[3])) for m in matches]


def own_includes(kernel: Kernel, forced: Sequence[str]) -> list[Include]:
    """Return what the kernel's options, its prelude and its text include."""
    texts = (kernel.setting("prelude"), kernel.source.text)
    return [*map(Include, forced), *(include for text in texts for include in includes_in(text))]


def libraries_reached(
    kernel: Kernel, forced: Sequence[str], headers: Iterable[Source]
) -> tuple[Library, ...]:
    """Return the libraries that a kernel includes from, directly or through another library.

    If a library is absent from this machine, any include could be one of its files.
    """
    includes = own_includes(kernel, forced)
    includes += [include for header in headers for include in includes_in(header.text)]
    reached: list[Library] = []
    while new := [e for e in kernel.libraries if e not in reached and _provides(e, includes)]:
        reached += new
        if len(reached) < len(kernel.libraries):
            includes = [each for one in new for folder in one.folders for each in _all_in(folder)]
    return tuple(library for library in kernel.libraries if library in reached)


def _provides(library: Library, includes: Iterable[Include]) -> bool:
    absent = not all(folder.is_dir() for folder in library.folders)
    return any(absent or each.computed or _locate(each.name, library.folders) for each in includes)


def _all_in(folder: Path) -> set[Include]:
    texts = (data.decode(errors="replace") for _, data in files_in(folder))
    return {include for text in texts for include in includes_in(text)}


def headers_of(kernel: Kernel, scanner: Scanner) -> dict[str, Path]:
    """Find the project's headers that a kernel includes at any depth, by their include names."""
    if not kernel.options and not own_includes(kernel, ()):
        return {}
    folders, forced, rest = include_options(kernel, scanner.root)
    libraries = [folder for library in kernel.libraries for folder in library.folders]
    found: dict[Path, str] = {}
    computed: list[tuple[Include, Path, str]] = []
    pending = [(include, folders[0], "") for include in own_includes(kernel, forced)]
    expanded_with = None
    while pending:
        while pending:
            include, beside, prefix = item = pending.pop()
            if include.computed:
                computed.append(item)
                continue
            local = _locate(include.name, [beside]) if include.quoted else None
            path = local or _locate(include.name, folders)
            if path and path not in found and not _is_same(path, _locate(include.name, libraries)):
                name = Path(os.path.normpath(Path(prefix if local else "", include.name)))
                found[path] = name.as_posix()
                inner = includes_in(scanner.source(path).text)
                pending += [(each, path.parent, str(name.parent)) for each in inner]
        # Each new file may define more macros, and so let a computed include name more files.
        if computed and len(found) != expanded_with:
            expanded_with = len(found)
            texts = [kernel.setting("prelude"), kernel.source.text]
            texts += [scanner.source(path).text for path in found]
            pending = list(_candidates(computed, texts, rest, folders))
    return _by_name(found, scanner)


def _candidates(
    computed: list[tuple[Include, Path, str]],
    texts: list[str],
    options: list[str],
    folders: list[Path],
) -> Iterator[tuple[Include, Path, str]]:

    macros = macros_in(map(directives, texts), options)
    for include, beside, prefix in dict.fromkeys(computed):
        for folder in dict.fromkeys([beside, *folders]):
            for name in could_name(include.name, macros, folder):
                yield Include(name), folder, prefix if folder == beside else ""


def _locate(name: str, folders: Sequence[Path]) -> Path | None:
    """Find the first file of this name, and return the shortest path to it.

    A path keeps a ``..`` that follows a link, because dropping it would name another file.
    """
    for folder in folders:
        written, short = folder / name, Path(os.path.normpath(folder / name))
        if written != short and written.is_file() and not _is_same(written, short):
            return written
        if short.is_file():
            return short
    return None


def _is_same(path: Path, other: Path | None) -> bool:
    return bool(other and other.is_file() and path.samefile(other))


def _by_name(found: dict[Path, str], scanner: Scanner) -> dict[str, Path]:
    """Key the files by name. If two have the same name, the second's key includes its folder."""
    by_name: dict[str, Path] = {}
    places: dict[str, Path] = {}
    for path, name in sorted(found.items()):
        place = scanner.relative(path)
        if not _is_same(first := places.setdefault(place, path), path):
            raise InputError(
                f"{first} and {path} are two files that a link makes look like one; "
                'include one of them by a path without ".."'
            )
        by_name[place if name in by_name else name] = path
    return by_name


def macros_in(texts: Iterable[str], options: Sequence[str]) -> dict[str, set[str]]:
    """Collect the words in each macro's body, from its definitions in every ``#if`` branch."""
    pairs = [pair for text in texts for pair in _DEFINE.findall(text)]
    macros: dict[str, set[str]] = {}
    for name, body in [*pairs, *_DEFINE_OPTION.findall(" ".join(options))]:
        macros.setdefault(name, set()).update(_WORD.findall(body))
    return macros


def could_name(include: str, macros: Mapping[str, set[str]], folder: Path) -> Iterator[str]:
    """List the files that ``#include MACRO(...)`` could name, as paths from ``folder``.

    Macros are not expanded. A file's name can only be put together from the words in the include
    and in the macros that it uses, so every file whose name is made of those words counts.
    """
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
