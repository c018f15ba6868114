"""Finds the project's headers that a kernel can reach, with no compiler."""

from __future__ import annotations

import os
import re
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING

from tiledoc.instructions.ptx_text import mask_comments
from tiledoc.model.diagnostics import InputError
from tiledoc.model.kernel import Kernel
from tiledoc.model.source import Source, locate

if TYPE_CHECKING:
    from tiledoc.project.inputs import Scanner

_INCLUDE = re.compile(r'^[ \t]*#[ \t]*include\b[ \t]*(?:"([^"\n]+)"|<([^>\n]+)>|(\w+))', re.M)
_INCLUDE_OPTION = re.compile(r"(-I|--include-path=?|-include=?|--pre-include=?)(.*)")


def include_options(kernel: Kernel, root: Path) -> tuple[list[Path], list[str], list[str]]:
    """A kernel's include folders, its pre-included files, and the rest of its options."""
    folders = list(dict.fromkeys([Path(kernel.source.path).parent, *kernel.folders]))
    forced, rest = [], []
    options = iter(kernel.options)
    for option in options:
        if match := _INCLUDE_OPTION.fullmatch(option):
            value = match[2] or next(options, "")
            if match[1].startswith(("-I", "--include-path")):
                folders.append(root / value)
            else:
                forced.append(value)
        else:
            rest.append(option)
    return folders, forced, rest


def headers_of(kernel: Kernel, scanner: Scanner) -> dict[str, Path]:
    """The headers that a kernel includes at any depth. Every ``#if`` branch counts."""
    if "include" not in kernel.source.text and not kernel.options:
        return {}
    folders, forced, _ = include_options(kernel, scanner.root)
    beside = folders[0]
    found: dict[Path, str] = {}
    pending = [(name, True, beside, "") for name in forced]
    pending += [(name, quoted, beside, "") for name, quoted in _names(kernel.source)]
    while pending:
        name, quoted, folder, prefix = pending.pop()
        local = locate(name, [folder]) if quoted else None
        path = local or locate(name, folders)
        if path and path not in found:
            seen_as = Path(os.path.normpath(Path(prefix if local else "", name)))
            found[path] = seen_as.as_posix()
            names = _names(scanner.source(path))
            pending += [(n, q, path.parent, str(seen_as.parent)) for n, q in names]
    # Two files can go by one name; the key of the second then carries its folder too.
    by_name: dict[str, Path] = {}
    for path, name in sorted(found.items()):
        by_name[scanner.relative(path) if name in by_name else name] = path
    return by_name


@lru_cache(4096)
def _names(source: Source) -> list[tuple[str, bool]]:
    """What a source includes, and whether in quotes."""
    text = mask_comments(source.text)
    matches = list(_INCLUDE.finditer(text))
    if macro := next((match for match in matches if match[3]), None):
        raise InputError(
            f"#include {macro[3]} hides the file behind a macro, so its changes would go "
            "unnoticed; name the file",
            source.at(text.count("\n", 0, macro.start()) + 1),
        )
    return [(m[1] or m[2], bool(m[1])) for m in matches]
